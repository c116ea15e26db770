find_package(OpenMP REQUIRED COMPONENTS C)

add_executable(bench_machine machine.c)
target_link_libraries(bench_machine PRIVATE OpenMP::OpenMP_C)
target_compile_definitions(bench_machine PRIVATE _DEFAULT_SOURCE)
# The peak must not depend on the build type.
target_compile_options(bench_machine PRIVATE -O2)

add_executable(bench_small_add small_add.c)
target_compile_definitions(bench_small_add PRIVATE _POSIX_C_SOURCE=200809L)
target_link_libraries(bench_small_add PRIVATE tenon)

set_target_properties(bench_machine bench_small_add PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
