#include "literal.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "failure.h"
#include "numbers.h"
#include "schema.h"

#define SPACES " \t\r\n"
#define PI 3.14159265358979323846

enum { DEEPEST = 32 };

typedef struct parser {
  const char *at;
  int depth;
  char *problem; /* empty while there is none */
} parser;

static json_t *refuse(parser *parser, json_t *partial, const char *reason) {
  json_decref(partial);
  if (*parser->problem) return NULL;
  if (*parser->at)
    (void)snprintf(parser->problem, LONGEST_PROBLEM, "%s at \"%.20s\"", reason, parser->at);
  else
    (void)snprintf(parser->problem, LONGEST_PROBLEM, "%s at the end", reason);
  return NULL;
}

static bool take(parser *parser, const char *text) {
  parser->at += strspn(parser->at, SPACES);
  if (strncmp(parser->at, text, strlen(text)) != 0) return false;
  parser->at += strlen(text);
  return true;
}

/* Returns the end of a real number, or `text` if there is none. */
static const char *scan_real(const char *text, double *value) {
  const char *digits = text + (*text == '-' || *text == '+');
  char *end;
  *value = strtod(text, &end);
  if (strncmp(digits, "pi", 2) != 0) return end;
  *value = *text == '-' ? -PI : PI;
  return digits + 2;
}

bool starts_with_number(const char *text) {
  const char *end = scan_real(text, &(double){0});
  return end != text && !isalpha((unsigned char)end[*end == 'j']);
}

static json_t *complex_literal(const char *text) {
  double real;
  const char *end = scan_real(text, &real);
  if (end == text) return NULL;
  if (strcasecmp(end, "j") == 0) return number_json(tn_value_complex(0, real));
  end += strspn(end, SPACES);
  if (*end != '+' && *end != '-') return NULL;
  double imaginary;
  const char *last = scan_real(end + 1, &imaginary);
  if (last == end + 1 || strcasecmp(last, "j") != 0) return NULL;
  return number_json(tn_value_complex(real, *end == '-' ? -imaginary : imaginary));
}

static json_t *word_literal(const char *text) {
  return json_pack("{so}", "word", json_string_nocheck(text));
}

/* A constant, a number or else a word. NULL for an integer that overflows. */
static json_t *plain_literal(const char *text) {
  if (strcasecmp(text, "true") == 0) return json_true();
  if (strcasecmp(text, "false") == 0) return json_false();
  if (strcasecmp(text, "none") == 0 || strcmp(text, "null") == 0) return json_null();
  char *end;
  errno = 0;
  long long integer = strtoll(text, &end, 10);
  if (!*end) return errno ? NULL : json_integer(integer);
  double real;
  if (!*scan_real(text, &real)) return number_json(tn_value_float(real));
  json_t *number = complex_literal(text);
  return number ? number : word_literal(text);
}

/* It runs to a comma or a closing bracket, outside any brackets of its own. */
static json_t *parse_plain(parser *parser) {
  size_t length = 0;
  int open = 0;
  for (char next; (next = parser->at[length]) && (open || !strchr(",])", next)); length++)
    open += next == '[' || next == '(' ? 1 : next == ']' || next == ')' ? -1 : 0;
  while (length && strchr(SPACES, parser->at[length - 1]))
    length--;
  if (length == 0) return refuse(parser, NULL, "expected a value");
  char *text = memcpy(allocate(length + 1), parser->at, length);
  json_t *literal = plain_literal(text);
  const char *second = text + strcspn(text, SPACES);
  bool lacks_comma = word_of(literal) && starts_with_number(text) && starts_with_number(second);
  free(text);
  if (!literal) return refuse(parser, NULL, "an integer overflows 64 bits");
  if (lacks_comma) return refuse(parser, literal, "expected commas between the numbers");
  parser->at += length;
  return literal;
}

