/* Reading UTF-8, whatever the host's locale is. */
#ifndef TENON_BASE_UTF8_H
#define TENON_BASE_UTF8_H

#include <stdbool.h>
#include <stdint.h>

enum { TNI_NOT_UTF8 = -1, TNI_BYTE_ORDER_MARK = 0xfeff };

/* The character at `*at`, which must be before `end`, and is moved past it. A byte that starts no
 * valid character is TNI_NOT_UTF8 by itself. */
int32_t tni_next_character(const char **at, const char *end);

static inline bool tni_is_control(int32_t character) {
  return (character >= 0 && character < ' ') || (character >= 0x7f && character < 0xa0);
}

/* Turns each byte that is no part of a valid character into '?'. */
void tni_mend_utf8(char *text);

#endif
