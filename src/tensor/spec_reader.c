/* Reading the text of specs and sizes.
 *
 *   spec    = dtype "[" [axis {"," axis} [","]] "]"
 *   axis    = name | name "=" size | size
 *   size    = product {("+" | "-") product}
 *   product = factor {("*" | "//" | "%") factor}
 *   factor  = number | symbol | "?" | "-" factor | "(" size ")" | function "(" size "," size ")" */
#include <string.h>
#include <tenon/infer.h>

#include "tensor/scope.h"

enum { MAX_NESTING = 128, MAX_WORD = 64, MAX_TEXT = 1 << 16, MAX_QUOTED = 120 };

typedef struct reader {
  const char *text, *next;
  int32_t depth;
} reader;

typedef struct word {
  char text[MAX_WORD + 1];
} word;

static bool is_digit(char character) {
  return character >= '0' && character <= '9';
}

static bool is_letter(char character) {
  return character == '_' || (unsigned char)character >= 0x80 ||
         ((character | 0x20) >= 'a' && (character | 0x20) <= 'z');
}

static bool is_continuation(char byte) {
  return ((unsigned char)byte & 0xC0) == 0x80;
}

/* The next character that is not a space. */
static char peek(reader *reader) {
  reader->next += strspn(reader->next, " \t\r\n");
  return *reader->next;
}

static bool take(reader *reader, const char *token) {
  peek(reader);
  bool found = strncmp(reader->next, token, strlen(token)) == 0;
  if (found) reader->next += strlen(token);
  return found;
}

/* Takes over `cause`, and says where it is. */
static tn_error *locate(const reader *reader, const char *at, tn_error *cause) {
  if (!cause || tn_error_status(cause) == TN_ERROR_MEMORY) return cause;
  int column = 1;
  for (const char *byte = reader->text; byte < at; byte++)
    column += !is_continuation(*byte);
  int shown = (int)strcspn(reader->text, "\r\n");
  bool cut = shown > MAX_QUOTED;
  if (cut) shown = MAX_QUOTED;
  while (shown && is_continuation(reader->text[shown]))
    shown--;
  tn_error *error = tni_fail(TN_ERROR_VALUE, "column %d of \"%.*s%s\": %s", column, shown,
                             reader->text, cut ? "..." : "", tn_error_message(cause));
  tn_error_release(cause);
  return error;
}

static tn_error *expected(reader *reader, const char *wanted) {
  if (!peek(reader))
    return locate(reader, reader->next,
                  tni_fail(TN_ERROR_VALUE, "expected %s, but the text ends", wanted));
  int length = 1;
  while (length < 4 && is_continuation(reader->next[length]))
    length++;
  return locate(reader, reader->next,
                tni_fail(TN_ERROR_VALUE, "expected %s, got '%.*s'", wanted, length, reader->next));
}

static tn_error *read_word(reader *reader, word *word) {
  size_t length = 0;
  while (is_letter(reader->next[length]) || is_digit(reader->next[length]))
    length++;
  if (length > MAX_WORD)
    return locate(reader, reader->next,
                  tni_fail(TN_ERROR_VALUE, "a name has at most %d bytes", MAX_WORD));
  memcpy(word->text, reader->next, length);
  word->text[length] = '\0';
  reader->next += length;
  return NULL;
}

static tn_error *read_number(reader *reader, tni_size *size) {
  const char *start = reader->next;
  for (*size = 0; is_digit(*reader->next); reader->next++)
    *size = tni_size_add(tni_size_multiply(*size, 10), *reader->next - '0');
  if (*size != TNI_SIZE_INVALID) return NULL;
  return locate(reader, start, tni_fail(TN_ERROR_VALUE, "the number does not fit in 64 bits"));
}

static tn_error *read_size(reader *reader, tni_size *size);

