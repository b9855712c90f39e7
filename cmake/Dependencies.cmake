find_package(Threads REQUIRED)
find_path(FMT_INCLUDE_DIR fmt/core.h REQUIRED)
target_include_directories(foothill_settings SYSTEM INTERFACE ${FMT_INCLUDE_DIR})
target_link_libraries(foothill_settings INTERFACE Threads::Threads)
