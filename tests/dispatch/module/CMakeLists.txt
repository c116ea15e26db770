# The libraries that test_module calls. It takes their objects, because it has Tenon statically.
tenon_add_operators(own_ops STATIC PREFIX own FILES formulas.ops composites.ops awkward.ops)
tenon_add_operators(rival STATIC FILES rival.ops)
foreach(library own_ops rival)
  target_compile_options(${library} PRIVATE -pedantic)
  target_sources(test_module PRIVATE $<TARGET_OBJECTS:${library}>)
  target_include_directories(test_module PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${library}.tenon/include)
  add_dependencies(test_module ${library})
endforeach()
target_compile_definitions(test_module PRIVATE FORMULAS="${CMAKE_CURRENT_SOURCE_DIR}/formulas.ops")
# The project's flags must not reach the loops.
target_compile_options(own_ops PRIVATE -O0 -ffp-contract=fast -funsafe-math-optimizations)

function(expect_refusal file message)
  add_test(NAME tenon_aot_refuses_${file} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
           COMMAND tenon-aot ${CMAKE_CURRENT_BINARY_DIR} refused my baseline ${file}.ops)
  set_tests_properties(tenon_aot_refuses_${file} PROPERTIES PASS_REGULAR_EXPRESSION "${message}")
endfunction()
expect_refusal(mistaken "^mistaken.ops:1:37: .*sigmoid.*\n.*sigmod\\(x\\)\n.* \\^")
expect_refusal(colliding "^colliding.ops:2:.*my_scale_options in C")

# The example has only the shared library.
if(TARGET own_operators)
  add_test(NAME example_own_operators COMMAND own_operators)
  set_tests_properties(example_own_operators PROPERTIES PASS_REGULAR_EXPRESSION
                       "swish = [^\n]*2\\.9926.*rms = [^\n]*3\\.5355.*gradient = [^\n]*1\\.4308")
endif()
