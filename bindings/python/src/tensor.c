#include "tensor.h"

#include "package.h"

#include <string.h>

/* More than Python defines, and no slot is given twice. */
enum { MAX_SLOTS = 128 };

PyTypeObject *tnpy_tensor_type;

PyObject *tnpy_wrap(tn_tensor *tensor) {
  if (!tensor) return NULL;
  tnpy_tensor *self = PyObject_Malloc(sizeof *self);
  if (!self) {
    tn_release(tensor);
    return PyErr_NoMemory();
  }
  self->tensor = tensor;
  self->weak_references = NULL;
  return PyObject_Init(&self->base, tnpy_tensor_type);
}

bool tnpy_require_strided(const char *context, const tn_tensor *tensor) {
  const char *layout = tn_tensor_layout(tensor);
  if (strcmp(layout, "strided") == 0) return true;
  tnpy_raise(TN_ERROR_ARGUMENT, "%s: expected a strided tensor, got a %s one; use .to_dense()",
             context, layout);
  return false;
}

bool tnpy_require_cpu(const char *context, const tn_tensor *tensor) {
  const char *device = tn_tensor_device(tensor);
  if (strcmp(device, "cpu") == 0) return tnpy_require_strided(context, tensor);
  tnpy_raise(TN_ERROR_DEVICE, "%s: expected a tensor on cpu, got one on %s", context, device);
  return false;
}

static PyObject *tensor_new(PyTypeObject *Py_UNUSED(type), PyObject *Py_UNUSED(args),
                            PyObject *Py_UNUSED(kwargs)) {
  return tnpy_raise(TN_ERROR_ARGUMENT,
                    "Tensor cannot be called: use tenon.tensor(data) or tenon.empty(size)");
}

static void tensor_dealloc(PyObject *object) {
  tnpy_tensor *self = (tnpy_tensor *)object;
  if (self->weak_references) PyObject_ClearWeakRefs(object);
  tn_release(self->tensor);
  PyTypeObject *type = Py_TYPE(object);
  freefunc free_object =
      type == tnpy_tensor_type ? PyObject_Free : (freefunc)PyType_GetSlot(type, Py_tp_free);
  free_object(self);
  Py_DECREF((PyObject *)type);
}

static PyObject *as_subclass(PyObject *self, PyObject *type) {
  if (!PyType_Check(type) || !PyType_IsSubtype((PyTypeObject *)type, tnpy_tensor_type)) {
    return tnpy_raise_type("_as_subclass", "a subclass of Tensor", type);
  }
  PyObject *twin = PyType_GenericAlloc((PyTypeObject *)type, 0);
  if (twin) ((tnpy_tensor *)twin)->tensor = tn_keep(tnpy_unwrap(self));
  return twin;
}

/* By identity, since == compares elements. The low bits of an address are always zero. */
static Py_hash_t tensor_hash(PyObject *self) {
  return (Py_hash_t)((uintptr_t)self >> 4);
}

static PyMemberDef members[] = {
    {"__weaklistoffset__", T_PYSSIZET, offsetof(tnpy_tensor, weak_references), READONLY, NULL},
    {0},
};

static const PyType_Slot lifetime_slots[] = {
    {Py_tp_doc, "An array of one dtype, with up to 16 axes, that can record its gradient."},
    {Py_tp_new, tensor_new},
    {Py_tp_dealloc, tensor_dealloc},
    {Py_tp_hash, tensor_hash},
    {Py_tp_members, members},
    {0},
};

static PyMethodDef lifetime_methods[] = {
    {"_as_subclass", as_subclass, METH_O, NULL},
    {0},
};

static const tnpy_tensor_part lifetime_part = {.slots = lifetime_slots,
                                               .methods = lifetime_methods};

static const tnpy_tensor_part *const parts[] = {
    &lifetime_part,      &tnpy_arithmetic_part, &tnpy_autograd_part,
    &tnpy_elements_part, &tnpy_geometry_part,   &tnpy_indexing_part,
};
enum { PART_COUNT = sizeof parts / sizeof parts[0] };

/* Takes over `descriptor`, which may be the NULL of a failure. */
static bool add_descriptor(const char *name, PyObject *descriptor) {
  if (!descriptor) return false;
  int status = PyObject_SetAttrString((PyObject *)tnpy_tensor_type, name, descriptor);
  Py_DECREF(descriptor);
  return status == 0;
}

static bool add_descriptors(const tnpy_tensor_part *part) {
  for (PyMethodDef *method = part->methods; method && method->ml_name; method++) {
    if (!add_descriptor(method->ml_name, PyDescr_NewMethod(tnpy_tensor_type, method))) return false;
  }
  for (PyGetSetDef *property = part->properties; property && property->name; property++) {
    if (!add_descriptor(property->name, PyDescr_NewGetSet(tnpy_tensor_type, property))) {
      return false;
    }
  }
  return true;
}

bool tnpy_tensor_init(PyObject *module) {
  PyType_Slot slots[MAX_SLOTS] = {{0}};
  int count = 0;
  for (int i = 0; i < PART_COUNT; i++) {
    for (const PyType_Slot *slot = parts[i]->slots; slot && slot->slot; slot++) {
      slots[count++] = *slot;
    }
  }
  PyType_Spec spec = {.name = "tenon.Tensor",
                      .basicsize = sizeof(tnpy_tensor),
                      .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                      .slots = slots};
  tnpy_tensor_type = (PyTypeObject *)PyType_FromSpec(&spec);
  if (!tnpy_tensor_type) return false;
  for (int i = 0; i < PART_COUNT; i++) {
    if (!add_descriptors(parts[i])) return false;
  }
  return PyModule_AddType(module, tnpy_tensor_type) == 0;
}

tn_tensors tnpy_read_tensors(PyObject *tuple, tn_tensor ***room) {
  tn_tensors list = {*room, (int32_t)PyTuple_Size(tuple)};
  for (int32_t i = 0; i < list.count; i++) {
    PyObject *item = PyTuple_GetItem(tuple, i);
    *(*room)++ = tnpy_is_tensor(item) ? tnpy_unwrap(item) : NULL;
  }
  return list;
}
