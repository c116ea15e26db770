#include "mxnet/chains.h"

#include "generated/entries.h"
#include "mxnet/shortcuts.h"

enum {
  /* An output of this size, its input and the weights stay in the last-level cache. */
  SLICE_BYTES = 4 << 20,
  /* Joining the slices copies the last output, so that must be this many times smaller. */
  SHRINKAGE = 4,
};

typedef struct chain {
  int32_t layers;
  int64_t slices;
} chain;

static bool is_link(const tni_mx_node *node) {
  return node && node->shortcut && node->shortcut->is_planar &&
         node->inputs[1].node->weight->spec.rank == 4;
}

/* Turns the height and width of the layer's input into those of its output, and gives the elements
 * of one sample. It is only an estimate, so settings that the layer will refuse do no harm. */
static double pass_through(const tni_mx_node *layer, double *sides) {
  const tni_size *weight = layer->inputs[1].node->weight->spec.sizes;
  for (int axis = 0; axis < 2; axis++) {
    double setting[3]; /* the stride, padding and dilation */
    for (int i = 0; i < 3; i++) {
      tn_value list = layer->shortcut->sliding[i];
      setting[i] = (double)list.ints[axis % list.count];
    }
    double span = setting[2] * (double)(weight[2 + axis] - 1) + 1;
    sides[axis] = floor((sides[axis] + 2 * setting[1] - span) / fmax(setting[0], 1)) + 1;
  }
  return (double)weight[0] * sides[0] * sides[1];
}

/* It ends at its smallest output. The search stops at one that fits whole, or at a weight that
 * would cost more to read for each slice than the slices save. */
static chain choose_chain(const tni_mx_node *layer, const tni_spec *data) {
  double sides[] = {(double)data->sizes[2], (double)data->sizes[3]}, batch = (double)data->sizes[0];
  double largest = 0, smallest = INFINITY;
  chain chain = {0};
  for (int32_t count = 1; is_link(layer); layer = layer->shortcut->next, count++) {
    double elements = pass_through(layer, sides) * batch;
    double bytes = elements * (double)tni_element_bytes(data->dtype);
    largest = fmax(largest, bytes);
    double slices = fmin(batch, ceil(largest / SLICE_BYTES));
    if (!(elements > slices * (double)layer->inputs[1].node->weight->numel)) break;
    if (bytes * SHRINKAGE <= largest && bytes < smallest) {
      smallest = bytes;
      chain = (struct chain){count, (int64_t)slices};
    }
    if (bytes <= SLICE_BYTES) break;
  }
  return chain;
}

/* Replaces `*slice` with what the layers make of it. */
static tn_error *run_slice(tni_mx_run *run, const tni_mx_node *layer, int32_t count,
                           tn_tensor **slice) {
  for (; count > 0; count--, layer = layer->shortcut->next) {
    tn_tensor *inputs[3] = {*slice};
    for (int32_t i = 1; i < layer->input_count; i++)
      inputs[i] = layer->inputs[i].node->weight;
    tn_value result = {0};
    TNI_TRY(tni_mx_run_layer(run, layer, inputs, &result));
    tn_release(*slice);
    *slice = tn_keep(tni_is_list(result) ? result.tensors[0] : result.tensor);
    tni_value_release(&result);
  }
  return NULL;
}

static tn_error *run_slices(tni_mx_run *run, const tni_mx_node *first, int32_t layers,
                            tn_tensor *data, tn_value slices, tn_tensor **result) {
  for (int64_t i = 0, start = 0, size; i < slices.count; i++, start += size) {
    size = (data->spec.sizes[0] - start) / (slices.count - i);
    tn_tensor **slice = &tni_mx_items(slices)[i];
    TNI_TRY(tni_apply(
        &run->context, &tni_entry_narrow,
        TNI_VALUES(tn_value_of(data), tn_value_int(0), tn_value_int(start), tn_value_int(size)),
        slice));
    TNI_TRY(run_slice(run, first, layers, slice));
  }
  return tni_apply(&run->context, &tni_entry_cat, TNI_VALUES(slices, tn_value_int(0)), result);
}

tn_error *tni_mx_run_chain(tni_mx_run *run, const tni_mx_node *first, tn_tensor *data,
                           tn_tensor **result) {
  if (data->layout != TNI_STRIDED || data->spec.rank != 4 || tni_device_of(data) != &tni_cpu_device)
    return NULL;
  chain chain = choose_chain(first, &data->spec);
  if (chain.slices < 2 || chain.slices > INT32_MAX) return NULL;
  tn_value slices = {0};
  TNI_TRY(tni_mx_new_list(chain.slices, &slices));
  tn_error *error = run_slices(run, first, chain.layers, data, slices, result);
  tni_value_release(&slices);
  if (!error) run->layers_done = chain.layers - 1;
  if (!error || tn_error_status(error) == TN_ERROR_MEMORY) return error;
  tn_error_release(error);
  run->context.blamed = false;
  return NULL;
}
