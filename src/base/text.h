/* Building text. Numbers are written and read in the C locale, whatever the host's is. */
#ifndef TENON_BASE_TEXT_H
#define TENON_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define TNI_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* All zeros is an empty text that grows on the heap. What does not fit, for want of memory or in a
 * fixed buffer, is left out but still counted in `length`. */
typedef struct tni_text {
  char *data;
  size_t length;
  size_t capacity;
  bool fixed;
} tni_text;

/* An empty text in the caller's buffer, which needs no freeing. */
tni_text tni_text_in(char *buffer, size_t capacity);

void tni_text_add(tni_text *text, const char *format, ...) TNI_PRINTF(2);
void tni_text_add_list(tni_text *text, const char *format, va_list arguments);

/* The shortest digits that read back as `value`, and as a float: "1.0", "1e-08", "-inf". */
void tni_text_add_float(tni_text *text, double value);

/* What was written so far; never NULL. */
const char *tni_text_string(const tni_text *text);

bool tni_text_is_whole(const tni_text *text);
void tni_text_free(tni_text *text);

/* For tni_free; NULL if there is no memory. */
char *tni_copy_text(const char *text);

/* FNV-1a, for hash tables. */
unsigned tni_hash(const char *text);

double tni_parse_float(const char *text, char **end);

/* A short text that is returned by value, to be used within one expression of a message. */
typedef struct tni_phrase {
  char text[256];
} tni_phrase;

#endif
