#include "arguments.h"

#include "dtype.h"
#include "generator.h"
#include "names.h"
#include "number.h"
#include "package.h"
#include "sizes.h"
#include "tensor.h"

#include <string.h>

/* Takes over `object`, which may be the NULL of a failure, until the arguments are released. */
static PyObject *hold(tnpy_arguments *arguments, PyObject *object) {
  if (!object) return NULL;
  if (!arguments->held) arguments->held = PyList_New(0);
  bool held = arguments->held && PyList_Append(arguments->held, object) == 0;
  Py_DECREF(object);
  return held ? object : NULL;
}

static void *reserve_on_heap(tnpy_arguments *arguments, Py_ssize_t count, size_t item_size) {
  if (count > INT32_MAX) {
    return tnpy_raise(TN_ERROR_VALUE, "%s: %zd items are more than a list may have",
                      tn_op_name(arguments->op), count);
  }
  PyObject *block =
      hold(arguments, PyByteArray_FromStringAndSize(NULL, count * (Py_ssize_t)item_size));
  return block ? PyByteArray_AsString(block) : NULL;
}

static inline void *reserve(tnpy_arguments *arguments, Py_ssize_t count, size_t item_size) {
  size_t words = ((size_t)count * item_size + sizeof(int64_t) - 1) / sizeof(int64_t);
  if (words > TNPY_INLINE_WORDS - arguments->words_used) {
    return reserve_on_heap(arguments, count, item_size);
  }
  arguments->words_used += words;
  return arguments->words + arguments->words_used - words;
}

static const char *read_text(const tnpy_arguments *arguments, PyObject *string) {
  Py_ssize_t length;
  const char *text = PyUnicode_AsUTF8AndSize(string, &length);
  if (!text || strlen(text) == (size_t)length) return text;
  return tnpy_raise(TN_ERROR_VALUE, "%s: %R contains a null character", tn_op_name(arguments->op),
                    string);
}

static bool refuse(const tnpy_arguments *arguments, int32_t index, const char *expected,
                   PyObject *object) {
  char context[160];
  const char *name = tn_op_name(arguments->op);
  const char *keyword = arguments->keywords ? arguments->keywords[index] : NULL;
  if (keyword) {
    PyOS_snprintf(context, sizeof context, "%s: argument '%s'", name, keyword);
  } else {
    PyOS_snprintf(context, sizeof context, "%s: argument %d", name, index + 1);
  }
  tnpy_raise_type(context, expected, object);
  return false;
}

/* The dtype of a number, or of a tensor that can stand for one. */
static tn_dtype item_dtype(PyObject *item) {
  if (!tnpy_is_tensor(item)) return tnpy_number_dtype(item);
  tn_tensor *tensor = tnpy_unwrap(item);
  return tn_tensor_numel(tensor) == 1 ? tn_tensor_dtype(tensor) : TN_NO_DTYPE;
}

/* Among ints, None is TN_NO_INT and a string is a name, which the library refuses where they have
 * no meaning. */
static bool read_numbers(tnpy_arguments *arguments, int32_t index, PyObject *tuple) {
  static const char expected[] = "a list of only tensors or only real numbers";
  Py_ssize_t count = PyTuple_Size(tuple);
  tn_dtype wide = TN_INT64;
  PyObject *only_among_ints = NULL;
  for (Py_ssize_t i = 0; i < count; i++) {
    PyObject *item = PyTuple_GetItem(tuple, i);
    tn_dtype dtype = tnpy_dtype_widened(item_dtype(item));
    if (dtype == TN_NO_DTYPE && (item == Py_None || tnpy_is_axis_name(item))) {
      only_among_ints = item;
      continue;
    }
    if (dtype == TN_NO_DTYPE || dtype == TN_COMPLEX128) {
      return refuse(arguments, index, expected, item);
    }
    if (dtype == TN_FLOAT64) wide = TN_FLOAT64;
  }
  if (only_among_ints && wide != TN_INT64) {
    return refuse(arguments, index, expected, only_among_ints);
  }
  void *items = reserve(arguments, count, sizeof(int64_t));
  if (!items) return false;
  for (Py_ssize_t i = 0; i < count; i++) {
    PyObject *item = PyTuple_GetItem(tuple, i);
    tn_value number = tn_value_int(TN_NO_INT);
    const char *name = tn_op_name(arguments->op);
    if (only_among_ints && tnpy_is_axis_name(item)) {
      if (!tnpy_axis_read(name, item, &number.integer)) return false;
    } else if (wide == TN_INT64 && !PyLong_CheckExact(item) && tnpy_is_open_size(item)) {
      if (!tnpy_size_read(name, item, &number.integer)) return false;
    } else if (item != Py_None && !tnpy_number_read(name, item, wide, &number)) {
      return false;
    }
    if (wide == TN_INT64) {
      ((int64_t *)items)[i] = number.integer;
    } else {
      ((double *)items)[i] = number.real;
    }
  }
  arguments->values[index] = wide == TN_INT64 ? tn_value_ints(items, (int32_t)count)
                                              : tn_value_floats(items, (int32_t)count);
  return true;
}

