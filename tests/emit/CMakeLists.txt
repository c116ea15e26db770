# test_emit holds what `tenon emit` prints for some operators, so that must compile.
set(definitions ${CMAKE_CURRENT_SOURCE_DIR}/defined.ops)
set(sources)
foreach(op gelu logsumexp cumprod floor_divide gate noted)
  add_custom_command(OUTPUT ${op}.c DEPENDS tenon_cli ${definitions}
                     COMMAND tenon_cli emit ${op} --target c --ops ${definitions} > ${op}.c)
  list(APPEND sources ${op}.c)
endforeach()
add_library(emitted STATIC ${sources})
target_link_libraries(emitted PRIVATE tenon_internal)
target_link_libraries(test_emit PRIVATE emitted)
