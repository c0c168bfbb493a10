add_folder(USES debugger/machine HIDES agent debugger/binary debugger/dump)
target_link_libraries(${folder} PRIVATE PkgConfig::dw PkgConfig::zstd)

# The library is kept inside warpsight, so that it can be written to whichever machine runs the job.
add_dependencies(${folder} warpsight_agent)
set(library ${PROJECT_BINARY_DIR}/libwarpsight_agent.so)
set_source_files_properties(library_image.cpp PROPERTIES
  COMPILE_DEFINITIONS LIBRARY_FILE="${library}" OBJECT_DEPENDS ${library} SKIP_UNITY_BUILD_INCLUSION ON)