/* The commonest argument after a tensor. Says no, without raising, to all else. */
static inline bool read_plain_int(PyObject *object, int64_t *integer) {
  int overflow;
  if (!PyLong_CheckExact(object)) return false;
  *integer = PyLong_AsLongLongAndOverflow(object, &overflow);
  return !overflow;
}

/* The same for a short tuple or list of them. No Python runs meanwhile, so a list needs no copy. */
static bool read_plain_ints(tnpy_arguments *arguments, PyObject *object, tn_value *value) {
  bool is_list = PyList_CheckExact(object);
  if (!is_list && !PyTuple_Check(object)) return false;
  Py_ssize_t count = Py_SIZE(object);
  if (!count || (size_t)count > TNPY_INLINE_WORDS - arguments->words_used) return false;
  int64_t *items = arguments->words + arguments->words_used;
  for (Py_ssize_t i = 0; i < count; i++) {
    PyObject *item = is_list ? PyList_GetItem(object, i) : PyTuple_GetItem(object, i);
    if (!read_plain_int(item, &items[i])) return false;
  }
  arguments->words_used += (size_t)count;
  *value = tn_value_ints(items, (int32_t)count);
  return true;
}

static bool read_tuple(tnpy_arguments *arguments, int32_t index, PyObject *tuple) {
  Py_ssize_t count = PyTuple_Size(tuple);
  for (Py_ssize_t i = 0; i < count; i++) {
    if (!tnpy_is_tensor(PyTuple_GetItem(tuple, i))) return read_numbers(arguments, index, tuple);
  }
  tn_tensor **tensors = (tn_tensor **)reserve(arguments, count, sizeof(tn_tensor *));
  if (!tensors) return false;
  for (Py_ssize_t i = 0; i < count; i++) {
    tensors[i] = tnpy_unwrap(PyTuple_GetItem(tuple, i));
  }
  arguments->values[index] = tn_value_tensors(tensors, (int32_t)count);
  return true;
}

static bool read_string(tnpy_arguments *arguments, int32_t index, PyObject *string) {
  const char *text = string ? read_text(arguments, string) : NULL;
  arguments->values[index] = tn_value_string(text);
  return text != NULL;
}

static bool read_other(tnpy_arguments *arguments, int32_t index) {
  PyObject *object = arguments->objects[index];
  tn_value *value = &arguments->values[index];
  if (object == Py_None) {
    *value = tn_value_of_tag(TN_TAG_NONE);
    return true;
  }
  if (PyFloat_CheckExact(object)) {
    *value = tn_value_float(PyFloat_AsDouble(object));
    return true;
  }
  if (read_plain_ints(arguments, object, value)) return true;
  if (tnpy_is_symint(object)) {
    int64_t size;
    bool read = tnpy_size_read(tn_op_name(arguments->op), object, &size);
    *value = tn_value_size(size);
    return read;
  }
  tn_dtype dtype = tnpy_number_dtype(object);
  if (dtype) return tnpy_number_read(tn_op_name(arguments->op), object, dtype, value);
  if (PyTuple_Check(object)) return read_tuple(arguments, index, object);
  if (PyList_Check(object)) {
    PyObject *tuple = hold(arguments, PyList_AsTuple(object));
    return tuple && read_tuple(arguments, index, tuple);
  }
  if (PyUnicode_Check(object)) return read_string(arguments, index, object);
  if (object == Py_Ellipsis) {
    *value = tn_value_string("...");
    return true;
  }
  dtype = tnpy_dtype_read(object);
  if (dtype) {
    *value = tn_value_dtype(dtype);
    return true;
  }
  if (tnpy_is_named(object)) {
    return read_string(arguments, index, hold(arguments, PyObject_GetAttrString(object, "_name")));
  }
  if (tnpy_is_axis_class(object)) {
    return read_string(arguments, index, hold(arguments, PyType_GetName((PyTypeObject *)object)));
  }
  tn_generator *generator;
  if (tnpy_generator_read(object, &generator)) {
    *value = tn_value_generator(generator);
    return true;
  }
  return refuse(arguments, index, "a tensor, number, list, string, dtype, device or generator",
                object);
}

