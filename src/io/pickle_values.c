/* Looking at pickled values, and knowing the calls that only spell one. */
#include <string.h>

#include "base/memory.h"
#include "base/utf8.h"
#include "io/pickle.h"
#include "tensor/half.h"

bool tni_pickled_says(const tni_pickled *value, const char *text) {
  return value->kind == TNI_PICKLED_TEXT && value->count == strlen(text) &&
         memcmp(value->bytes, text, value->count) == 0;
}

bool tni_pickled_names(const tni_pickled *value, const char *module, const char *name) {
  return value->kind == TNI_PICKLED_GLOBAL && tni_pickled_says(value->items[1], name) &&
         tni_pickled_says(value->items[0], module);
}

const tni_pickled *tni_pickled_find(const tni_pickled *mapping, const char *key) {
  for (uint32_t i = 0; mapping && tni_pickled_is_mapping(mapping) && i < mapping->count; i += 2)
    if (tni_pickled_says(mapping->items[i], key)) return mapping->items[i + 1];
  return NULL;
}

static void add_printable(tni_text *text, const tni_pickled *word) {
  const char *end = word->bytes + word->count;
  for (const char *at = word->bytes; at < end && text->length + 5 < text->capacity;) {
    const char *start = at;
    int32_t character = tni_next_character(&at, end);
    bool is_safe = character != TNI_NOT_UTF8 && !tni_is_control(character);
    tni_text_add(text, "%.*s", is_safe ? (int)(at - start) : 1, is_safe ? start : "?");
  }
}

tni_phrase tni_pickled_name(const tni_pickled *value) {
  while (value->kind == TNI_PICKLED_OBJECT)
    value = value->items[TNI_CALLEE];
  tni_phrase phrase;
  tni_text text = tni_text_in(phrase.text, sizeof phrase.text);
  if (value->kind != TNI_PICKLED_GLOBAL) {
    tni_text_add(&text, "%s", value->kind == TNI_PICKLED_CYCLE ? "cycle" : "?");
    return phrase;
  }
  add_printable(&text, value->items[0]);
  tni_text_add(&text, ".");
  add_printable(&text, value->items[1]);
  return phrase;
}

/* Protocol 2 calls the module by its name in Python 2. */
static bool is_builtin(const tni_pickled *callee, const char *name) {
  return tni_pickled_names(callee, "builtins", name) ||
         tni_pickled_names(callee, "__builtin__", name);
}

static bool all_are(const tni_pickled *tuple, tni_pickled_kind kind) {
  for (uint32_t i = 0; i < tuple->count; i++)
    if (tuple->items[i]->kind != kind) return false;
  return true;
}

/* The two share their bytes or items. Having no capacity, `value` moves away before it grows. */
static void become(tni_pickled *value, tni_pickled_kind kind, const tni_pickled *source) {
  *value = source ? *source : (tni_pickled){.bytes = ""};
  value->kind = kind;
  value->capacity = 0;
}

/* Protocol 2 spells bytes as the text that has a character for each. */
static tn_error *decode_latin1(tni_pickled *call, const tni_pickled *text, tni_arena *arena,
                               size_t *spare) {
  if (text->count > *spare)
    return tni_fail(TN_ERROR_FILE, "its pickle is damaged: it decodes one text over and over");
  *spare -= text->count;
  char *bytes = tni_arena_take(arena, text->count);
  if (!bytes) return tni_out_of_memory();
  uint32_t count = 0;
  for (const char *at = text->bytes, *end = at + text->count; at < end;) {
    int32_t character = tni_next_character(&at, end);
    if (character < 0 || character > UINT8_MAX) return NULL;
    bytes[count++] = (char)character;
  }
  *call = (tni_pickled){.kind = TNI_PICKLED_BYTES, .count = count, .bytes = bytes};
  return NULL;
}

static double float_of(uint64_t bits, uint32_t bytes) {
  if (bytes == 2) return tni_float16_widen((uint16_t)bits);
  if (bytes == 4) return tni_float_from_bits((uint32_t)bits);
  double real;
  memcpy(&real, &bits, sizeof real);
  return real;
}

/* Of numpy.dtype("f8", False, True) with the state (3, "<", ...), these are "f8" and "<". */
static bool read_numpy_dtype(const tni_pickled *dtype, const tni_pickled **code,
                             const tni_pickled **order) {
  if (dtype->kind != TNI_PICKLED_OBJECT ||
      !tni_pickled_names(dtype->items[TNI_CALLEE], "numpy", "dtype"))
    return false;
  const tni_pickled *arguments = dtype->items[TNI_ARGUMENTS];
  const tni_pickled *state = dtype->state;
  if (!arguments->count || !state || state->kind != TNI_PICKLED_TUPLE || state->count < 2)
    return false;
  *code = arguments->items[0];
  *order = state->items[1];
  return (*code)->kind == TNI_PICKLED_TEXT && (*code)->count == 2;
}

