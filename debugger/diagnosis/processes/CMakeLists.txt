add_folder(USES debugger/model debugger/binary)
