# Compiles the schema of model files for the front end.
find_program(FLATC flatc REQUIRED)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

set(model_schema ${PROJECT_SOURCE_DIR}/src/graph/model_file.fbs)
set(model_schema_dir ${PROJECT_BINARY_DIR}/schema)
set(model_schema_header ${model_schema_dir}/graph/model_file_generated.h)
add_custom_command(OUTPUT ${model_schema_header}
  COMMAND ${FLATC} --cpp --scoped-enums -o ${model_schema_dir}/graph ${model_schema}
  DEPENDS ${model_schema}
  VERBATIM)
target_sources(foothill_front PRIVATE ${model_schema_header})
set_source_files_properties(src/graph/model_file_reader.cpp src/graph/model_file_writer.cpp
  PROPERTIES COMPILE_OPTIONS "-isystem;${model_schema_dir}")
target_include_directories(foothill_front SYSTEM PRIVATE
  ${FLATBUFFERS_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
