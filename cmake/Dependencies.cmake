find_package(Threads REQUIRED)
find_path(FMT_INCLUDE_DIR fmt/core.h REQUIRED)
target_include_directories(foothill_settings SYSTEM INTERFACE ${FMT_INCLUDE_DIR})
target_link_libraries(foothill_settings INTERFACE Threads::Threads)

find_path(EIGEN_INCLUDE_DIR Eigen/LU PATH_SUFFIXES eigen3 REQUIRED)
find_path(KISSFFT_INCLUDE_DIR kissfft/kissfft.hh REQUIRED)
target_include_directories(foothill_settings SYSTEM INTERFACE ${KISSFFT_INCLUDE_DIR})
# Only this file needs Eigen's folder on its path.
set_source_files_properties(src/ir/routines/determinant.cpp PROPERTIES
  COMPILE_OPTIONS "-isystem;${EIGEN_INCLUDE_DIR}")
