#include "arguments.h"

#include <stdlib.h>
#include <string.h>
#include <tenon/names.h>

#include "handles.h"
#include "loans.h"
#include "values.h"

enum { LONGEST_LIST = 1 << 24 };

typedef struct tnjs_block {
  struct tnjs_block *next;
  int64_t words[];
} tnjs_block;

void tnjs_start_arguments(tnjs_arguments *arguments, tnjs *js, const char *name,
                          tnjs_signature *signature) {
  memset(arguments, 0, offsetof(tnjs_arguments, words));
  arguments->js = js;
  arguments->name = name;
  arguments->signature = signature;
}

void tnjs_release_arguments(tnjs_arguments *arguments) {
  for (const tnjs_operand *operand = arguments->operands; operand; operand = operand->next) {
    tn_release(operand->tensor);
    tnjs_leave_loan(operand->loan);
  }
  for (tnjs_block *block = arguments->blocks, *next; block; block = next) {
    next = block->next;
    free(block);
  }
}

void *tnjs_reserve(tnjs_arguments *arguments, size_t count, size_t item_size) {
  if (count > LONGEST_LIST)
    return tnjs_throw(arguments->js, TN_ERROR_VALUE, "%s: a list or string is longer than %d",
                      arguments->name, LONGEST_LIST);
  size_t words = (count * item_size + sizeof(int64_t) - 1) / sizeof(int64_t);
  if (words <= sizeof arguments->words / sizeof(int64_t) - arguments->words_used) {
    arguments->words_used += words;
    return arguments->words + arguments->words_used - words;
  }
  tnjs_block *block = malloc(sizeof *block + words * sizeof(int64_t));
  if (!block) return tnjs_out_of_memory(arguments->js);
  block->next = arguments->blocks;
  arguments->blocks = block;
  return block->words;
}

/* The keyword of the argument that is being read, or NULL. */
static const char *current_keyword(const tnjs_arguments *arguments) {
  return arguments->keywords ? arguments->keywords[arguments->count] : NULL;
}

static bool refuse(const tnjs_arguments *arguments, int status, const char *problem) {
  const char *keyword = current_keyword(arguments);
  int32_t number = arguments->count + !arguments->signature->as_method;
  if (keyword || !number)
    tnjs_throw(arguments->js, status, "%s: %.64s %s", arguments->name,
               keyword ? keyword : "the tensor", problem);
  else
    tnjs_throw(arguments->js, status, "%s: argument %d %s", arguments->name, number, problem);
  return false;
}

static bool takes(const tnjs_arguments *arguments, const char *tag) {
  return tnjs_takes(arguments->signature, tag, arguments->count, current_keyword(arguments));
}

static tn_tensor *hold(tnjs_arguments *arguments, napi_value object,
                       const tnjs_contents *contents) {
  tnjs_operand *operand = tnjs_reserve(arguments, 1, sizeof *operand);
  if (!operand) return NULL;
  const char *keyword = current_keyword(arguments);
  *operand = (tnjs_operand){arguments->operands, object, tn_keep(contents->tensor),
                            tnjs_join_loan(contents->loan), keyword && !strcmp(keyword, "out")};
  arguments->operands = operand;
  return operand->tensor;
}

static const char *read_text(tnjs_arguments *arguments, napi_value string) {
  tnjs *js = arguments->js;
  size_t length;
  if (!tnjs_ok(js, napi_get_value_string_utf8(js->env, string, NULL, 0, &length))) return NULL;
  char *text = tnjs_reserve(arguments, length + 1, 1);
  if (!text || !tnjs_ok(js, napi_get_value_string_utf8(js->env, string, text, length + 1, NULL)))
    return NULL;
  if (strlen(text) == length) return text;
  return tnjs_throw(js, TN_ERROR_VALUE, "%s: a string contains a null character", arguments->name);
}

static bool read_part(tnjs *js, napi_value object, const char *name, double *part) {
  napi_value number;
  return tnjs_ok(js, napi_get_named_property(js->env, object, name, &number)) &&
         tnjs_ok(js, napi_get_value_double(js->env, number, part));
}

static bool read_object(tnjs_arguments *arguments, napi_value object, tn_value *value) {
  tnjs *js = arguments->js;
  tnjs_contents contents;
  if (!tnjs_open(js, object, &contents)) return false;
  switch (contents.kind) {
  case TNJS_TENSOR:
    *value = tn_value_tensor(hold(arguments, object, &contents));
    return value->tensor != NULL;
  case TNJS_GENERATOR: *value = tn_value_generator(contents.generator); return true;
  case TNJS_FLOAT: *value = tn_value_float(0); return read_part(js, object, "value", &value->real);
  case TNJS_COMPLEX:
    *value = tn_value_complex(0, 0);
    return read_part(js, object, "re", &value->parts[0]) &&
           read_part(js, object, "im", &value->parts[1]);
  case TNJS_DISPOSED: return refuse(arguments, TNJS_ERROR_DISPOSED, TNJS_IS_DISPOSED);
  default:
    return refuse(arguments, TN_ERROR_ARGUMENT,
                  "is an object that no operator takes: make a tensor of a typed array or of "
                  "nested arrays, and give options last, in a plain object");
  }
}

