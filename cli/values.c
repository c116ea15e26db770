#include "values.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <tenon/tenon.h>
#include <unistd.h>

#include "failure.h"
#include "literal.h"
#include "numbers.h"
#include "schema.h"

typedef struct reading {
  tn_tag tag;
  fit fit;
} reading;

bool is_surely_tensor(const json_t *literal) {
  const char *word = word_of(literal);
  return word ? is_path(word) || is_spec(word) : json_object_get(literal, "tensor") != NULL;
}

static bool takes_axis_names(const json_t *param) {
  return has_type(param, "Dim") || has_type(param, "Name");
}

/* Whether a word may stand for an int here: an axis's name, or a symbolic size. */
static bool takes_words(const given *given) {
  bool takes_size = has_type(given->param, "Size") || has_type(given->param, "Scalar");
  return takes_axis_names(given->param) || (given->is_abstract && takes_size);
}

/* The choice of an enum that is meant. By the text, since one may be spelt "none". */
static const char *choice_of(const given *given) {
  const char *word = word_of(given->literal) ? word_of(given->literal) : given->text;
  const json_t *choices = json_object_get(given->param, "choices");
  if (!word || lists(choices, word)) return word;
  for (size_t i = 0; i < json_array_size(choices); i++)
    if (strcasecmp(word, json_string_value(json_array_get(choices, i))) == 0)
      return json_string_value(json_array_get(choices, i));
  return NULL;
}

static reading read_number(const json_t *param, tn_tag tag) {
  bool floats = takes(param, "float") || takes(param, "floats");
  bool ints = floats || takes(param, "int") || takes(param, "ints");
  if (tag == TN_TAG_BOOL    ? takes(param, "bool")
      : tag == TN_TAG_INT   ? ints
      : tag == TN_TAG_FLOAT ? floats
                            : takes(param, "complex"))
    return (reading){tag, EXACT};
  if (takes(param, "tensor")) return (reading){TN_TAG_TENSOR, LOOSE};
  return (reading){tag, tag == TN_TAG_BOOL && ints ? LOOSE : MISFIT};
}

static reading read_list(const given *given) {
  bool ints = true;
  bool floats = true;
  bool tensors = false;
  size_t index;
  const json_t *item;
  json_array_foreach(given->literal, index, item) {
    tensors |= is_surely_tensor(item);
    ints &= json_is_integer(item) || json_is_null(item) || (word_of(item) && takes_words(given));
    floats &= number_of(item).tag == TN_TAG_INT || number_of(item).tag == TN_TAG_FLOAT;
  }
  const json_t *param = given->param;
  if (ints && !tensors && takes(param, "ints")) return (reading){TN_TAG_INTS, EXACT};
  if (floats && takes(param, "floats")) return (reading){TN_TAG_FLOATS, EXACT};
  if (!tensors && takes(param, "tensor")) return (reading){TN_TAG_TENSOR, EXACT};
  if (takes(param, "tensors")) return (reading){TN_TAG_TENSORS, EXACT};
  return (reading){tensors  ? TN_TAG_TENSORS
                   : ints   ? TN_TAG_INTS
                   : floats ? TN_TAG_FLOATS
                            : TN_TAG_TENSOR,
                   MISFIT};
}

static reading read_word(const given *given, const char *word) {
  const json_t *param = given->param;
  if (dtype_named(word) && takes(param, "dtype")) return (reading){TN_TAG_DTYPE, EXACT};
  if (takes(param, "string") && !json_object_get(param, "choices"))
    return (reading){TN_TAG_STRING, dtype_named(word) ? LOOSE : EXACT};
  if (takes_words(given) && !(dtype_named(word) && takes(param, "tensor")))
    return (reading){TN_TAG_INT, LOOSE};
  /* It may be a file with another ending. */
  if (takes(param, "tensor")) return (reading){TN_TAG_TENSOR, STRETCHED};
  return (reading){TN_TAG_STRING, MISFIT};
}

static reading read_literal(const given *given) {
  const json_t *param = given->param;
  const json_t *literal = given->literal;
  if (!literal) return (reading){TN_TAG_STRING, MISFIT};
  if (json_is_null(literal)) return (reading){TN_TAG_NONE, takes(param, "none") ? EXACT : MISFIT};
  if (is_number(literal)) return read_number(param, (tn_tag)number_of(literal).tag);
  if (json_is_array(literal)) return read_list(given);
  /* A tensor without axes serves for a number. */
  if (is_surely_tensor(literal))
    return (reading){TN_TAG_TENSOR, takes(param, "tensor")                         ? EXACT
                                    : takes(param, "int") || takes(param, "float") ? STRETCHED
                                                                                   : MISFIT};
  if (word_of(literal)) return read_word(given, word_of(literal));
  return (reading){TN_TAG_DTYPE, takes(param, "dtype") ? EXACT : MISFIT};
}

static reading read_given(const given *given) {
  if (choice_of(given)) return (reading){TN_TAG_STRING, EXACT};
  reading reading = read_literal(given);
  bool has_text = given->text || word_of(given->literal);
  if (reading.fit != MISFIT || !has_text || !takes(given->param, "string")) return reading;
  return (struct reading){TN_TAG_STRING, STRETCHED};
}

fit fit_of(const given *given) {
  return read_given(given).fit;
}

