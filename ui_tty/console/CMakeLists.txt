add_folder(USES ui_tty/console/panes)
