/* The kernel of rotary embeddings: one pass over the rows, in the order of the result's memory. */
#include <string.h>

#include "cpu/cast.h"
#include "cpu/kernels/rotary/loops.h"
#include "cpu/kernels/staging.h"
#include "cpu/threads.h"
#include "cpu/walk.h"
#include "generated/natives.h"
#include "tensor/cache.h"

enum { RESULT, INPUT, COSINES, ARRAY_COUNT };

typedef struct turning {
  tni_walk rows;
  const char *cosines, *sines; /* which are laid out alike */
  tni_rotation *rotate;
  tn_dtype dtype, working;
  int64_t width, pairs, input_step, result_step;
  bool interleaved;
  atomic_bool out_of_memory;
} turning;

/* A row that the loop cannot read where it lies goes through `room`. */
static void turn_row(const turning *job, char *const *row, char *room) {
  int64_t bytes = tni_element_bytes(job->working), turned = 2 * job->pairs * bytes;
  const char *sines = job->sines + (row[COSINES] - job->cosines);
  if (!room) {
    job->rotate(row[RESULT], row[INPUT], row[COSINES], sines, job->pairs, job->interleaved);
    if (2 * job->pairs < job->width)
      memcpy(row[RESULT] + turned, row[INPUT] + turned, (size_t)(job->width * bytes - turned));
    return;
  }
  tni_cast_between(job->working, job->dtype)(room, bytes, row[INPUT], job->input_step, job->width);
  job->rotate(room, room, row[COSINES], sines, job->pairs, job->interleaved);
  tni_cast_between(job->dtype, job->working)(row[RESULT], job->result_step, room, bytes,
                                             job->width);
}

static void turn_rows(void *context, int64_t begin, int64_t end) {
  turning *job = context;
  int64_t bytes = tni_element_bytes(job->working);
  bool direct = job->dtype == job->working && job->input_step == bytes && job->result_step == bytes;
  char *room = direct ? NULL : tni_cache_take((size_t)(job->width * bytes));
  if (!direct && !room) {
    job->out_of_memory = true;
    return;
  }
  tni_cursor cursor;
  tni_cursor_seek(&cursor, &job->rows, NULL, begin);
  for (int64_t row = begin; row < end; row++) {
    if (row > begin) tni_cursor_advance(&cursor, &job->rows, 1);
    turn_row(job, cursor.data, room);
  }
  tni_cache_give(room, (size_t)(job->width * bytes));
}

static void plan_rows(turning *job, const tn_tensor *result, const tn_tensor *input,
                      const tni_spec *table) {
  tni_walk *rows = &job->rows;
  int32_t rank = input->spec.rank - 1;
  int64_t table_strides[TN_MAX_RANK], bytes = tni_element_bytes(job->dtype);
  tni_contiguous_strides(table, table_strides);
  tni_walk_start(rows, (tn_ints){input->spec.sizes, rank});
  rows->arrays = ARRAY_COUNT;
  rows->data[RESULT] = tni_data(result);
  rows->data[INPUT] = tni_data(input);
  rows->data[COSINES] = (char *)job->cosines;
  for (int32_t back = 0; back < rank; back++) {
    int32_t axis = table->rank - 2 - back;
    bool varies = axis >= 0 && table->sizes[axis] > 1;
    rows->steps[RESULT][back] = result->strides[rank - 1 - back] * bytes;
    rows->steps[INPUT][back] = input->strides[rank - 1 - back] * bytes;
    rows->steps[COSINES][back] = varies ? table_strides[axis] * tni_element_bytes(job->working) : 0;
  }
  tni_walk_sort(rows);
}

tn_error *tni_cpu_rotated(tn_tensor *const *results, const tn_tensor *input,
                          const tn_tensor *cosines, const tn_tensor *sines, bool interleaved) {
  if (input->numel == 0) return NULL;
  int32_t last = input->spec.rank - 1;
  tn_dtype dtype = input->spec.dtype, working = tni_working_float(dtype);
  tni_stage stage = {0};
  turning job = {.rotate = working == TN_FLOAT64 ? TNI_FOR_ISA(tni_rotate_f64)
                                                 : TNI_FOR_ISA(tni_rotate_f32),
                 .dtype = dtype,
                 .working = working,
                 .width = input->spec.sizes[last],
                 .pairs = cosines->spec.sizes[cosines->spec.rank - 1],
                 .input_step = input->strides[last] * tni_element_bytes(dtype),
                 .result_step = results[0]->strides[last] * tni_element_bytes(dtype),
                 .interleaved = interleaved};
  job.cosines = tni_stage_input(&stage, cosines, working);
  job.sines = tni_stage_input(&stage, sines, working);
  if (stage.error) return tni_stage_finish(&stage);
  plan_rows(&job, results[0], input, &cosines->spec);
  tni_parallel_for(job.rows.count, 2 * job.width + 16, turn_rows, &job);
  if (job.out_of_memory) stage.error = tni_out_of_memory();
  return tni_stage_finish(&stage);
}
