add_folder(USES debugger/diagnosis/processes debugger/diagnosis/faults debugger/diagnosis/hangs)
