add_folder(USES debugger/inspect debugger/session)
