#include "dispatch/registry.h"

#include <stdlib.h>
#include <string.h>
#include <tenon/runtime.h>

#include "base/memory.h"

/* Raised only for a change that a reader of the last one could not pass over. */
enum { SCHEMA_VERSION = 1 };

static int compare_with_name(const void *name, const void *op) {
  return strcmp(name, ((const tn_op *)op)->name);
}

static const tn_op *search(const char *name) {
  return bsearch(name, tni_ops, (size_t)tni_op_count, sizeof *tni_ops, compare_with_name);
}

const tn_op *tn_op_find(const char *name) {
  if (!name) return NULL;
  const tn_op *found = search(name);
  if (found) return found;
  char longer[256];
  tni_text text = tni_text_in(longer, sizeof longer);
  tni_text_add(&text, TNI_FUNCTIONAL "%s", name);
  return search(longer);
}

int32_t tn_op_count(void) {
  return tni_op_count;
}

const tn_op *tn_op_at(int32_t index) {
  return index >= 0 && index < tni_op_count ? &tni_ops[index] : NULL;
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

/* The generator has written the JSON of each entry, and names need no escaping. */
static void write_op(tni_text *text, const tn_op *op) {
  static const char *const truth[] = {"false", "true"};
  tni_text_add(text,
               "{\"name\":\"%s\",\"function\":%s,\"method\":%s,\"in_place\":%s,\"overloads\":[",
               op->name, truth[(op->flags & TN_OP_FUNCTION) != 0],
               truth[(op->flags & TN_OP_METHOD) != 0], truth[(op->flags & TN_OP_IN_PLACE) != 0]);
  for (int32_t i = 0; i < op->overload_count; i++)
    tni_text_add(text, "%s%s", i ? "," : "", op->overloads[i].entry->schema);
  tni_text_add(text, "]}");
}

static void write_table(tni_text *text) {
  tni_text_add(text, "{\"schema_version\":%d,\"version\":\"%s\",\"dtypes\":{", SCHEMA_VERSION,
               TN_VERSION);
  for (int dtype = TN_BOOL; dtype < TNI_DTYPE_END; dtype++)
    tni_text_add(text, "%s\"%s\":%d", dtype > TN_BOOL ? "," : "", tn_dtype_name((tn_dtype)dtype),
                 dtype);
  tni_text_add(text, "},\"ops\":[");
  for (int32_t i = 0; i < tni_op_count; i++) {
    tni_text_add(text, "%s\n", i ? "," : "");
    write_op(text, &tni_ops[i]);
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
