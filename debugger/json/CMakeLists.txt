add_folder(USES debugger/commands)
target_link_libraries(${folder} PUBLIC nlohmann_json::nlohmann_json)
