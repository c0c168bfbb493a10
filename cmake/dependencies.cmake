find_package(Threads REQUIRED)
find_package(Boost 1.74 CONFIG QUIET)
if(NOT TARGET Boost::headers)
  find_path(BOOST_INCLUDE_DIR boost/asio.hpp REQUIRED)
  add_library(Boost::headers INTERFACE IMPORTED)
  target_include_directories(Boost::headers INTERFACE ${BOOST_INCLUDE_DIR})
endif()
find_package(CLI11 2 REQUIRED)
find_package(fmt 9 QUIET)
if(NOT fmt_FOUND)
  find_package(fmt REQUIRED)
endif()
find_package(nlohmann_json 3.11 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(lzma REQUIRED IMPORTED_TARGET liblzma)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(curses REQUIRED IMPORTED_TARGET ncursesw)
pkg_check_modules(edit REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
# Older releases don't know NVIDIA's inlined calls in the line table.
pkg_check_modules(dw REQUIRED IMPORTED_TARGET libdw>=0.186 libelf)

# conda-forge keeps libiberty in GCC's own folder. Debian calls it libiberty-dev.
find_library(IBERTY_LIBRARY NAMES libiberty.a REQUIRED HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})

# The layout of GPU core dumps and the exception codes come with cuda-gdb.
find_path(CUDA_DEBUGGER_INCLUDE_DIR cudacoredump.h REQUIRED
  HINTS ${CMAKE_PREFIX_PATH} ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda
  PATH_SUFFIXES include extras/Debugger/include targets/x86_64-linux/include targets/sbsa-linux/include)
add_library(cuda_debugger_headers INTERFACE IMPORTED)
target_include_directories(cuda_debugger_headers INTERFACE ${CUDA_DEBUGGER_INCLUDE_DIR})

# NVTX is headers alone.
find_path(NVTX_INCLUDE_DIR nvtx3/nvToolsExtMem.h REQUIRED
  HINTS ${CMAKE_PREFIX_PATH} ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES include targets/x86_64-linux/include)
add_library(nvtx_headers INTERFACE IMPORTED)
target_include_directories(nvtx_headers INTERFACE ${NVTX_INCLUDE_DIR})
