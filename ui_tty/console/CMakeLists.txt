# The whole screen: layout, keys, the input line and the main loop.
add_folder(USES ui_tty/console/panes)
