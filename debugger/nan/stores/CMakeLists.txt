add_folder(USES debugger/machine debugger/model debugger/nan/tool)
target_link_libraries(${folder} PRIVATE nlohmann_json::nlohmann_json PkgConfig::zstd)

add_dependencies(${folder} warpsight_stores)
set(library ${PROJECT_BINARY_DIR}/libwarpsight_stores.so)
set(patch ${PROJECT_BINARY_DIR}/warpsight_stores.fatbin)
set_source_files_properties(tool_images.cpp PROPERTIES
  COMPILE_DEFINITIONS "LIBRARY_FILE=\"${library}\";PATCH_FILE=\"${patch}\"" OBJECT_DEPENDS "${library};${patch}"
  SKIP_UNITY_BUILD_INCLUSION ON)
