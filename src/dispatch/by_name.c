/* tn_call and tn_infer: choosing an overload for positional and keyword arguments. */
#include <string.h>
#include <tenon/autograd.h>
#include <tenon/infer.h>

#include "base/memory.h"
#include "base/spelling.h"
#include "dispatch/bind.h"
#include "dispatch/infer.h"
#include "dispatch/registry.h"

/* A call with more takes its room from the heap. */
enum { USUAL_ARGUMENTS = 64 };

typedef struct given {
  const tn_value *values;
  const char *const *keywords;
  int32_t count;
  bool as_method;
  bool infers;
  void *spread; /* room for `count` ints or tensors */
} given;

typedef enum problem { FITS, TOO_MANY, UNKNOWN, TWICE, MISSING, WRONG_TYPE, BAD_NAME } problem;

typedef struct match {
  tn_value args[TNI_MAX_PARAMS];
  tn_value out;
  uint32_t filled;
  int32_t
      culprit; /* the parameter that a problem is with; for UNKNOWN and BAD_NAME, the argument */
} match;

static const char *keyword_of(const given *given, int32_t index) {
  return given->keywords ? given->keywords[index] : NULL;
}

static int32_t find_keyword(const tni_entry *entry, const char *keyword) {
  int32_t found = tni_param_named(entry, keyword);
  if (found != TNI_NO_PARAM) return found;
  /* PyTorch takes NumPy's names for these in every operator. */
  if (strcmp(keyword, "axis") == 0) return find_keyword(entry, "dim");
  if (strcmp(keyword, "keepdims") == 0) return find_keyword(entry, "keepdim");
  return TNI_NO_PARAM;
}

/* Whether ints may be spread out for parameter `at`, as in x.view(2, 3). */
static bool takes_spread(const tni_entry *entry, int32_t at) {
  return entry->params[at].types & TNI_TYPE_INTS && !(entry->params[at].types & TNI_TYPE_INT) &&
         !(entry->params[at].flags & TNI_FROM_TEXT) &&
         (at == 0 || (at == 1 && entry->operands & 1)) &&
         (at + 1 == entry->param_count || entry->params[at + 1].flags & TNI_KEYWORD_ONLY);
}

/* Gathers the ints, or the tensors, from argument `*index` on, and leaves `*index` at the last. */
static tn_value gather_spread(const given *given, int32_t *index) {
  int32_t tag = given->values[*index].tag;
  int32_t count = 0;
  for (int32_t i = *index; i < given->count && !keyword_of(given, i); i++) {
    if (given->values[i].tag != tag) break;
    if (tag == TN_TAG_INT)
      ((int64_t *)given->spread)[count++] = given->values[i].integer;
    else
      ((tn_tensor **)given->spread)[count++] = given->values[i].tensor;
    *index = i;
  }
  return tag == TN_TAG_INT ? tn_value_ints(given->spread, count)
                           : tn_value_tensors((tn_tensor **)given->spread, count);
}

static bool is_axis(const tni_param *param, tn_tag tag) {
  if (tag == TN_TAG_NONE) return param->flags & TNI_IS_NAME && !(param->types & TNI_TYPE_NONE);
  return param->flags & (TNI_IS_DIM | TNI_IS_NAME) && (tag == TN_TAG_INT || tag == TN_TAG_STRING);
}

/* The same for axes, which may be names. At one that is not valid, it stops and gives none. */
TNI_APART tn_value gather_axes(const tni_param *param, const given *given, int32_t *index) {
  int64_t *axes = given->spread;
  int32_t count = 0;
  for (int32_t i = *index; i < given->count && !keyword_of(given, i); i++, count++) {
    tn_value value = given->values[i];
    if (!is_axis(param, (tn_tag)value.tag)) break;
    *index = i;
    axes[count] = value.integer;
    tn_error *error =
        value.tag == TN_TAG_INT ? NULL : tni_handle_named(tni_as_string(value), &axes[count]);
    if (!error) continue;
    tn_error_release(error);
    return tn_value_of_tag(TN_TAG_NONE);
  }
  return tn_value_ints(axes, count);
}

