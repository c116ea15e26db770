/* The results of tn_call, as Python objects. */
#ifndef TNPY_RESULTS_H
#define TNPY_RESULTS_H

#include "arguments.h"

/* Takes over all that `result` holds. A tensor that is one of `arguments` gives that very object.
 */
PyObject *tnpy_result_object(tn_result *result, const tnpy_arguments *arguments);

/* An argument that the library passes to a callback, which is borrowed. */
PyObject *tnpy_argument_object(tn_value value);

/* A tuple of `count` tensors, with None for NULL. */
PyObject *tnpy_tensor_tuple(tn_tensor *const *tensors, int32_t count);

#endif
