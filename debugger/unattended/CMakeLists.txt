add_folder(USES debugger/session)
target_link_libraries(${folder} PRIVATE Boost::headers)
