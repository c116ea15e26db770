#include "mxnet/open_size.h"

#include <string.h>

#include "base/memory.h"
#include "mxnet/inputs.h"

enum { MOST_TRIALS = 64 };

typedef struct candidates {
  int64_t sizes[MOST_TRIALS];
  int32_t count;
} candidates;

/* A size, and the inputs that it was found for. */
typedef struct tni_mx_finding {
  int64_t size;
  tni_spec specs[]; /* of the model's inputs, and then its labels; blank for one that is left out */
} finding;

static void add_candidates(candidates *found, const tn_mxnet_model *model, const tn_dict *tensors) {
  for (int64_t i = 0; i < tn_dict_count(tensors); i++) {
    if (tn_parameters_find(model->parameters, tn_dict_name(tensors, i))) continue;
    const tni_spec *spec = &tn_dict_at(tensors, i)->spec;
    for (int32_t axis = 0; axis < spec->rank && found->count < MOST_TRIALS; axis++) {
      int32_t at = 0;
      while (at < found->count && found->sizes[at] != spec->sizes[axis])
        at++;
      if (at == found->count) found->sizes[found->count++] = spec->sizes[axis];
    }
  }
}

static tn_error *search(const tn_mxnet_model *model, const tn_dict *inputs, int64_t *size) {
  candidates found = {0};
  add_candidates(&found, model, inputs);
  int64_t furthest = -1;
  *size = 1;
  for (int32_t i = 0; i < found.count; i++) {
    tn_dict *layers = NULL;
    tn_error *error = tni_mx_infer(model, inputs, found.sizes[i], &layers);
    if (!error || tn_dict_count(layers) > furthest) {
      furthest = tn_dict_count(layers);
      *size = found.sizes[i];
    }
    add_candidates(&found, model, layers);
    tn_dict_free(layers);
    if (!error || tn_error_status(error) == TN_ERROR_MEMORY) return error;
    tn_error_release(error);
  }
  return NULL;
}

static int64_t count_inputs(const tn_mxnet_model *model) {
  return model->inputs.count + model->labels.count;
}

static const tni_spec *spec_of(const tn_mxnet_model *model, const tn_dict *inputs, int64_t index) {
  static const tni_spec blank;
  const tn_tensor *input = tn_dict_find(inputs, tni_mx_input_or_label(model, index));
  return input ? &input->spec : &blank;
}

static bool holds_for(const finding *last, const tn_mxnet_model *model, const tn_dict *inputs) {
  for (int64_t i = 0; i < count_inputs(model); i++) {
    const tni_spec *then = &last->specs[i];
    const tni_spec *now = spec_of(model, inputs, i);
    if (now->dtype != then->dtype || now->rank != then->rank ||
        memcmp(now->sizes, then->sizes, (size_t)now->rank * sizeof *now->sizes) != 0)
      return false;
  }
  return true;
}

/* A thread takes the last finding out while it looks, so there is no lock. Another that comes just
 * then searches for itself. */
tn_error *tni_mx_find_open_size(tn_mxnet_model *model, const tn_dict *inputs, int64_t *size) {
  if (!model->has_open_sizes) return NULL;
  finding *last = atomic_exchange(&model->open_size, NULL);
  if (!last || !holds_for(last, model, inputs)) {
    tni_free(last);
    TNI_TRY(search(model, inputs, size));
    last = tni_allocate_zeroed(1, sizeof *last + (size_t)count_inputs(model) * sizeof(tni_spec));
    if (!last) return tni_out_of_memory();
    last->size = *size;
    for (int64_t i = 0; i < count_inputs(model); i++)
      last->specs[i] = *spec_of(model, inputs, i);
  }
  *size = last->size;
  tni_free(atomic_exchange(&model->open_size, last));
  return NULL;
}
