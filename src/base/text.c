#include "base/text.h"

#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static locale_t plain_locale;

static void make_plain_locale(void) {
  plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

/* Returns the locale to restore. */
static locale_t use_plain_locale(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, make_plain_locale);
  return uselocale(plain_locale);
}

tni_text tni_text_in(char *buffer, size_t capacity) {
  if (capacity) buffer[0] = '\0';
  return (tni_text){.data = buffer, .capacity = capacity, .fixed = true};
}

bool tni_text_is_whole(const tni_text *text) {
  return text->length == 0 || text->length < text->capacity;
}

static size_t write_at_end(tni_text *text, const char *format, va_list arguments) {
  size_t room = text->length < text->capacity ? text->capacity - text->length : 0;
  va_list copy;
  va_copy(copy, arguments);
  int length = vsnprintf(room ? text->data + text->length : NULL, room, format, copy);
  va_end(copy);
  return length > 0 ? (size_t)length : 0;
}

void tni_text_add_list(tni_text *text, const char *format, va_list arguments) {
  locale_t host = use_plain_locale();
  size_t end = text->length + write_at_end(text, format, arguments);
  if (end >= text->capacity && !text->fixed && tni_text_is_whole(text) &&
      tni_reserve(&text->data, &text->capacity, end + 1, 1))
    write_at_end(text, format, arguments);
  text->length = end;
  uselocale(host);
}

void tni_text_add(tni_text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  tni_text_add_list(text, format, arguments);
  va_end(arguments);
}

void tni_text_add_float(tni_text *text, double value) {
  char digits[32];
  for (int precision = 15; precision <= 17; precision++) {
    tni_text attempt = tni_text_in(digits, sizeof digits);
    tni_text_add(&attempt, "%.*g", precision, isnan(value) ? fabs(value) : value);
    if (tni_parse_float(digits, NULL) == value) break;
  }
  tni_text_add(text, "%s%s", digits, strpbrk(digits, ".en") ? "" : ".0");
}

const char *tni_text_string(const tni_text *text) {
  return text->capacity ? text->data : "";
}

void tni_text_free(tni_text *text) {
  if (!text->fixed) tni_free(text->data);
  *text = (tni_text){0};
}

double tni_parse_float(const char *text, char **end) {
  locale_t host = use_plain_locale();
  double value = strtod(text, end);
  uselocale(host);
  return value;
}

char *tni_copy_text(const char *text) {
  size_t bytes = strlen(text) + 1;
  char *copy = tni_allocate(bytes);
  return copy ? memcpy(copy, text, bytes) : NULL;
}

unsigned tni_hash(const char *text) {
  unsigned hash = 2166136261u;
  for (; *text; text++)
    hash = (hash ^ (unsigned char)*text) * 16777619u;
  return hash;
}
