add_folder(USES debugger/dataflow debugger/diagnosis/wording)
