/* The arguments of a Python call, as tn_call takes them. */
#ifndef TNPY_ARGUMENTS_H
#define TNPY_ARGUMENTS_H

#include "stable_abi.h"

enum { TNPY_INLINE_WORDS = 96 };

typedef struct tnpy_arguments {
  const tn_op *op;
  PyObject *const *objects;
  tn_value *values;
  const char **keywords; /* NULL if all are positional */
  int32_t count;
  /* A list, made when first needed, of what the values point into. It holds copies of the caller's
   * lists, which another thread may change while this one runs without the GIL. */
  PyObject *held;
  /* Room for the values and their lists, so that an ordinary call allocates nothing. */
  size_t words_used;
  int64_t words[TNPY_INLINE_WORDS];
} tnpy_arguments;

/* Converts `positional` objects, followed by one for each of `names`, a tuple or NULL. Release the
 * arguments whether this fails or not. */
bool tnpy_arguments_read(tnpy_arguments *arguments, const tn_op *op, PyObject *const *objects,
                         Py_ssize_t positional, PyObject *names);

static inline void tnpy_arguments_release(tnpy_arguments *arguments) {
  Py_XDECREF(arguments->held);
}

/* Turns each list of one-element integer tensors into a list of ints, which is its other meaning.
 * Returns how many there were, or -1 with an exception. */
int tnpy_arguments_tensors_to_ints(tnpy_arguments *arguments);

/* The argument, or item of one, that wraps `tensor`, borrowed. NULL if there is none. */
PyObject *tnpy_arguments_find(const tnpy_arguments *arguments, const tn_tensor *tensor);

#endif
