/* Checks of what a public function was given. */
#ifndef TENON_TENSOR_CHECKS_H
#define TENON_TENSOR_CHECKS_H

#include "tensor/tensor.h"

/* Fails unless `list` can be read, and passes on the error of any item. */
tn_error *tni_check_list(tn_tensors list, const char *function, const char *argument,
                         bool items_may_be_null);

/* Fails unless `options`, a struct that starts with its count of fields, has the `known` number. */
tn_error *tni_check_fields(const void *options, uint32_t known, const char *function);

#endif
