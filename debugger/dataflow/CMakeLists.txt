add_folder(USES debugger/sass)
