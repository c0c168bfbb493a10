add_folder(USES ui_tty/views)
target_link_libraries(${folder} PRIVATE PkgConfig::edit)
