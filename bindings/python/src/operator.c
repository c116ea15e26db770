/* Operators are objects of two small types rather than built-in functions, whose docstrings would
 * all have to be made at import. */
#include "operator.h"

#include "call.h"
#include "package.h"
#include "tensor.h"

#include <string.h>

/* Vectorcall entered the stable ABI in 3.12 exactly as 3.11 implements it, but 3.11's limited
 * headers do not declare it. */
#define HAVE_VECTORCALL (1UL << 11)
#define VECTORCALL_COUNT(flagged_count) ((Py_ssize_t)((flagged_count) & (SIZE_MAX >> 1)))
typedef PyObject *vectorcall(PyObject *self, PyObject *const *objects, size_t flagged_count,
                             PyObject *names);

typedef struct operator_object {
  PyObject base;
  vectorcall *call;
  const tn_op *op;
} operator_object;

static PyTypeObject *function_type;
static PyTypeObject *method_type;
static PyObject *bound_method_type;

static const tn_op *op_of(PyObject *self) {
  return ((operator_object *)self)->op;
}

static PyObject *call_function(PyObject *self, PyObject *const *objects, size_t flagged_count,
                               PyObject *names) {
  return tnpy_call(op_of(self), false, objects, VECTORCALL_COUNT(flagged_count), names);
}

static PyObject *call_method(PyObject *self, PyObject *const *objects, size_t flagged_count,
                             PyObject *names) {
  Py_ssize_t count = VECTORCALL_COUNT(flagged_count);
  if (count == 0 || !tnpy_is_tensor(objects[0])) {
    return tnpy_raise(TN_ERROR_ARGUMENT, "%s: a method must be called on a tensor",
                      tn_op_name(op_of(self)));
  }
  return tnpy_call(op_of(self), true, objects, count, names);
}

/* tp_call, which Python uses only for an explicit __call__. */
static PyObject *call_with_tuple(PyObject *self, PyObject *args, PyObject *kwargs) {
  Py_ssize_t count = PyTuple_Size(args);
  Py_ssize_t named = kwargs ? PyDict_Size(kwargs) : 0;
  PyObject **objects = (PyObject **)PyMem_Calloc((size_t)(count + named), sizeof(PyObject *));
  if (!objects) return PyErr_NoMemory();
  PyObject *names = kwargs ? PySequence_Tuple(kwargs) : PyTuple_New(0);
  PyObject *result = NULL;
  if (names) {
    for (Py_ssize_t i = 0; i < count + named; i++) {
      objects[i] = i < count ? PyTuple_GetItem(args, i)
                             : PyDict_GetItem(kwargs, PyTuple_GetItem(names, i - count));
    }
    result = ((operator_object *)self)->call(self, objects, (size_t)count, names);
    Py_DECREF(names);
  }
  PyMem_Free((void *)objects);
  return result;
}

/* Having __get__ is what makes help() and inspect treat a function as one. */
static PyObject *get_unbound(PyObject *self, PyObject *Py_UNUSED(instance),
                             PyObject *Py_UNUSED(owner)) {
  return Py_NewRef(self);
}

static PyObject *get_bound(PyObject *self, PyObject *instance, PyObject *Py_UNUSED(owner)) {
  if (!instance) return Py_NewRef(self);
  return PyObject_CallFunctionObjArgs(bound_method_type, self, instance, NULL);
}

static PyObject *operator_repr(PyObject *self) {
  return PyUnicode_FromFormat("<tenon %s %s>",
                              Py_IS_TYPE(self, method_type) ? "method" : "function",
                              tn_op_name(op_of(self)));
}

static PyObject *get_name(PyObject *self, void *Py_UNUSED(closure)) {
  const char *name = tn_op_name(op_of(self));
  const char *last = name + strlen(name);
  while (last > name && last[-1] != '.' && last[-1] != ':') {
    last--;
  }
  return PyUnicode_FromString(last);
}

static PyObject *get_full_name(PyObject *self, void *Py_UNUSED(closure)) {
  return PyUnicode_FromString(tn_op_name(op_of(self)));
}

static PyObject *get_doc(PyObject *self, void *Py_UNUSED(closure)) {
  PyObject *docstring = tnpy_import("tenon._schema", "docstring");
  if (!docstring) return NULL;
  PyObject *text = PyObject_CallFunction(docstring, "s", tn_op_name(op_of(self)));
  Py_DECREF(docstring);
  return text;
}

static PyObject *get_signature(PyObject *self, void *Py_UNUSED(closure)) {
  PyObject *signature = tnpy_import("tenon._signatures", "signature");
  if (!signature) return NULL;
  PyObject *made = PyObject_CallFunction(signature, "sO", tn_op_name(op_of(self)),
                                         Py_IS_TYPE(self, method_type) ? Py_True : Py_False);
  Py_DECREF(signature);
  return made;
}

static PyObject *operator_reduce(PyObject *self, PyObject *Py_UNUSED(unused)) {
  return Py_BuildValue("N(sN)", tnpy_import("tenon._namespaces", "find"), tn_op_name(op_of(self)),
                       PyBool_FromLong(Py_IS_TYPE(self, method_type)));
}

