add_folder(USES debugger/history debugger/nan/replay debugger/nan/stores HIDES debugger/diagnosis)
