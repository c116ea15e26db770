# The optional library `tenon_mpi`. It links the shared `tenon`, so it can reach only what is public.
pkg_check_modules(TENON_OPEN_MPI REQUIRED IMPORTED_TARGET ompi-c)

file(GLOB sources CONFIGURE_DEPENDS src/dist/*.c)
add_library(tenon_mpi_objects OBJECT ${sources})
target_link_libraries(tenon_mpi_objects PUBLIC PkgConfig::TENON_OPEN_MPI PRIVATE tenon_internal)
add_dependencies(tenon_mpi_objects tenon_table)

add_library(tenon_mpi SHARED $<TARGET_OBJECTS:tenon_mpi_objects>)
target_link_libraries(tenon_mpi PUBLIC tenon PRIVATE PkgConfig::TENON_OPEN_MPI m)
target_link_options(tenon_mpi PRIVATE -Wl,--gc-sections
                    $<$<NOT:$<BOOL:${TENON_SANITIZE}>>:-Wl,--no-undefined>)
set_target_properties(tenon_mpi PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                      INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
add_library(tenon::mpi ALIAS tenon_mpi)
