#include "io/npy_header.h"

#include <inttypes.h>
#include <string.h>

#define OWN_ORDER (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<')
#define OTHER_ORDER (OWN_ORDER == '<' ? '>' : '<')

/* NumPy writes the code, and also reads the letter and the dtype's name. */
static const struct {
  const char *code;
  const char *letter;
} spellings[TNI_DTYPE_END] = {
    [TN_BOOL] = {"b1", "?"},      [TN_UINT8] = {"u1", "B"},       [TN_INT8] = {"i1", "b"},
    [TN_INT16] = {"i2", "h"},     [TN_INT32] = {"i4", "i"},       [TN_INT64] = {"i8", "q"},
    [TN_FLOAT16] = {"f2", "e"},   [TN_FLOAT32] = {"f4", "f"},     [TN_FLOAT64] = {"f8", "d"},
    [TN_COMPLEX64] = {"c8", "F"}, [TN_COMPLEX128] = {"c16", "D"},
};

typedef struct word {
  char text[32];
} word;

static void skip_spaces(const char **at) {
  *at += strspn(*at, " \t\r\n");
}

static bool take(const char **at, const char *text) {
  skip_spaces(at);
  if (strncmp(*at, text, strlen(text)) != 0) return false;
  *at += strlen(text);
  return true;
}

/* The start of `text`, safe to show whatever the file holds. */
static word excerpt(const char *text, size_t length) {
  word shown = {{0}};
  for (size_t i = 0; i < length && i + 1 < sizeof shown.text && text[i]; i++)
    shown.text[i] = text[i] >= ' ' && text[i] <= '~' ? text[i] : '.';
  return shown;
}

static tn_error *expected(const char *what, const char *at) {
  if (!*at) return tni_fail(TN_ERROR_FILE, "its header is damaged: expected %s at its end", what);
  return tni_fail(TN_ERROR_FILE, "its header is damaged: expected %s at \"%s\"", what,
                  excerpt(at, 16).text);
}

static tn_error *parse_string(const char **at, word *string) {
  take(at, "u"); /* from Python 2 */
  const char *end = **at == '\'' || **at == '"' ? strchr(*at + 1, **at) : NULL;
  if (!end) return expected("a string", *at);
  *string = excerpt(*at + 1, (size_t)(end - *at - 1));
  *at = end + 1;
  return NULL;
}

static tn_error *refuse_dtype(const char *descr, char kind) {
  if (kind == 'O')
    return tni_fail(TN_ERROR_FILE, "holds pickled Python objects, which Tenon never loads; save an "
                                   "array of numbers instead");
  const char *what = kind == 'u'                  ? "wide unsigned integers"
                     : kind == 'f' || kind == 'c' ? "long doubles"
                     : kind == 'S' || kind == 'U' ? "strings"
                     : kind == 'M' || kind == 'm' ? "dates or times"
                     : kind == 'V'                ? "raw bytes"
                                                  : "elements";
  return tni_fail(TN_ERROR_FILE,
                  "holds %s of the dtype '%s', which Tenon lacks; convert them with NumPy's astype",
                  what, descr);
}

static tn_error *parse_descr(const char **at, tni_npy_header *header) {
  if ((header->foreign = take(at, "[") || take(at, "(")))
    return tni_fail(TN_ERROR_FILE, "holds records of a structured dtype; save each field alone");
  word descr;
  TNI_TRY(parse_string(at, &descr));
  const char *type = descr.text + (descr.text[0] && strchr("<>=|", descr.text[0]));
  header->swapped = descr.text[0] == OTHER_ORDER;
  header->spec.dtype = tni_dtype_named(type);
  for (int dtype = TN_BOOL; dtype < TNI_DTYPE_END; dtype++)
    if (spellings[dtype].code &&
        (strcmp(type, spellings[dtype].code) == 0 || strcmp(type, spellings[dtype].letter) == 0))
      header->spec.dtype = (tn_dtype)dtype;
  header->foreign = !header->spec.dtype;
  return header->spec.dtype ? NULL : refuse_dtype(descr.text, type[0]);
}

