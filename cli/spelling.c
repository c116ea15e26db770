#include "spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

/* Whether `edits` additions, removals, changes and swaps of letters can turn `a` into `b`. */
static bool is_within(const char *a, const char *b, int edits) {
  while (*a && tolower((unsigned char)*a) == *b)
    a++, b++;
  if (!*a && !*b) return true;
  if (edits-- == 0) return false;
  bool swapped = *a && *b && a[0] == b[1] && a[1] == b[0];
  return (*a && is_within(a + 1, b, edits)) || (*b && is_within(a, b + 1, edits)) ||
         (*a && *b && is_within(a + 1, b + 1, edits)) ||
         (swapped && is_within(a + 2, b + 2, edits));
}

void consider(guess *guess, const char *name) {
  int most = guess->best ? guess->edits - 1 : strlen(name + strspn(name, "-")) > 4 ? 2 : 1;
  for (int edits = most; edits >= 0 && is_within(guess->typed, name, edits); edits--) {
    guess->best = name;
    guess->edits = edits;
  }
}
