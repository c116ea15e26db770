/* The shape rules of one recurrent layer and of its gradient. The table has checked the sizes. */
#include <string.h>

#include "generated/natives.h"
#include "shape/rules.h"

/* `spec` with another last axis. */
static tni_spec with_width(tni_spec spec, tni_size width, tni_name name) {
  spec.rank--;
  tni_spec_push(&spec, width, name);
  return spec;
}

/* The layout of a record is in cpu/kernels/recurrent/layer.c. */
tn_error *tni_shape_recurrent_layer(tni_spec *results, const char *kind, const tn_tensor *input,
                                    const tn_tensor *hidden, const tn_tensor *memory,
                                    const tn_tensor *w_hh, bool projects) {
  tni_size state = hidden->spec.sizes[1], cells = memory->spec.sizes[1];
  tni_size record = tni_size_add(w_hh->spec.sizes[0], state);
  record = tni_size_add(record, strcmp(kind, "gru") == 0 ? state : cells);
  if (projects) record = tni_size_add(record, cells);
  results[0] = with_width(input->spec, state, hidden->spec.names[1]);
  results[1] = hidden->spec;
  results[2] = memory->spec;
  results[3] = with_width(input->spec, record, 0);
  return NULL;
}

tn_error *tni_shape_recurrent_backward(tni_spec *results, const char *kind, const tn_tensor *w_hh,
                                       bool projects, const tn_tensor *of_output,
                                       const tn_tensor *of_hidden, const tn_tensor *of_memory) {
  tni_size gates = w_hh->spec.sizes[0];
  results[0] = with_width(of_output->spec, gates, w_hh->spec.names[0]);
  results[1] = strcmp(kind, "gru") == 0 ? results[0] : with_width(of_output->spec, 0, 0);
  results[2] = projects ? of_output->spec : with_width(of_output->spec, 0, 0);
  results[3] = of_hidden->spec;
  results[4] = of_memory->spec;
  return NULL;
}
