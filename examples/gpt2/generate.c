/* Continues a prompt, one token at a time. */
#include <inttypes.h>
#include <stdio.h>
#include <tenon/tenon.h>

#include "clock.h"
#include "commands.h"
#include "failure.h"
#include "printer.h"
#include "tokenizer.h"
#include "weights.h"

/* A long prompt is read in pieces, which bounds the memory for temporaries. */
enum { PIECE = 256, USUAL_TOKENS = 64 };

typedef struct sequence {
  tn_tensor *tokens; /* int64 [1, room] */
  int64_t count;     /* of those that are known */
  tn_tensor *logits; /* [1, room, vocabulary], or NULL if they are not kept */
} sequence;

static tn_tensor *read_prompt(const options *o, const vocabulary *v, const config *c) {
  if (o->prompt && *o->prompt) return require_known(c, encode_prompt(v, o->prompt));
  if (c->start_token < 0 || c->start_token >= c->vocabulary) {
    fail("the prompt is empty, and config.json has no bos_token_id to start from");
  }
  return tn_tensor_copy_of(&c->start_token, TN_INT64, TN_INTS(1));
}

static sequence start_sequence(const options *o, const config *c, tn_tensor *prompt) {
  int64_t count = tn_tensor_numel(prompt);
  int64_t room = c->context - count;
  if (room < 0 || (room == 0 && o->tokens != 0)) {
    fail("the prompt has %" PRId64 " tokens, which leaves no room in a context of %" PRId64, count,
         c->context);
  }
  if (o->tokens > room) {
    fail("--tokens is %" PRId64 ", but the prompt leaves room for %" PRId64
         " in a context of %" PRId64,
         o->tokens, room, c->context);
  }
  int64_t added = o->tokens >= 0 ? o->tokens : room < USUAL_TOKENS ? room : USUAL_TOKENS;
  return (sequence){tn_unsqueeze(tn_constant_pad_nd(prompt, TN_INTS(0, added)), 0), count,
                    o->trace ? tn_empty(TN_INTS(1, count + added, c->vocabulary)) : NULL};
}

/* Reads the tokens that the model has not yet seen, and gives the logits of the next. */
static tn_tensor *catch_up(model *m, const sequence *s) {
  tn_tensor *states;
  do {
    int64_t start = m->cached;
    int64_t count = s->count - start < PIECE ? s->count - start : PIECE;
    states = states_of(m, tn_narrow(s->tokens, 1, start, count));
    if (s->logits) tn_copy_(tn_narrow(s->logits, 1, start, count), logits_of(m, states));
  } while (m->cached < s->count && !tn_tensor_error(states));
  return logits_of(m, tn_select(states, 1, -1));
}

static int64_t next_token(model *m, const sequence *s, const options *o) {
  tn_scope *scope = tn_scope_open();
  double token = tn_item(tn_sample(catch_up(m, s), .temperature = o->temperature, .top_k = o->top_k,
                                   .top_p = o->top_p));
  check(scope);
  tn_scope_close(scope);
  return (int64_t)token;
}

static void report_speed(const char *what, int64_t count, double seconds) {
  if (count < 1) return;
  fprintf(stderr, "%s: %" PRId64 " token%s in %.3f s, %.1f a second\n", what, count,
          count == 1 ? "" : "s", seconds, (double)count / seconds);
}

static void stream(model *m, sequence *s, const options *o, const vocabulary *v) {
  int64_t *tokens = tn_tensor_data(s->tokens);
  int64_t prompt_count = s->count;
  printer p = {.count = 0};
  fputs(o->prompt ? o->prompt : "", stdout);
  flush_output();
  double started = now();
  double prompt_read = started;
  while (s->count < tn_tensor_numel(s->tokens)) {
    int64_t token = next_token(m, s, o);
    if (s->count == prompt_count) prompt_read = now();
    tokens[s->count++] = token;
    if (is_end_token(&m->config, token)) break;
    print_token(&p, v, token);
  }
  double ended = now();
  finish_printing(&p);
  report_speed("prompt", m->cached ? prompt_count : 0, prompt_read - started);
  report_speed("decoding", m->cached - prompt_count, ended - prompt_read);
}

static void save_trace(model *m, const sequence *s, const char *path) {
  catch_up(m, s);
  tn_dict *trace = tn_dict_new(NULL);
  tn_dict_set(trace, "tokens", tn_narrow(tn_select(s->tokens, 0, 0), 0, 0, s->count), NULL);
  tn_dict_set(trace, "logits", tn_narrow(tn_select(s->logits, 0, 0), 0, 0, s->count), NULL);
  tn_save(trace, path, NULL);
  tn_dict_free(trace);
}

void generate(const tn_scope *scope, const options *o, const vocabulary *v) {
  config c = read_config(o->folder);
  sequence s = start_sequence(o, &c, read_prompt(o, v, &c));
  model *m = load_for_inference(o, c);
  add_caches(m, tn_tensor_numel(s.tokens));
  check(scope);
  if (o->seed >= 0) tn_manual_seed(o->seed);
  stream(m, &s, o, v);
  if (o->trace) save_trace(m, &s, o->trace);
  free_model(m);
}
