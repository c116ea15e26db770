/* Reading and writing x[...], as a chain of the table's views, and then one call of `index` or
 * `index_put_` for the tensors among the indices. */
#include "buffer.h"
#include "call.h"
#include "inference.h"
#include "nested.h"
#include "number.h"
#include "package.h"
#include "sizes.h"
#include "subscript.h"
#include "tensor.h"

#include <string.h>

static tnpy_entry alias_entry = {.name = "alias"};
static tnpy_entry copy_entry = {.name = "copy_"};
static tnpy_entry fill_entry = {.name = "fill_"};
static tnpy_entry index_entry = {.name = "index"};
static tnpy_entry index_put_entry = {.name = "index_put_"};
static tnpy_entry new_full_entry = {.name = "new_full"};
static tnpy_entry select_entry = {.name = "select"};
static tnpy_entry slice_entry = {.name = "slice"};
static tnpy_entry to_entry = {.name = "to"};
static tnpy_entry unsqueeze_entry = {.name = "unsqueeze"};

/* A view on its way through a subscript. */
typedef struct walk {
  tn_tensor *view; /* owned; NULL after a failure */
  int64_t axis;    /* where the next index applies */
  int dim_count;
  int64_t dims[TNPY_MAX_INDICES]; /* where in the view each tensor applies */
} walk;

static void replace(tn_tensor **view, tn_tensor *next) {
  tn_release(*view);
  *view = next;
}

/* Lists and arrays are read onto the CPU, but serve a tensor on any device. */
static void bring_from_cpu(tn_tensor **own, const tn_tensor *indexed) {
  const char *device = tn_tensor_device(indexed);
  if (*own && strcmp(device, "cpu") != 0 && strcmp(tn_tensor_device(*own), "cpu") == 0) {
    replace(own, TNPY_APPLY(&to_entry, tn_value_tensor(*own), tn_value_string(device)));
  }
}

static bool read_subscript(tnpy_subscript *subscript, PyObject *key, const tn_tensor *indexed) {
  bool read = tnpy_subscript_read(subscript, key);
  for (int i = 0; read && i < subscript->tensor_count; i++) {
    bring_from_cpu(&subscript->tensors[i], indexed);
    read = subscript->tensors[i] != NULL;
  }
  return read;
}

static void select_at(tn_tensor **view, int64_t axis, int64_t index) {
  replace(view, TNPY_APPLY(&select_entry, tn_value_tensor(*view), tn_value_int(axis),
                           tn_value_int(index)));
}

static void slice_at(tn_tensor **view, int64_t axis, const tnpy_index *slice) {
  if (slice->is_symbolic && !tnpy_thread_infers() && strcmp(tn_tensor_device(*view), "meta") != 0) {
    replace(view, tnpy_raise(TN_ERROR_SHAPE, "index: only a tensor on the meta device can be "
                                             "sliced at a symbolic or unknown size"));
    return;
  }
  replace(view, TNPY_APPLY(&slice_entry, tn_value_tensor(*view), tn_value_int(axis),
                           tn_value_int(slice->start), tn_value_int(slice->end),
                           tn_value_int(slice->step)));
}

static void unsqueeze_at(tn_tensor **view, int64_t axis) {
  replace(view, TNPY_APPLY(&unsqueeze_entry, tn_value_tensor(*view), tn_value_int(axis)));
}

static void apply_index(walk *walk, const tnpy_index *index, int skipped_axes) {
  switch (index->kind) {
  case TNPY_INDEX_INTEGER: select_at(&walk->view, walk->axis, index->start); break;
  case TNPY_INDEX_SLICE:
    if (index->start != 0 || index->end != INT64_MAX || index->step != 1) {
      slice_at(&walk->view, walk->axis, index);
    }
    walk->axis++;
    break;
  case TNPY_INDEX_NEW_AXIS: unsqueeze_at(&walk->view, walk->axis++); break;
  case TNPY_INDEX_ELLIPSIS: walk->axis += skipped_axes; break;
  case TNPY_INDEX_TENSOR:
    walk->dims[walk->dim_count++] = walk->axis;
    walk->axis += index->start;
    break;
  }
}

