# The npm package. The target tenon_node leaves it whole in ${PROJECT_BINARY_DIR}/node.
find_program(NODE_PROGRAM NAMES node nodejs REQUIRED)
file(REAL_PATH ${NODE_PROGRAM} node_program)
cmake_path(GET node_program PARENT_PATH node_folder)
find_path(NODE_INCLUDE_DIR node_api.h HINTS ${node_folder}/../include PATH_SUFFIXES node REQUIRED)

set(package_dir ${PROJECT_BINARY_DIR}/node)
tenon_generate_binding(typescript ${package_dir}/generated)

file(GLOB addon_sources CONFIGURE_DEPENDS src/*.c)
add_library(tenon_node_addon MODULE ${addon_sources})
target_compile_definitions(tenon_node_addon PRIVATE NAPI_VERSION=8)
target_compile_options(tenon_node_addon PRIVATE -fno-plt)
target_include_directories(tenon_node_addon SYSTEM PRIVATE ${NODE_INCLUDE_DIR})
target_link_libraries(tenon_node_addon PRIVATE tenon PkgConfig::JANSSON)
# Node unloads an addon when the last worker that used it exits, while OpenMP's threads still run.
target_link_options(tenon_node_addon PRIVATE -Wl,-z,nodelete)
set_target_properties(tenon_node_addon PROPERTIES
  PREFIX ""
  OUTPUT_NAME tenon
  SUFFIX .node
  LIBRARY_OUTPUT_DIRECTORY ${package_dir}/native
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH "$ORIGIN")

# The library lies beside the addon, under its soname since a package holds no links.
add_custom_target(tenon_node ALL
  COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:tenon>
          ${package_dir}/native/$<TARGET_SONAME_FILE_NAME:tenon>)
add_dependencies(tenon_node tenon_node_addon tenon_typescript_sources)

set(npm_cpu x64)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(npm_cpu arm64)
endif()
configure_file(package.json.in ${package_dir}/package.json @ONLY)
configure_file(${PROJECT_SOURCE_DIR}/docs/typescript.md ${package_dir}/README.md COPYONLY)
file(GLOB package_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} lib/* types/*)
foreach(file IN LISTS package_files)
  configure_file(${file} ${package_dir}/${file} COPYONLY)
endforeach()
