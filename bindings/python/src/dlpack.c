#include "dlpack.h"

#include "call.h"
#include "dlpack_abi.h"
#include "dtype.h"
#include "foreign.h"
#include "package.h"
#include "tensor.h"

#include <stdlib.h>

/* A consumer renames the capsule when it takes over the duty to call the deleter. */
static const char LEGACY[] = "dltensor";
static const char LEGACY_USED[] = "used_dltensor";
static const char VERSIONED[] = "dltensor_versioned";
static const char VERSIONED_USED[] = "used_dltensor_versioned";

typedef struct exported {
  union {
    dlpack_legacy legacy;
    dlpack_versioned versioned;
  };
  tn_tensor *tensor; /* an alias of our own, which keeps the memory whatever befalls the original */
  int64_t sizes[TN_MAX_RANK];
  int64_t strides[TN_MAX_RANK];
} exported;

static void free_exported(exported *block) {
  tn_release(block->tensor);
  free(block);
}

static void free_legacy(dlpack_legacy *managed) {
  free_exported(managed->context);
}

static void free_versioned(dlpack_versioned *managed) {
  free_exported(managed->context);
}

static void free_unused_capsule(PyObject *capsule) {
  const char *name = PyCapsule_GetName(capsule);
  if (PyCapsule_IsValid(capsule, LEGACY) || PyCapsule_IsValid(capsule, VERSIONED)) {
    free_exported(PyCapsule_GetPointer(capsule, name));
  }
}

static dlpack_array array_of(exported *block) {
  const tn_tensor *tensor = block->tensor;
  for (int32_t axis = 0; axis < tn_tensor_rank(tensor); axis++) {
    block->sizes[axis] = tn_tensor_sizes(tensor).data[axis];
    block->strides[axis] = tn_tensor_strides(tensor).data[axis];
  }
  return (dlpack_array){.data = tn_tensor_data(tensor),
                        .device_type = DLPACK_CPU,
                        .rank = tn_tensor_rank(tensor),
                        .kind = (uint8_t)tnpy_dtype_kind(tn_tensor_dtype(tensor)),
                        .bits = (uint8_t)(8 * tn_dtype_size(tn_tensor_dtype(tensor))),
                        .lanes = 1,
                        .sizes = block->sizes,
                        .strides = block->strides};
}

static PyObject *to_capsule(PyObject *Py_UNUSED(module), PyObject *args) {
  PyObject *tensor;
  int versioned;
  int is_copy;
  if (!PyArg_ParseTuple(args, "O!pp", tnpy_tensor_type, &tensor, &versioned, &is_copy)) return NULL;
  if (!tnpy_require_cpu("__dlpack__", tnpy_unwrap(tensor))) return NULL;
  exported *block = malloc(sizeof *block);
  if (!block) return PyErr_NoMemory();
  block->tensor = tnpy_detach(tnpy_unwrap(tensor));
  if (versioned) {
    block->versioned = (dlpack_versioned){.major = DLPACK_MAJOR,
                                          .minor = DLPACK_MINOR,
                                          .context = block,
                                          .deleter = free_versioned,
                                          .flags = is_copy ? DLPACK_IS_COPIED : 0,
                                          .array = array_of(block)};
  } else {
    block->legacy =
        (dlpack_legacy){.array = array_of(block), .context = block, .deleter = free_legacy};
  }
  const char *name = versioned ? VERSIONED : LEGACY;
  PyObject *capsule = block->tensor ? PyCapsule_New(block, name, free_unused_capsule) : NULL;
  if (!capsule) free_exported(block);
  return capsule;
}

static void release_legacy(void *owner) {
  dlpack_legacy *managed = owner;
  if (managed->deleter) managed->deleter(managed);
}

static void release_versioned(void *owner) {
  dlpack_versioned *managed = owner;
  if (managed->deleter) managed->deleter(managed);
}

