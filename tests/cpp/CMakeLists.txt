find_package(GTest REQUIRED)

file(GLOB engine_tests CONFIGURE_DEPENDS engine/*.cpp)
add_executable(engine_tests ${engine_tests})
target_link_libraries(engine_tests PRIVATE foothill foothill_settings GTest::gtest_main GTest::gmock)
target_compile_options(engine_tests PRIVATE -O0)
add_test(NAME engine COMMAND engine_tests)
