pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)

add_executable(gpt2 config.c failure.c finetune.c generate.c main.c merging.c model.c options.c
                    output.c perplexity.c printer.c text.c tokenizer.c vocabulary.c weights.c)
target_compile_definitions(gpt2 PRIVATE _GNU_SOURCE)
target_link_libraries(gpt2 PRIVATE tenon PkgConfig::JANSSON PkgConfig::PCRE2 m)
set_target_properties(gpt2 PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/..")
