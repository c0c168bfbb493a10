# The headers describe the history file, for debugger/history.
set(view ${PROJECT_BINARY_DIR}/include/agent)
file(MAKE_DIRECTORY ${view})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/agent SYMBOLIC)
add_library(agent INTERFACE)
target_include_directories(agent INTERFACE ${view})

# The library that runs inside the user's job. It needs libc alone, and is optimised in every build.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpsight_agent MODULE ${sources})
unite_by_folder(warpsight_agent)
set_target_properties(warpsight_agent PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  SKIP_BUILD_RPATH ON)
target_compile_options(warpsight_agent PRIVATE -O2 -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-sanitize=all
                                               -U_GLIBCXX_ASSERTIONS -ftls-model=initial-exec)
target_link_options(warpsight_agent PRIVATE -fno-sanitize=all -nostdlib++ -static-libgcc
                    LINKER:--as-needed,--no-undefined,--exclude-libs,ALL,-z,now,-z,nodelete,--strip-debug)
target_link_libraries(warpsight_agent PRIVATE agent nvtx_headers Threads::Threads ${CMAKE_DL_LIBS})
