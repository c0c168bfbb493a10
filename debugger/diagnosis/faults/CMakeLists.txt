add_folder(USES debugger/dataflow debugger/diagnosis/wording)
target_link_libraries(${folder} PRIVATE cuda_debugger_headers)
