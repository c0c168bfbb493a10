cmake_minimum_required(VERSION 3.25)
project(warpsight VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

option(WARPSIGHT_WERROR "Treat the compiler's warnings as errors" OFF)
option(WARPSIGHT_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(WARPSIGHT_PORTABLE "Copy the shared libraries into lib/, so that the build runs on another machine" OFF)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${WARPSIGHT_WERROR}>:-Werror>)
if(WARPSIGHT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=undefined)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/dependencies.cmake)
include(cmake/portable.cmake)

# A layer is a folder. It sees its own headers and those of the layers it links, and no others.
function(add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  set(view ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${name} ${view}/${name} SYMBOLIC)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${view})
  target_link_libraries(${name} ${ARGN})
endfunction()

add_layer(base PUBLIC fmt::fmt PRIVATE Boost::headers Threads::Threads util)
add_layer(mi_client PUBLIC base)
add_layer(debugger PUBLIC mi_client nlohmann_json::nlohmann_json cuda_debugger_headers
                   PRIVATE Boost::headers ZLIB::ZLIB PkgConfig::lzma PkgConfig::zstd)
add_layer(ui_tty PUBLIC debugger PRIVATE CLI11::CLI11 PkgConfig::curses PkgConfig::edit)
set_source_files_properties(base/version.cpp PROPERTIES COMPILE_DEFINITIONS WARPSIGHT_VERSION="${PROJECT_VERSION}")

add_executable(warpsight ui_tty/main.cpp)
target_link_libraries(warpsight PRIVATE ui_tty)
make_portable(warpsight)

find_package(Catch2 3 QUIET)
if(Catch2_FOUND)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
