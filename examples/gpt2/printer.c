#include "printer.h"

#include <stdio.h>

#include "failure.h"

static const char REPLACEMENT[] = "\xEF\xBF\xBD";

/* The bytes in a character that starts with `first`; 0 if none does. */
static int length_from(unsigned char first) {
  if (first < 0x80) return 1;
  if (first < 0xC2 || first > 0xF4) return 0;
  return first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
}

/* The range of a second byte rules out overlong forms, surrogates and what is past U+10FFFF. */
static bool continues(const printer *p, unsigned char byte) {
  unsigned char first = p->count == 1 ? p->waiting[0] : 0;
  int lowest = first == 0xE0 ? 0xA0 : first == 0xF0 ? 0x90 : 0x80;
  int highest = first == 0xED ? 0x9F : first == 0xF4 ? 0x8F : 0xBF;
  return byte >= lowest && byte <= highest;
}

static void give_up_waiting(printer *p) {
  if (p->count) fputs(REPLACEMENT, stdout);
  p->count = 0;
}

static void print_byte(printer *p, unsigned char byte) {
  if (!continues(p, byte)) give_up_waiting(p);
  p->waiting[p->count++] = byte;
  int length = length_from(p->waiting[0]);
  if (length == 0) {
    give_up_waiting(p);
  } else if (p->count == length) {
    fwrite(p->waiting, 1, length, stdout);
    p->count = 0;
  }
}

void print_token(printer *p, const vocabulary *v, int64_t token) {
  /* A model may have more rows than there are tokens. Those print nothing. */
  text spelling = token < v->count ? v->spellings[token] : (text){NULL, 0};
  for (size_t i = 0; i < spelling.length; i++)
    print_byte(p, spelling.bytes[i]);
  flush_output();
}

void finish_printing(printer *p) {
  give_up_waiting(p);
  putchar('\n');
  flush_output();
}
