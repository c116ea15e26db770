#include "dispatch/registry.h"

#include <stdlib.h>
#include <string.h>
#include <tenon/runtime.h>

#include "base/memory.h"
#include "base/system.h"

/* Raised only for a change that a reader of the last one could not pass over. */
enum { SCHEMA_VERSION = 1 };

/* What users have defined, under TNI_LOCK_REGISTRY. */
static struct {
  const tn_op **ops; /* in order of name */
  size_t count, capacity;
  tni_arena *arenas; /* that they are in, so that a leak checker finds them all in use */
  size_t arena_count, arena_capacity;
} defined;

static int compare_with_name(const void *name, const void *op) {
  return strcmp(name, ((const tn_op *)op)->name);
}

static const tn_op *search_built_in(const char *name) {
  return bsearch(name, tni_ops, (size_t)tni_op_count, sizeof *tni_ops, compare_with_name);
}

bool tni_is_built_in(const char *full_name) {
  return search_built_in(full_name) != NULL;
}

/* Whether `name` is defined, and where it is or would go. */
static bool locate(const char *name, size_t *at) {
  *at = 0;
  for (size_t end = defined.count; *at < end;) {
    size_t middle = *at + (end - *at) / 2;
    if (strcmp(defined.ops[middle]->name, name) < 0)
      *at = middle + 1;
    else
      end = middle;
  }
  return *at < defined.count && strcmp(defined.ops[*at]->name, name) == 0;
}

/* An in-place form must not outlast the operator that it is a form of. */
static void forget_in_place_form(const char *name, size_t from) {
  size_t length = strlen(name);
  for (size_t at = from; at < defined.count; at++) {
    const tn_op *op = defined.ops[at];
    if (strncmp(op->name, name, length) != 0) return;
    if (!(op->flags & TN_OP_IN_PLACE) || strcmp(op->name + length, "_") != 0) continue;
    memmove(&defined.ops[at], &defined.ops[at + 1], (--defined.count - at) * sizeof(const tn_op *));
    return;
  }
}

static void insert(const tn_op *op) {
  size_t at;
  if (locate(op->name, &at))
    forget_in_place_form(op->name, at);
  else
    memmove(&defined.ops[at + 1], &defined.ops[at], (defined.count++ - at) * sizeof(const tn_op *));
  defined.ops[at] = op;
}

tn_error *tni_register(const tn_op *const *ops, int32_t count, const tni_arena *arena) {
  tni_lock(TNI_LOCK_REGISTRY);
  bool has_room = tni_reserve(&defined.ops, &defined.capacity, defined.count + (size_t)count,
                              sizeof(const tn_op *)) &&
                  tni_reserve(&defined.arenas, &defined.arena_capacity, defined.arena_count + 1,
                              sizeof(tni_arena));
  if (has_room && arena) defined.arenas[defined.arena_count++] = *arena;
  for (int32_t i = 0; i < count && has_room; i++)
    insert(ops[i]);
  tni_unlock(TNI_LOCK_REGISTRY);
  return has_room ? NULL : tni_out_of_memory();
}

static const tn_op *search(const char *name) {
  const tn_op *found = search_built_in(name);
  if (found) return found;
  size_t at;
  tni_lock(TNI_LOCK_REGISTRY);
  if (locate(name, &at)) found = defined.ops[at];
  tni_unlock(TNI_LOCK_REGISTRY);
  return found;
}

static const tn_op *find_with(const tn_op *(*search_for)(const char *), const char *name) {
  const tn_op *found = search_for(name);
  if (found) return found;
  char longer[256];
  tni_text text = tni_text_in(longer, sizeof longer);
  tni_text_add(&text, TNI_FUNCTIONAL "%s", name);
  return search_for(longer);
}

const tn_op *tn_op_find(const char *name) {
  return name ? find_with(search, name) : NULL;
}

const tn_op *tni_find_built_in(const char *name) {
  return find_with(search_built_in, name);
}

int32_t tn_op_count(void) {
  tni_lock(TNI_LOCK_REGISTRY);
  size_t count = defined.count;
  tni_unlock(TNI_LOCK_REGISTRY);
  return tni_op_count + (int32_t)count;
}

const tn_op *tn_op_at(int32_t index) {
  if (index < tni_op_count) return index >= 0 ? &tni_ops[index] : NULL;
  size_t at = (size_t)(index - tni_op_count);
  tni_lock(TNI_LOCK_REGISTRY);
  const tn_op *op = at < defined.count ? defined.ops[at] : NULL;
  tni_unlock(TNI_LOCK_REGISTRY);
  return op;
}

const char *tn_op_name(const tn_op *op) {
  return op ? op->name : NULL;
}

uint32_t tn_op_flags(const tn_op *op) {
  return op ? op->flags : 0;
}

const char *tn_op_result_name(const tn_op *op, int32_t overload, int32_t index) {
  if (!op || overload < 0 || overload >= op->overload_count) return NULL;
  const tni_entry *entry = op->overloads[overload].entry;
  bool named = entry->result_count > 1 && index >= 0 && index < entry->result_count;
  return named ? entry->results[index].name : NULL;
}

static const char *schema_of(const tn_op *op, int32_t overload) {
  const char *own = op->overloads[overload].entry->schema;
  return *own ? own : tni_op_schemas[op - tni_ops][overload];
}

/* The front end has written the JSON of each entry, and names need no escaping. */
static void write_op(tni_text *text, const tn_op *op) {
  static const char *const truth[] = {"false", "true"};
  tni_text_add(text,
               "{\"name\":\"%s\",\"function\":%s,\"method\":%s,\"in_place\":%s,\"overloads\":[",
               op->name, truth[(op->flags & TN_OP_FUNCTION) != 0],
               truth[(op->flags & TN_OP_METHOD) != 0], truth[(op->flags & TN_OP_IN_PLACE) != 0]);
  for (int32_t i = 0; i < op->overload_count; i++)
    tni_text_add(text, "%s%s", i ? "," : "", schema_of(op, i));
  tni_text_add(text, "]}");
}

static void write_table(tni_text *text) {
  tni_text_add(text, "{\"schema_version\":%d,\"version\":\"%s\",\"dtypes\":{", SCHEMA_VERSION,
               TN_VERSION);
  for (int dtype = TN_BOOL; dtype < TNI_DTYPE_END; dtype++)
    tni_text_add(text, "%s\"%s\":%d", dtype > TN_BOOL ? "," : "", tn_dtype_name((tn_dtype)dtype),
                 dtype);
  tni_text_add(text, "},\"ops\":[");
  const tn_op *op;
  for (int32_t i = 0; (op = tn_op_at(i)); i++) {
    tni_text_add(text, "%s\n", i ? "," : "");
    write_op(text, op);
  }
  tni_text_add(text, "\n]}");
}

char *tn_op_schema(const tn_op *op) {
  tni_text text = {0};
  if (op)
    write_op(&text, op);
  else
    write_table(&text);
  if (!tni_text_is_whole(&text)) tni_text_free(&text);
  return text.data;
}

void tn_free_text(char *text) {
  tni_free(text);
}
