find_package(GTest REQUIRED)

file(GLOB engine_tests CONFIGURE_DEPENDS engine/*.cpp)
add_executable(engine_tests ${engine_tests} no_cache.cpp)
target_link_libraries(engine_tests PRIVATE foothill foothill_settings GTest::gtest_main GTest::gmock)
target_compile_options(engine_tests PRIVATE -O0)
set_source_files_properties(engine/model_file_test.cpp PROPERTIES
  COMPILE_DEFINITIONS FOOTHILL_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/engine/data")
add_test(NAME engine COMMAND engine_tests)

add_executable(allocation_test allocation_test.cpp no_cache.cpp)
target_link_libraries(allocation_test PRIVATE foothill foothill_settings GTest::gtest_main)
target_compile_options(allocation_test PRIVATE -O0)
add_test(NAME allocations COMMAND allocation_test)

add_subdirectory(api)