static bool describe_axes(const dlpack_array *array, tnpy_foreign *memory) {
  if (!tnpy_foreign_check_rank("from_dlpack", array->rank)) return false;
  memory->rank = array->rank;
  memory->row_major = !array->strides;
  for (int32_t axis = 0; axis < array->rank; axis++) {
    memory->sizes[axis] = array->sizes[axis];
    if (array->strides && __builtin_mul_overflow(array->strides[axis], array->bits / 8,
                                                 &memory->byte_strides[axis])) {
      tnpy_raise(TN_ERROR_SHAPE, "from_dlpack: the stride of axis %d overflows", axis);
      return false;
    }
  }
  return true;
}

static bool describe_array(const dlpack_array *array, tnpy_foreign *memory) {
  if (array->device_type != DLPACK_CPU) {
    tnpy_raise(TN_ERROR_DEVICE, "from_dlpack: expected memory of the CPU, got device type %d",
               array->device_type);
    return false;
  }
  memory->dtype = tnpy_dtype_of_kind(array->kind, array->bits / 8U);
  if (!memory->dtype || array->bits % 8 != 0 || array->lanes != 1) {
    tnpy_raise(TN_ERROR_DTYPE, "from_dlpack: Tenon has no dtype of code %d, %d bits and %d lanes",
               array->kind, array->bits, array->lanes);
    return false;
  }
  memory->data = array->data ? (char *)array->data + array->byte_offset : NULL;
  return describe_axes(array, memory);
}

static bool describe_capsule(PyObject *capsule, tnpy_foreign *memory) {
  if (PyCapsule_IsValid(capsule, LEGACY)) {
    dlpack_legacy *managed = PyCapsule_GetPointer(capsule, LEGACY);
    *memory = (tnpy_foreign){.deleter = release_legacy, .owner = managed};
    return describe_array(&managed->array, memory);
  }
  if (PyCapsule_IsValid(capsule, VERSIONED)) {
    dlpack_versioned *managed = PyCapsule_GetPointer(capsule, VERSIONED);
    if (managed->major != DLPACK_MAJOR) {
      PyErr_Format(PyExc_BufferError, "from_dlpack: expected version %d of DLPack, got %u",
                   DLPACK_MAJOR, managed->major);
      return false;
    }
    *memory = (tnpy_foreign){.read_only = managed->flags & DLPACK_READ_ONLY,
                             .deleter = release_versioned,
                             .owner = managed};
    return describe_array(&managed->array, memory);
  }
  if (PyCapsule_IsValid(capsule, LEGACY_USED) || PyCapsule_IsValid(capsule, VERSIONED_USED)) {
    tnpy_raise(TN_ERROR_VALUE, "from_dlpack: the capsule has been consumed already");
  } else {
    tnpy_raise_type("from_dlpack", "an object with __dlpack__, or a DLPack capsule", capsule);
  }
  return false;
}

/* A capsule that is refused stays its producer's to free. */
static PyObject *from_capsule(PyObject *Py_UNUSED(module), PyObject *args) {
  PyObject *capsule;
  int may_copy;
  if (!PyArg_ParseTuple(args, "Op", &capsule, &may_copy)) return NULL;
  tnpy_foreign memory;
  if (!describe_capsule(capsule, &memory)) return NULL;
  const char *obstacle = tnpy_foreign_obstacle(&memory);
  if (obstacle && !may_copy) {
    return PyErr_Format(PyExc_BufferError, "from_dlpack: copy=False, but the memory is %s",
                        obstacle);
  }
  const char *used = memory.deleter == release_legacy ? LEGACY_USED : VERSIONED_USED;
  if (PyCapsule_SetName(capsule, used) < 0) return NULL;
  return tnpy_wrap(tnpy_foreign_tensor(&memory));
}

static PyMethodDef functions[] = {
    {"to_capsule", to_capsule, METH_VARARGS, NULL},
    {"from_capsule", from_capsule, METH_VARARGS, NULL},
    {0},
};

bool tnpy_dlpack_init(PyObject *module) {
  return PyModule_AddFunctions(module, functions) == 0;
}
