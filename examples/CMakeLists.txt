find_package(ZLIB REQUIRED)

# With a list of operators, an example is built only when it is asked for.
if(NOT tenon_has_all_operators)
  set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL ON)
endif()

add_executable(fashion_mnist fashion_mnist.c idx.c progress.c)
target_compile_definitions(fashion_mnist PRIVATE _POSIX_C_SOURCE=200809L)
target_link_libraries(fashion_mnist PRIVATE tenon ZLIB::ZLIB m)
set_target_properties(fashion_mnist PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

# The same with the library inside it; see docs/small-builds.md.
add_executable(fashion_mnist_static EXCLUDE_FROM_ALL fashion_mnist.c idx.c progress.c)
target_link_libraries(fashion_mnist_static PRIVATE tenon_static ZLIB::ZLIB m)
target_link_options(fashion_mnist_static PRIVATE LINKER:--gc-sections,--as-needed
                    $<$<BOOL:${TENON_PACKS_RELOCATIONS}>:LINKER:-z,pack-relative-relocs>)

if(TENON_MPI)
  add_executable(fashion_mnist_mpi fashion_mnist.c idx.c progress.c)
  target_compile_definitions(fashion_mnist_mpi PRIVATE _POSIX_C_SOURCE=200809L WITH_MPI)
  target_link_libraries(fashion_mnist_mpi PRIVATE tenon_mpi ZLIB::ZLIB m)
endif()

add_subdirectory(gpt2 gpt2.dir) # the program takes the plain name

pkg_check_modules(TURBOJPEG REQUIRED IMPORTED_TARGET libturbojpeg)
add_executable(resnet resnet/config.c resnet/main.c resnet/model.c resnet/photo.c)
target_compile_definitions(resnet PRIVATE _POSIX_C_SOURCE=200809L)
target_link_libraries(resnet PRIVATE tenon PkgConfig::JANSSON PkgConfig::TURBOJPEG m)

add_subdirectory(own_operators)
