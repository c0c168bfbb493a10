# The Debug Adapter Protocol's messages, with no knowledge of the debugger.
add_folder(USES base)
target_link_libraries(${folder} PUBLIC nlohmann_json::nlohmann_json)
