/* Reading and writing x[...], as a chain of the table's views. */
#include "buffer.h"
#include "call.h"
#include "nested.h"
#include "number.h"
#include "package.h"
#include "subscript.h"
#include "tensor.h"

static tnpy_entry alias_entry = {.name = "alias"};
static tnpy_entry clone_entry = {.name = "clone"};
static tnpy_entry copy_entry = {.name = "copy_"};
static tnpy_entry fill_entry = {.name = "fill_"};
static tnpy_entry index_select_entry = {.name = "index_select"};
static tnpy_entry select_entry = {.name = "select"};
static tnpy_entry slice_entry = {.name = "slice"};
static tnpy_entry unsqueeze_entry = {.name = "unsqueeze"};

/* A view on its way through a subscript. */
typedef struct walk {
  tn_tensor *view; /* owned; NULL after a failure */
  int64_t axis;    /* where the next index applies */
  int64_t positions_axis;
  /* All bools share one new axis, which is empty if any is false. It stands where they do if they
   * are neighbours, and otherwise first. */
  int64_t bool_axis; /* -1 before the first */
  bool bools_apart;
  bool any_false;
} walk;

static void replace(tn_tensor **view, tn_tensor *next) {
  tn_release(*view);
  *view = next;
}

static void select_at(tn_tensor **view, int64_t axis, int64_t index) {
  replace(view, TNPY_APPLY(&select_entry, tn_value_tensor(*view), tn_value_int(axis),
                           tn_value_int(index)));
}

static void slice_at(tn_tensor **view, int64_t axis, const tnpy_index *slice) {
  replace(view, TNPY_APPLY(&slice_entry, tn_value_tensor(*view), tn_value_int(axis),
                           tn_value_int(slice->start), tn_value_int(slice->end),
                           tn_value_int(slice->step)));
}

static void unsqueeze_at(tn_tensor **view, int64_t axis) {
  replace(view, TNPY_APPLY(&unsqueeze_entry, tn_value_tensor(*view), tn_value_int(axis)));
}

static void apply_bool(walk *walk, bool truth) {
  walk->any_false |= !truth;
  if (walk->bool_axis >= 0) {
    walk->bools_apart |= walk->axis != walk->bool_axis + 1;
    return;
  }
  walk->bool_axis = walk->axis;
  unsqueeze_at(&walk->view, walk->axis++);
}

static void place_bool_axis(walk *walk) {
  if (walk->bools_apart) {
    select_at(&walk->view, walk->bool_axis, 0);
    if (walk->view) unsqueeze_at(&walk->view, 0);
    walk->bool_axis = 0;
  }
  if (walk->view && walk->any_false) {
    slice_at(&walk->view, walk->bool_axis, &(tnpy_index){.start = 0, .end = 0, .step = 1});
  }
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
  case TNPY_INDEX_BOOL: apply_bool(walk, index->start != 0); break;
  case TNPY_INDEX_POSITIONS: walk->positions_axis = walk->axis++; break;
  }
}

/* Applies all of `subscript` but its positions. The view may be `tensor` itself. */
static walk walk_subscript(tn_tensor *tensor, const tnpy_subscript *subscript) {
  walk walk = {.bool_axis = -1};
  int skipped_axes = tn_tensor_rank(tensor) - subscript->consumed_axes;
  if (skipped_axes < 0) {
    tnpy_raise(TN_ERROR_INDEX, "index: too many indices for a tensor of rank %d: got %d",
               tn_tensor_rank(tensor), subscript->consumed_axes);
    return walk;
  }
  walk.view = tn_keep(tensor);
  for (int i = 0; walk.view && i < subscript->count; i++) {
    apply_index(&walk, &subscript->indices[i], skipped_axes);
  }
  if (walk.view && walk.bool_axis >= 0) place_bool_axis(&walk);
  return walk;
}

static bool wrap_positions(const tn_tensor *positions, int64_t size, int64_t *wrapped) {
  const int64_t *data = tn_tensor_data(positions);
  int64_t count = tn_tensor_numel(positions);
  int64_t stride = tn_tensor_strides(positions).data[0];
  for (int64_t i = 0; i < count; i++) {
    int64_t position = data[i * stride];
    if (position < -size || position >= size) {
      tnpy_raise(TN_ERROR_INDEX, "index: %lld is out of range for an axis of size %lld",
                 (long long)position, (long long)size);
      return false;
    }
    wrapped[i] = position < 0 ? position + size : position;
  }
  return true;
}

