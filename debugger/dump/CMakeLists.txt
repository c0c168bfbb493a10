add_folder(USES debugger/machine debugger/binary)
target_link_libraries(${folder} PUBLIC cuda_debugger_headers PRIVATE ZLIB::ZLIB PkgConfig::lzma PkgConfig::zstd)
