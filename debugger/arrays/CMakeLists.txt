add_folder(USES debugger/model HIDES debugger/binary)
