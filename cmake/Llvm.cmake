# What the code generator needs. LLVM is linked in statically, and hidden by exports.map.
find_program(LLVM_CONFIG NAMES llvm-config-19 REQUIRED)
execute_process(COMMAND ${LLVM_CONFIG} --includedir
  OUTPUT_VARIABLE llvm_include OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${LLVM_CONFIG} --link-static --libfiles nativecodegen runtimedyld
  OUTPUT_VARIABLE llvm_libraries OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(llvm_libraries)

find_library(ZLIB_LIBRARY z REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_library(SLEEF_LIBRARY sleef REQUIRED)

target_include_directories(foothill_codegen SYSTEM PRIVATE ${llvm_include})
target_link_libraries(foothill_codegen PRIVATE
  ${llvm_libraries} ${ZLIB_LIBRARY} ${ZSTD_LIBRARY} ${CMAKE_DL_LIBS}
  # Only generated code calls SLEEF, so the linker sees no use of it.
  -Wl,--push-state,--no-as-needed ${SLEEF_LIBRARY} -Wl,--pop-state)
