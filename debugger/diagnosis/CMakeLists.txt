add_folder(USES debugger/diagnosis/faults debugger/diagnosis/hangs)
