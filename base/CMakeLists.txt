add_folder()
target_link_libraries(${folder} PUBLIC fmt::fmt PRIVATE Boost::headers PkgConfig::utf8proc Threads::Threads util)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS WARPSIGHT_VERSION="${PROJECT_VERSION}")
