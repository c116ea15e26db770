/* Logarithms of running sums of exponentials of real numbers, in double precision. */
#include "cpu/kernels/log_sums.h"

#include "cpu/cast.h"
#include "cpu/kernels/lines.h"
#include "cpu/kernels/staging.h"
#include "cpu/threads.h"
#include "generated/natives.h"

typedef struct log_sums {
  const char *terms;
  char *sums;
  tn_dtype dtype;
  int64_t length;
} log_sums;

static void sum_rows(void *context, int64_t begin, int64_t end) {
  const log_sums *job = context;
  int64_t bytes = tni_element_bytes(job->dtype);
  tni_cast_loop *load = tni_cast_between(TN_FLOAT64, job->dtype);
  tni_cast_loop *store = tni_cast_between(job->dtype, TN_FLOAT64);
  double block[TNI_LOG_SUM_BLOCK] = {0};
  tni_log_sum sum = {0};
  for (int64_t first = begin * job->length; first < end * job->length; first += TNI_LOG_SUM_BLOCK) {
    int64_t count = tni_part_size(end * job->length, first, TNI_LOG_SUM_BLOCK);
    load((char *)block, sizeof *block, job->terms + first * bytes, bytes, count);
    TNI_FOR_ISA(tni_run_log_sums)(block, count, first % job->length, job->length, &sum);
    store(job->sums + first * bytes, bytes, (char *)block, sizeof *block, count);
  }
}

tn_error *tni_cpu_logcumsumexp(tn_tensor *const *results, const tn_tensor *input, int64_t dim) {
  if (input->numel == 0) return NULL;
  tni_stage stage = {0};
  log_sums job = {.dtype = input->spec.dtype, .length = tni_lines_along(&input->spec, dim).length};
  job.terms = tni_stage_input_rows(&stage, input, dim, job.dtype);
  job.sums = tni_stage_result_rows(&stage, results[0], dim, job.dtype);
  if (!stage.error) tni_parallel_for(input->numel / job.length, 48 * job.length, sum_rows, &job);
  return tni_stage_finish(&stage);
}
