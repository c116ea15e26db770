/* From text to tokens. */
#ifndef GPT2_TOKENIZER_H
#define GPT2_TOKENIZER_H

#include <tenon/tensor.h>

#include "vocabulary.h"

/* Both give int64 [count]. A prompt is taken as it is, and a file as read_text gives it. */
tn_tensor *encode_prompt(const vocabulary *v, const char *prompt);
tn_tensor *encode_file(const vocabulary *v, const char *path);

#endif