static bool read_keywords(tnpy_arguments *arguments, Py_ssize_t positional, PyObject *names) {
  const char **keywords = (const char **)reserve(arguments, arguments->count, sizeof(char *));
  if (!keywords) return false;
  for (Py_ssize_t i = 0; i < arguments->count; i++) {
    keywords[i] = NULL;
    if (i < positional) continue;
    keywords[i] = read_text(arguments, PyTuple_GetItem(names, i - positional));
    if (!keywords[i]) return false;
  }
  arguments->keywords = keywords;
  return true;
}

bool tnpy_arguments_read(tnpy_arguments *arguments, const tn_op *op, PyObject *const *objects,
                         Py_ssize_t positional, PyObject *names) {
  Py_ssize_t count = positional + (names ? PyTuple_Size(names) : 0);
  arguments->op = op;
  arguments->objects = objects;
  arguments->keywords = NULL;
  arguments->held = NULL;
  arguments->words_used = 0;
  arguments->values = reserve(arguments, count, sizeof(tn_value));
  if (!arguments->values) return false;
  arguments->count = (int32_t)count;
  if (count > positional && !read_keywords(arguments, positional, names)) return false;
  for (int32_t i = 0; i < count; i++) {
    int64_t integer;
    if (read_plain_int(objects[i], &integer)) {
      arguments->values[i] = tn_value_int(integer);
    } else if (tnpy_is_tensor(objects[i])) {
      arguments->values[i] = tn_value_tensor(tnpy_unwrap(objects[i]));
    } else if (!read_other(arguments, i)) {
      return false;
    }
  }
  return true;
}

static bool holds_single_integers(tn_value list) {
  if (list.tag != TN_TAG_TENSORS || list.count == 0) return false;
  for (int32_t i = 0; i < list.count; i++) {
    const tn_tensor *tensor = list.tensors[i];
    if (tnpy_dtype_widened(tn_tensor_dtype(tensor)) != TN_INT64) return false;
    if (tn_tensor_numel(tensor) != 1) return false;
  }
  return true;
}

int tnpy_arguments_tensors_to_ints(tnpy_arguments *arguments) {
  int converted = 0;
  for (int32_t i = 0; i < arguments->count; i++) {
    if (!holds_single_integers(arguments->values[i])) continue;
    PyObject *tuple = hold(arguments, PySequence_Tuple(arguments->objects[i]));
    if (!tuple || !read_numbers(arguments, i, tuple)) return -1;
    converted++;
  }
  return converted;
}

static PyObject *find_in_sequence(PyObject *sequence, const tn_tensor *tensor) {
  bool is_list = PyList_Check(sequence);
  Py_ssize_t count = is_list ? PyList_Size(sequence) : PyTuple_Size(sequence);
  for (Py_ssize_t i = 0; i < count; i++) {
    PyObject *item = is_list ? PyList_GetItem(sequence, i) : PyTuple_GetItem(sequence, i);
    if (tnpy_is_tensor(item) && tnpy_unwrap(item) == tensor) return item;
  }
  return NULL;
}

PyObject *tnpy_arguments_find(const tnpy_arguments *arguments, const tn_tensor *tensor) {
  for (int32_t i = 0; i < arguments->count; i++) {
    const tn_value *value = &arguments->values[i];
    if (value->tag == TN_TAG_TENSOR && value->tensor == tensor) return arguments->objects[i];
    if (value->tag != TN_TAG_TENSORS) continue;
    PyObject *item = find_in_sequence(arguments->objects[i], tensor);
    if (item) return item;
  }
  return NULL;
}
