/* A file's table of contents, as its format fills it in. */
#include "base/memory.h"
#include "io/format.h"

static tn_error *new_listing(tn_file *file, const char *name, tni_listing **listing) {
  if (tni_table_find(&file->listings, name))
    return tni_fail(TN_ERROR_FILE, "is inconsistent: it has two tensors named '%s'", name);
  *listing = tni_allocate_zeroed(1, sizeof **listing);
  tni_row *row = *listing ? tni_table_add(&file->listings, name) : NULL;
  if (!row) {
    tni_free(*listing);
    return tni_out_of_memory();
  }
  row->value = *listing;
  (*listing)->name = row->name;
  return NULL;
}

tn_error *tni_tensor_taking(tni_storage *storage, const tni_view *view, tn_tensor **tensor) {
  tn_error *error = tni_tensor_over(storage, view, tensor);
  tni_storage_release(storage);
  return error;
}

/* The storage is borrowed, so that it does not count towards the meta device's bytes. */
static tn_error *describe(const char *name, const tni_view *view, tn_tensor **tensor) {
  tni_view dense = *view;
  int64_t bytes;
  bool fits = tni_lay_out(&dense, false, &bytes);
  int64_t reach = view->offset;
  for (int32_t axis = 0; fits && bytes && axis < view->spec.rank; axis++) {
    int64_t step;
    fits = !__builtin_mul_overflow(view->spec.sizes[axis] - 1, view->strides[axis], &step) &&
           !__builtin_add_overflow(reach, step, &reach);
  }
  if (!fits || __builtin_add_overflow(reach, 1, &reach) ||
      __builtin_mul_overflow(reach, tni_element_bytes(view->spec.dtype), &bytes))
    return tni_fail(TN_ERROR_FILE, "is inconsistent: the size of '%s' overflows", name);
  tni_storage *storage;
  TNI_TRY(tni_storage_borrow(NULL, bytes, NULL, NULL, &storage));
  storage->device = &tni_meta_device;
  return tni_tensor_taking(storage, view, tensor);
}

tn_error *tni_file_add(tn_file *file, const char *name, const tni_view *view, int64_t place) {
  tni_listing *listing;
  TNI_TRY(new_listing(file, name, &listing));
  listing->view = *view;
  listing->place = place;
  tn_tensor *described;
  TNI_TRY(describe(name, view, &described));
  tn_error *error = NULL;
  tn_dict_set(file->contents, name, described, &error);
  tn_release(described);
  return error;
}

tn_error *tni_file_refuse(tn_file *file, const char *name, tn_error *reason) {
  if (!file->options.skip_unreadable || tn_error_status(reason) == TN_ERROR_MEMORY) return reason;
  tni_listing *listing;
  tn_error *error = new_listing(file, name, &listing);
  if (error) {
    tn_error_release(reason);
    return error;
  }
  listing->refusal = reason;
  return tni_table_add(&file->skipped, name) ? NULL : tni_out_of_memory();
}

/* Empty axes aside, the sizes must multiply without overflow, since strides are their products. */
bool tni_lay_out(tni_view *view, bool column_major, int64_t *bytes) {
  const tni_spec *spec = &view->spec;
  int64_t element = tni_element_bytes(spec->dtype);
  bool empty = false;
  view->offset = 0;
  *bytes = element;
  for (int32_t i = 0; i < spec->rank; i++) {
    int32_t axis = column_major ? i : spec->rank - 1 - i;
    view->strides[axis] = *bytes / element;
    empty |= spec->sizes[axis] == 0;
    if (spec->sizes[axis] && __builtin_mul_overflow(*bytes, spec->sizes[axis], bytes)) return false;
  }
  if (empty) *bytes = 0;
  return true;
}
