/* While tenon.infer runs, every operator that its thread calls is inferred. */
#ifndef TNPY_INFERENCE_H
#define TNPY_INFERENCE_H

#include "stable_abi.h"

/* How many threads are within tenon.infer. The GIL guards it. */
extern int tnpy_inferring_threads;

bool tnpy_thread_infers(void);

/* What takes the place of tn_call on such a thread. A number that is not known is an unknown size.
 */
tn_status tnpy_infer(const tn_op *op, bool as_method, const tn_value *values,
                     const char *const *keywords, int32_t count, tn_result *result);

bool tnpy_inference_init(PyObject *module);

#endif
