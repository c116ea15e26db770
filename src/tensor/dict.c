#include "tensor/dict.h"

#include "base/memory.h"
#include "base/spelling.h"
#include "base/table.h"
#include "tensor/scope.h"

struct tn_dict {
  tni_table tensors, metadata;
};

static const tn_dict *or_empty(const tn_dict *dict) {
  static const tn_dict empty;
  return dict ? dict : &empty;
}

static tni_row row_at(const tni_table *table, int64_t index) {
  return index >= 0 && (size_t)index < table->count ? table->rows[index] : (tni_row){0};
}

static void *value_of(const tni_table *table, const char *name) {
  const tni_row *row = tni_table_find(table, name);
  return row ? row->value : NULL;
}

tn_dict *tn_dict_new(tn_error **error) {
  tn_dict *dict = tni_allocate_zeroed(1, sizeof *dict);
  tni_report(dict ? NULL : tni_out_of_memory(), error);
  return dict;
}

void tn_dict_free(tn_dict *dict) {
  if (!dict) return;
  for (size_t i = 0; i < dict->tensors.count; i++)
    tn_release(dict->tensors.rows[i].value);
  for (size_t i = 0; i < dict->metadata.count; i++)
    tni_free(dict->metadata.rows[i].value);
  tni_table_free(&dict->tensors);
  tni_table_free(&dict->metadata);
  tni_free(dict);
}

int64_t tn_dict_count(const tn_dict *dict) {
  return (int64_t)or_empty(dict)->tensors.count;
}

const char *tn_dict_name(const tn_dict *dict, int64_t index) {
  return row_at(&or_empty(dict)->tensors, index).name;
}

tn_tensor *tn_dict_at(const tn_dict *dict, int64_t index) {
  return row_at(&or_empty(dict)->tensors, index).value;
}

tn_tensor *tn_dict_find(const tn_dict *dict, const char *name) {
  return value_of(&or_empty(dict)->tensors, name);
}

tn_error *tni_no_such_tensor(const tn_dict *dict, const char *name) {
  if (!name) return tni_fail(TN_ERROR_ARGUMENT, "the name of a tensor must not be NULL");
  tni_guess guess = {.typed = name};
  for (int64_t i = 0; i < tn_dict_count(dict); i++)
    tni_consider(&guess, tn_dict_name(dict, i));
  return tni_fail(TN_ERROR_VALUE, "there is no tensor named '%s'%s", name,
                  tni_did_you_mean(&guess).text);
}

tn_tensor *tn_dict_get(const tn_dict *dict, const char *name) {
  tn_tensor *tensor = tn_keep(tn_dict_find(dict, name));
  return tni_deliver(tensor, tensor ? NULL : tni_no_such_tensor(dict, name));
}

static tn_error *check_place(const tn_dict *dict, const char *name, const char *function) {
  if (dict && name) return NULL;
  return tni_fail(TN_ERROR_ARGUMENT, "%s: the %s must not be NULL", function,
                  dict ? "name" : "dictionary");
}

static tn_error *set(tn_dict *dict, const char *name, tn_tensor *tensor) {
  TNI_TRY(check_place(dict, name, "dict_set"));
  TNI_TRY(tni_check_given(tensor, "dict_set", name));
  tni_row *row = tni_table_add(&dict->tensors, name);
  if (!row) return tni_out_of_memory();
  tn_tensor *old = row->value;
  row->value = tn_keep(tensor);
  tn_release(old);
  return NULL;
}

tn_status tn_dict_set(tn_dict *dict, const char *name, tn_tensor *tensor, tn_error **error) {
  return tni_report(set(dict, name, tensor), error);
}

bool tn_dict_remove(tn_dict *dict, const char *name) {
  tni_row *row = dict ? tni_table_find(&dict->tensors, name) : NULL;
  if (!row) return false;
  tn_tensor *old = row->value;
  tni_table_remove(&dict->tensors, row);
  tn_release(old);
  return true;
}

int64_t tn_dict_metadata_count(const tn_dict *dict) {
  return (int64_t)or_empty(dict)->metadata.count;
}

const char *tn_dict_metadata_key(const tn_dict *dict, int64_t index) {
  return row_at(&or_empty(dict)->metadata, index).name;
}

const char *tn_dict_metadata(const tn_dict *dict, const char *key) {
  return value_of(&or_empty(dict)->metadata, key);
}

static tn_error *set_metadata(tn_dict *dict, const char *key, const char *text) {
  TNI_TRY(check_place(dict, key, "dict_set_metadata"));
  if (!text && !tni_table_find(&dict->metadata, key)) return NULL;
  char *copy = text ? tni_copy_text(text) : NULL;
  tni_row *row = copy || !text ? tni_table_add(&dict->metadata, key) : NULL;
  if (!row) {
    tni_free(copy);
    return tni_out_of_memory();
  }
  tni_free(row->value);
  row->value = copy;
  if (!text) tni_table_remove(&dict->metadata, row);
  return NULL;
}

tn_status tn_dict_set_metadata(tn_dict *dict, const char *key, const char *text, tn_error **error) {
  return tni_report(set_metadata(dict, key, text), error);
}
