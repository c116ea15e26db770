/* Runs and fine-tunes GPT-2, from a folder as Hugging Face serves it. The model is in model.c. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "failure.h"
#include "tokenizer.h"

static void tokenize(const options *o, const vocabulary *v) {
  tn_tensor *tokens = o->prompt ? encode_prompt(v, o->prompt) : encode_file(v, o->text_file);
  const int64_t *numbers = tn_tensor_data(tokens);
  for (int64_t i = 0; i < tn_tensor_numel(tokens); i++)
    printf("%" PRId64 "\n", numbers[i]);
}

int main(int argc, char **argv) {
  options o = parse_options(argc, argv);
  vocabulary v = read_vocabulary(o.folder);
  tn_scope *scope = tn_scope_open();
  switch (o.command) {
  case GENERATE: generate(scope, &o, &v); break;
  case FINETUNE: finetune(scope, &o, &v); break;
  case PERPLEXITY: perplexity(scope, &o, &v); break;
  case TOKENIZE: tokenize(&o, &v); break;
  }
  check(scope);
  flush_output();
  tn_scope_close(scope);
  free_vocabulary(&v);
  return EXIT_SUCCESS;
}
