#include "foreign.h"

#include "call.h"
#include "dtype.h"
#include "package.h"

#include <string.h>

/* The bytes of one real number, which are also the alignment of an element. */
static size_t part_size(tn_dtype dtype) {
  return tn_dtype_size(dtype) / (tnpy_dtype_kind(dtype) == TNPY_COMPLEX ? 2 : 1);
}

static bool is_empty(const tnpy_foreign *memory) {
  for (int32_t axis = 0; axis < memory->rank; axis++) {
    if (memory->sizes[axis] == 0) return true;
  }
  return false;
}

bool tnpy_foreign_check_rank(const char *context, int rank) {
  if (rank >= 0 && rank <= TN_MAX_RANK) return true;
  tnpy_raise(TN_ERROR_VALUE, "%s: the array has %d axes, and the limit is %d", context, rank,
             TN_MAX_RANK);
  return false;
}

const char *tnpy_foreign_obstacle(const tnpy_foreign *memory) {
  if (is_empty(memory)) return NULL;
  if (memory->read_only) return "read-only";
  if (memory->byte_swapped) return "in the other byte order";
  if ((uintptr_t)memory->data % part_size(memory->dtype) != 0) return "misaligned";
  int64_t element_size = (int64_t)tn_dtype_size(memory->dtype);
  for (int32_t axis = 0; !memory->row_major && axis < memory->rank; axis++) {
    if (memory->sizes[axis] > 1 && memory->byte_strides[axis] % element_size != 0) {
      return "strided by parts of an element";
    }
  }
  return NULL;
}

/* Returns the end of what it wrote. */
static char *gather(const tnpy_foreign *memory, size_t element_size, int32_t axis,
                    const char *source, char *target) {
  size_t run = axis == memory->rank ? 1 : 0;
  if (axis == memory->rank - 1 && memory->byte_strides[axis] == (int64_t)element_size) {
    run = (size_t)memory->sizes[axis];
  }
  if (run) {
    memcpy(target, source, run * element_size);
    return target + run * element_size;
  }
  for (int64_t i = 0; i < memory->sizes[axis]; i++) {
    target =
        gather(memory, element_size, axis + 1, source + i * memory->byte_strides[axis], target);
  }
  return target;
}

static void swap_bytes(char *data, size_t bytes, size_t part) {
  for (char *first = data; first < data + bytes; first += part) {
    for (size_t i = 0; i < part / 2; i++) {
      char byte = first[i];
      first[i] = first[part - 1 - i];
      first[part - 1 - i] = byte;
    }
  }
}

static tn_tensor *copy(const tnpy_foreign *memory) {
  tn_tensor *tensor = tnpy_empty((tn_ints){memory->sizes, memory->rank}, memory->dtype);
  if (!tensor || is_empty(memory)) return tensor;
  char *target = tn_tensor_data(tensor);
  size_t element_size = tn_dtype_size(memory->dtype);
  size_t bytes = (size_t)tn_tensor_numel(tensor) * element_size;
  if (memory->row_major) {
    memcpy(target, memory->data, bytes);
  } else {
    gather(memory, element_size, 0, memory->data, target);
  }
  if (memory->byte_swapped) swap_bytes(target, bytes, part_size(memory->dtype));
  return tensor;
}

tn_tensor *tnpy_foreign_tensor(const tnpy_foreign *memory) {
  if (is_empty(memory) || tnpy_foreign_obstacle(memory)) {
    tn_tensor *tensor = copy(memory);
    /* The deleter may run Python code, which must not start with an exception pending. */
    PyObject *type;
    PyObject *value;
    PyObject *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    memory->deleter(memory->owner);
    PyErr_Restore(type, value, traceback);
    return tensor;
  }
  int64_t strides[TN_MAX_RANK];
  for (int32_t axis = 0; axis < memory->rank; axis++) {
    strides[axis] = memory->byte_strides[axis] / (int64_t)tn_dtype_size(memory->dtype);
  }
  return tnpy_checked(
      tn_tensor_borrow(memory->data, memory->dtype, (tn_ints){memory->sizes, memory->rank},
                       memory->row_major ? NULL : strides, memory->deleter, memory->owner));
}
