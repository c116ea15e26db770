/* tenon.Tensor: one reference to a tn_tensor, which never changes for the life of the object. */
#ifndef TNPY_TENSOR_H
#define TNPY_TENSOR_H

#include "stable_abi.h"

typedef struct tnpy_tensor {
  PyObject base;
  tn_tensor *tensor;
  PyObject *weak_references;
} tnpy_tensor;

extern PyTypeObject *tnpy_tensor_type;

/* True of nn.Parameter and other subclasses too. Results are always plain tensors. */
static inline bool tnpy_is_tensor(PyObject *object) {
  return PyObject_TypeCheck(object, tnpy_tensor_type);
}

/* Borrowed. */
static inline tn_tensor *tnpy_unwrap(PyObject *object) {
  return ((tnpy_tensor *)object)->tensor;
}

/* Takes over `tensor`, which may be the NULL of a failure. */
PyObject *tnpy_wrap(tn_tensor *tensor);

/* Puts the tensors of `tuple` at the front of `*room`, with NULL for its other items. */
tn_tensors tnpy_read_tensors(PyObject *tuple, tn_tensor ***room);

/* Raises unless the strides of `tensor` say where its elements are. */
bool tnpy_require_strided(const char *context, const tn_tensor *tensor);

/* Raises unless they also lie in this process's memory. */
bool tnpy_require_cpu(const char *context, const tn_tensor *tensor);

/* What one file adds to the type. Each list ends with zeros, or is NULL. */
typedef struct tnpy_tensor_part {
  const PyType_Slot *slots;
  PyMethodDef *methods;
  PyGetSetDef *properties;
} tnpy_tensor_part;

extern const tnpy_tensor_part tnpy_arithmetic_part;
extern const tnpy_tensor_part tnpy_autograd_part;
extern const tnpy_tensor_part tnpy_elements_part;
extern const tnpy_tensor_part tnpy_geometry_part;
extern const tnpy_tensor_part tnpy_indexing_part;

bool tnpy_tensor_init(PyObject *module);

#endif
