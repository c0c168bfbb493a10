add_folder(USES debugger/inspect debugger/profile debugger/session)

# Each NAME_commands.cpp defines NAME_commands(), and the interpreter gets them all from this generated list.
file(GLOB families CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_commands.cpp)
list(TRANSFORM families REPLACE "(.*)\\.cpp" "FAMILY(\\1)")
list(JOIN families "\n" families)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/debugger/commands/families.inc CONTENT "${families}\n")
target_include_directories(${folder} PRIVATE ${PROJECT_BINARY_DIR}/embedded)
