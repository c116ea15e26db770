add_executable(tenon_cli main.c)
target_link_libraries(tenon_cli PRIVATE tenon PkgConfig::JANSSON)
set_target_properties(tenon_cli PROPERTIES OUTPUT_NAME tenon
                                           RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