static tn_error *parse_order(const char **at, tni_npy_header *header) {
  header->fortran_order = take(at, "True") || take(at, "true") || take(at, "1");
  if (header->fortran_order || take(at, "False") || take(at, "false") || take(at, "0")) return NULL;
  return expected("True or False", *at);
}

static tn_error *parse_size(const char **at, int64_t *size) {
  skip_spaces(at);
  if (**at < '0' || **at > '9') return expected("a size", *at);
  for (*size = 0; **at >= '0' && **at <= '9'; ++*at)
    if (__builtin_mul_overflow(*size, 10, size) || __builtin_add_overflow(*size, **at - '0', size))
      return tni_fail(TN_ERROR_FILE, "its header is damaged: a size overflows 64 bits");
  take(at, "L"); /* from Python 2 */
  return NULL;
}

static tn_error *parse_shape(const char **at, tni_npy_header *header) {
  const char *end = take(at, "(") ? ")" : take(at, "[") ? "]" : NULL;
  if (!end) return expected("a tuple of sizes", *at);
  for (bool more = true; !take(at, end); more = take(at, ",")) {
    if (!more) return expected("a comma or the end of the sizes", *at);
    int64_t size = 0;
    TNI_TRY(parse_size(at, &size));
    if ((header->foreign = header->spec.rank == TN_MAX_RANK))
      return tni_fail(TN_ERROR_FILE, "holds an array of more than %d axes, the most for a tensor",
                      TN_MAX_RANK);
    tni_spec_push(&header->spec, size, 0);
  }
  return NULL;
}

static const struct {
  const char *key;
  tn_error *(*parse)(const char **at, tni_npy_header *header);
} fields[] = {{"descr", parse_descr}, {"fortran_order", parse_order}, {"shape", parse_shape}};

enum { FIELD_COUNT = sizeof fields / sizeof *fields };

static tn_error *parse_field(const char **at, tni_npy_header *header, bool *seen) {
  word key;
  TNI_TRY(parse_string(at, &key));
  if (!take(at, ":")) return expected("a colon", *at);
  for (int i = 0; i < FIELD_COUNT; i++) {
    if (strcmp(key.text, fields[i].key) != 0) continue;
    if (seen[i]) return tni_fail(TN_ERROR_FILE, "its header gives '%s' twice", key.text);
    seen[i] = true;
    return fields[i].parse(at, header);
  }
  return tni_fail(TN_ERROR_FILE, "its header has the unknown key '%s'", key.text);
}

tn_error *tni_npy_parse_header(const char *text, tni_npy_header *header) {
  *header = (tni_npy_header){0};
  bool seen[FIELD_COUNT] = {false};
  if (!take(&text, "{")) return expected("a dict", text);
  for (bool more = true; !take(&text, "}"); more = take(&text, ",")) {
    if (!more) return expected("a comma or the end of the dict", text);
    TNI_TRY(parse_field(&text, header, seen));
  }
  skip_spaces(&text);
  if (*text) return expected("only spaces", text);
  for (int i = 0; i < FIELD_COUNT; i++)
    if (!seen[i]) return tni_fail(TN_ERROR_FILE, "its header lacks '%s'", fields[i].key);
  return NULL;
}

tn_error *tni_npy_print_header(const tni_spec *spec, tni_text *text) {
  const char *code = spellings[spec->dtype].code;
  if (!code)
    return tni_fail(TN_ERROR_DTYPE, "NumPy's files cannot hold %s; convert the tensor to float32",
                    tn_dtype_name(spec->dtype));
  tni_text_add(text, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
               tni_element_bytes(spec->dtype) == 1 ? '|' : OWN_ORDER, code);
  for (int32_t axis = 0; axis < spec->rank; axis++)
    tni_text_add(text, "%s%" PRId64, axis ? ", " : "", spec->sizes[axis]);
  tni_text_add(text, "%s), }", spec->rank == 1 ? "," : "");
  return NULL;
}
