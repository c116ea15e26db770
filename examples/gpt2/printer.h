/* From tokens to text on stdout, as they come. */
#ifndef GPT2_PRINTER_H
#define GPT2_PRINTER_H

#include "vocabulary.h"

/* A token may end in the middle of a character, whose first bytes then wait here. */
typedef struct printer {
  unsigned char waiting[4];
  int count;
} printer;

/* Writes whole characters to stdout, with U+FFFD for bytes that make none. */
void print_token(printer *p, const vocabulary *v, int64_t token);
void finish_printing(printer *p);

#endif
