/* A hash table that only grows, and whose entries are complete before they can be found, so that
 * readers need no lock. */
#include "tensor/names.h"

#include <stdatomic.h>
#include <string.h>

#include "base/arena.h"
#include "base/memory.h"
#include "base/system.h"

enum { BUCKETS = 4096, PAGE = 256 };

typedef struct record {
  const struct record *next; /* in its bucket */
  tni_name name;
  char text[];
} record;

static tni_arena arena;
static const record *_Atomic buckets[BUCKETS];
static const char **pages[(UINT16_MAX + 1) / PAGE]; /* of texts, by name */
static _Atomic tni_name last_name;

static const record *_Atomic *bucket_of(const char *text) {
  return &buckets[tni_hash(text) % BUCKETS];
}

tni_name tni_name_find(const char *text) {
  const record *found = atomic_load_explicit(bucket_of(text), memory_order_acquire);
  while (found && strcmp(found->text, text) != 0)
    found = found->next;
  return found ? found->name : 0;
}

/* Steps over one character. Gives zero if it is not well-formed UTF-8. */
static uint32_t take_character(const unsigned char **text) {
  static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
  uint32_t code = *(*text)++;
  if (code < 0x80) return code;
  if (code < 0xC0 || code >= 0xF8) return 0;
  int more = code < 0xE0 ? 1 : code < 0xF0 ? 2 : 3;
  code &= 0x3Fu >> more;
  for (int i = 0; i < more; i++) {
    if ((**text & 0xC0) != 0x80) return 0;
    code = code << 6 | (*(*text)++ & 0x3F);
  }
  return code < least[more] || code > 0x10FFFF ? 0 : code;
}

/* Beyond ASCII, all counts as a letter but Unicode's blocks of controls, spaces, punctuation,
 * symbols and surrogates. */
static bool is_letter(uint32_t code) {
  static const uint32_t others[][2] = {
      {0, '@'},         {'[', '^'},       {'`', '`'},        {'{', 0xA9},      {0xAB, 0xB4},
      {0xB6, 0xB9},     {0xBB, 0xBF},     {0xD7, 0xD7},      {0xF7, 0xF7},     {0x1680, 0x1680},
      {0x2000, 0x206F}, {0x20A0, 0x20CF}, {0x2190, 0x2BFF},  {0x2E00, 0x2E7F}, {0x3000, 0x3004},
      {0x3008, 0x3020}, {0xD800, 0xF8FF}, {0xFE10, 0xFE1F},  {0xFE30, 0xFE6F}, {0xFEFF, 0xFF0F},
      {0xFF1A, 0xFF20}, {0xFFE0, 0xFFFF}, {0x1F000, 0x1FAFF}};
  for (size_t i = 0; i < TNI_COUNT_OF(others); i++)
    if (code >= others[i][0] && code <= others[i][1]) return false;
  return true;
}

static tn_error *check_name(const char *text) {
  if (!*text) return tni_fail(TN_ERROR_VALUE, "a name must not be empty");
  if (strlen(text) > TN_MAX_NAME_BYTES)
    return tni_fail(TN_ERROR_VALUE, "a name has at most %d bytes, not %zu", TN_MAX_NAME_BYTES,
                    strlen(text));
  bool valid = *text < '0' || *text > '9';
  for (const unsigned char *rest = (const unsigned char *)text; *rest;) {
    uint32_t code = take_character(&rest);
    if (code < ' ')
      return tni_fail(TN_ERROR_VALUE, "a name must be UTF-8 without control characters");
    valid &= is_letter(code) || (code >= '0' && code <= '9');
  }
  if (valid) return NULL;
  return tni_fail(TN_ERROR_VALUE,
                  "a name is letters, digits and underscores, with no digit first; got \"%s\"",
                  text);
}

static tn_error *add(const char *text, tni_name *name) {
  if (last_name == UINT16_MAX)
    return tni_fail(TN_ERROR_VALUE, "a process may use at most %d names", UINT16_MAX);
  tni_name fresh = (tni_name)(last_name + 1);
  const char ***page = &pages[fresh / PAGE];
  if (!*page) *page = (const char **)tni_arena_take(&arena, PAGE * sizeof **page);
  size_t bytes = strlen(text) + 1;
  record *made = *page ? tni_arena_take(&arena, sizeof *made + bytes) : NULL;
  if (!made) return tni_out_of_memory();
  made->next = *bucket_of(text);
  made->name = fresh;
  (*page)[fresh % PAGE] = memcpy(made->text, text, bytes);
  *name = fresh;
  last_name = fresh;
  *bucket_of(text) = made;
  return NULL;
}

tn_error *tni_name_intern(const char *text, tni_name *name) {
  *name = tni_name_find(text);
  if (*name) return NULL;
  TNI_TRY(check_name(text));
  tni_lock(TNI_LOCK_NAMES);
  *name = tni_name_find(text);
  tn_error *error = *name ? NULL : add(text, name);
  tni_unlock(TNI_LOCK_NAMES);
  return error;
}

const char *tni_name_text(tni_name name) {
  return name && name <= last_name ? pages[name / PAGE][name % PAGE] : "";
}

tni_name tni_name_of(int64_t handle) {
  return handle > TN_NO_NAME && handle <= tni_handle_of(last_name) ? (tni_name)(handle - TN_NO_NAME)
                                                                   : 0;
}

tn_error *tni_handle_named(const char *text, int64_t *handle) {
  *handle = text ? TNI_OTHER_AXES : TN_NO_NAME;
  if (!text || strcmp(text, "...") == 0) return NULL;
  tni_name name;
  tn_error *error = tni_name_intern(text, &name);
  *handle = error ? TNI_BAD_NAME : tni_handle_of(name);
  return error;
}

const char *tni_handle_text(int64_t handle) {
  return handle == TN_NO_NAME       ? "none"
         : handle == TNI_OTHER_AXES ? "..."
         : tni_name_of(handle)      ? tni_name_text(tni_name_of(handle))
                                    : "an invalid name";
}

tni_phrase tni_names_phrase(const tni_name *names, int32_t count) {
  tni_phrase phrase;
  tni_text text = tni_text_in(phrase.text, sizeof phrase.text);
  tni_text_add(&text, "[");
  for (int32_t i = 0; i < count; i++)
    tni_text_add(&text, "%s%s", i ? ", " : "", tni_handle_text(tni_handle_of(names[i])));
  tni_text_add(&text, "]");
  return phrase;
}

tn_error *tni_find_name(const tni_name *names, int32_t count, int64_t handle, int32_t *position) {
  tni_name name = tni_name_of(handle);
  if (!name)
    return tni_fail(TN_ERROR_VALUE, "expected the name of one axis, got %s",
                    tni_handle_text(handle));
  int32_t found = 0;
  for (int32_t axis = 0; axis < count; axis++) {
    if (names[axis] != name) continue;
    *position = axis;
    found++;
  }
  if (found == 1) return NULL;
  return tni_fail(TN_ERROR_INDEX, "%s named %s among %s%s",
                  found ? "several axes are" : "no axis is", tni_name_text(name),
                  tni_names_phrase(names, count).text, found ? "; give a number" : "");
}
