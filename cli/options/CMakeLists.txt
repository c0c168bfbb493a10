add_folder(USES debugger/remote ui_tty/terminal)
target_link_libraries(${folder} PRIVATE CLI11::CLI11)
