/* One direction of one recurrent layer, over all its time steps.
 *
 * The rows of the input are the first step of every sequence, then the second of those that have
 * one, and so on. Sequences never meet, so each thread takes some through all steps by itself.
 *
 * The forward pass leaves a record for each row: the gates' (see gates.h), the hidden state before
 * the step and, if the layer has a projection, the one after it that is not yet projected. */
#include <string.h>
#include <tenon/runtime.h>

#include "cpu/copy.h"
#include "cpu/kernels/lines.h"
#include "cpu/kernels/packed_product.h"
#include "cpu/kernels/recurrent/gates.h"
#include "cpu/kernels/staging.h"
#include "cpu/threads.h"
#include "generated/natives.h"

enum {
  /* Packing a weight pays from this many steps on. */
  STEPS_WORTH_PACKING = 3,
  /* With fewer sequences than this for each thread, they share each product instead. */
  SEQUENCES_TOGETHER = 2,
};

/* Rows of `width` elements, `stride` apart. */
typedef struct rows {
  char *data;
  int64_t width, stride;
} rows;

/* The right operand of a product that every step repeats. */
typedef struct weight {
  tni_gemm gemm;
  const void *packed; /* or NULL */
} weight;

typedef struct layer {
  tni_cell cell;
  tn_dtype dtype;
  int64_t bytes;
  int64_t batch, steps, row_count;
  const int64_t *batch_sizes; /* NULL if every sequence has every step */
  bool descending, projects;
  void (*step)(struct layer *layer, int64_t row, int64_t sequence, int64_t count);
  const tni_gate_loops *gates;
  const tni_packed_loops *products;
  weight mixing, projection;
  const void *bias;
  /* These have a row for each of the input's, */
  rows record, previous, unprojected, output, gradient, mixed_gradient, projected_gradient;
  /* and these one for each sequence. `inner` is the hidden state that the gates see. */
  rows hidden, memory, inner, mixed;
  atomic_bool out_of_memory;
} layer;

static char *row_of(const layer *layer, rows rows, int64_t row) {
  return rows.data + row * rows.stride * layer->bytes;
}

static rows from_row(const layer *layer, rows whole, int64_t row) {
  return (rows){row_of(layer, whole, row), whole.width, whole.stride};
}

static void copy_rows(const layer *layer, rows to, rows from, int64_t count) {
  for (int64_t row = 0; row < count; row++)
    memcpy(row_of(layer, to, row), row_of(layer, from, row), (size_t)(to.width * layer->bytes));
}

static void multiply(layer *layer, rows result, rows left, int64_t count, const weight *right,
                     bool adds) {
  tni_gemm gemm = right->gemm;
  gemm.rows = count;
  gemm.result = (tni_matrix){result.data, result.stride, 1};
  gemm.left = (tni_matrix){left.data, left.stride, 1};
  if (adds) gemm.addend = gemm.result;
  if (right->packed)
    layer->products->multiply(&gemm, right->packed, adds);
  else if (gemm.columns && !tni_choose_gemm(&gemm)(&gemm))
    layer->out_of_memory = true;
}

/* Steps. Each does `count` rows from `row` on, which belong to the sequences from `sequence` on. */

static tni_gates gates_at(const layer *layer, int64_t row, int64_t sequence) {
  return (tni_gates){.cell = layer->cell,
                     .width = layer->inner.width,
                     .record = row_of(layer, layer->record, row),
                     .previous = row_of(layer, layer->previous, row),
                     .bias = layer->bias,
                     .hidden = row_of(layer, layer->inner, sequence),
                     .memory = row_of(layer, layer->memory, sequence)};
}

static void step_forward(layer *layer, int64_t row, int64_t sequence, int64_t count) {
  rows hidden = from_row(layer, layer->hidden, sequence);
  rows inner = from_row(layer, layer->inner, sequence);
  rows mixed = from_row(layer, layer->mixed, sequence);
  copy_rows(layer, from_row(layer, layer->previous, row), hidden, count);
  multiply(layer, mixed, hidden, count, &layer->mixing, false);
  for (int64_t i = 0; i < count; i++) {
    tni_gates gates = gates_at(layer, row + i, sequence + i);
    gates.mixed = row_of(layer, mixed, i);
    layer->gates->forward(&gates);
  }
  if (layer->projects) {
    copy_rows(layer, from_row(layer, layer->unprojected, row), inner, count);
    multiply(layer, hidden, inner, count, &layer->projection, false);
  }
  copy_rows(layer, from_row(layer, layer->output, row), hidden, count);
}

