add_folder(USES mi_client debugger/dump debugger/diagnosis)
target_link_libraries(${folder} PRIVATE cuda_debugger_headers)
embed_text(attach_guard.sh)
