#include "tensor/names.h"

#include <string.h>

#include "base/arena.h"
#include "base/memory.h"
#include "base/system.h"

static tni_arena characters;
static const char **texts; /* of name 1 onwards */
static size_t count, capacity;

static tn_error *find_or_add(const char *text, tni_name *name) {
  size_t index = 0;
  while (index < count && strcmp(texts[index], text) != 0)
    index++;
  if (index == count) {
    if (count == UINT16_MAX)
      return tni_fail(TN_ERROR_VALUE, "a process may use at most %d axis names", UINT16_MAX);
    if (!tni_reserve(&texts, &capacity, count + 1, sizeof *texts)) return tni_out_of_memory();
    texts[index] = tni_arena_copy(&characters, text, strlen(text));
    if (!texts[index]) return tni_out_of_memory();
    count++;
  }
  *name = (tni_name)(index + 1);
  return NULL;
}

tn_error *tni_name_intern(const char *text, tni_name *name) {
  tni_lock(TNI_LOCK_NAMES);
  tn_error *error = find_or_add(text, name);
  tni_unlock(TNI_LOCK_NAMES);
  return error;
}

const char *tni_name_text(tni_name name) {
  tni_lock(TNI_LOCK_NAMES);
  const char *text = name ? texts[name - 1] : "";
  tni_unlock(TNI_LOCK_NAMES);
  return text;
}
