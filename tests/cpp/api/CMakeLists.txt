# A program that opens a model file with the engine alone, as another process would.
add_executable(run_model_file programs/run_model_file.cpp)
target_link_libraries(run_model_file PRIVATE foothill foothill_settings)

# These see only what a client sees.
file(GLOB api_tests CONFIGURE_DEPENDS *.cpp)
add_executable(api_tests ${api_tests} ../no_cache.cpp)
add_dependencies(api_tests run_model_file)
target_link_libraries(api_tests PRIVATE foothill_client GTest::gtest_main GTest::gmock)
target_compile_definitions(api_tests PRIVATE RUN_MODEL_FILE="$<TARGET_FILE:run_model_file>")
target_compile_options(api_tests PRIVATE -O0 -Wall -Wextra $<$<BOOL:${FOOTHILL_WERROR}>:-Werror>)
target_compile_options(run_model_file PRIVATE -O0)
add_test(NAME api COMMAND api_tests)

# Each checks its own results. tests/torch compares each step of training with PyTorch's.
foreach(example IN ITEMS custom_op_and_pass train_convnet)
  add_executable(${example} ${PROJECT_SOURCE_DIR}/examples/cpp/${example}.cpp ../no_cache.cpp)
  target_link_libraries(${example} PRIVATE foothill_client)
  target_compile_options(${example} PRIVATE -O0 -Wall -Wextra $<$<BOOL:${FOOTHILL_WERROR}>:-Werror>)
  add_test(NAME ${example} COMMAND ${example})
endforeach()

# Gives the linter the flags for the programs that the two scripts build.
add_library(client_programs OBJECT EXCLUDE_FROM_ALL
  programs/acl_client.c programs/old_client.cpp programs/save_model.cpp
  ${PROJECT_SOURCE_DIR}/examples/custom_op/kernels.cpp
  ${PROJECT_SOURCE_DIR}/examples/custom_op/run_model.c
  ${PROJECT_SOURCE_DIR}/examples/cpp/first_graph.cpp
  ${PROJECT_SOURCE_DIR}/examples/cpp/expressions.cpp)
target_link_libraries(client_programs PRIVATE foothill_client)

add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh
  ${CMAKE_COMMAND} ${CMAKE_CXX_COMPILER} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
add_test(NAME toolkit COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/toolkit_test.sh ${CMAKE_COMMAND}
  ${CMAKE_C_COMPILER} ${CMAKE_CXX_COMPILER} ${CMAKE_CURRENT_SOURCE_DIR}/programs ${PROJECT_BINARY_DIR})
