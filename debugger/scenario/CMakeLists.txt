add_folder(USES debugger/remote debugger/recording)
target_link_libraries(${folder} PRIVATE PkgConfig::zstd)