static json_t *parse_string(parser *parser) {
  const char *end = strchr(parser->at + 1, *parser->at);
  if (!end) return refuse(parser, NULL, "a quote is not closed");
  json_t *string = json_stringn_nocheck(parser->at + 1, (size_t)(end - parser->at - 1));
  parser->at = end + 1;
  return string;
}

static json_t *parse_value(parser *parser);

/* As in Python, round brackets around one item and no comma make no list. An empty `end` is the end
 * of the text, where no brackets are needed at all. */
static json_t *parse_items(parser *parser, const char *end) {
  json_t *list = json_array();
  bool has_comma = false;
  for (bool more = true; !(take(parser, end) && (*end || !*parser->at));) {
    if (!more)
      return refuse(parser, list,
                    *end == ']' ? "expected ',' or ']'"
                    : *end      ? "expected ',' or ')'"
                                : "expected no more");
    if (json_array_append_new(list, parse_value(parser)) != 0) return refuse(parser, list, "");
    has_comma |= more = take(parser, ",");
  }
  if (*end == ']' || has_comma || json_array_size(list) != 1) return list;
  json_t *item = json_incref(json_array_get(list, 0));
  json_decref(list);
  return item;
}

static bool take_keyword(parser *parser, const char *keyword) {
  const char *start = parser->at;
  if (take(parser, keyword) && take(parser, "=")) return true;
  parser->at = start;
  return false;
}

static bool parse_tensor_field(parser *parser, json_t *tensor) {
  if (take_keyword(parser, "names"))
    return json_object_set_new(tensor, "names", parse_value(parser)) == 0;
  take_keyword(parser, "dtype");
  const char *start = parser->at;
  json_t *word = parse_value(parser);
  tn_dtype dtype = word_of(word) ? dtype_named(word_of(word)) : TN_NO_DTYPE;
  json_decref(word);
  if (dtype) return json_object_set_new(tensor, "dtype", json_string(tn_dtype_name(dtype))) == 0;
  parser->at = start;
  return refuse(parser, NULL, "expected a dtype, such as float32, or names=[...]");
}

/* The first number that is more than rounded if it is stored as `dtype`. */
static const json_t *find_misfit(const json_t *json, tn_dtype dtype) {
  const json_t *misfit = NULL;
  for (size_t i = 0; i < json_array_size(json) && !misfit; i++)
    misfit = find_misfit(json_array_get(json, i), dtype);
  tn_value number = number_of(json);
  if (number.tag == TN_TAG_NONE || is_complex(dtype)) return misfit;
  if (imaginary_part(number) != 0) return json;
  if (is_inexact(dtype) || dtype == TN_BOOL || (dtype == TN_INT64 && number.tag == TN_TAG_INT))
    return NULL;
  double real = real_part(number);
  double end = ldexp(1, 8 * (int)tn_dtype_size(dtype) - (dtype != TN_UINT8));
  return real == trunc(real) && real < end && real >= (dtype == TN_UINT8 ? 0 : -end) ? NULL : json;
}

static json_t *parse_tensor(parser *parser) {
  json_t *tensor = json_object();
  bool is_whole = json_object_set_new(tensor, "tensor", parse_value(parser)) == 0;
  while (is_whole && take(parser, ","))
    is_whole = parse_tensor_field(parser, tensor);
  if (!is_whole || !take(parser, ")")) return refuse(parser, tensor, "expected ',' or ')'");
  const char *dtype = text_of(tensor, "dtype");
  const json_t *misfit =
      dtype ? find_misfit(json_object_get(tensor, "tensor"), dtype_named(dtype)) : NULL;
  if (!misfit) return tensor;
  json_t *text = literal_text(misfit);
  (void)snprintf(parser->problem, LONGEST_PROBLEM, "%s cannot hold %s", dtype,
                 json_string_value(text));
  json_decref(text);
  return refuse(parser, tensor, "");
}

