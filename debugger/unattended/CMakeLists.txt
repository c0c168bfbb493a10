add_folder(USES debugger/session debugger/evidence)
target_link_libraries(${folder} PRIVATE Boost::headers)
