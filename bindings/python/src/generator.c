#include "generator.h"

#include "package.h"
#include "tensor.h"

/* The seed that PyTorch gives a new generator. */
#define INITIAL_SEED UINT64_C(67280421310721)

/* A state is the seed and then the position, as little-endian bytes. */
enum { WORD_BYTES = 8, STATE_BYTES = 2 * WORD_BYTES };

typedef struct generator_object {
  PyObject base;
  tn_generator *generator;
} generator_object;

static PyTypeObject *generator_type;

static tn_generator *generator_of(PyObject *self) {
  return ((generator_object *)self)->generator;
}

bool tnpy_generator_read(PyObject *object, tn_generator **generator) {
  if (!Py_IS_TYPE(object, generator_type)) return false;
  *generator = generator_of(object);
  return true;
}

/* A generator serves every device, with the same numbers. */
static bool check_device(PyObject *device) {
  PyObject *name = PyObject_Str(device);
  if (!name) return false;
  bool draws = false;
  for (int32_t i = 0; i < tn_device_count(); i++)
    draws |= PyUnicode_CompareWithASCIIString(name, tn_device_name(i)) == 0;
  draws &= PyUnicode_CompareWithASCIIString(name, "meta") != 0;
  if (!draws) tnpy_raise(TN_ERROR_DEVICE, "Generator: device must be 'cpu' or a GPU, got %R", name);
  Py_DECREF(name);
  return draws;
}

static PyObject *generator_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
  static char *keywords[] = {"device", NULL};
  PyObject *device = Py_None;
  if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|O:Generator", keywords, &device)) return NULL;
  if (device != Py_None && !check_device(device)) return NULL;
  generator_object *self = PyObject_New(generator_object, type);
  if (!self) return NULL;
  self->generator = tn_generator_new(INITIAL_SEED);
  if (self->generator) return &self->base;
  Py_DECREF(&self->base);
  return PyErr_NoMemory();
}

static void generator_dealloc(PyObject *self) {
  if (generator_of(self)) tn_generator_free(generator_of(self));
  PyObject_Free(self);
  Py_DECREF((PyObject *)generator_type);
}

/* A negative seed counts down from 2^64. */
static bool read_seed(PyObject *object, uint64_t *seed) {
  PyObject *integer = PyNumber_Index(object);
  if (!integer) return false;
  int overflow;
  *seed = (uint64_t)PyLong_AsLongLongAndOverflow(integer, &overflow);
  if (overflow) *seed = PyLong_AsUnsignedLongLong(integer);
  Py_DECREF(integer);
  if (!PyErr_Occurred()) return true;
  tnpy_raise(TN_ERROR_VALUE, "manual_seed: seed must be at least -2**63 and below 2**64");
  return false;
}

static PyObject *manual_seed(PyObject *self, PyObject *argument) {
  uint64_t seed;
  if (!read_seed(argument, &seed)) return NULL;
  tn_generator_set_state(generator_of(self), seed, 0);
  return Py_NewRef(self);
}

static PyObject *initial_seed(PyObject *self, PyObject *Py_UNUSED(unused)) {
  uint64_t seed;
  uint64_t position;
  tn_generator_get_state(generator_of(self), &seed, &position);
  return PyLong_FromUnsignedLongLong(seed);
}

static PyObject *get_state(PyObject *self, PyObject *Py_UNUSED(unused)) {
  uint64_t words[2];
  tn_generator_get_state(generator_of(self), &words[0], &words[1]);
  uint8_t bytes[STATE_BYTES];
  for (int i = 0; i < STATE_BYTES; i++) {
    bytes[i] = (uint8_t)(words[i / WORD_BYTES] >> (8 * (i % WORD_BYTES)));
  }
  return tnpy_wrap(tnpy_checked(tn_tensor_copy_of(bytes, TN_UINT8, TN_INTS(STATE_BYTES))));
}

static PyObject *set_state(PyObject *self, PyObject *argument) {
  if (!tnpy_is_tensor(argument)) return tnpy_raise_type("set_state", "a tensor", argument);
  tn_tensor *state = tnpy_unwrap(argument);
  const uint8_t *bytes = tn_tensor_data(state);
  if (!bytes || tn_tensor_dtype(state) != TN_UINT8 || tn_tensor_numel(state) != STATE_BYTES ||
      !tn_tensor_is_contiguous(state)) {
    return tnpy_raise(TN_ERROR_VALUE, "set_state: expected the %d uint8 that get_state returns",
                      STATE_BYTES);
  }
  uint64_t words[2] = {0, 0};
  for (int i = 0; i < STATE_BYTES; i++) {
    words[i / WORD_BYTES] |= (uint64_t)bytes[i] << (8 * (i % WORD_BYTES));
  }
  tn_generator_set_state(generator_of(self), words[0], words[1]);
  return Py_NewRef(self);
}

static PyObject *generator_reduce(PyObject *self, PyObject *Py_UNUSED(unused)) {
  return Py_BuildValue("O()N", generator_type, get_state(self, NULL));
}

static PyMethodDef methods[] = {
    {"manual_seed", manual_seed, METH_O,
     "manual_seed($self, seed, /)\n--\n\nRestarts the generator from `seed`, and returns it."},
    {"initial_seed", initial_seed, METH_NOARGS, "initial_seed($self, /)\n--\n\nThe seed in use."},
    {"get_state", get_state, METH_NOARGS,
     "get_state($self, /)\n--\n\nThe seed and position, as a uint8 tensor."},
    {"set_state", set_state, METH_O,
     "set_state($self, new_state, /)\n--\n\nReturns to a state that get_state gave."},
    {"__setstate__", set_state, METH_O, NULL},
    {"__reduce__", generator_reduce, METH_NOARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, "Generator(device='cpu')\n--\n\nA stream of random numbers."},
    {Py_tp_new, generator_new},
    {Py_tp_dealloc, generator_dealloc},
    {Py_tp_methods, methods},
    {0},
};

static PyType_Spec spec = {
    .name = "tenon.Generator",
    .basicsize = sizeof(generator_object),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE,
    .slots = slots,
};

bool tnpy_generator_init(PyObject *module) {
  generator_type = (PyTypeObject *)PyType_FromSpec(&spec);
  if (!generator_type || PyModule_AddType(module, generator_type) < 0) return false;
  generator_object *default_generator = PyObject_New(generator_object, generator_type);
  if (!default_generator) return false;
  default_generator->generator = NULL;
  int status = PyModule_AddObjectRef(module, "default_generator", &default_generator->base);
  Py_DECREF(&default_generator->base);
  return status == 0;
}
