# tenon_add_operators(NAME [STATIC | SHARED] [PREFIX word] FILES file.ops...)
#
# Adds the library NAME, whose header NAME.h has a typed C function PREFIX_op for each operator in
# the files. PREFIX is NAME by default. docs/own-operators.md says more.
#
# It runs in other projects' folders, so it knows Tenon only through the targets tenon::tenon,
# tenon::math and tenon::aot.
cmake_policy(VERSION 3.20)

function(tenon_add_operators name)
  if(NOT CMAKE_C_COMPILER_LOADED)
    message(FATAL_ERROR "tenon_add_operators writes C, so add C to the project's LANGUAGES")
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 given "STATIC;SHARED" PREFIX FILES)
  if(given_UNPARSED_ARGUMENTS OR given_KEYWORDS_MISSING_VALUES OR NOT given_FILES
     OR (given_STATIC AND given_SHARED))
    message(FATAL_ERROR
      "usage: tenon_add_operators(NAME [STATIC | SHARED] [PREFIX word] FILES file.ops...)")
  endif()
  string(MAKE_C_IDENTIFIER "${name}" module)
  set(prefix "${module}")
  if(DEFINED given_PREFIX)
    string(REGEX REPLACE "_$" "" prefix "${given_PREFIX}")
  endif()
  foreach(word IN ITEMS "${module}" "${prefix}")
    if(NOT word MATCHES "^[A-Za-z][A-Za-z0-9_]*$" OR word MATCHES "^(tni?|TNI?)(_|$)")
      message(FATAL_ERROR "tenon_add_operators: '${word}' must be a C name that starts with a "
                          "letter, and not with Tenon's own tn_ or tni_")
    endif()
  endforeach()

  set(files)
  foreach(file IN LISTS given_FILES)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    list(APPEND files "${file}")
  endforeach()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.tenon")
  file(MAKE_DIRECTORY "${folder}/include")

  # These follow the project's own flags, which must neither change a result nor, in a debug build,
  # leave a loop slower than the interpreter. Clang warns if -fno-fast-math finds contraction on.
  set(exact -O2 -ffp-contract=off -fno-fast-math -fno-math-errno -ffp-contract=off)
  set(sources "${folder}/functions.c")
  get_target_property(isas tenon::math TENON_ISAS)
  foreach(isa IN LISTS isas)
    get_target_property(flags tenon::math TENON_FLAGS_${isa})
    set_source_files_properties("${folder}/loops_${isa}.c" PROPERTIES
      COMPILE_OPTIONS "${exact};${flags}" SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
    list(APPEND sources "${folder}/loops_${isa}.c")
  endforeach()

  # Only the files that change are rewritten, so they are by-products of a stamp.
  list(JOIN isas "," isas)
  add_custom_command(
    OUTPUT "${folder}/stamp"
    BYPRODUCTS "${folder}/include/${name}.h" ${sources}
    COMMAND tenon::aot "${folder}" "${name}" "${prefix}" "${isas}" ${files}
    COMMAND "${CMAKE_COMMAND}" -E touch "${folder}/stamp"
    DEPENDS tenon::aot ${files}
    COMMENT "Compiling the operators of ${name}"
    VERBATIM)

  set(type)
  foreach(word IN ITEMS STATIC SHARED)
    if(given_${word})
      set(type ${word})
    endif()
  endforeach()
  add_library(${name} ${type} "${folder}/stamp" ${sources})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  target_compile_features(${name} PUBLIC c_std_11)
  target_include_directories(${name} PUBLIC "$<BUILD_INTERFACE:${folder}/include>")
  target_link_libraries(${name} PUBLIC tenon::tenon PRIVATE tenon::math)
  # The library keeps pointers to the loops, so whatever holds them must not be unloaded.
  target_link_options(${name} PUBLIC "LINKER:-z,nodelete")
endfunction()