/* A bool, integer or float of NumPy's becomes Python's, where that holds it exactly. */
static void read_numpy_scalar(tni_pickled *call, const tni_pickled *dtype,
                              const tni_pickled *data) {
  const tni_pickled *code;
  const tni_pickled *order;
  if (!read_numpy_dtype(dtype, &code, &order) || data->kind != TNI_PICKLED_BYTES) return;
  uint32_t size = data->count;
  if ((size != 1 && size != 2 && size != 4 && size != 8) || code->bytes[1] != '0' + (int)size)
    return;
  uint64_t bits = 0;
  for (uint32_t i = 0; i < size; i++)
    bits = bits << 8 | (uint8_t)data->bytes[tni_pickled_says(order, ">") ? i : size - 1 - i];
  char letter = code->bytes[0];
  uint64_t sign = letter == 'i' ? UINT64_C(1) << (8 * size - 1) : 0;
  if (letter == 'f' && size > 1)
    *call = (tni_pickled){.kind = TNI_PICKLED_FLOAT, .real = float_of(bits, size)};
  else if (letter == 'b')
    *call = (tni_pickled){.kind = TNI_PICKLED_BOOL, .integer = bits != 0};
  else if (letter == 'i' || (letter == 'u' && bits <= INT64_MAX))
    *call = (tni_pickled){.kind = TNI_PICKLED_INT, .integer = (int64_t)((bits ^ sign) - sign)};
}

/* The classes that are made empty, or from one value of the kind `from`. */
static const struct {
  const char *module; /* NULL for a built-in */
  const char *name;
  tni_pickled_kind from, to;
} wrappers[] = {
    {"collections", "OrderedDict", TNI_PICKLED_DICT, TNI_PICKLED_ORDERED_DICT},
    {"collections", "Counter", TNI_PICKLED_DICT, TNI_PICKLED_COUNTER},
    {"torch", "Size", TNI_PICKLED_TUPLE, TNI_PICKLED_SIZE},
    {NULL, "set", TNI_PICKLED_LIST, TNI_PICKLED_SET},
    {NULL, "frozenset", TNI_PICKLED_LIST, TNI_PICKLED_FROZENSET},
    {NULL, "bytes", TNI_PICKLED_BYTES, TNI_PICKLED_BYTES},
    {NULL, "bytearray", TNI_PICKLED_BYTES, TNI_PICKLED_BYTEARRAY},
};

static void unwrap(tni_pickled *call, const tni_pickled *callee, const tni_pickled *argument) {
  for (size_t i = 0; i < TNI_COUNT_OF(wrappers); i++) {
    const char *module = wrappers[i].module;
    bool matches = module ? tni_pickled_names(callee, module, wrappers[i].name)
                          : is_builtin(callee, wrappers[i].name);
    if (matches && (!argument || argument->kind == wrappers[i].from))
      become(call, wrappers[i].to, argument);
  }
}

tn_error *tni_pickle_simplify(tni_pickled *call, tni_arena *arena, size_t *spare) {
  const tni_pickled *callee = call->items[TNI_CALLEE];
  const tni_pickled *arguments = call->items[TNI_ARGUMENTS];
  tni_pickled **given = arguments->items;
  if (arguments->count <= 1 && tni_pickled_names(callee, "collections", "defaultdict"))
    become(call, TNI_PICKLED_DICT, NULL);
  else if (arguments->count <= 1)
    unwrap(call, callee, arguments->count ? given[0] : NULL);
  if (arguments->count != 2) return NULL;
  if (is_builtin(callee, "complex") && all_are(arguments, TNI_PICKLED_FLOAT))
    become(call, TNI_PICKLED_COMPLEX, arguments);
  else if (tni_pickled_names(callee, "numpy.core.multiarray", "scalar") ||
           tni_pickled_names(callee, "numpy._core.multiarray", "scalar"))
    read_numpy_scalar(call, given[0], given[1]);
  else if (tni_pickled_names(callee, "_codecs", "encode") && given[0]->kind == TNI_PICKLED_TEXT &&
           tni_pickled_says(given[1], "latin1"))
    return decode_latin1(call, given[0], arena, spare);
  return NULL;
}
