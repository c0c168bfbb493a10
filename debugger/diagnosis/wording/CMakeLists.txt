add_folder(USES debugger/binary)