/* A whole number is an int, as its digits are in Python. Minus zero stays a float for now. */
static tn_value number_value(double number) {
  bool is_whole = fabs(number) <= (double)TNJS_SAFE_INTEGER && number == (double)(int64_t)number;
  if (is_whole && (number != 0 || !signbit(number))) return tn_value_int((int64_t)number);
  tn_value value = tn_value_float(number);
  value.count = is_whole;
  return value;
}

static bool is_minus_zero(tn_value value) {
  return value.tag == TN_TAG_FLOAT && value.count;
}

/* Reads anything but a list. */
static bool read_single(tnjs_arguments *arguments, napi_value object, tn_value *value) {
  napi_env env = arguments->js->env;
  bool truth = false;
  double number = 0;
  *value = tn_value_of_tag(TN_TAG_NONE);
  switch (tnjs_type_of(arguments->js, object)) {
  case napi_undefined:
  case napi_null: return true;
  case napi_boolean:
    napi_get_value_bool(env, object, &truth);
    *value = tn_value_bool(truth);
    return true;
  case napi_number:
    napi_get_value_double(env, object, &number);
    *value = number_value(number);
    return true;
  case napi_bigint:
    *value = tn_value_int(0);
    napi_get_value_bigint_int64(env, object, &value->integer, &truth);
    return truth || refuse(arguments, TN_ERROR_VALUE, "does not fit in 64 bits");
  case napi_string:
    *value = tn_value_string(read_text(arguments, object));
    return value->string != NULL;
  case napi_object: return read_object(arguments, object, value);
  default: return refuse(arguments, TN_ERROR_ARGUMENT, "is a function or a symbol");
  }
}

/* Among ints, null is TN_NO_INT and a string is a name, which the library refuses where they have
 * no meaning. */
static bool store_item(tnjs_arguments *arguments, tn_value item, tn_tag list, void *place) {
  bool is_integer = item.tag == TN_TAG_INT || item.tag == TN_TAG_BOOL;
  tn_error *error = NULL;
  if (list == TN_TAG_TENSORS && item.tag == TN_TAG_TENSOR)
    *(tn_tensor **)place = item.tensor;
  else if (list == TN_TAG_FLOATS && (is_integer || item.tag == TN_TAG_FLOAT))
    *(double *)place = is_integer ? (double)item.integer : item.real;
  else if (list == TN_TAG_INTS && (is_integer || is_minus_zero(item)))
    *(int64_t *)place = is_integer ? item.integer : 0;
  else if (list == TN_TAG_INTS && item.tag == TN_TAG_NONE)
    *(int64_t *)place = TN_NO_INT;
  else if (list == TN_TAG_INTS && item.tag == TN_TAG_STRING)
    tn_axis_of(item.string, place, &error);
  else
    return refuse(arguments, TN_ERROR_ARGUMENT,
                  "must be a list of only tensors or only real numbers");
  return tnjs_succeeded(arguments->js, error);
}

static bool read_list(tnjs_arguments *arguments, napi_value array, tn_value *value) {
  tnjs *js = arguments->js;
  uint32_t count;
  if (!tnjs_ok(js, napi_get_array_length(js->env, array, &count))) return false;
  tn_value *items = tnjs_reserve(arguments, count, sizeof *items);
  int64_t *words = items ? tnjs_reserve(arguments, count, sizeof *words) : NULL;
  if (!words) return false;
  tn_tag tag = TN_TAG_INTS;
  for (uint32_t i = 0; i < count; i++) {
    napi_value item = tnjs_item(js, array, i);
    if (!item || !read_single(arguments, item, &items[i])) return false;
    if (items[i].tag == TN_TAG_TENSOR) tag = TN_TAG_TENSORS;
    if (items[i].tag == TN_TAG_FLOAT && !is_minus_zero(items[i])) tag = TN_TAG_FLOATS;
  }
  for (uint32_t i = 0; i < count; i++)
    if (!store_item(arguments, items[i], tag, &words[i])) return false;
  *value = tn_value_ints(words, (int32_t)count);
  value->tag = tag;
  return true;
}

static bool is_array(tnjs *js, napi_value object) {
  bool answer = false;
  napi_is_array(js->env, object, &answer);
  return answer;
}

static bool read_next(tnjs_arguments *arguments, napi_value object) {
  tn_value *value = &arguments->values[arguments->count];
  if (!(is_array(arguments->js, object) ? read_list : read_single)(arguments, object, value))
    return false;
  tn_dtype dtype = value->tag == TN_TAG_STRING ? tnjs_dtype_named(value->string) : TN_NO_DTYPE;
  if (dtype && takes(arguments, "dtype")) *value = tn_value_dtype(dtype);
  if (is_minus_zero(*value) && !takes(arguments, "float")) *value = tn_value_int(0);
  arguments->count++;
  return true;
}

