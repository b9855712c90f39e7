# A client's project, which toolkit_test.sh builds against an installed tree.
cmake_minimum_required(VERSION 3.16)
project(Client C)

find_package(Foothill 0.1 REQUIRED)
add_executable(with_package ../acl_client.c)
target_link_libraries(with_package Foothill::foothill)

# As OpenCV does it: libraries by their full paths, behind a shared library of the client's.
set(root $ENV{ASCEND_TOOLKIT_HOME})
find_library(ACL ascendcl PATHS ${root}/acllib/lib64 NO_DEFAULT_PATH REQUIRED)
find_library(GRAPH graph PATHS ${root}/compiler/lib64 NO_DEFAULT_PATH REQUIRED)
find_library(OPERATORS opsproto PATHS ${root}/opp/op_proto/built-in NO_DEFAULT_PATH REQUIRED)
add_library(middle SHARED ../acl_client.c)
target_include_directories(middle PRIVATE ${root}/include)
target_link_libraries(middle PRIVATE ${OPERATORS} ${ACL} ${GRAPH})
file(WRITE ${PROJECT_BINARY_DIR}/empty.c "")
add_executable(with_paths ${PROJECT_BINARY_DIR}/empty.c)
target_link_libraries(with_paths middle)
