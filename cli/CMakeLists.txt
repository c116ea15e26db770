file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
if(NOT TENON_DIALECT_MXNET)
  list(FILTER sources EXCLUDE REGEX "/cli/(commands/mxnet.c|mxnet/[^/]*)$")
endif()
# The program uses only the library's public interface, so it has its own copy of the object that
# guesses at misspelt names. Only these files see its header.
set(spelling ${PROJECT_SOURCE_DIR}/src/base/spelling.c)
set_source_files_properties(main.c options.c ${spelling}
                            PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/src)
add_executable(tenon_cli ${sources} ${spelling})
if(TENON_DIALECT_MXNET)
  target_compile_definitions(tenon_cli PRIVATE HAVE_MXNET)
endif()
target_include_directories(tenon_cli PRIVATE .)
target_compile_definitions(tenon_cli PRIVATE _POSIX_C_SOURCE=200809L)
target_link_libraries(tenon_cli PRIVATE tenon PkgConfig::JANSSON m)
set_target_properties(tenon_cli PROPERTIES OUTPUT_NAME tenon
                                           RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

set(program ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:tenon_cli>)
add_custom_command(
  OUTPUT ${PROJECT_BINARY_DIR}/tenon.1
  COMMAND ${CMAKE_COMMAND} "-DPROGRAM=${program}" -DOUTPUT=${PROJECT_BINARY_DIR}/tenon.1
          -P ${CMAKE_CURRENT_SOURCE_DIR}/man_page.cmake
  DEPENDS tenon_cli man_page.cmake tenon.1.in
  COMMENT "Writing the man page from the program's help"
  VERBATIM)
add_custom_target(tenon_man_page DEPENDS ${PROJECT_BINARY_DIR}/tenon.1)