/* Here the states and the output stand for their gradients. */
static void step_backward(layer *layer, int64_t row, int64_t sequence, int64_t count) {
  rows hidden = from_row(layer, layer->hidden, sequence);
  rows mixed = from_row(layer, layer->mixed_gradient, row);
  for (int64_t i = 0; i < count; i++)
    layer->gates->add(row_of(layer, hidden, i), row_of(layer, layer->output, row + i),
                      hidden.width);
  if (layer->projects) {
    copy_rows(layer, from_row(layer, layer->projected_gradient, row), hidden, count);
    multiply(layer, from_row(layer, layer->inner, sequence), hidden, count, &layer->projection,
             false);
  }
  for (int64_t i = 0; i < count; i++) {
    tni_gates gates = gates_at(layer, row + i, sequence + i);
    gates.mixed = row_of(layer, mixed, i);
    gates.gradient = row_of(layer, layer->gradient, row + i);
    layer->gates->backward(&gates);
  }
  multiply(layer, hidden, mixed, count, &layer->mixing, layer->cell == TNI_GRU);
}

/* The first sequence that starts at or after `row`, were they laid end to end. Cutting there gives
 * threads equal work, however the lengths differ. */
static int64_t sequence_from(const layer *layer, int64_t row) {
  if (!layer->batch_sizes) return tni_parts_covering(row, layer->steps);
  int64_t sequence = 0;
  for (int64_t start = 0, length = layer->steps; start < row; start += length, sequence++)
    while (layer->batch_sizes[length - 1] <= sequence)
      length--;
  return sequence;
}

static void run_sequences(void *context, int64_t begin, int64_t end) {
  layer *layer = context;
  int64_t first = sequence_from(layer, begin), last = sequence_from(layer, end);
  int64_t row = layer->descending ? layer->row_count : 0;
  for (int64_t done = 0; done < layer->steps; done++) {
    int64_t step = layer->descending ? layer->steps - 1 - done : done;
    int64_t active = layer->batch_sizes ? layer->batch_sizes[step] : layer->batch;
    int64_t count = (active < last ? active : last) - first;
    if (layer->descending) row -= active;
    if (count > 0) layer->step(layer, row + first, first, count);
    if (!layer->descending) row += active;
  }
}

static tn_error *run(layer *layer) {
  const tni_gemm *gemm = &layer->mixing.gemm;
  if (layer->mixing.packed && layer->batch >= SEQUENCES_TOGETHER * (int64_t)tn_get_num_threads())
    tni_parallel_for(layer->row_count, gemm->columns * (gemm->depth / 4 + 8), run_sequences, layer);
  else
    run_sequences(layer, 0, layer->row_count);
  return layer->out_of_memory ? tni_out_of_memory() : NULL;
}

/* Setting up. */

static int64_t last_size(const tn_tensor *tensor) {
  return tensor->spec.sizes[tensor->spec.rank - 1];
}

static rows rows_at(const void *data, int64_t width) {
  return (rows){(char *)data, width, width};
}

static rows rows_of(const tn_tensor *contiguous) {
  return rows_at(tni_data(contiguous), last_size(contiguous));
}

/* `matrix`, or its transpose. */
static weight weight_of(const tn_tensor *matrix, bool transposed) {
  weight made = {
      {.dtype = matrix->spec.dtype,
       .depth = matrix->spec.sizes[transposed],
       .columns = matrix->spec.sizes[!transposed],
       .right = {tni_data(matrix), matrix->strides[transposed], matrix->strides[!transposed]}},
      NULL};
  tni_store_scalar(&made.gemm.alpha, made.gemm.dtype, tn_value_int(1));
  made.gemm.beta = made.gemm.alpha;
  return made;
}

static weight repeated_weight(const layer *layer, tni_stage *stage, const tn_tensor *matrix,
                              bool transposed) {
  weight made = weight_of(matrix, transposed);
  if (layer->steps < STEPS_WORTH_PACKING) return made;
  void *packed = tni_stage_scratch(stage, tni_packed_elements(made.gemm.depth, made.gemm.columns),
                                   layer->dtype);
  if (!stage->error) layer->products->pack(&made.gemm, packed);
  made.packed = packed;
  return made;
}

/* What the two passes have in common. The states are results, which start as copies. */
typedef struct shared {
  const char *cell;
  tn_tensor *hidden, *memory;
  const tn_tensor *w_hh, *w_hr;
  tn_ints batch_sizes;
  rows record;
  int64_t row_count;
  bool forward, reverse;
} shared;

static tni_cell cell_named(const char *name) {
  return strcmp(name, "lstm") == 0       ? TNI_LSTM
         : strcmp(name, "gru") == 0      ? TNI_GRU
         : strcmp(name, "rnn_tanh") == 0 ? TNI_RNN_TANH
                                         : TNI_RNN_RELU;
}

