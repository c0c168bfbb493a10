add_folder(USES debugger/model)
target_link_libraries(${folder} PRIVATE PkgConfig::dw ${IBERTY_LIBRARY} Threads::Threads)
