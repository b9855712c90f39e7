# The install tree, with the folders and library names that programs for CANN look for. It holds no
# links, because a wheel cannot. The build folder has the same layout, so it can be used as one.
include(CMakePackageConfigHelpers)

set(tree ${PROJECT_BINARY_DIR})
set(templates ${CMAKE_CURRENT_LIST_DIR}/tree)

# Writes a file only if it changes, so that what depends on it is not built again.
function(foothill_write path text)
  file(CONFIGURE OUTPUT ${tree}/${path} CONTENT "${text}\n" @ONLY)
endfunction()

# Headers. Each other include folder has one-line headers that lead to the real ones.
set(client_include_folders
  include include/acl include/graph include/ge include/parser opp/built-in/op_proto/inc opp)
set(components acllib atc compiler runtime)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${tree}/include SYMBOLIC)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} include/*.h)
foreach(header IN LISTS headers)
  string(REGEX REPLACE "[^/]+" ".." to_root ${header})
  foreach(component IN LISTS components)
    foothill_write(${component}/${header} "#include \"${to_root}/${header}\"")
  endforeach()
endforeach()

# Libraries. The forwarder is an ELF filter: it defines each public symbol, which satisfies a
# linker, and tells the loader to take them all from libfoothill.so instead.
add_custom_command(OUTPUT forwarder.c
  COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:foothill> -DOUTPUT=forwarder.c
    -P ${CMAKE_CURRENT_LIST_DIR}/ListSymbols.cmake
  DEPENDS foothill ${CMAKE_CURRENT_LIST_DIR}/ListSymbols.cmake
  COMMENT "Listing the public symbols")
add_library(foothill_forwarder SHARED forwarder.c)
target_link_options(foothill_forwarder PRIVATE -nostdlib -s "LINKER:--filter=libfoothill.so")
set(architecture ${CMAKE_SYSTEM_PROCESSOR})
set(operator_folders opp/op_proto/built-in opp/built-in/op_proto/lib/linux/${architecture})
set(library_folders lib64 acllib/lib64 atc/lib64 compiler/lib64 compiler/lib64/stub runtime/lib64
  runtime/lib64/stub)
# One path to lib64 for each depth that a copy lies at.
set(to_library $ORIGIN $ORIGIN/../../lib64 $ORIGIN/../../../lib64 $ORIGIN/../../../../../../lib64)
set_target_properties(foothill_forwarder PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${tree}/lib64
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH "${to_library}")

# The names that programs also open at run time are copies of it. The others are linker scripts.
set(opened_names ascendcl ge_runner foothill_forwarder)
set(linked_names acl_cblas acl_dvpp acl_dvpp_mpi acl_op_compiler fmk_onnx_parser fmk_parser
  ge_compiler graph graph_base hccl nnopbase opapi opsproto)
foreach(folder IN LISTS library_folders)
  foreach(name IN LISTS linked_names)
    foothill_write(${folder}/lib${name}.so "INPUT(libfoothill_forwarder.so)")
  endforeach()
  foreach(name IN LISTS opened_names)
    list(APPEND copies ${folder}/lib${name}.so)
  endforeach()
endforeach()
list(REMOVE_ITEM copies lib64/libfoothill_forwarder.so)
foreach(folder IN LISTS operator_folders)
  list(APPEND copies ${folder}/libopsproto.so ${folder}/libfoothill_forwarder.so)
endforeach()
list(TRANSFORM copies PREPEND ${tree}/)
foreach(copy IN LISTS copies)
  list(APPEND copy_commands
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:foothill_forwarder> ${copy})
endforeach()
add_custom_command(OUTPUT ${copies} ${copy_commands} DEPENDS foothill_forwarder
  COMMENT "Copying the forwarder")
add_custom_target(library_names ALL DEPENDS ${copies})

# What build scripts read. The version is that of the interface, not Foothill's own.
string(REPLACE aarch64 arm64 platform ${architecture}-linux)
foothill_write(${platform}/ascend_toolkit_install.info "version=7.0.0.alpha001")
configure_file(${templates}/set_env.sh ${tree}/set_env.sh COPYONLY)
list(JOIN client_include_folders " -I\${prefix}/" cflags)
configure_file(${templates}/foothill.pc.in ${tree}/share/pkgconfig/foothill.pc @ONLY)
set(package ${tree}/share/cmake/Foothill)
configure_file(${templates}/FoothillConfig.cmake.in ${package}/FoothillConfig.cmake @ONLY)
write_basic_package_version_file(${package}/FoothillConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)

install(TARGETS foothill LIBRARY DESTINATION lib64)
install(DIRECTORY ${tree}/lib64 DESTINATION . PATTERN libfoothill.so EXCLUDE)
list(TRANSFORM components PREPEND ${tree}/)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include ${components} ${tree}/opp ${tree}/share
  ${tree}/${platform} DESTINATION .)
install(FILES ${tree}/set_env.sh DESTINATION .)
