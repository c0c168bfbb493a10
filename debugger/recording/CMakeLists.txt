add_folder(USES debugger/commands mi_client)
target_link_libraries(${folder} PUBLIC nlohmann_json::nlohmann_json PRIVATE PkgConfig::zstd)
