add_folder(USES ui_tty/terminal)
target_link_libraries(${folder} PRIVATE PkgConfig::curses)
