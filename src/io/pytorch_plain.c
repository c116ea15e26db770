#include "io/pytorch_plain.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/utf8.h"
#include "io/json.h"
#include "io/pytorch.h"

static const char hex_digits[] = "0123456789abcdef";

static bool is_utf8(const tni_pickled *text) {
  for (const char *at = text->bytes, *end = at + text->count; at < end;)
    if (tni_next_character(&at, end) == TNI_NOT_UTF8) return false;
  return true;
}

bool tni_is_clean_text(const tni_pickled *value) {
  return value->kind == TNI_PICKLED_TEXT && !memchr(value->bytes, 0, value->count) &&
         is_utf8(value);
}

/* torch.device("cpu") or torch.device("cuda", 0) */
static bool is_device(const tni_pickled *value) {
  if (value->kind != TNI_PICKLED_OBJECT ||
      !tni_pickled_names(value->items[TNI_CALLEE], "torch", "device"))
    return false;
  const tni_pickled *given = value->items[TNI_ARGUMENTS];
  return (given->count == 1 || (given->count == 2 && given->items[1]->kind == TNI_PICKLED_INT)) &&
         tni_is_clean_text(given->items[0]);
}

bool tni_is_plain(const tni_pickled *value) {
  return (value->kind <= TNI_PICKLED_COMPLEX && value->kind != TNI_PICKLED_CYCLE) ||
         tni_pickled_dtype(value) || is_device(value);
}

static void add_device(tni_text *text, const tni_pickled *device) {
  const tni_pickled *given = device->items[TNI_ARGUMENTS];
  tni_text_add(text, "%.*s", (int)given->items[0]->count, given->items[0]->bytes);
  if (given->count == 2) tni_text_add(text, ":%lld", (long long)given->items[1]->integer);
}

/* In hexadecimal, since decimal digits take quadratic time to find and to read. */
static void add_long(tni_text *text, const tni_pickled *number) {
  const uint8_t *bytes = (const uint8_t *)number->bytes;
  bool negative = bytes[number->count - 1] >= 0x80;
  uint32_t lowest = 0; /* the first byte that is not zero, above which negation only inverts */
  while (lowest + 1 < number->count && !bytes[lowest])
    lowest++;
  tni_text_add(text, negative ? "-0x" : "0x");
  bool started = false;
  for (uint32_t i = number->count; i--;) {
    uint8_t byte = negative ? (uint8_t)(~bytes[i] + (i <= lowest)) : bytes[i];
    if (started || byte || !i) tni_text_add(text, started ? "%02x" : "%x", byte);
    started |= byte != 0;
  }
}

/* Of a number, text, dtype or device. */
static void add_scalar(tni_text *text, const tni_pickled *value) {
  switch (value->kind) {
  case TNI_PICKLED_NONE: tni_text_add(text, "null"); break;
  case TNI_PICKLED_BOOL: tni_text_add(text, value->integer ? "true" : "false"); break;
  case TNI_PICKLED_INT: tni_text_add(text, "%lld", (long long)value->integer); break;
  case TNI_PICKLED_FLOAT: tni_text_add_float(text, value->real); break;
  case TNI_PICKLED_LONG: add_long(text, value); break;
  case TNI_PICKLED_TEXT: tni_text_add(text, "%.*s", (int)value->count, value->bytes); break;
  case TNI_PICKLED_GLOBAL: tni_text_add(text, "%s", tn_dtype_name(tni_pickled_dtype(value))); break;
  default: add_device(text, value);
  }
}

static json_t *scalar_string(const tni_pickled *value) {
  tni_text text = {0};
  add_scalar(&text, value);
  json_t *string = tni_text_is_whole(&text) ? json_string(tni_text_string(&text)) : NULL;
  tni_text_free(&text);
  return string;
}

static json_t *hex_string(const tni_pickled *value) {
  char *digits = tni_allocate(2 * (size_t)value->count + 1);
  if (!digits) return NULL;
  for (size_t i = 0; i < value->count; i++) {
    digits[2 * i] = hex_digits[(uint8_t)value->bytes[i] >> 4];
    digits[2 * i + 1] = hex_digits[value->bytes[i] & 0xf];
  }
  json_t *string = json_stringn_nocheck(digits, 2 * (size_t)value->count);
  tni_free(digits);
  return string;
}

static json_t *tagged(const char *tag, json_t *content) {
  return json_pack("{so}", tag, content);
}

json_t *tni_plain_node(const tni_pickled *value) {
  switch (value->kind) {
  case TNI_PICKLED_NONE: return json_null();
  case TNI_PICKLED_BOOL: return json_boolean(value->integer);
  case TNI_PICKLED_INT: return json_integer(value->integer);
  case TNI_PICKLED_LONG: return tagged("int", scalar_string(value));
  case TNI_PICKLED_FLOAT:
    return isfinite(value->real) ? json_real(value->real) : tagged("float", scalar_string(value));
  case TNI_PICKLED_TEXT:
    return is_utf8(value) ? json_stringn_nocheck(value->bytes, value->count)
                          : tagged("str", hex_string(value));
  case TNI_PICKLED_BYTES: return tagged("bytes", hex_string(value));
  case TNI_PICKLED_BYTEARRAY: return tagged("bytearray", hex_string(value));
  case TNI_PICKLED_COMPLEX:
    return json_pack("{s[oo]}", "complex", tni_plain_node(value->items[0]),
                     tni_plain_node(value->items[1]));
  case TNI_PICKLED_GLOBAL: return tagged("dtype", scalar_string(value));
  default: return tagged("device", scalar_string(value));
  }
}

static bool is_sequence(const tni_pickled *value) {
  return value->kind >= TNI_PICKLED_LIST && value->kind <= TNI_PICKLED_FROZENSET;
}

static bool is_scalar(const tni_pickled *value) {
  if (value->kind == TNI_PICKLED_TEXT) return tni_is_clean_text(value);
  return tni_is_plain(value) && value->kind != TNI_PICKLED_BYTES &&
         value->kind != TNI_PICKLED_BYTEARRAY && value->kind != TNI_PICKLED_COMPLEX;
}

bool tni_has_plain_text(const tni_pickled *value) {
  if (!is_sequence(value)) return is_scalar(value);
  for (uint32_t i = 0; i < value->count; i++)
    if (!is_scalar(value->items[i])) return false;
  return true;
}

static bool add_item(tni_text *text, const tni_pickled *item) {
  if (item->kind <= TNI_PICKLED_LONG) {
    add_scalar(text, item);
    return true;
  }
  json_t *string = scalar_string(item);
  bool added = string && tni_text_add_json(text, string, 0);
  json_decref(string);
  return added;
}

bool tni_add_plain_text(tni_text *text, const tni_pickled *value) {
  if (is_sequence(value)) {
    tni_text_add(text, "[");
    for (uint32_t i = 0; i < value->count; i++) {
      if (i) tni_text_add(text, ", ");
      if (!add_item(text, value->items[i])) return false;
    }
    tni_text_add(text, "]");
  } else {
    add_scalar(text, value);
  }
  return tni_text_is_whole(text);
}
