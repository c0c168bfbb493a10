add_folder(USES debugger/model)