static json_t *parse_value(parser *parser) {
  if (parser->depth == DEEPEST) return refuse(parser, NULL, "brackets nest more than 32 deep");
  parser->depth++;
  json_t *value = take(parser, "[")                           ? parse_items(parser, "]")
                  : take(parser, "(")                         ? parse_items(parser, ")")
                  : take(parser, "tensor(")                   ? parse_tensor(parser)
                  : *parser->at == '\'' || *parser->at == '"' ? parse_string(parser)
                                                              : parse_plain(parser);
  parser->depth--;
  return value;
}

json_t *parse_literal(const char *text, char problem[LONGEST_PROBLEM]) {
  parser parser = {.at = text, .problem = problem};
  *problem = '\0';
  /* A path may hold commas and brackets. */
  if (is_path(text) && access(text, F_OK) == 0) return word_literal(text);
  if (!text[strspn(text, SPACES)]) return refuse(&parser, NULL, "expected a value");
  return parse_items(&parser, "");
}

const char *word_of(const json_t *literal) {
  return json_is_string(literal) ? json_string_value(literal) : text_of(literal, "word");
}

bool is_path(const char *word) {
  size_t length = strlen(word);
  return (length >= 4 && strcasecmp(word + length - 4, ".npy") == 0) || strcmp(word, "-") == 0 ||
         word[0] == '/' || strncmp(word, "./", 2) == 0 || strncmp(word, "../", 3) == 0;
}

bool is_spec(const char *word) {
  return isalpha((unsigned char)word[0]) && strchr(word, '[') && !is_path(word);
}

/* With the fewest digits that read back as it. */
static void print_real(FILE *stream, double value, bool as_float) {
  char digits[32];
  for (int precision = 15; precision <= 17; precision++) {
    (void)snprintf(digits, sizeof digits, "%.*g", precision, isnan(value) ? fabs(value) : value);
    if (strtod(digits, NULL) == value) break;
  }
  (void)fprintf(stream, "%s%s", digits, as_float && !strpbrk(digits, ".en") ? ".0" : "");
}

static void print_number(FILE *stream, tn_value number) {
  if (number.tag == TN_TAG_BOOL) {
    (void)fputs(number.integer ? "true" : "false", stream);
  } else if (number.tag == TN_TAG_INT) {
    (void)fprintf(stream, "%lld", (long long)number.integer);
  } else if (number.tag == TN_TAG_FLOAT) {
    print_real(stream, number.real, true);
  } else {
    print_real(stream, number.parts[0], false);
    (void)fputc(number.parts[1] < 0 ? '-' : '+', stream);
    print_real(stream, fabs(number.parts[1]), false);
    (void)fputc('j', stream);
  }
}

void print_literal(FILE *stream, const json_t *literal) {
  const char *dtype = text_of(literal, "dtype");
  if (json_object_get(literal, "tensor")) {
    (void)fputs("tensor(", stream);
    print_literal(stream, json_object_get(literal, "tensor"));
    (void)fprintf(stream, "%s%s)", dtype ? ", " : "", dtype ? dtype : "");
  } else if (json_is_array(literal)) {
    (void)fputc('[', stream);
    for (size_t i = 0; i < json_array_size(literal); i++) {
      (void)fputs(i ? ", " : "", stream);
      print_literal(stream, json_array_get(literal, i));
    }
    (void)fputc(']', stream);
  } else if (is_number(literal)) {
    print_number(stream, number_of(literal));
  } else if (json_is_string(literal)) {
    (void)fprintf(stream, "\"%s\"", json_string_value(literal));
  } else {
    (void)fputs(dtype ? dtype : word_of(literal) ? word_of(literal) : "none", stream);
  }
}

json_t *literal_text(const json_t *literal) {
  char *text;
  size_t length;
  FILE *stream = open_memstream(&text, &length);
  if (stream) print_literal(stream, literal);
  if (!stream || fclose(stream) != 0) fail(FAILURE, "out of memory");
  json_t *string = text_json(text);
  free(text);
  return string;
}
