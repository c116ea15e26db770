/* Measures how well the model predicts a text: each token but the first, once, from those before it
 * in its window. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <tenon/tenon.h>

#include "commands.h"
#include "failure.h"
#include "tokenizer.h"
#include "weights.h"

static double summed_loss(model *m, tn_tensor *tokens, int64_t start, int64_t length) {
  tn_scope *scope = tn_scope_open();
  double mean = tn_item(loss_of(m, tn_unsqueeze(tn_narrow(tokens, 0, start, length + 1), 0)));
  check(scope);
  tn_scope_close(scope);
  return mean * (double)length;
}

void perplexity(const tn_scope *scope, const options *o, const vocabulary *v) {
  config c = read_config(o->folder);
  int64_t length = window_length(&c, o->length, c.context);
  tn_tensor *tokens = require_known(&c, encode_file(v, o->text_file));
  int64_t count = tn_tensor_numel(tokens) - 1;
  if (count < 1) fail("%s: perplexity needs at least two tokens", o->text_file);

  model *m = load_for_inference(o, c);
  check(scope);
  double total = 0;
  for (int64_t start = 0; start < count; start += length) {
    total += summed_loss(m, tokens, start, count - start < length ? count - start : length);
  }
  double loss = total / (double)count;
  printf("perplexity %.4f  loss %.6f  over %" PRId64 " tokens\n", exp(loss), loss, count);
  free_model(m);
}