TNI_INLINE problem place_arguments(const tni_entry *entry, const given *given, match *match) {
  int32_t next = 0;
  for (int32_t i = 0; i < given->count; i++) {
    const char *keyword = keyword_of(given, i);
    tn_value value = given->values[i];
    int32_t at;
    if (keyword && strcmp(keyword, "out") == 0 && tni_param_named(entry, "out") == TNI_NO_PARAM) {
      match->out = value;
      continue;
    }
    if (keyword) {
      match->culprit = i;
      at = find_keyword(entry, keyword);
      if (at == TNI_NO_PARAM) return UNKNOWN;
    } else if (i == 0 && given->as_method && entry->param_count) {
      at = (unsigned char)entry->roles.receiver;
    } else {
      next += given->as_method && next == entry->roles.receiver;
      at = next++;
      if (at >= entry->param_count || entry->params[at].flags & TNI_KEYWORD_ONLY) return TOO_MANY;
      if (value.tag == TN_TAG_TENSOR) {
        if (entry->params[at].flags & TNI_VARIADIC) value = gather_spread(given, &i);
      } else if (is_axis(&entry->params[at], (tn_tag)value.tag) && takes_spread(entry, at)) {
        value = gather_axes(&entry->params[at], given, &i);
        match->culprit = i;
        if (value.tag == TN_TAG_NONE) return BAD_NAME;
      } else if (value.tag == TN_TAG_INT && takes_spread(entry, at)) {
        value = gather_spread(given, &i);
      }
    }
    match->culprit = at;
    if (match->filled >> at & 1) return TWICE;
    match->filled |= 1u << at;
    match->args[at] = value;
  }
  return FITS;
}

static problem try_overload(const tni_entry *entry, const given *given, bool loosely,
                            match *match) {
  match->filled = 0;
  match->out = tn_value_of_tag(TN_TAG_NONE);
  problem found = place_arguments(entry, given, match);
  for (int32_t at = 0; at < entry->param_count && found == FITS; at++) {
    const tni_param *param = &entry->params[at];
    match->culprit = at;
    if (!(match->filled >> at & 1)) {
      match->args[at] = param->flags & TNI_VARIADIC ? tn_value_tensors(NULL, 0) : param->fallback;
      if (param->flags & (TNI_HAS_DEFAULT | TNI_VARIADIC)) continue;
      match->args[at] = tn_value_ints(NULL, 0); /* the names of a tensor without axes */
      if (!(param->flags & TNI_IS_NAME && takes_spread(entry, at))) found = MISSING;
    } else if (!(param->types >> match->args[at].tag & 1) &&
               !tni_accepts(param, &match->args[at], loosely)) {
      found = WRONG_TYPE;
    }
  }
  return found;
}

static void explain_keyword(tni_text *text, const tni_entry *entry, const char *keyword) {
  tni_text_add(text, "there is no keyword '%.64s' among (", keyword);
  for (int32_t i = 0; i < entry->param_count; i++)
    tni_text_add(text, "%s%s", i ? ", " : "", entry->params[i].name);
  tni_text_add(text, ")");
}

/* A keyword that no overload has may be a misspelling of one that any has. */
static tni_guess guess_keyword(const tn_op *op, const given *given) {
  for (int32_t i = 0; i < given->count; i++) {
    tni_guess guess = {.typed = keyword_of(given, i)};
    bool known = !guess.typed || strcmp(guess.typed, "out") == 0;
    for (int32_t overload = 0; overload < op->overload_count && !known; overload++) {
      const tni_entry *entry = op->overloads[overload].entry;
      known = find_keyword(entry, guess.typed) != TNI_NO_PARAM;
      for (int32_t at = 0; at < entry->param_count; at++)
        tni_consider(&guess, entry->params[at].name);
    }
    if (known) continue;
    tni_consider(&guess, "out");
    return guess;
  }
  return (tni_guess){0};
}

static void explain(tni_text *text, const tni_entry *entry, const given *given) {
  match match = {0};
  problem found = try_overload(entry, given, true, &match);
  int32_t positional = 0;
  while (positional < entry->param_count && !(entry->params[positional].flags & TNI_KEYWORD_ONLY))
    positional++;
  if (found == TOO_MANY && positional && entry->params[positional - 1].flags & TNI_VARIADIC) {
    tni_text_add(text, "%s must be tensors, or one list of them",
                 entry->params[positional - 1].name);
  } else if (found == TOO_MANY) {
    tni_text_add(text, "expected at most %d positional arguments", positional);
  } else if (found == UNKNOWN) {
    explain_keyword(text, entry, keyword_of(given, match.culprit));
  } else if (found == WRONG_TYPE) {
    tn_error *error = tni_refuse_argument(&entry->params[match.culprit], match.args[match.culprit]);
    tni_text_add(text, "%s", tn_error_message(error));
    tn_error_release(error);
  } else {
    tni_text_add(text, "%s is %s", entry->params[match.culprit].name,
                 found == TWICE ? "given twice" : "missing");
  }
}

static tn_error *refuse_name(const tn_op *op, const char *name) {
  tn_error *error = tni_handle_named(name, &(int64_t){0});
  return error ? tni_error_about(op->name, error) : tni_out_of_memory();
}

