add_folder(USES debugger/machine debugger/binary)
