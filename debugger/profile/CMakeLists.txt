add_folder(USES debugger/machine)