/* Minus zero is whole, so it must not make a float of a result that 0 would leave an integer. */
static void settle_minus_zeros(tnjs_arguments *arguments) {
  for (tn_value *zero = arguments->values; zero < arguments->values + arguments->count; zero++) {
    if (!is_minus_zero(*zero)) continue;
    bool among_floats = false;
    for (const tn_value *v = arguments->values; v < arguments->values + arguments->count; v++) {
      among_floats |= v->tag == TN_TAG_DTYPE && v->integer >= TN_FLOAT16;
      among_floats |= v->tag == TN_TAG_TENSOR && tn_tensor_dtype(v->tensor) >= TN_FLOAT16;
      among_floats |= v->tag == TN_TAG_FLOAT && !is_minus_zero(*v);
    }
    *zero = among_floats ? tn_value_float(-0.0) : tn_value_int(0);
  }
}

/* Sets `*keys` if `object` is a plain one, from any realm. Any proxy looks plain, and so does a
 * spread copy, but one of a tensor must not pass for empty options. */
static bool find_options(tnjs *js, napi_value object, napi_value *keys, uint32_t *count) {
  napi_value ancestor = object;
  tnjs_contents contents;
  if (tnjs_type_of(js, object) != napi_object) return true;
  for (int depth = 0; tnjs_type_of(js, ancestor) != napi_null; depth++) {
    if (depth == 2) return true;
    if (!tnjs_ok(js, napi_get_prototype(js->env, ancestor, &ancestor))) return false;
  }
  if (!tnjs_open(js, object, &contents)) return false;
  if (contents.kind != TNJS_OTHER) return true;
  return tnjs_ok(js, napi_get_property_names(js->env, object, keys)) &&
         tnjs_ok(js, napi_get_array_length(js->env, *keys, count));
}

static bool read_options(tnjs_arguments *arguments, napi_value options, napi_value keys,
                         uint32_t count) {
  tnjs *js = arguments->js;
  size_t total = (size_t)arguments->count + count;
  arguments->keywords = tnjs_reserve(arguments, total, sizeof(char *));
  if (!arguments->keywords) return false;
  memset(arguments->keywords, 0, total * sizeof(char *));
  for (uint32_t i = 0; i < count; i++) {
    napi_value key = tnjs_item(js, keys, i);
    napi_value object;
    if (!key || !tnjs_ok(js, napi_get_property(js->env, options, key, &object))) return false;
    if (tnjs_type_of(js, object) == napi_undefined) continue;
    arguments->keywords[arguments->count] = read_text(arguments, key);
    if (!current_keyword(arguments) || !read_next(arguments, object)) return false;
  }
  return true;
}

/* Before other arguments, undefined can only be none, which must not pass for another default. */
static bool read_positional(tnjs_arguments *arguments, napi_value object) {
  if (tnjs_type_of(arguments->js, object) == napi_undefined &&
      tnjs_none_is_not_default(arguments->signature, arguments->count))
    return refuse(
        arguments, TN_ERROR_ARGUMENT,
        "is undefined: give null for none, or later arguments as options for its default");
  return read_next(arguments, object);
}

static size_t without_last_undefined(tnjs *js, const napi_value *objects, size_t count) {
  while (count && tnjs_type_of(js, objects[count - 1]) == napi_undefined)
    count--;
  return count;
}

bool tnjs_read_arguments(tnjs_arguments *arguments, const napi_value *objects, size_t count) {
  tnjs *js = arguments->js;
  napi_value keys = NULL;
  uint32_t key_count = 0;
  count = without_last_undefined(js, objects, count);
  if (count > arguments->signature->as_method &&
      !find_options(js, objects[count - 1], &keys, &key_count))
    return false;
  size_t positional = keys ? without_last_undefined(js, objects, count - 1) : count;
  arguments->values = tnjs_reserve(arguments, positional + key_count, sizeof(tn_value));
  if (!arguments->values) return false;
  for (size_t i = 0; i < positional; i++)
    if (!read_positional(arguments, objects[i])) return false;
  if (keys && !read_options(arguments, objects[count - 1], keys, key_count)) return false;
  settle_minus_zeros(arguments);
  return tnjs_check_operands(arguments);
}

bool tnjs_read_tensors(tnjs_arguments *arguments, const char *what, napi_value array,
                       bool may_be_null, tn_tensors *tensors) {
  tnjs *js = arguments->js;
  uint32_t count;
  if (!tnjs_ok(js, napi_get_array_length(js->env, array, &count))) return false;
  tn_tensor **items = tnjs_reserve(arguments, count, sizeof *items);
  *tensors = (tn_tensors){items, (int32_t)count};
  for (uint32_t i = 0; items && i < count; i++) {
    tnjs_contents contents;
    napi_value item = tnjs_item(js, array, i);
    items[i] = NULL;
    if (item && may_be_null && tnjs_type_of(js, item) == napi_null) continue;
    if (!item || !tnjs_open_tensor(js, what, item, &contents)) return false;
    if (!(items[i] = hold(arguments, item, &contents))) return false;
  }
  return items != NULL;
}

bool tnjs_check_operands(const tnjs_arguments *arguments) {
  for (const tnjs_operand *operand = arguments->operands; operand; operand = operand->next)
    if (!tnjs_check_elements(arguments->js, arguments->name, operand->tensor, operand->loan))
      return false;
  return true;
}
