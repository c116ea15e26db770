/* Random texts of operators, most of them nearly right. */
#ifndef TENON_TESTS_LANG_FUZZ_GRAMMAR_H
#define TENON_TESTS_LANG_FUZZ_GRAMMAR_H

#include <stdint.h>

#include "base/text.h"

/* A number below `count`, from the stream `*seed`. */
uint32_t draw(uint64_t *seed, uint32_t count);

/* Adds the entry `fuzzed`, and perhaps one that it calls. Only if it `calls_anything` do the texts
 * change as the table grows. */
void write_entries(uint64_t *seed, bool calls_anything, tni_text *text);

/* Changes a few bytes or pieces of a text in a fixed buffer. */
void mutate(uint64_t *seed, tni_text *text);

#endif
