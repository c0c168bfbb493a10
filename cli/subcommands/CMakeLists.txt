add_folder(USES debugger/unattended ui_tty/prompt ui_tty/console ui_dap cli/options)
