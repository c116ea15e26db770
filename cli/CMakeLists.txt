file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(tenon_cli ${sources})
target_include_directories(tenon_cli PRIVATE .)
target_compile_definitions(tenon_cli PRIVATE _POSIX_C_SOURCE=200809L)
target_link_libraries(tenon_cli PRIVATE tenon PkgConfig::JANSSON m)
set_target_properties(tenon_cli PROPERTIES OUTPUT_NAME tenon
                                           RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
