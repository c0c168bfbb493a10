# add_folder([USES FOLDER...] [HIDES FOLDER...]) makes the current folder a library, and sets `folder` to its name.
#
# The project's root is on no include path. Each folder has a tree of links to its own headers instead, and gets the
# trees of the folders that it names. So an include against the direction is a missing file to the compiler.
# A folder passes on what it USES to its own users, but not what it HIDES.
function(add_folder)
  cmake_parse_arguments(PARSE_ARGV 0 named "" "" "USES;HIDES")
  file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE / _ name ${path})

  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} STATIC ${sources})
  unite_by_folder(${name})

  set(view ${PROJECT_BINARY_DIR}/include/${name})
  cmake_path(GET path PARENT_PATH parent)
  file(MAKE_DIRECTORY ${view}/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${path} SYMBOLIC)
  target_include_directories(${name} PUBLIC ${view})

  link_folders(${name} PUBLIC ${named_USES})
  link_folders(${name} PRIVATE ${named_HIDES})
  set(folder ${name} PARENT_SCOPE)
endfunction()

# CMake would accept a cycle of static libraries, so the order of the folders is checked here.
function(link_folders user scope)
  foreach(path IN LISTS ARGN)
    string(REPLACE / _ used ${path})
    if(NOT TARGET ${used})
      message(FATAL_ERROR "${user} can't use ${path}, which does not stand before it in the top CMakeLists.txt.")
    endif()
    target_link_libraries(${user} ${scope} ${used})
  endforeach()
endfunction()
