# Embeds the GPU kernels' files. Included, it adds the rule; run as a script, it is that rule.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  if(NOT TENON_GPU)
    return()
  endif()
  file(GLOB_RECURSE shader_files CONFIGURE_DEPENDS src/gpu/*.wgsl src/gpu/*.cuh)
  add_custom_command(
    OUTPUT ${generated}/shaders.c
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/src/gpu -DOUTPUT=${generated}/shaders.c
            -P ${CMAKE_CURRENT_LIST_FILE}
    DEPENDS ${shader_files} ${CMAKE_CURRENT_LIST_FILE}
    COMMENT "Embedding the GPU kernels")
  list(APPEND generated_sources ${generated}/shaders.c)
  return()
endif()

file(GLOB_RECURSE paths RELATIVE ${FOLDER} ${FOLDER}/*.wgsl ${FOLDER}/*.cuh)
set(source "#include \"gpu/source.h\"\n\nconst tni_shader_file tni_shader_files[] = {\n")
foreach(path IN LISTS paths)
  file(READ ${FOLDER}/${path} text)
  string(REPLACE "\\" "\\\\" text "${text}")
  string(REPLACE "\"" "\\\"" text "${text}")
  string(REPLACE "?" "\\?" text "${text}")
  string(REPLACE "\n" "\\n\"\n     \"" text "${text}")
  string(APPEND source "    {\"${path}\",\n     \"${text}\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${source}    {NULL, NULL}};\n")