TNI_APART tn_error *refuse_overloads(const tn_op *op, const given *given) {
  char reasons[1536];
  tni_text text = tni_text_in(reasons, sizeof reasons);
  for (int32_t i = 0; i < op->overload_count; i++) {
    if (i) tni_text_add(&text, "; or ");
    explain(&text, op->overloads[i].entry, given);
  }
  tni_guess guess = guess_keyword(op, given);
  return tni_fail(TN_ERROR_ARGUMENT, "%s: %s%s", op->name, reasons, tni_did_you_mean(&guess).text);
}

static tn_error *choose_overload(const tn_op *op, const given *given, match *match,
                                 int32_t *chosen) {
  for (int loosely = 0; loosely < 2; loosely++) {
    for (*chosen = 0; *chosen < op->overload_count; ++*chosen) {
      problem found = try_overload(op->overloads[*chosen].entry, given, loosely, match);
      if (found == FITS) return NULL;
      if (found == BAD_NAME) return refuse_name(op, given->values[match->culprit].string);
    }
  }
  *chosen = 0;
  return refuse_overloads(op, given);
}

/* `admitted` has room for the arguments. */
static tn_error *admit_and_call(const tn_op *op, given *given, tn_value *admitted,
                                const tn_context *options, tn_result *result) {
  for (int32_t i = 0; i < given->count; i++) {
    admitted[i] = given->values[i];
    if (tni_is_admitted(&given->values[i])) continue;
    TNI_TRY(tni_admit(op->name, keyword_of(given, i) ? keyword_of(given, i) : "an argument",
                      &admitted[i]));
  }
  given->values = admitted;
  given->as_method = options->as_method;
  match match;
  TNI_TRY(choose_overload(op, given, &match, &result->overload));

  const tni_overload *overload = &op->overloads[result->overload];
  tni_context context = {.grad = tni_grad_mode_is_on(options->grad_mode),
                         .generator = options->generator,
                         .before_long_work = options->before_long_work,
                         .data = options->data};
  tni_request request = {overload->entry, match.args, match.out, .in_place = overload->in_place};
  return given->infers ? tni_infer(&request, &result->value)
                       : tni_invoke(&context, &request, &result->value);
}

TNI_INLINE tn_error *call_by_name(const tn_op *op, given given, const tn_context *options,
                                  tn_result *result) {
  if (!op) return tni_fail(TN_ERROR_ARGUMENT, "call: there is no such operator");
  if (given.count < 0 || (given.count && !given.values))
    return tni_fail(TN_ERROR_ARGUMENT, "%s: there is no array of %d arguments", op->name,
                    given.count);
  if (options->field_count != TN_CONTEXT_FIELDS)
    return tni_fail(TN_ERROR_ARGUMENT, "%s: the context has %u fields, but this library knows %d",
                    op->name, options->field_count, TN_CONTEXT_FIELDS);
  tn_value usual[USUAL_ARGUMENTS];
  union {
    int64_t ints[USUAL_ARGUMENTS];
    tn_tensor *tensors[USUAL_ARGUMENTS];
  } spread;
  tn_value *admitted = usual;
  given.spread = &spread;
  if (given.count > USUAL_ARGUMENTS) {
    admitted = tni_allocate((size_t)given.count * (sizeof(tn_value) + sizeof(int64_t)));
    if (!admitted) return tni_out_of_memory();
    given.spread = admitted + given.count;
  }
  tn_error *error = admit_and_call(op, &given, admitted, options, result);
  if (admitted != usual) tni_free(admitted);
  return error;
}

TNI_INLINE tn_status fill_result(const tn_op *op, given given, const tn_context *context,
                                 tn_result *result) {
  static const tn_context plain = {.field_count = TN_CONTEXT_FIELDS};
  if (!result) return TN_ERROR_ARGUMENT;
  *result = (tn_result){0};
  result->error = call_by_name(op, given, context ? context : &plain, result);
  return result->error ? tn_error_status(result->error) : TN_OK;
}

tn_status tn_call(const tn_op *op, const tn_value *args, const char *const *keywords, int32_t count,
                  const tn_context *context, tn_result *result) {
  return fill_result(op, (given){args, keywords, count, .infers = false}, context, result);
}

tn_status tn_infer(const tn_op *op, const tn_value *args, const char *const *keywords,
                   int32_t count, const tn_context *context, tn_result *result) {
  return fill_result(op, (given){args, keywords, count, .infers = true}, context, result);
}

void tn_result_release(tn_result *result) {
  if (!result) return;
  tni_value_release(&result->value);
  tn_error_release(result->error);
  result->error = NULL;
}
