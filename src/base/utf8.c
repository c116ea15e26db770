#include "base/utf8.h"

#include <string.h>

int32_t tni_next_character(const char **at, const char *end) {
  static const int32_t smallest[] = {0, 0x80, 0x800, 0x10000};
  const unsigned char *bytes = (const unsigned char *)(*at)++;
  if (bytes[0] < 0x80) return bytes[0];
  int more = bytes[0] >= 0xf0 ? 3 : bytes[0] >= 0xe0 ? 2 : 1;
  if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || end - *at < more) return TNI_NOT_UTF8;
  int32_t character = bytes[0] & 0x3f >> more;
  for (int i = 1; i <= more; i++) {
    if (bytes[i] >> 6 != 2) return TNI_NOT_UTF8;
    character = character << 6 | (bytes[i] & 0x3f);
  }
  bool is_surrogate = character >= 0xd800 && character < 0xe000;
  if (character < smallest[more] || character > 0x10ffff || is_surrogate) return TNI_NOT_UTF8;
  *at += more;
  return character;
}

void tni_mend_utf8(char *text) {
  const char *end = text + strlen(text);
  for (const char *at = text; at < end;)
    if (tni_next_character(&at, end) == TNI_NOT_UTF8) text[at - 1 - text] = '?';
}
