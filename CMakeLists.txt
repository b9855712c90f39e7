cmake_minimum_required(VERSION 3.25)
project(Foothill VERSION 0.2.0 LANGUAGES C CXX)

option(FOOTHILL_TESTS "Build the C++ tests" OFF)
# On when the build names a Python, as pip's does.
if(DEFINED Python_EXECUTABLE)
  set(python_named ON)
endif()
option(FOOTHILL_PYTHON "Build the Python module" ${python_named})
option(FOOTHILL_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)

# Adds an object library of every source under the given folders of src/.
function(foothill_objects name)
  list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/\\1/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(${name} OBJECT ${sources})
  target_link_libraries(${name} PUBLIC foothill_settings)
endfunction()

# The front end needs no LLVM, so the generators that read the operator definitions link quickly.
foothill_objects(foothill_front support symbolic ir nn graph ops)
include(cmake/ModelSchema.cmake)
# These hold hot loops that are not generated, and GCC vectorises few loops at -O2.
set(hot_routines bags cumulative fourier nonzero radix_sort random scatter searching sort_keys
  sorting linear_algebra/reflections linear_algebra/rotations linear_algebra/triangles)
list(TRANSFORM hot_routines REPLACE "(.+)" "src/ir/routines/\\1.cpp")
set_source_files_properties(${hot_routines} src/ir/routine.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
# A square root that may set errno is never vectorised.
set_source_files_properties(src/ir/routines/sparse_adagrad.cpp PROPERTIES
  COMPILE_OPTIONS "-fno-math-errno;$<$<CONFIG:Release>:-O3>")
foothill_objects(foothill_engine import loops passes runtime compiler api)

foothill_objects(foothill_codegen codegen)
include(cmake/Llvm.cmake)

add_library(foothill SHARED)
target_link_libraries(foothill PRIVATE foothill_front foothill_engine foothill_codegen)
target_link_options(foothill PRIVATE
  "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map" "LINKER:--gc-sections"
  "LINKER:-z,defs" "LINKER:-z,nodelete" "LINKER:-Bsymbolic-functions"
  # Cached machine code is keyed by it.
  "LINKER:--build-id")
set_target_properties(foothill PROPERTIES
  LINK_DEPENDS "${PROJECT_SOURCE_DIR}/cmake/exports.map"
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib64")

include(cmake/InstallTree.cmake)
add_subdirectory(tools)

if(FOOTHILL_PYTHON)
  add_subdirectory(python)
endif()

if(FOOTHILL_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
