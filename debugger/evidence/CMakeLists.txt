add_folder(USES debugger/diagnosis debugger/dump debugger/history)
target_link_libraries(${folder} PRIVATE nlohmann_json::nlohmann_json)
