#include "arguments.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "literal.h"
#include "numbers.h"
#include "schema.h"
#include "values.h"

/* One word of the command line, or several that were gathered into a list. */
typedef struct argument {
  const char *keyword;
  given given;
} argument;

typedef struct placement {
  argument *arguments;
  int count;
  int cost;
} placement;

static json_t *hold(json_t *held, json_t *json) {
  json_array_append_new(held, json);
  return json;
}

/* The library also takes NumPy's names for two parameters. */
static const json_t *param_for_keyword(const json_t *overload, const char *keyword) {
  const json_t *param = param_named(overload, keyword);
  if (!param && strcmp(keyword, "axis") == 0) return param_named(overload, "dim");
  if (!param && strcmp(keyword, "keepdims") == 0) return param_named(overload, "keepdim");
  return param;
}

/* A file such as lr=0.1.npy is no keyword, unless some parameter has that name. */
static bool names_a_file(const char *word, const char *keyword, const json_t *schema) {
  size_t index;
  const json_t *overload;
  json_array_foreach(json_object_get(schema, "overloads"), index, overload) {
    if (param_for_keyword(overload, keyword)) return false;
  }
  return access(word, F_OK) == 0;
}

static argument read_word(const char *word, const json_t *schema, bool is_abstract, json_t *held) {
  size_t length = 0;
  while (isalnum((unsigned char)word[length]) || word[length] == '_')
    length++;
  argument argument = {.given = {.text = word, .is_abstract = is_abstract}};
  if (length && word[length] == '=' && !isdigit((unsigned char)word[0])) {
    const char *keyword = json_string_value(hold(held, json_stringn(word, length)));
    if (!names_a_file(word, keyword, schema)) argument.keyword = keyword;
  }
  if (argument.keyword) {
    argument.given.text += length + 1;
    if (strcmp(argument.keyword, "out") == 0) fail(MISUSE, "there is no out= here; use -o FILE");
  }
  char problem[LONGEST_PROBLEM];
  argument.given.literal = hold(held, parse_literal(argument.given.text, problem));
  return argument;
}

static bool is_one_tensor(const json_t *literal) {
  return is_surely_tensor(literal) ||
         (json_is_array(literal) && !is_surely_tensor(json_array_get(literal, 0)));
}

static bool is_one_int(const json_t *literal) {
  return json_is_integer(literal) || json_is_null(literal) ||
         (word_of(literal) && !is_surely_tensor(literal));
}

/* How many of the `count` words from `first` on are the items of a list for the parameter `at`,
 * given one by one. Zero if the first is an argument by itself. */
static int spread_length(const json_t *params, size_t at, const argument *first, int count) {
  const json_t *param = json_array_get(params, at);
  const json_t *next = json_array_get(params, at + 1);
  bool is_last = !next || is_set(next, "keyword_only");
  bool tensors = takes(param, "tensors") && !takes(param, "tensor");
  bool ints = takes(param, "ints") && !takes(param, "int") && is_last;
  int length = 0;
  for (; length < count && !first[length].keyword; length++) {
    const json_t *literal = first[length].given.literal;
    bool is_item = tensors ? is_one_tensor(literal) || (is_last && is_number(literal))
                           : ints && is_one_int(literal);
    if (!is_item) break;
  }
  if (!tensors) return length > 1 ? length : 0;
  bool is_next_alike = takes(next, "tensor") || takes(next, "tensors") || takes(next, "ints");
  if (length > 1 && !is_last && is_next_alike) length = 1;
  /* By itself, [[1], [2]] is two tensors, except to a variadic parameter. */
  bool is_whole = json_is_array(first->given.literal) && !is_set(param, "variadic");
  return length == 1 && is_whole ? 0 : length;
}

static int missing_count(const json_t *params, const placement *placement) {
  int missing = 0;
  size_t index;
  const json_t *param;
  json_array_foreach(params, index, param) {
    int uses = 0;
    for (int i = 0; i < placement->count; i++)
      uses += placement->arguments[i].given.param == param;
    missing +=
        uses > 1 || !(uses || json_object_get(param, "default") || is_set(param, "variadic"));
  }
  return missing;
}

static placement place(const json_t *overload, const argument *typed, int count, json_t *held) {
  const json_t *params = json_object_get(overload, "params");
  placement placement = {allocate((size_t)count * sizeof *typed), 0, 0};
  size_t next = 0;
  for (int i = 0; i < count; i++) {
    argument *argument = &placement.arguments[placement.count++];
    *argument = typed[i];
    if (argument->keyword) {
      argument->given.param = param_for_keyword(overload, argument->keyword);
    } else if (!is_set(json_array_get(params, next), "keyword_only")) {
      argument->given.param = json_array_get(params, next);
      int length = spread_length(params, next++, &typed[i], count - i);
      json_t *list = length ? hold(held, json_array()) : NULL;
      for (int item = 0; item < length; item++)
        json_array_append(list, (json_t *)typed[i + item].given.literal);
      if (length) argument->given.literal = list;
      if (length > 1) argument->given.text = NULL;
      if (length > 1) i += length - 1;
    }
    placement.cost += (int)fit_of(&argument->given);
  }
  placement.cost += MISFIT * missing_count(params, &placement);
  return placement;
}

static arguments make_arguments(size_t count, json_t *held) {
  return (arguments){allocate(count * sizeof(tn_value)), allocate(count * sizeof(const char *)), 0,
                     held};
}

static void add_argument(arguments *arguments, const char *keyword, const given *given) {
  arguments->keywords[arguments->count] = keyword;
  arguments->values[arguments->count++] = value_of(given);
}

arguments read_arguments(const tn_op *op, words typed, bool is_abstract) {
  arguments arguments = make_arguments((size_t)typed.count, json_array());
  argument *list = allocate((size_t)typed.count * sizeof *list);
  const json_t *schema = hold(arguments.held, schema_of(op));
  for (int i = 0; i < typed.count; i++)
    list[i] = read_word(typed.items[i], schema, is_abstract, arguments.held);
  placement best = {.cost = INT_MAX};
  size_t index;
  const json_t *overload;
  json_array_foreach(json_object_get(schema, "overloads"), index, overload) {
    placement tried = place(overload, list, typed.count, arguments.held);
    free(tried.cost < best.cost ? best.arguments : tried.arguments);
    if (tried.cost < best.cost) best = tried;
  }
  for (int i = 0; i < best.count; i++)
    add_argument(&arguments, best.arguments[i].keyword, &best.arguments[i].given);
  free(best.arguments);
  free(list);
  return arguments;
}

arguments arguments_from(const json_t *overload, json_t *by_name) {
  arguments arguments = make_arguments(json_object_size(by_name), json_incref(by_name));
  const char *name;
  const json_t *literal;
  json_object_foreach(by_name, name, literal) {
    add_argument(&arguments, name, &(given){param_named(overload, name), literal, NULL, false});
  }
  return arguments;
}

void free_arguments(arguments *arguments) {
  for (int32_t i = 0; i < arguments->count; i++)
    free_value(&arguments->values[i]);
  free(arguments->values);
  free(arguments->keywords);
  json_decref(arguments->held);
}