static void set_up(layer *layer, tni_stage *stage, shared given) {
  tn_dtype dtype = given.hidden->spec.dtype;
  int64_t batch = given.hidden->spec.sizes[0];
  bool wide = dtype == TN_FLOAT64;
  *layer = (struct layer){
      .cell = cell_named(given.cell),
      .dtype = dtype,
      .bytes = tni_element_bytes(dtype),
      .batch = batch,
      .steps = given.batch_sizes.count ? given.batch_sizes.count : given.row_count / batch,
      .row_count = given.row_count,
      .batch_sizes = given.batch_sizes.count ? given.batch_sizes.data : NULL,
      .descending = given.forward == given.reverse,
      .projects = given.w_hr != NULL,
      .step = given.forward ? step_forward : step_backward,
      .gates = wide ? TNI_FOR_ISA(tni_gates_f64) : TNI_FOR_ISA(tni_gates_f32),
      .products = wide ? TNI_FOR_ISA(tni_packed_f64) : TNI_FOR_ISA(tni_packed_f32),
      .record = given.record,
      .hidden = rows_of(given.hidden),
      .memory = rows_of(given.memory),
      .inner = rows_of(given.hidden)};
  layer->mixing = repeated_weight(layer, stage, given.w_hh, given.forward);
  rows record = given.record;
  if (layer->projects) {
    int64_t width = layer->memory.width;
    layer->projection = repeated_weight(layer, stage, given.w_hr, given.forward);
    layer->inner = rows_at(tni_stage_scratch(stage, batch * width, dtype), width);
    record.width -= width;
    layer->unprojected = (rows){record.data + record.width * layer->bytes, width, record.stride};
  }
  record.width -= layer->hidden.width;
  layer->previous =
      (rows){record.data + record.width * layer->bytes, layer->hidden.width, record.stride};
}

/* One product serves all steps. */
static void multiply_input(layer *layer, tni_stage *stage, const tn_tensor *input,
                           const tn_tensor *w_ih, const tn_tensor *b_ih) {
  weight right = weight_of(w_ih, true);
  right.gemm.addend = (tni_matrix){(char *)tni_stage_input(stage, b_ih, layer->dtype), 0, 1};
  rows left = rows_at(tni_stage_input(stage, input, layer->dtype), last_size(input));
  if (!stage->error) multiply(layer, layer->record, left, layer->row_count, &right, false);
}

tn_error *tni_cpu_recurrent_layer(tn_tensor *const *results, const char *kind,
                                  const tn_tensor *input, const tn_tensor *hidden,
                                  const tn_tensor *memory, const tn_tensor *w_ih,
                                  const tn_tensor *w_hh, const tn_tensor *b_ih,
                                  const tn_tensor *b_hh, const tn_tensor *w_hr, tn_ints batch_sizes,
                                  bool reverse) {
  enum { OUTPUT, HIDDEN, MEMORY, RECORD };
  tni_copy_elements(results[HIDDEN], hidden);
  tni_copy_elements(results[MEMORY], memory);
  if (results[RECORD]->numel == 0) return NULL;
  rows record = rows_of(results[RECORD]);
  tni_stage stage = {0}, operands = {0};
  layer layer;
  set_up(&layer, &stage,
         (shared){kind, results[HIDDEN], results[MEMORY], w_hh, w_hr, batch_sizes, record,
                  results[RECORD]->numel / record.width, true, reverse});
  int64_t width = w_hh->spec.sizes[0];
  layer.output = rows_of(results[OUTPUT]);
  layer.mixed = rows_at(tni_stage_scratch(&stage, layer.batch * width, layer.dtype), width);
  void *zeros = b_hh ? NULL : tni_stage_scratch(&stage, width, layer.dtype);
  if (zeros) memset(zeros, 0, (size_t)(width * layer.bytes));
  layer.bias = b_hh ? tni_stage_input(&stage, b_hh, layer.dtype) : zeros;
  if (!stage.error) {
    multiply_input(&layer, &operands, input, w_ih, b_ih);
    stage.error = tni_stage_finish(&operands);
  }
  if (!stage.error) stage.error = run(&layer);
  return tni_stage_finish(&stage);
}

tn_error *tni_cpu_recurrent_backward(tn_tensor *const *results, const char *kind,
                                     const tn_tensor *record, const tn_tensor *w_hh,
                                     const tn_tensor *w_hr, tn_ints batch_sizes, bool reverse,
                                     const tn_tensor *of_output, const tn_tensor *of_hidden,
                                     const tn_tensor *of_memory) {
  enum { GATES, MIXED, PROJECTED, HIDDEN, MEMORY };
  tni_copy_elements(results[HIDDEN], of_hidden);
  tni_copy_elements(results[MEMORY], of_memory);
  if (record->numel == 0) return NULL;
  tni_stage stage = {0};
  tn_dtype dtype = record->spec.dtype;
  rows records = rows_at(tni_stage_input(&stage, record, dtype), last_size(record));
  if (stage.error) return tni_stage_finish(&stage);
  layer layer;
  set_up(&layer, &stage,
         (shared){kind, results[HIDDEN], results[MEMORY], w_hh, w_hr, batch_sizes, records,
                  record->numel / records.width, false, reverse});
  layer.output = rows_at(tni_stage_input(&stage, of_output, dtype), last_size(of_output));
  layer.gradient = rows_of(results[GATES]);
  layer.mixed_gradient = rows_of(results[layer.cell == TNI_GRU ? MIXED : GATES]);
  layer.projected_gradient = rows_of(results[PROJECTED]);
  if (!stage.error) stage.error = run(&layer);
  return tni_stage_finish(&stage);
}
