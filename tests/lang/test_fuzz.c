/* Whatever the text and the arguments, the outcome is a result or a clear error.
 *
 * `test_fuzz FIRST COUNT` runs other seeds, of which the odd ones call any operator, and prints
 * each text before it is tried. */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/utf8.h"
#include "lang/fuzz/grammar.h"
#include "lang/op.h"
#include "support/checks.h"

enum { CALLS = 12 };

static uint64_t first_seed;
static uint64_t seed_count = 4000;
static bool verbose;

typedef struct tally {
  int defined, called, differentiated;
} tally;

static void check_mistake(const char *text, const tn_error *error) {
  const char *message = tn_error_message(error);
  const char *end = message + strlen(message);
  bool clear = tn_error_status(error) == TN_ERROR_DEFINITION && !strncmp(message, "f.ops:", 6) &&
               !strstr(message, "(null)");
  for (const char *at = message; at < end;) {
    int32_t character = tni_next_character(&at, end);
    clear &= character != TNI_NOT_UTF8 && (character == '\n' || !tni_is_control(character));
  }
  if (!clear || !(strchr(message, '^') || strstr(message, "1:1: the text ")))
    fail_msg("%s\ngives: %s", text, message);
}

static tn_tensor *random_tensor(uint64_t *seed, const char *device, bool is_mask) {
  static const tn_dtype dtypes[] = {TN_FLOAT32, TN_FLOAT32, TN_FLOAT32, TN_FLOAT64, TN_FLOAT64,
                                    TN_FLOAT16, TN_INT64,   TN_UINT8,   TN_BOOL,    TN_COMPLEX64};
  static const int64_t shapes[][3] = {{2, 2, 3}, {2, 2, 3}, {2, 2, 3}, {1, 3},    {0},
                                      {2, 2, 1}, {2, 0, 3}, {1, 1},    {2, 70, 3}};
  const int64_t *shape = shapes[draw(seed, TNI_COUNT_OF(shapes))];
  tn_dtype dtype = is_mask ? TN_BOOL : dtypes[draw(seed, TNI_COUNT_OF(dtypes))];
  tn_tensor *values = tn_mul(tn_rand(((tn_ints){shape + 1, (int32_t)shape[0]})), 3);
  tn_tensor *tensor = tn_to_device(tn_to(values, dtype), device);
  if (strcmp(device, "meta") == 0 && !is_mask && draw(seed, 2))
    return tn_tensor_of_spec(draw(seed, 2) ? "f32[n, 3]" : "f32[m]");
  if (shape[0] == 2 && draw(seed, 8) == 0)
    tensor = tn_named(tensor, TN_INTS(tn_axis(draw(seed, 4) ? "row" : "batch"), tn_axis("none")));
  return dtype >= TN_FLOAT16 && draw(seed, 4) ? tn_requires_grad_(tensor, true) : tensor;
}

static tn_value random_value(uint64_t *seed, const tni_param *param, const char *device,
                             tn_tensor **room) {
  static const int64_t ints[] = {0, 1, -1, 2, 3, 0, 1, 17, INT64_MAX, INT64_MIN + 70000};
  static const double floats[] = {0.5, -2, 0, NAN, 1e300};
  tn_tag tag;
  do
    tag = (tn_tag)draw(seed, TN_TAG_TENSORS + 1);
  while (!(param->types >> tag & 1));
  int32_t count = (int32_t)draw(seed, 3);
  switch (tag) {
  case TN_TAG_TENSOR: return tn_value_of(random_tensor(seed, device, param->flags & TNI_IS_MASK));
  case TN_TAG_BOOL: return tn_value_bool(count);
  case TN_TAG_INT: return tn_value_int(ints[draw(seed, TNI_COUNT_OF(ints))]);
  case TN_TAG_FLOAT: return tn_value_float(floats[draw(seed, TNI_COUNT_OF(floats))]);
  case TN_TAG_COMPLEX: return tn_value_complex(1, 2);
  case TN_TAG_STRING: return tn_value_string(count ? "none" : "tanh");
  case TN_TAG_DTYPE: return tn_value_dtype((tn_dtype)(TN_BOOL + draw(seed, TN_COMPLEX128)));
  case TN_TAG_INTS: return tn_value_ints(ints + draw(seed, TNI_COUNT_OF(ints) - 1), count);
  case TN_TAG_FLOATS: return tn_value_floats(floats, count);
  case TN_TAG_TENSORS:
    for (int32_t i = 0; i < count; i++)
      room[i] = random_tensor(seed, device, false);
    return tn_value_tensors(room, count);
  default: return tn_value_of_tag(TN_TAG_NONE);
  }
}

static tn_tensors tensors_in(const tn_value *value) {
  if (value->tag == TN_TAG_TENSOR) return (tn_tensors){&value->tensor, 1};
  return (tn_tensors){value->tensors, value->tag == TN_TAG_TENSORS ? value->count : 0};
}

