file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC ui_tty Catch2::Catch2)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(warpsight_tests main.cpp ${test_sources})
target_link_libraries(warpsight_tests PRIVATE test_support)
# Tests spend their time in the code under test, and Catch2's macros are slow to optimise.
target_compile_options(warpsight_tests PRIVATE -O0)
add_dependencies(warpsight_tests warpsight)
make_portable(warpsight_tests)
add_test(NAME warpsight_tests COMMAND warpsight_tests)
