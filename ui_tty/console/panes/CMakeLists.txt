# One file for each pane, and the actions that they share.
add_folder(USES ui_tty/console/state)