/* Returns whether there was a gradient, which must be like its tensor. */
static bool differentiate(tn_tensor *output, tn_tensor *input, bool twice) {
  if (!output || !tn_tensor_requires_grad(output) || !tn_tensor_requires_grad(input)) return false;
  tn_tensor *grad = tn_grad_of(tn_sum(tn_abs(output)), input, twice);
  bool failed = tn_scope_error(scope) != NULL;
  if (failed && verbose) puts(tn_error_message(tn_scope_error(scope)));
  tn_scope_clear_error(scope);
  if (failed) return false;
  assert_int_equal(tn_tensor_dtype(grad), tn_tensor_dtype(input));
  if (tn_size_kind_of(tn_tensor_numel(grad)) == TN_SIZE_NUMBER)
    assert_int_equal(tn_tensor_numel(grad), tn_tensor_numel(input));
  if (twice) differentiate(grad, input, false);
  return true;
}

static void check_result(const tni_entry *entry, const tn_value *value) {
  if (entry->result_count == 1) assert_true(entry->results[0].types >> value->tag & 1);
  if (entry->result_count > 1) assert_int_equal(tensors_in(value).count, entry->result_count);
  for (int32_t i = 0; i < tensors_in(value).count; i++)
    assert_true(tensors_in(value).data[i] ||
                (entry->result_count > 1 && entry->results[i].types & TNI_TYPE_NONE));
}

static void call_at_random(uint64_t *seed, const tn_op *op, tally *tally) {
  const tni_entry *entry = op->overloads[0].entry;
  const char *device = draw(seed, 8) ? "cpu" : "meta";
  tn_value args[TNI_MAX_PARAMS + 1];
  const char *keywords[TNI_MAX_PARAMS + 1];
  tn_tensor *room[TNI_MAX_PARAMS][2];
  int32_t count = 0;
  for (; count < entry->param_count; count++) {
    args[count] = random_value(seed, &entry->params[count], device, room[count]);
    keywords[count] = entry->params[count].name;
  }
  if (draw(seed, 12) == 0) {
    keywords[count] = "out";
    args[count++] = tn_value_of(tn_detach(random_tensor(seed, device, false)));
  }
  assert_string_equal(tn_error_message(tn_scope_error(scope)), "");
  tn_result result;
  if (tn_call(op, args, keywords, count, NULL, &result) == TN_OK) {
    check_result(op->overloads[result.overload].entry, &result.value);
    tally->called++;
  } else {
    assert_null(strstr(tn_error_message(result.error), "(null)"));
    if (verbose) puts(tn_error_message(result.error));
  }
  tn_tensors outputs = tensors_in(&result.value);
  for (int32_t at = 0; at < count && outputs.count; at++)
    for (int32_t i = 0; i < tensors_in(&args[at]).count; i++)
      tally->differentiated += differentiate(outputs.data[draw(seed, (uint32_t)outputs.count)],
                                             tensors_in(&args[at]).data[i], draw(seed, 2));
  tn_result_release(&result);
}

static void try_text(uint64_t *seed, const tni_text *text, tally *tally) {
  tn_error *error = NULL;
  const tn_op *op = tn_define_source("f.ops", text->data, text->length, &error);
  if (!op) {
    if (verbose) puts(tn_error_message(error));
    check_mistake(text->data, error);
    tn_error_release(error);
    return;
  }
  tally->defined++;
  char *schema = tn_op_schema(op);
  json_t *json = json_loads(schema, 0, NULL);
  assert_non_null(json);
  json_decref(json);
  tn_free_text(schema);
  tn_scope *outer = scope;
  for (int i = 0; i < CALLS; i++) {
    scope = tn_scope_open();
    call_at_random(seed, op, tally);
    tn_scope_close(scope);
  }
  scope = outer;
  if (tn_live_bytes()) fail_msg("this leaks:\n%s", text->data);
}

static void any_text_is_refused_or_runs(void **state) {
  (void)state;
  tally tally = {0};
  for (uint64_t number = first_seed; number < first_seed + seed_count; number++) {
    uint64_t seed = number * 0x9e3779b97f4a7c15u;
    char buffer[8192];
    tni_text text = tni_text_in(buffer, sizeof buffer);
    write_entries(&seed, verbose && number % 2, &text);
    if (number % 3 == 0) mutate(&seed, &text);
    if (verbose)
      printf("\nseed %llu\n%s", (unsigned long long)number, buffer), (void)fflush(stdout);
    tn_manual_seed(number);
    try_text(&seed, &text, &tally);
  }
  print_message("%d defined, %d calls, %d gradients\n", tally.defined, tally.called,
                tally.differentiated);
  if (verbose) return;
  /* The grammar must keep reaching the evaluator. */
  assert_true(tally.defined > (int)seed_count / 5);
  assert_true(tally.called > tally.defined && tally.differentiated > tally.defined / 2);
}

int main(int argc, char **argv) {
  if (argc == 3) {
    first_seed = strtoull(argv[1], NULL, 10);
    seed_count = strtoull(argv[2], NULL, 10);
    verbose = true;
  }
  const struct CMUnitTest tests[] = {SCOPED(any_text_is_refused_or_runs)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
