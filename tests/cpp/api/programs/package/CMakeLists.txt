# A client's project, which toolkit_test.sh builds against an installed tree.
cmake_minimum_required(VERSION 3.16)
project(Client C)

find_package(Foothill 0.1 REQUIRED)
add_executable(with_package ../acl_client.c)
target_link_libraries(with_package Foothill::foothill)

# As OpenCV does it: libraries by their full paths, behind a shared library of the client's.
set(root $ENV{ASCEND_TOOLKIT_HOME})
foreach(path opp/op_proto/built-in/opsproto acllib/lib64/ascendcl lib64/acl_op_compiler
    lib64/acl_dvpp_mpi compiler/lib64/graph compiler/lib64/ge_compiler)
  get_filename_component(folder ${path} DIRECTORY)
  get_filename_component(name ${path} NAME)
  find_library(${name}_path ${name} PATHS ${root}/${folder} NO_DEFAULT_PATH REQUIRED)
  list(APPEND libraries ${${name}_path})
endforeach()
add_library(middle SHARED ../acl_client.c)
target_include_directories(middle PRIVATE ${root}/include)
target_link_libraries(middle PRIVATE ${libraries})
file(WRITE ${PROJECT_BINARY_DIR}/empty.c "")
add_executable(with_paths ${PROJECT_BINARY_DIR}/empty.c)
target_link_libraries(with_paths middle)
