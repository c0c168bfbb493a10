add_folder(USES debugger/nan debugger/unattended ui_tty/prompt ui_tty/console ui_dap cli/options)
