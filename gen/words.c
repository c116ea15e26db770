#include "words.h"

#include <string.h>

const char *last_name(const char *name) {
  const char *last = name + strlen(name);
  while (last > name && last[-1] != '.' && last[-1] != ':')
    last--;
  return last;
}

bool is_among(const char *words, const char *name) {
  size_t length = strlen(name);
  for (const char *at = words; length && (at = strstr(at + 1, name));)
    if (at[-1] == ' ' && at[length] == ' ') return true;
  return false;
}
