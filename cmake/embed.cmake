# embed_text(FILE) lets the current folder's sources say `#include "PATH/FILE.inc"` for the file's text as a string literal.
function(embed_text file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/${path}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  target_include_directories(${folder} PRIVATE ${PROJECT_BINARY_DIR}/embedded)
endfunction()
