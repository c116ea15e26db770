/* Each command runs in `scope`, where a failure may be left for the caller to report. */
#ifndef GPT2_COMMANDS_H
#define GPT2_COMMANDS_H

#include <tenon/scope.h>

#include "options.h"
#include "vocabulary.h"

void generate(const tn_scope *scope, const options *o, const vocabulary *v);
void finetune(const tn_scope *scope, const options *o, const vocabulary *v);
void perplexity(const tn_scope *scope, const options *o, const vocabulary *v);

#endif