/* Applies all of `subscript` but its tensors. The view may be `tensor` itself. */
static void walk_subscript(walk *walk, tn_tensor *tensor, const tnpy_subscript *subscript) {
  walk->axis = walk->dim_count = 0;
  int skipped_axes = tn_tensor_rank(tensor) - subscript->consumed_axes;
  walk->view =
      skipped_axes >= 0
          ? tn_keep(tensor)
          : tnpy_raise(TN_ERROR_INDEX, "index: too many indices for a tensor of rank %d: got %d",
                       tn_tensor_rank(tensor), subscript->consumed_axes);
  for (int i = 0; walk->view && i < subscript->count; i++) {
    apply_index(walk, &subscript->indices[i], skipped_axes);
  }
}

static tn_tensor *read_elements(tn_tensor *tensor, const tnpy_subscript *subscript) {
  walk walk;
  walk_subscript(&walk, tensor, subscript);
  if (!walk.view) return NULL;
  if (subscript->tensor_count) {
    static const char *const keywords[] = {NULL, NULL, "dims"};
    tn_value values[] = {tn_value_tensor(walk.view),
                         tn_value_tensors(subscript->tensors, subscript->tensor_count),
                         tn_value_ints(walk.dims, walk.dim_count)};
    replace(&walk.view, tnpy_entry_apply(&index_entry, values, keywords, 3));
  } else if (walk.view == tensor) {
    replace(&walk.view, TNPY_APPLY(&alias_entry, tn_value_tensor(tensor)));
  }
  return walk.view;
}

static PyObject *get_subscript(PyObject *self, PyObject *key) {
  tnpy_subscript subscript;
  bool read = read_subscript(&subscript, key, tnpy_unwrap(self));
  tn_tensor *result = read ? read_elements(tnpy_unwrap(self), &subscript) : NULL;
  tnpy_subscript_release(&subscript);
  return tnpy_wrap(result);
}

/* Beyond what broadcasting allows, a source may have more than `rank` axes if they are leading ones
 * of size 1. A tensor keeps its dtype, and anything else takes that of `view`. */
static tn_tensor *source_for(tn_tensor *view, PyObject *value, int32_t rank) {
  tn_tensor *source;
  if (tnpy_is_tensor(value)) {
    source = tn_keep(tnpy_unwrap(value));
  } else if (tnpy_number_dtype(value)) {
    source = tnpy_from_nested("index", value, tn_tensor_dtype(view));
  } else if (!tnpy_is_nested(value)) {
    return tnpy_raise_type("index", "a tensor or number to write", value);
  } else if (PyObject_CheckBuffer(value)) {
    source = tnpy_from_buffer("index", value);
    if (source) replace(&source, tnpy_cast(source, tn_tensor_dtype(view)));
  } else {
    source = tnpy_from_nested("index", value, tn_tensor_dtype(view));
  }
  if (!tnpy_is_tensor(value)) bring_from_cpu(&source, view);
  while (tn_tensor_rank(source) > rank && tn_tensor_size(source, 0) == 1) {
    select_at(&source, 0, 0);
  }
  return source;
}

/* Returns the view, as the next one does. */
static tn_tensor *write_view(tn_tensor *view, PyObject *value, const tn_value *number) {
  if (number) return TNPY_APPLY(&fill_entry, tn_value_tensor(view), *number);
  tn_tensor *source = source_for(view, value, tn_tensor_rank(view));
  if (source) {
    replace(&source, TNPY_APPLY(&copy_entry, tn_value_tensor(view), tn_value_tensor(source)));
  }
  return source;
}

