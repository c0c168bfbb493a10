# What the console knows and remembers, and how it fetches that without waiting.
add_folder(USES ui_tty/views ui_tty/console/screen)
target_link_libraries(${folder} PRIVATE nlohmann_json::nlohmann_json)
