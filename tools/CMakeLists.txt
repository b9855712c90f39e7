# The commands and the operator headers.
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)

add_executable(foothill_op_headers op_headers/main.cpp op_headers/functions.cpp
  ${PROJECT_SOURCE_DIR}/src/api/prototypes.cpp)
target_link_libraries(foothill_op_headers PRIVATE foothill_front)
add_custom_command(OUTPUT op_headers.stamp
  BYPRODUCTS ${PROJECT_BINARY_DIR}/opp/built-in/op_proto/inc/all_ops.h
  COMMAND foothill_op_headers ${PROJECT_BINARY_DIR}/opp
  COMMAND ${CMAKE_COMMAND} -E touch op_headers.stamp
  DEPENDS foothill_op_headers
  COMMENT "Generating the operator headers")
add_custom_target(op_headers ALL DEPENDS op_headers.stamp)

# What a client program links to: the library, and the flags of `foothill config --cflags`.
add_library(foothill_client INTERFACE)
add_dependencies(foothill_client op_headers)
set(folders ${client_include_folders})
list(TRANSFORM folders PREPEND ${PROJECT_SOURCE_DIR}/ REGEX ^include)
list(TRANSFORM folders PREPEND ${PROJECT_BINARY_DIR}/ REGEX ^opp)
target_include_directories(foothill_client INTERFACE ${folders})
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
list(JOIN client_include_folders " -I{0}/" cflags)
set_source_files_properties(foothill/config.cpp PROPERTIES
  COMPILE_DEFINITIONS FOOTHILL_CFLAGS="-I{0}/${cflags}")
# These do no work to speak of, and optimising their templates takes long.
set_source_files_properties(atc/flags.cpp atc/modes.cpp common/json.cpp foothill/main.cpp
  foothill/bench.cpp foothill/inspect.cpp foothill/ops.cpp foothill/op_reference.cpp
  foothill/gen_es.cpp foothill/prototype_parser.cpp
  op_headers/main.cpp op_headers/functions.cpp
  PROPERTIES COMPILE_OPTIONS -O0)
