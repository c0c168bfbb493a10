add_folder(USES debugger/inspect debugger/profile debugger/session)
