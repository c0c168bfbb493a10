# Drawing and input, with no knowledge of the debugger.
add_folder(USES ui_tty/terminal)
target_link_libraries(${folder} PRIVATE PkgConfig::curses)
