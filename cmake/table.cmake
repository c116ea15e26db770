# Runs the generator over the table. It rewrites only the files that change, so its outputs are
# by-products of a stamp.
include(${CMAKE_CURRENT_LIST_DIR}/small_builds.cmake)
file(GLOB_RECURSE table_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ops/*.ops)
# A dialect may borrow the core's backward formulas, so it comes after them.
set(dialect_files ${table_files})
list(FILTER dialect_files INCLUDE REGEX "^ops/dialects/")
list(REMOVE_ITEM table_files ${dialect_files})
list(APPEND table_files ${dialect_files})
file(GLOB dialects CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/ops/dialects ops/dialects/*)
foreach(dialect IN LISTS dialects)
  string(TOUPPER ${dialect} upper)
  if(NOT TENON_DIALECT_${upper})
    list(FILTER table_files EXCLUDE REGEX "^ops/dialects/${dialect}/")
  endif()
endforeach()
set(generated ${PROJECT_BINARY_DIR}/generated)
set(generated_headers ${generated}/entries.h ${generated}/natives.h
                      ${PROJECT_BINARY_DIR}/include/tenon/ops.h
                      ${PROJECT_BINARY_DIR}/include/tenon/keywords.h)
set(generated_sources ${generated}/registry.c ${generated}/schemas.c
                      ${generated}/c_functions.c ${generated}/left_out.c)
set(generated_simd_sources)
foreach(file IN LISTS table_files)
  string(REGEX REPLACE "^ops/|\\.ops$" "" stem ${file})
  string(REPLACE / _ stem ${stem})
  list(APPEND generated_sources ${generated}/${stem}.entries.c)
  list(APPEND generated_simd_sources ${generated}/${stem}.simd.c)
endforeach()

file(MAKE_DIRECTORY ${generated} ${PROJECT_BINARY_DIR}/include/tenon ${PROJECT_BINARY_DIR}/reference)
list(TRANSFORM table_files PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE table_paths)
add_custom_command(
  OUTPUT ${generated}/stamp
  BYPRODUCTS ${generated_headers} ${generated_sources} ${generated_simd_sources}
  COMMAND tenon-gen --library ${PROJECT_BINARY_DIR} ${selection} ${table_files}
  COMMAND ${CMAKE_COMMAND} -E touch ${generated}/stamp
  DEPENDS tenon-gen ${table_paths} ${selection_files}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMENT "Generating code from the table")
add_custom_target(tenon_table DEPENDS ${generated}/stamp)

# Adds the target tenon_LANGUAGE_sources, which writes that binding's generated half in `folder`.
# The remaining arguments are the files there that other rules depend on.
function(tenon_generate_binding language folder)
  set(stamp ${generated}/${language}.stamp)
  list(TRANSFORM ARGN PREPEND ${folder}/)
  add_custom_command(
    OUTPUT ${stamp}
    BYPRODUCTS ${ARGN}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
    COMMAND tenon-gen --${language} ${folder} ${selection} ${table_files}
    COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
    DEPENDS tenon-gen ${table_paths} ${selection_files}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMENT "Generating the ${language} binding from the table")
  add_custom_target(tenon_${language}_sources DEPENDS ${stamp})
endfunction()