/* A subscript counts negative positions from the end, which index_select refuses to do. */
static tn_tensor *counted_from_start(tn_tensor *positions, int64_t size) {
  if (!tn_tensor_data(positions)) return tnpy_cast(positions, TN_INT64);
  if (!tnpy_require_cpu("index", positions)) return NULL;
  tn_tensor *wide = tnpy_cast(positions, TN_INT64);
  tn_tensor *wrapped = wide ? tnpy_empty(tn_tensor_sizes(wide), TN_INT64) : NULL;
  if (wrapped && !wrap_positions(wide, size, tn_tensor_data(wrapped))) replace(&wrapped, NULL);
  tn_release(wide);
  return wrapped;
}

static tn_tensor *gather(tn_tensor *view, int64_t axis, tn_tensor *positions) {
  tn_tensor *wrapped = counted_from_start(positions, tn_tensor_size(view, axis));
  if (!wrapped) return NULL;
  tn_tensor *result = TNPY_APPLY(&index_select_entry, tn_value_tensor(view), tn_value_int(axis),
                                 tn_value_tensor(wrapped));
  tn_release(wrapped);
  return result;
}

static tn_tensor *read_elements(tn_tensor *tensor, const tnpy_subscript *subscript) {
  walk walk = walk_subscript(tensor, subscript);
  if (!walk.view) return NULL;
  if (subscript->positions) {
    replace(&walk.view, gather(walk.view, walk.positions_axis, subscript->positions));
  } else if (subscript->has_bool) {
    replace(&walk.view, TNPY_APPLY(&clone_entry, tn_value_tensor(walk.view)));
  } else if (walk.view == tensor) {
    replace(&walk.view, TNPY_APPLY(&alias_entry, tn_value_tensor(tensor)));
  }
  return walk.view;
}

static PyObject *get_subscript(PyObject *self, PyObject *key) {
  tnpy_subscript subscript;
  bool read = tnpy_subscript_read(&subscript, key);
  tn_tensor *result = read ? read_elements(tnpy_unwrap(self), &subscript) : NULL;
  tn_release(subscript.positions);
  return tnpy_wrap(result);
}

static tn_tensor *source_tensor(PyObject *value, tn_dtype dtype) {
  if (tnpy_is_tensor(value)) return tn_keep(tnpy_unwrap(value));
  if (!tnpy_is_nested(value)) return tnpy_raise_type("index", "a tensor or number to write", value);
  if (PyObject_CheckBuffer(value)) return tnpy_from_buffer("index", value);
  return tnpy_from_nested("index", value, dtype);
}

/* Returns `view`. */
static tn_tensor *write_view(tn_tensor *view, PyObject *value) {
  tn_dtype dtype = tnpy_number_dtype(value);
  if (dtype) {
    tn_value number;
    if (!tnpy_number_read("index", value, dtype, &number)) return NULL;
    return TNPY_APPLY(&fill_entry, tn_value_tensor(view), number);
  }
  tn_tensor *source = source_tensor(value, tn_tensor_dtype(view));
  /* Beyond what broadcasting allows, the source may have extra leading axes of size 1. */
  while (tn_tensor_rank(source) > tn_tensor_rank(view) && tn_tensor_size(source, 0) == 1) {
    select_at(&source, 0, 0);
  }
  if (source) {
    replace(&source, TNPY_APPLY(&copy_entry, tn_value_tensor(view), tn_value_tensor(source)));
  }
  return source;
}

static bool write_elements(tn_tensor *tensor, const tnpy_subscript *subscript, PyObject *value) {
  if (subscript->positions) {
    tnpy_raise(TN_ERROR_INDEX, "index: writing through a tensor or list index is not supported");
    return false;
  }
  tn_tensor *view = walk_subscript(tensor, subscript).view;
  if (view) replace(&view, write_view(view, value));
  bool written = view != NULL;
  tn_release(view);
  return written;
}

static int set_subscript(PyObject *self, PyObject *key, PyObject *value) {
  if (!value) {
    tnpy_raise(TN_ERROR_ARGUMENT, "index: the elements of a tensor cannot be deleted");
    return -1;
  }
  tnpy_subscript subscript;
  bool written =
      tnpy_subscript_read(&subscript, key) && write_elements(tnpy_unwrap(self), &subscript, value);
  tn_release(subscript.positions);
  return written ? 0 : -1;
}

static Py_ssize_t length(PyObject *self) {
  int64_t size = tn_tensor_size(tnpy_unwrap(self), 0);
  if (size < 0) tnpy_raise(TN_ERROR_ARGUMENT, "a tensor without axes has no length or items");
  return size;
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
