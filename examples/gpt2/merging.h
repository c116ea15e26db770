/* Byte-pair encoding of one word. */
#ifndef GPT2_MERGING_H
#define GPT2_MERGING_H

#include "vocabulary.h"

/* Merges neighbours among `count` tokens, in place, until none can be, and returns how many are
 * left. The time grows as count * log(count). */
size_t merge_tokens(const vocabulary *v, int64_t *tokens, size_t count);

#endif
