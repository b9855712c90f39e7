find_package(Threads REQUIRED)
find_path(FMT_INCLUDE_DIR fmt/core.h REQUIRED)
target_include_directories(foothill_settings SYSTEM INTERFACE ${FMT_INCLUDE_DIR})
target_link_libraries(foothill_settings INTERFACE Threads::Threads)

find_path(EIGEN_INCLUDE_DIR Eigen/LU PATH_SUFFIXES eigen3 REQUIRED)
find_path(KISSFFT_INCLUDE_DIR kissfft/kissfft.hh REQUIRED)
target_include_directories(foothill_settings SYSTEM INTERFACE ${KISSFFT_INCLUDE_DIR})
# Only these files need Eigen's folder on their path.
file(GLOB eigen_users CONFIGURE_DEPENDS src/ir/routines/linear_algebra/*.cpp)
set_source_files_properties(${eigen_users} PROPERTIES
  COMPILE_OPTIONS "-isystem;${EIGEN_INCLUDE_DIR}")
