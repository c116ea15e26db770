# One library in place of NVIDIA's driver, NVRTC, cuBLASLt and cuDNN. It changes stacks behind the
# sanitisers' backs, so it is built without them.
file(GLOB stand_in_sources CONFIGURE_DEPENDS *.c)
add_library(cuda_stand_in MODULE ${stand_in_sources})
target_compile_definitions(cuda_stand_in PRIVATE STAND_IN_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(cuda_stand_in PRIVATE -U_FORTIFY_SOURCE -fno-sanitize=all)
target_link_options(cuda_stand_in PRIVATE -fno-sanitize=all)
target_link_libraries(cuda_stand_in PRIVATE tenon_internal)

target_compile_definitions(test_cuda_checks PRIVATE STAND_IN="$<TARGET_FILE:cuda_stand_in>")
add_dependencies(test_cuda_checks cuda_stand_in)
