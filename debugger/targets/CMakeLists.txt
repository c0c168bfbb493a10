add_folder(USES debugger/arrays debugger/machine debugger/binary HIDES mi_client)
target_link_libraries(${folder} PRIVATE cuda_debugger_headers)
embed_text(attach_guard.sh)
