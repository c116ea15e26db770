# The targets that tenon_add_operators needs.

# What a user's loops are compiled with and call, since the shared library hides its own copy.
add_library(tenon_math STATIC EXCLUDE_FROM_ALL
            "$<FILTER:${objects},INCLUDE,src/cpu/math/[^/]*$>")
set_target_properties(tenon_math PROPERTIES LINKER_LANGUAGE C TENON_ISAS "${tenon_isas}")
target_include_directories(tenon_math SYSTEM INTERFACE
                           "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>")
target_link_libraries(tenon_math INTERFACE "$<BUILD_INTERFACE:${SLEEF_LINK_LIBRARIES}>" m)
foreach(isa IN LISTS tenon_isas)
  set_target_properties(tenon_math PROPERTIES TENON_FLAGS_${isa} "${tenon_${isa}_flags}")
endforeach()
if(TENON_EMULATE_AVX512)
  target_compile_definitions(tenon_math INTERFACE TNI_EMULATE_AVX512)
endif()

# The library takes only loops that were compiled with the very same files.
file(GLOB math_files CONFIGURE_DEPENDS src/cpu/math/* src/cpu/loops.h src/cpu/scan.inc)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${math_files})
set(math_digest)
foreach(file IN LISTS math_files)
  file(SHA256 ${file} digest)
  string(SHA256 math_digest "${math_digest}${digest}")
endforeach()
set_source_files_properties(src/cpu/compiled.c PROPERTIES
                            COMPILE_DEFINITIONS TNI_MATH_DIGEST="${math_digest}")

add_library(tenon::math ALIAS tenon_math)
add_executable(tenon::aot ALIAS tenon-aot)
include(${CMAKE_CURRENT_LIST_DIR}/operators.cmake)
