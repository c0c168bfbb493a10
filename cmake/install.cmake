include(GNUInstallDirs)

set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
install(TARGETS warpsight)
install(CODE "
  execute_process(COMMAND \"$<TARGET_FILE:warpsight>\" generate man OUTPUT_FILE \"${generated}/warpsight.1\" COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND \"$<TARGET_FILE:warpsight>\" generate bash OUTPUT_FILE \"${generated}/warpsight\" COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND \"$<TARGET_FILE:warpsight>\" generate zsh OUTPUT_FILE \"${generated}/_warpsight\" COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${generated}/warpsight.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${generated}/warpsight DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${generated}/_warpsight DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS)

if(WARPSIGHT_PORTABLE)
  # conda's compiler adds its own folder to the RPATH, which has no place in a package.
  install(CODE "
    set(PROGRAM \"$<TARGET_FILE:warpsight>\")
    set(FROM \"${CMAKE_PREFIX_PATH}/lib\")
    set(TO \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib/warpsight\")
    set(OBJDUMP \"${CMAKE_OBJDUMP}\")
    set(STRIP \"${CMAKE_STRIP}\")
    include(\"${PROJECT_SOURCE_DIR}/cmake/copy_libraries.cmake\")
    file(RPATH_SET FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}/warpsight\"
         NEW_RPATH [[$ORIGIN/../lib/warpsight]])")
endif()