static tn_error *read_symbol_or_call(reader *reader, tni_size *size) {
  static const struct {
    const char *name;
    int64_t (*apply)(int64_t a, int64_t b);
  } functions[] = {{"div", tn_size_divide}, {"min", tn_size_min}, {"max", tn_size_max}};
  const char *start = reader->next;
  word word;
  TNI_TRY(read_word(reader, &word));
  if (!take(reader, "(")) {
    tni_name name;
    TNI_TRY(locate(reader, start, tni_name_intern(word.text, &name)));
    *size = tni_size_symbol(name);
    return *size == TNI_SIZE_UNKNOWN ? tni_out_of_memory() : NULL;
  }
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
    if (strcmp(word.text, functions[i].name) != 0) continue;
    tni_size other = 0;
    TNI_TRY(read_size(reader, size));
    if (!take(reader, ",")) return expected(reader, "',' and a second operand");
    TNI_TRY(read_size(reader, &other));
    *size = functions[i].apply(*size, other);
    return take(reader, ")") ? NULL : expected(reader, "')'");
  }
  return locate(reader, start,
                tni_fail(TN_ERROR_VALUE, "the functions are div, min and max, not %s", word.text));
}

static tn_error *read_operand(reader *reader, tni_size *size) {
  *size = TNI_SIZE_UNKNOWN;
  if (take(reader, "?")) return NULL;
  if (is_digit(peek(reader))) return read_number(reader, size);
  if (is_letter(peek(reader))) return read_symbol_or_call(reader, size);
  if (!take(reader, "(")) return expected(reader, "a number, a name or '?'");
  TNI_TRY(read_size(reader, size));
  return take(reader, ")") ? NULL : expected(reader, "')'");
}

static tn_error *read_factor(reader *reader, tni_size *size) {
  bool negated = false;
  while (take(reader, "-"))
    negated = !negated;
  TNI_TRY(read_operand(reader, size));
  if (negated) *size = tni_size_multiply(*size, -1);
  return NULL;
}

static tn_error *read_product(reader *reader, tni_size *size) {
  TNI_TRY(read_factor(reader, size));
  for (char sign = peek(reader); take(reader, "*") || take(reader, "//") || take(reader, "%");
       sign = peek(reader)) {
    tni_size other = 0;
    TNI_TRY(read_factor(reader, &other));
    tni_size result = sign == '*' ? tni_size_multiply(*size, other) : tni_size_divide(*size, other);
    *size = sign == '%' ? tni_size_subtract(*size, tni_size_multiply(result, other)) : result;
  }
  return peek(reader) == '/' ? expected(reader, "'//', since sizes are whole") : NULL;
}

static tn_error *read_size(reader *reader, tni_size *size) {
  peek(reader);
  const char *start = reader->next;
  if (++reader->depth > MAX_NESTING)
    return locate(reader, start,
                  tni_fail(TN_ERROR_VALUE, "a size nests at most %d deep", MAX_NESTING));
  TNI_TRY(read_product(reader, size));
  for (char sign = peek(reader); take(reader, "+") || take(reader, "-"); sign = peek(reader)) {
    tni_size other = 0;
    TNI_TRY(read_product(reader, &other));
    *size = sign == '+' ? tni_size_add(*size, other) : tni_size_subtract(*size, other);
  }
  reader->depth--;
  if (*size != TNI_SIZE_INVALID) return NULL;
  return locate(reader, start, tni_fail(TN_ERROR_VALUE, "the size overflows, or divides by zero"));
}

/* Reads the name that an axis starts with, if any. Where it is the whole axis, it is left to be
 * read again as a symbol. */
static tn_error *read_axis_name(reader *reader, tni_name *name) {
  *name = 0;
  if (!is_letter(peek(reader))) return NULL;
  const char *start = reader->next;
  word word;
  TNI_TRY(read_word(reader, &word));
  bool is_name = peek(reader) == '=' || peek(reader) == ',' || peek(reader) == ']';
  if (!take(reader, "=")) reader->next = start;
  return is_name ? locate(reader, start, tni_name_intern(word.text, name)) : NULL;
}