static _Noreturn void refuse(const given *given, const char *problem) {
  const char *name = given->param ? text_of(given->param, "name") : "an argument";
  if (!given->text) fail(MISUSE, "cannot read %s: %s", name, problem);
  fail(MISUSE, "cannot read %s from '%.80s%s': %s", name, given->text,
       strlen(given->text) > 80 ? "..." : "", problem);
}

static int64_t int_of(const given *given, const json_t *item, bool is_name) {
  if (json_is_null(item)) return is_name ? TN_NO_NAME : TN_NO_INT;
  if (!word_of(item)) return json_integer_value(item);
  int64_t number;
  tn_error *error;
  if ((is_name ? tn_axis_of : tn_size_parse)(word_of(item), &number, &error) != TN_OK)
    refuse(given, tn_error_message(error));
  return number;
}

static tn_value ints_of(const given *given, const json_t *list, bool are_names) {
  int64_t *ints = allocate(json_array_size(list) * sizeof *ints);
  for (size_t i = 0; i < json_array_size(list); i++)
    ints[i] = int_of(given, json_array_get(list, i), are_names);
  return tn_value_ints(ints, (int32_t)json_array_size(list));
}

static tn_value floats_of(const json_t *list) {
  double *floats = allocate(json_array_size(list) * sizeof *floats);
  for (size_t i = 0; i < json_array_size(list); i++)
    floats[i] = real_part(number_of(json_array_get(list, i)));
  return tn_value_floats(floats, (int32_t)json_array_size(list));
}

static tn_tensor *tensor_named(const given *given, const char *word) {
  if (strcmp(word, "-") == 0) return checked(tn_load_npy("/dev/stdin"));
  if (is_path(word) || access(word, F_OK) == 0) return checked(tn_load_npy(word));
  if (!given->is_abstract)
    refuse(given, is_spec(word) ? "only 'tenon infer' takes a tensor without data; give values, as "
                                  "in 'tensor([1, 2], f32)'"
                                : "expected a number, a list or a .npy file");
  tn_tensor *tensor = tn_tensor_of_spec(word);
  if (tn_tensor_error(tensor)) refuse(given, tn_error_message(tn_tensor_error(tensor)));
  return tensor;
}

static tn_tensor *with_names(const given *given, tn_tensor *tensor, json_t *names) {
  json_t *list = json_is_array(names) ? json_incref(names) : json_pack("[O]", names);
  for (size_t i = 0; i < json_array_size(list); i++)
    if (!word_of(json_array_get(list, i)) && !json_is_null(json_array_get(list, i)))
      refuse(given, "each name must be a word or none");
  tn_value axes = ints_of(given, list, true);
  tensor = checked(tn_named(tensor, ((tn_ints){axes.ints, axes.count})));
  free_value(&axes);
  json_decref(list);
  return tensor;
}

static tn_tensor *tensor_from(const given *given, const json_t *literal) {
  const json_t *inner = json_object_get(literal, "tensor");
  const json_t *source = inner ? inner : literal;
  const char *dtype = inner ? text_of(literal, "dtype") : NULL;
  tn_tensor *tensor;
  if (word_of(source)) {
    tensor = tensor_named(given, word_of(source));
    if (dtype) tensor = checked(tn_to(tensor, dtype_named(dtype)));
  } else {
    if (outline_of(source).problem) refuse(given, outline_of(source).problem);
    tensor = tensor_of(source, dtype ? dtype_named(dtype) : TN_NO_DTYPE);
  }
  json_t *names = json_object_get(literal, "names");
  return names ? with_names(given, tensor, names) : tensor;
}

static tn_value tensors_of(const given *given) {
  size_t count = json_array_size(given->literal);
  tn_tensor **tensors = allocate(count * sizeof *tensors);
  for (size_t i = 0; i < count; i++)
    tensors[i] = tensor_from(given, json_array_get(given->literal, i));
  return tn_value_tensors(tensors, (int32_t)count);
}

static const char *string_of(const given *given) {
  if (choice_of(given)) return choice_of(given);
  if (!given->literal && !takes(given->param, "string")) {
    char problem[LONGEST_PROBLEM];
    parse_literal(given->text, problem);
    refuse(given, problem);
  }
  return word_of(given->literal) ? word_of(given->literal) : given->text;
}

tn_value value_of(const given *given) {
  const json_t *literal = given->literal;
  const char *word = word_of(literal);
  switch (read_given(given).tag) {
  case TN_TAG_TENSOR: return tn_value_tensor(tensor_from(given, literal));
  case TN_TAG_TENSORS: return tensors_of(given);
  case TN_TAG_INTS: return ints_of(given, literal, takes_axis_names(given->param));
  case TN_TAG_FLOATS: return floats_of(literal);
  case TN_TAG_STRING: return tn_value_string(string_of(given));
  case TN_TAG_DTYPE: return tn_value_dtype(dtype_named(word ? word : text_of(literal, "dtype")));
  case TN_TAG_INT:
    if (word && !takes_axis_names(given->param))
      return tn_value_size(int_of(given, literal, false));
    return tn_value_int(int_of(given, literal, true));
  default: return number_of(literal);
  }
}

void free_value(tn_value *value) {
  if (value->tag >= TN_TAG_INTS) free((void *)value->ints);
}
