/* Trains the model, or adapters beside it, to predict a text. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <tenon/tenon.h>

#include "clock.h"
#include "commands.h"
#include "failure.h"
#include "output.h"
#include "tokenizer.h"
#include "weights.h"

enum { USUAL_LENGTH = 128 };

/* A prime above any count of windows. Its multiples visit each window once in a pass, in a
 * scattered order that needs no state. */
static const int64_t STRIDE = 2147483647;

typedef struct trainer {
  const options *options;
  model *model;
  tn_parameters *parameters;
  tn_optimizer *optimizer;
  tn_tensor *windows; /* [count, length + 1]; each starts on the last token of the one before */
} trainer;

static tn_tensor *batch_of(const trainer *t, int64_t step) {
  int64_t batch = t->options->batch;
  int64_t count = tn_tensor_size(t->windows, 0);
  tn_tensor *turns = tn_remainder(tn_arange(step * batch, (step + 1) * batch), count);
  return tn_index_select(t->windows, 0, tn_remainder(tn_mul(turns, STRIDE), count));
}

static void train_step(const trainer *t, int64_t step) {
  double started = now();
  tn_scope *scope = tn_scope_open();
  tn_tensor *loss = loss_of(t->model, batch_of(t, step));
  double value = tn_item(loss);
  check(scope);
  if (!isfinite(value)) fail("step %" PRId64 ": the loss is %g; try a lower --lr", step + 1, value);
  tn_backward(loss);
  double clip = t->options->clip;
  if (clip > 0) tn_clip_grad_norm(t->parameters, clip, .error_if_nonfinite = true);
  tn_optimizer_step(t->optimizer, NULL);
  tn_parameters_zero_grad(t->parameters);
  check(scope);
  tn_scope_close(scope);
  printf("step %" PRId64 "/%" PRId64 "  loss %.6f  %.3f s\n", step + 1, t->options->steps, value,
         now() - started);
  flush_output();
}

static tn_tensor *read_windows(const options *o, const vocabulary *v, const config *c) {
  int64_t length = window_length(c, o->length, USUAL_LENGTH);
  tn_tensor *tokens = require_known(c, encode_file(v, o->text_file));
  int64_t count = tn_tensor_numel(tokens);
  if (count < 2) fail("%s: training needs at least two tokens", o->text_file);
  if (count <= o->length) {
    fail("%s has %" PRId64 " tokens, so --length may be at most %" PRId64, o->text_file, count,
         count - 1);
  }
  if (count <= length) length = count - 1;
  return tn_unfold(tokens, 0, length + 1, length);
}

/* Returns how many steps the run has taken. The command line has the last word on settings. */
static int64_t resume(const tn_scope *scope, const trainer *t) {
  const options *o = t->options;
  int64_t step = tn_checkpoint_load(t->parameters, o->resume, .optimizer = t->optimizer);
  tn_optimizer_configure(t->optimizer, "*", .lr = o->learning_rate,
                         .weight_decay = o->weight_decay);
  check(scope);
  if (step > o->steps) fail("%s is at step %" PRId64 ", which is past --steps", o->resume, step);
  return step;
}

static void save_checkpoint(const tn_scope *scope, const trainer *t, int64_t step) {
  tn_checkpoint_save(t->parameters, t->options->checkpoint, .optimizer = t->optimizer, .step = step,
                     .skip_frozen = true);
  check(scope);
}

void finetune(const tn_scope *scope, const options *o, const vocabulary *v) {
  config c = read_config(o->folder);
  if (o->dropout >= 0) c.embedding_dropout = c.attention_dropout = c.residual_dropout = o->dropout;
  trainer t = {.options = o, .windows = read_windows(o, v, &c)};
  t.parameters = tn_parameters_new(NULL);
  tn_manual_seed(o->seed < 0 ? 0 : o->seed);
  t.model = load_for_training(o, c, t.parameters);
  t.model->recompute = o->recompute;
  t.optimizer = tn_optimizer_new(t.parameters, "adamw", .lr = o->learning_rate,
                                 .weight_decay = o->weight_decay);
  check(scope);

  int64_t step = o->resume ? resume(scope, &t) : 0;
  const char *output = prepare_output(o);
  while (step < o->steps) {
    train_step(&t, step++);
    if (o->checkpoint && step % o->checkpoint_every == 0 && step < o->steps)
      save_checkpoint(scope, &t, step);
  }
  if (o->checkpoint) save_checkpoint(scope, &t, step);
  write_output(scope, output, o->folder, t.parameters);
  printf("saved in %s\n", output);

  tn_optimizer_free(t.optimizer);
  tn_parameters_free(t.parameters);
  free_model(t.model);
}
