# Copies what PROGRAM needs from FROM to TO. Libraries that FROM lacks (glibc's) are the system's.
function(copy_needs_of binary)
  execute_process(COMMAND ${OBJDUMP} -p ${binary} OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "NEEDED +[^\n]+" needs "${headers}")
  list(TRANSFORM needs REPLACE "NEEDED +" "")
  foreach(library IN LISTS needs)
    if(EXISTS ${FROM}/${library} AND NOT EXISTS ${TO}/${library})
      execute_process(COMMAND ${STRIP} --strip-unneeded -o ${TO}/${library} ${FROM}/${library}
                      COMMAND_ERROR_IS_FATAL ANY)
      copy_needs_of(${FROM}/${library})
    endif()
  endforeach()
endfunction()

file(MAKE_DIRECTORY ${TO})
cmake_path(GET PROGRAM PARENT_PATH build)
file(LOCK ${build}/lib.lock)
copy_needs_of(${PROGRAM})

# For machines that have no terminal descriptions of their own, as many containers don't.
foreach(terminal xterm xterm-256color tmux-256color screen screen-256color linux vt100)
  file(GLOB descriptions ${FROM}/../share/terminfo/*/${terminal})
  string(SUBSTRING ${terminal} 0 1 initial)
  file(MAKE_DIRECTORY ${TO}/terminfo/${initial})
  foreach(description IN LISTS descriptions)
    file(COPY_FILE ${description} ${TO}/terminfo/${initial}/${terminal} ONLY_IF_DIFFERENT)
  endforeach()
endforeach()