static PyTypeObject *new_type(const char *name, descrgetfunc get, unsigned long flags) {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(operator_object, call), READONLY, NULL},
      {0},
  };
  static PyGetSetDef properties[] = {
      {.name = "__name__", .get = get_name},
      {.name = "__qualname__", .get = get_full_name},
      {.name = "__doc__", .get = get_doc},
      {.name = "__signature__", .get = get_signature},
      {0},
  };
  static PyMethodDef methods[] = {
      {"__reduce__", operator_reduce, METH_NOARGS, NULL},
      {0},
  };
  PyType_Slot slots[] = {
      {Py_tp_call, call_with_tuple},
      {Py_tp_descr_get, get},
      {Py_tp_repr, operator_repr},
      {Py_tp_members, members},
      {Py_tp_getset, properties},
      {Py_tp_methods, methods},
      {0},
  };
  flags |= Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION;
  PyType_Spec spec = {.name = name,
                      .basicsize = sizeof(operator_object),
                      .flags = (unsigned)(flags | HAVE_VECTORCALL),
                      .slots = slots};
  return (PyTypeObject *)PyType_FromSpec(&spec);
}

static PyObject *new_operator(const tn_op *op, bool as_method) {
  operator_object *self = PyObject_New(operator_object, as_method ? method_type : function_type);
  if (!self) return NULL;
  self->call = as_method ? call_method : call_function;
  self->op = op;
  return &self->base;
}

PyObject *tnpy_function_object(const tn_op *op) {
  return new_operator(op, false);
}

static PyObject *operators_with(uint32_t flag) {
  PyObject *operators = PyDict_New();
  int32_t count = tn_op_count();
  for (int32_t i = 0; operators && i < count; i++) {
    const tn_op *op = tn_op_at(i);
    if (!(tn_op_flags(op) & flag)) continue;
    PyObject *name = PyUnicode_FromString(tn_op_name(op));
    PyObject *object = name ? new_operator(op, flag == TN_OP_METHOD) : NULL;
    if (!object || PyDict_SetItem(operators, name, object) < 0) Py_CLEAR(operators);
    Py_XDECREF(name);
    Py_XDECREF(object);
  }
  return operators;
}

static PyObject *table_functions(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
  return operators_with(TN_OP_FUNCTION);
}

static PyObject *table_methods(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
  return operators_with(TN_OP_METHOD);
}

static const tn_op *find_op(const char *context, PyObject *name) {
  if (!PyUnicode_Check(name)) return tnpy_raise_type(context, "the name of an operator", name);
  Py_ssize_t length;
  const char *text = PyUnicode_AsUTF8AndSize(name, &length);
  const tn_op *op = text && strlen(text) == (size_t)length ? tn_op_find(text) : NULL;
  if (op) return op;
  const char *meant = tn_op_suggest(text);
  return tnpy_raise(TN_ERROR_VALUE, "%s: there is no operator named %R%s%s%s", context, name,
                    meant ? "; did you mean '" : "", meant ? meant : "", meant ? "'?" : "");
}

static PyObject *call_by_name(PyObject *Py_UNUSED(module), PyObject *const *objects,
                              Py_ssize_t count, PyObject *names) {
  if (count == 0) return tnpy_raise(TN_ERROR_ARGUMENT, "call: the operator's name is missing");
  const tn_op *op = find_op("call", objects[0]);
  return op ? tnpy_call(op, false, objects + 1, count - 1, names) : NULL;
}

static PyObject *schema_json(PyObject *Py_UNUSED(module), PyObject *name) {
  const tn_op *op = NULL;
  if (name != Py_None) {
    op = find_op("schema", name);
    if (!op) return NULL;
  }
  char *text = tn_op_schema(op);
  if (!text) return PyErr_NoMemory();
  PyObject *json = PyUnicode_FromString(text);
  tn_free_text(text);
  return json;
}

static PyObject *define(PyObject *Py_UNUSED(module), PyObject *args) {
  const char *file;
  PyObject *source;
  if (!PyArg_ParseTuple(args, "sS", &file, &source)) return NULL;
  const char *text = PyBytes_AsString(source);
  size_t length = (size_t)PyBytes_Size(source);
  tn_error *error = NULL;
  PyThreadState *thread_state = PyEval_SaveThread();
  const tn_op *op = tn_define_source(file, text, length, &error);
  PyEval_RestoreThread(thread_state);
  return op ? new_operator(op, false) : tnpy_raise_error(error);
}

static PyObject *find_function(PyObject *Py_UNUSED(module), PyObject *name) {
  const tn_op *op = find_op("find", name);
  return op ? new_operator(op, false) : NULL;
}

static PyMethodDef functions[] = {
    {"define", define, METH_VARARGS, NULL},
    {"find_function", find_function, METH_O, NULL},
    {"call", TNPY_METHOD(call_by_name), METH_FASTCALL | METH_KEYWORDS,
     "call(name, /, *args, **kwargs)\n--\n\nCalls any operator by its name in the table."},
    {"schema_json", schema_json, METH_O, NULL},
    {"table_functions", table_functions, METH_NOARGS, NULL},
    {"table_methods", table_methods, METH_NOARGS, NULL},
    {0},
};

bool tnpy_operator_init(PyObject *module) {
  bound_method_type = tnpy_import("types", "MethodType");
  if (!bound_method_type) return false;
  function_type = new_type("tenon._core.Function", get_unbound, 0);
  if (!function_type) return false;
  method_type = new_type("tenon._core.Method", get_bound, Py_TPFLAGS_METHOD_DESCRIPTOR);
  return method_type && PyModule_AddFunctions(module, functions) == 0;
}
