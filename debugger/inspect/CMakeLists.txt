add_folder(USES debugger/dump)
target_link_libraries(${folder} PRIVATE ZLIB::ZLIB)
