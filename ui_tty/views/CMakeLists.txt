add_folder(USES debugger/doctor debugger/json debugger/scenario ui_tty/terminal)
