# The commands, the operator headers and the install tree. The build folder has the same layout as
# an installed tree, so it can be used as one.
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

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
  ${PROJECT_BINARY_DIR}/opp/built-in/op_proto/inc ${PROJECT_BINARY_DIR}/opp)
target_link_libraries(foothill_client INTERFACE foothill Threads::Threads)

file(GLOB command_sources CONFIGURE_DEPENDS foothill/*.cpp)
add_executable(foothill_command ${command_sources})
add_dependencies(foothill_command op_headers)
target_link_libraries(foothill_command PRIVATE
  foothill foothill_settings CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(foothill_command PRIVATE FOOTHILL_VERSION="${PROJECT_VERSION}")
# Neither program does any work to speak of, and optimising their templates takes long.
target_compile_options(foothill_command PRIVATE -O0)
target_compile_options(foothill_op_headers PRIVATE -O0)
set_target_properties(foothill_command PROPERTIES
  OUTPUT_NAME foothill
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
  INSTALL_RPATH "$ORIGIN/../lib64")

install(TARGETS foothill foothill_command LIBRARY DESTINATION lib64 RUNTIME DESTINATION bin)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/opp DESTINATION .)