static tn_tensor *write_selection(const walk *walk, const tnpy_subscript *subscript,
                                  PyObject *value, const tn_value *number) {
  static const char *const keywords[] = {NULL, NULL, NULL, "dims"};
  tn_tensor *source = number ? TNPY_APPLY(&new_full_entry, tn_value_tensor(walk->view),
                                          tn_value_ints(walk->dims, 0), *number)
                             : source_for(walk->view, value, 0);
  /* As in PyTorch, a tensor is converted only if the subscript is a bool. */
  if (source && subscript->count == 1 && tn_tensor_rank(subscript->tensors[0]) == 0) {
    replace(&source, tnpy_cast(source, tn_tensor_dtype(walk->view)));
  }
  if (!source) return NULL;
  tn_value values[] = {tn_value_tensor(walk->view),
                       tn_value_tensors(subscript->tensors, subscript->tensor_count),
                       tn_value_tensor(source), tn_value_ints(walk->dims, walk->dim_count)};
  replace(&source, tnpy_entry_apply(&index_put_entry, values, keywords, 4));
  return source;
}

static bool write_elements(tn_tensor *tensor, const tnpy_subscript *subscript, PyObject *value) {
  tn_value read;
  /* As in PyTorch, a number is first rounded to a 16-bit dtype, so -1e9 masks with -inf. */
  bool rounds = tn_tensor_dtype(tensor) == TN_FLOAT16 || tn_tensor_dtype(tensor) == TN_BFLOAT16;
  tn_dtype dtype = rounds ? TN_NO_DTYPE : tnpy_number_dtype(value);
  if (dtype && !tnpy_number_read("index", value, dtype, &read)) return false;
  const tn_value *number = dtype ? &read : NULL;
  walk walk;
  walk_subscript(&walk, tensor, subscript);
  if (!walk.view) return false;
  replace(&walk.view, subscript->tensor_count ? write_selection(&walk, subscript, value, number)
                                              : write_view(walk.view, value, number));
  bool written = walk.view != NULL;
  tn_release(walk.view);
  return written;
}

static int set_subscript(PyObject *self, PyObject *key, PyObject *value) {
  if (!value) {
    tnpy_raise(TN_ERROR_ARGUMENT, "index: the elements of a tensor cannot be deleted");
    return -1;
  }
  tnpy_subscript subscript;
  bool written = read_subscript(&subscript, key, tnpy_unwrap(self)) &&
                 write_elements(tnpy_unwrap(self), &subscript, value);
  tnpy_subscript_release(&subscript);
  return written ? 0 : -1;
}

static Py_ssize_t length(PyObject *self) {
  int64_t size = tn_tensor_size(tnpy_unwrap(self), 0);
  if (size >= 0) return size;
  if (size == -1) {
    tnpy_raise(TN_ERROR_ARGUMENT, "a tensor without axes has no length or items");
    return -1;
  }
  PyObject *symbolic = tnpy_size_object(size);
  if (symbolic) {
    tnpy_raise(TN_ERROR_SHAPE, "len and iteration need a number, but the size is %R; use size(0)",
               symbolic);
  }
  Py_XDECREF(symbolic);
  return -1;
}

/* What iter() and reversed() call. */
static PyObject *get_row(PyObject *self, Py_ssize_t index) {
  return tnpy_wrap(TNPY_APPLY(&select_entry, tn_value_tensor(tnpy_unwrap(self)), tn_value_int(0),
                              tn_value_int(index)));
}

static PyObject *iterate(PyObject *self) {
  return length(self) < 0 ? NULL : PySeqIter_New(self);
}

static const PyType_Slot slots[] = {
    {Py_mp_subscript, get_subscript},
    {Py_mp_ass_subscript, set_subscript},
    {Py_sq_length, length},
    {Py_sq_item, get_row},
    {Py_tp_iter, iterate},
    {0},
};

const tnpy_tensor_part tnpy_indexing_part = {.slots = slots};
