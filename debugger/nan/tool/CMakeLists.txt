# The library that `run --nan` puts into the job, and the device code that it patches in. Both are optimised in every
# build. NVIDIA's own library is found in the user's toolkit at run time.
set(toolkit_hints ${CMAKE_PREFIX_PATH} ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda)
find_program(NVCC nvcc REQUIRED HINTS ${toolkit_hints} PATH_SUFFIXES bin)
find_path(SANITIZER_INCLUDE_DIR sanitizer_patching.h REQUIRED HINTS ${toolkit_hints} PATH_SUFFIXES compute-sanitizer/include)
find_path(CUDA_DRIVER_INCLUDE_DIR cuda.h REQUIRED HINTS ${toolkit_hints} PATH_SUFFIXES include targets/x86_64-linux/include)
# nvcc wants GCC as its host compiler, whichever builds the rest.
find_program(NVCC_HOST_COMPILER NAMES x86_64-conda-linux-gnu-g++ g++ REQUIRED HINTS ${toolkit_hints} PATH_SUFFIXES bin)

set(architectures 75 80 90 100 120)
list(TRANSFORM architectures REPLACE ".+" "-gencode=arch=compute_\\0,code=sm_\\0")
add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/warpsight_stores.fatbin DEPENDS patch.cu shared_state.hpp VERBATIM
  COMMAND ${CMAKE_COMMAND} -E env --unset=NVCC_PREPEND_FLAGS ${NVCC} -ccbin ${NVCC_HOST_COMPILER} --fatbin
          --compile-as-tools-patch ${architectures} -I${SANITIZER_INCLUDE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/patch.cu
          -o ${PROJECT_BINARY_DIR}/warpsight_stores.fatbin)

add_library(warpsight_stores MODULE callbacks.cpp service.cpp trampolines.cpp ${PROJECT_BINARY_DIR}/warpsight_stores.fatbin)
unite_by_folder(warpsight_stores)
set_target_properties(warpsight_stores PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  SKIP_BUILD_RPATH ON)
target_include_directories(warpsight_stores SYSTEM PRIVATE ${SANITIZER_INCLUDE_DIR} ${CUDA_DRIVER_INCLUDE_DIR})
target_compile_options(warpsight_stores PRIVATE -O2 -fno-sanitize=all -ffunction-sections)
target_link_options(warpsight_stores PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc
                    LINKER:--no-undefined,--exclude-libs,ALL,-z,nodelete,--gc-sections,--strip-all)
target_link_libraries(warpsight_stores PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# shared_state.hpp is for warpsight's end too.
set(view ${PROJECT_BINARY_DIR}/include/debugger_nan_tool)
file(MAKE_DIRECTORY ${view}/debugger/nan)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/debugger/nan/tool SYMBOLIC)
add_library(debugger_nan_tool INTERFACE)
target_include_directories(debugger_nan_tool INTERFACE ${view})
