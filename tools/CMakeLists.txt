# The commands, the operator headers and the install tree. The build folder has the same layout as
# an installed tree, so it can be used as one.
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)

add_executable(foothill_op_headers op_headers/main.cpp ${PROJECT_SOURCE_DIR}/src/api/prototypes.cpp)
target_link_libraries(foothill_op_headers PRIVATE foothill_front)
add_custom_command(OUTPUT op_headers.stamp
  BYPRODUCTS ${PROJECT_BINARY_DIR}/opp/built-in/op_proto/inc/all_ops.h
  COMMAND foothill_op_headers ${PROJECT_BINARY_DIR}/opp
  COMMAND ${CMAKE_COMMAND} -E touch op_headers.stamp
  DEPENDS foothill_op_headers
  COMMENT "Generating the operator headers")
add_custom_target(op_headers ALL DEPENDS op_headers.stamp)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)

# What a client program links to: the library, and the flags of `foothill config --cflags`.
add_library(foothill_client INTERFACE)
add_dependencies(foothill_client op_headers)
target_include_directories(foothill_client INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/graph ${PROJECT_SOURCE_DIR}/include/ge
  ${PROJECT_SOURCE_DIR}/include/parser
  ${PROJECT_BINARY_DIR}/opp/built-in/op_proto/inc ${PROJECT_BINARY_DIR}/opp)
target_link_libraries(foothill_client INTERFACE foothill Threads::Threads)

add_library(foothill_tool_common OBJECT common/json.cpp)
target_include_directories(foothill_tool_common PUBLIC .)
target_link_libraries(foothill_tool_common PUBLIC foothill_settings nlohmann_json::nlohmann_json)
target_compile_definitions(foothill_tool_common PUBLIC FOOTHILL_VERSION="${PROJECT_VERSION}")

# Adds the target <name>_command: the program bin/<name>, from the folder of that name.
function(foothill_add_command name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(${name}_command ${sources})
  target_link_libraries(${name}_command PRIVATE foothill foothill_tool_common CLI11::CLI11 ${ARGN})
  set_target_properties(${name}_command PROPERTIES
    OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
    INSTALL_RPATH "$ORIGIN/../lib64")
  install(TARGETS ${name}_command RUNTIME DESTINATION bin)
endfunction()

foothill_add_command(atc)
foothill_add_command(foothill ${ZIP_LIBRARY})
add_dependencies(foothill_command op_headers)
# These do no work to speak of, and optimising their templates takes long.
set_source_files_properties(atc/flags.cpp atc/modes.cpp common/json.cpp foothill/main.cpp
  foothill/bench.cpp foothill/inspect.cpp foothill/ops.cpp op_headers/main.cpp
  PROPERTIES COMPILE_OPTIONS -O0)

install(TARGETS foothill LIBRARY DESTINATION lib64)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/opp DESTINATION .)
