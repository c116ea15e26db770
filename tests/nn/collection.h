/* Runs a test in a folder of its own, with an empty collection `model` and an empty dictionary
 * `values`. */
#ifndef TENON_TESTS_NN_COLLECTION_H
#define TENON_TESTS_NN_COLLECTION_H

#include "support/folder.h"

#define WITH_MODEL(test) cmocka_unit_test_setup_teardown(test, make_model, free_model)

static tn_parameters *model;
static tn_dict *values;

static inline int make_model(void **state) {
  model = tn_parameters_new(NULL);
  values = tn_dict_new(NULL);
  return enter_folder(state);
}

static inline int free_model(void **state) {
  tn_parameters_free(model);
  tn_dict_free(values);
  return leave_folder(state);
}

/* A new parameter of zeros. */
static inline tn_tensor *with_grad(const char *name, tn_tensor *grad) {
  tn_tensor *parameter = tn_parameters_add(model, name, tn_zeros_like(grad));
  tn_tensor_set_grad(parameter, grad, NULL);
  return parameter;
}

static inline tn_tensor *bytes_of(tn_tensor *tensor) {
  return tn_view_dtype(tn_flatten(tn_contiguous(tn_detach(tensor))), TN_UINT8);
}

static inline bool same_bits(tn_tensor *a, tn_tensor *b) {
  return tn_equal(bytes_of(a), bytes_of(b)).integer;
}

#endif