static tn_error *read_axis(reader *reader, tni_spec *spec) {
  peek(reader);
  TNI_TRY(locate(reader, reader->next, tni_check_rank(spec->rank + 1)));
  tni_name name;
  tni_size size = 0;
  TNI_TRY(read_axis_name(reader, &name));
  peek(reader);
  const char *start = reader->next;
  TNI_TRY(read_size(reader, &size));
  if (tni_surely_less(size, 0))
    return locate(reader, start,
                  tni_fail(TN_ERROR_VALUE,
                           "a size must not be negative, got %s; write ? for an unknown one",
                           tni_size_phrase(size).text));
  tni_spec_push(spec, size, name);
  return NULL;
}

static tn_error *read_dtype(reader *reader, tn_dtype *dtype) {
  if (!is_letter(peek(reader))) return expected(reader, "a dtype, as in f32[batch,64]");
  const char *start = reader->next;
  word word;
  TNI_TRY(read_word(reader, &word));
  for (char *letter = word.text; *letter; letter++)
    if (*letter >= 'A' && *letter <= 'Z') *letter += 'a' - 'A';
  tni_phrase known;
  tni_text text = tni_text_in(known.text, sizeof known.text);
  for (int each = TN_BOOL; each < TNI_DTYPE_END; each++) {
    *dtype = (tn_dtype)each;
    if (strcmp(word.text, tni_dtype_short_name(*dtype)) == 0 ||
        strcmp(word.text, tn_dtype_name(*dtype)) == 0)
      return NULL;
    tni_text_add(&text, "%s, ", tni_dtype_short_name(*dtype));
  }
  return locate(reader, start,
                tni_fail(TN_ERROR_VALUE, "the dtype must be %sor a long name like float32, got %s",
                         known.text, word.text));
}

static tn_error *start_reading(const char *text, reader *reader) {
  *reader = (struct reader){text, text, 0};
  if (!text) return tni_fail(TN_ERROR_ARGUMENT, "the text is NULL");
  if (strlen(text) <= MAX_TEXT) return NULL;
  return tni_fail(TN_ERROR_VALUE, "the text has more than %d bytes", MAX_TEXT);
}

static tn_error *read_spec(const char *text, tni_spec *spec) {
  reader reader;
  *spec = (tni_spec){0};
  TNI_TRY(start_reading(text, &reader));
  TNI_TRY(read_dtype(&reader, &spec->dtype));
  if (!take(&reader, "[")) return expected(&reader, "'['");
  while (!take(&reader, "]")) {
    TNI_TRY(read_axis(&reader, spec));
    if (!take(&reader, ",") && peek(&reader) != ']') return expected(&reader, "',' or ']'");
  }
  return peek(&reader) ? expected(&reader, "nothing more") : NULL;
}

tn_tensor *tn_tensor_of_spec(const char *text) {
  tni_spec spec;
  tn_tensor *tensor = NULL;
  tn_error *error = read_spec(text, &spec);
  if (!error) error = tni_tensor_new(&tni_meta_device, &spec, NULL, &tensor);
  return tni_deliver(tensor, error ? tni_error_about("spec", error) : NULL);
}

static tn_error *read_whole_size(const char *text, tni_size *size) {
  reader reader;
  if (!size) return tni_fail(TN_ERROR_ARGUMENT, "there is nowhere to store it");
  TNI_TRY(start_reading(text, &reader));
  TNI_TRY(read_size(&reader, size));
  return peek(&reader) ? expected(&reader, "an operator, or nothing more") : NULL;
}

tn_status tn_size_parse(const char *text, int64_t *size, tn_error **error) {
  tn_error *failure = read_whole_size(text, size);
  if (failure && size) *size = TNI_SIZE_INVALID;
  return tni_report(failure ? tni_error_about("size", failure) : NULL, error);
}
