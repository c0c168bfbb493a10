add_folder(USES debugger/nan debugger/session debugger/evidence)
target_link_libraries(${folder} PRIVATE Boost::headers)
