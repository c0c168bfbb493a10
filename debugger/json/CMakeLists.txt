add_folder(USES debugger/diagnosis debugger/inspect debugger/profile)
target_link_libraries(${folder} PUBLIC nlohmann_json::nlohmann_json)
