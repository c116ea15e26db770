# The Haskell package. The target tenon_haskell lays it out in ${PROJECT_BINARY_DIR}/haskell/tenon,
# for cabal to build; CMake itself needs no Haskell.
set(haskell_dir ${PROJECT_BINARY_DIR}/haskell)
tenon_generate_binding(haskell ${generated}/haskell)
add_custom_target(tenon_haskell ALL
  COMMAND ${CMAKE_COMMAND} -Dgenerated=${generated}/haskell -Dpackage=${haskell_dir}/tenon
          -Dversion=${PROJECT_VERSION} -P ${CMAKE_CURRENT_SOURCE_DIR}/package.cmake
  COMMENT "Laying out the Haskell package"
  VERBATIM)
add_dependencies(tenon_haskell tenon_haskell_sources tenon)

# With this folder on PKG_CONFIG_PATH, the package uses the library where it was built.
file(GENERATE OUTPUT ${haskell_dir}/pkgconfig/tenon.pc CONTENT
"Name: tenon
Description: Tenon, in its build folder
Version: ${PROJECT_VERSION}
Cflags: -I\"${PROJECT_SOURCE_DIR}/include\"
Libs: -L\"$<TARGET_FILE_DIR:tenon>\" -Wl,-rpath,\"$<TARGET_FILE_DIR:tenon>\" -ltenon
")

# Cabal compiles the shim. This holds it to the project's warnings, and tells the linter its flags.
add_library(tenon_haskell_shim OBJECT cbits/shim.c)
target_compile_definitions(tenon_haskell_shim PRIVATE _POSIX_C_SOURCE=200809L)
target_link_libraries(tenon_haskell_shim PRIVATE tenon)
add_dependencies(tenon_haskell tenon_haskell_shim)
