# Each test_NAME.c is a program that all the ranks of a job run.
file(GLOB tests CONFIGURE_DEPENDS test_*.c)
foreach(test IN LISTS tests)
  cmake_path(GET test STEM target)
  add_executable(${target} ${test})
  target_include_directories(${target} PRIVATE ..)
  target_link_libraries(${target} PRIVATE tenon_mpi_objects tenon_static PkgConfig::CMOCKA)
endforeach()

# A failed assertion aborts, so that mpirun ends the job and no rank is left waiting.
set(environment CMOCKA_TEST_ABORT=1 MPIEXEC_TIMEOUT=300)
function(add_job target ranks)
  add_test(NAME ${target}_${ranks}
           COMMAND ${PROJECT_SOURCE_DIR}/scripts/mpirun-local.sh ${ranks} $<TARGET_FILE:${target}>
                   ${ARGN})
  set_tests_properties(${target}_${ranks} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 330
                                                     PROCESSORS 2)
endfunction()

add_job(test_group 3)
add_job(test_collectives 3)
add_job(test_collectives alone)
add_job(test_disagreement 3)
add_job(test_sync_batch_norm 3)
add_job(test_replica 2)
add_job(test_replica 3)
