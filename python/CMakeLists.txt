find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(foothill_python NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN foothill ${sources})
target_link_libraries(foothill_python PRIVATE foothill foothill_settings Python::NumPy)
target_compile_definitions(foothill_python PRIVATE FOOTHILL_VERSION="${PROJECT_VERSION}")
set_target_properties(foothill_python PROPERTIES
  OUTPUT_NAME _native
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/ge
  INSTALL_RPATH "$ORIGIN/../foothill/lib64")

# With links to the sources, PYTHONPATH=<build>/python imports the package as it is being edited.
file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  acl/*.py foothill/*.py ge/*.py ge/*.pyi ge/py.typed)
foreach(module IN LISTS modules)
  cmake_path(GET module PARENT_PATH folder)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module}
    SYMBOLIC)
endforeach()
foreach(folder bin lib64)
  file(CREATE_LINK ../../${folder} ${CMAKE_CURRENT_BINARY_DIR}/foothill/${folder} SYMBOLIC)
endforeach()

# The operators' types and docstrings, for editors and type checkers.
set(stubs ${CMAKE_CURRENT_BINARY_DIR}/ge/es/ops.pyi)
add_custom_command(OUTPUT ${stubs}
  COMMAND ${Python_EXECUTABLE} -B -m ge.es._stubs ${stubs}
  WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
  DEPENDS foothill foothill_python ge/es/_operator.py ge/es/_stubs.py
  COMMENT "Generating the operators' type stubs")
add_custom_target(python_stubs ALL DEPENDS ${stubs})

if(SKBUILD)
  install(FILES ${stubs} DESTINATION ${SKBUILD_PLATLIB_DIR}/ge/es)
  install(TARGETS foothill_python LIBRARY DESTINATION ${SKBUILD_PLATLIB_DIR}/ge)
endif()
