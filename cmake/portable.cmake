# With WARPSIGHT_PORTABLE, a program finds its libraries in lib/ beside it (a build folder) or in ../lib/warpsight
# (an installation), so it runs on a machine that can install nothing.
function(make_portable target)
  if(NOT WARPSIGHT_PORTABLE)
    return()
  endif()
  # RPATH, not RUNPATH: it must also serve the libraries' own dependencies, and win over LD_LIBRARY_PATH.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags LINKER:--as-needed)
  set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                                             INSTALL_RPATH "$ORIGIN/lib;$ORIGIN/../lib/warpsight")
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:${target}> -DFROM=${CMAKE_PREFIX_PATH}/lib
            -DTO=${PROJECT_BINARY_DIR}/lib -DOBJDUMP=${CMAKE_OBJDUMP} -DSTRIP=${CMAKE_STRIP}
            -P ${PROJECT_SOURCE_DIR}/cmake/copy_libraries.cmake)
endfunction()
