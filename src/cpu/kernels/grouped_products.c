/* One matrix product for each of some ragged groups, by the kernels of matmul.c on views. The
 * matrix of an empty group is never read. */
#include <string.h>

#include "base/memory.h"
#include "cpu/kernels/offsets.h"
#include "cpu/threads.h"
#include "generated/natives.h"

enum { RESULT, LEFT, RIGHT, BIAS, OPERAND_COUNT };

/* Groups of less work than this leave the threads idle, so those take whole groups instead. */
enum { SMALL_WORK = 8 * TNI_GRAIN };

typedef struct grouping {
  const tn_tensor *operands[OPERAND_COUNT]; /* the bias may be NULL */
  int32_t cuts[OPERAND_COUNT];              /* the axis that is cut, or STACKED */
  int64_t groups;
  int64_t *bounds; /* 0, and then the end of each group */
  atomic_bool out_of_memory;
} grouping;

enum { STACKED = -1 }; /* the first axis has an item for each group */

static tni_view view_of_group(const grouping *job, int operand, int64_t group) {
  tni_view view = tni_view_of(job->operands[operand]);
  int32_t axis = job->cuts[operand];
  if (axis != STACKED) {
    view.offset += job->bounds[group] * view.strides[axis];
    view.spec.sizes[axis] = job->bounds[group + 1] - job->bounds[group];
    return view;
  }
  view.offset += group * view.strides[0];
  view.spec.rank--;
  for (axis = 0; axis < view.spec.rank; axis++) {
    view.spec.sizes[axis] = view.spec.sizes[axis + 1];
    view.strides[axis] = view.strides[axis + 1];
  }
  return view;
}

/* Leaves in `parts` the tensors that it makes. A narrow right matrix is widened along its memory.
 */
static tn_error *multiply_parts(const grouping *job, int64_t group, tn_tensor **parts) {
  bool is_linear = false;
  for (int operand = 0; operand < OPERAND_COUNT && job->operands[operand]; operand++) {
    tni_view view = view_of_group(job, operand, group);
    if (operand == RIGHT && view.strides[0] == 1) {
      is_linear = true;
      view = (tni_view){{view.spec.dtype, 2, .sizes = {view.spec.sizes[1], view.spec.sizes[0]}},
                        {view.strides[1], 1},
                        view.offset};
    }
    TNI_TRY(tni_tensor_over(job->operands[operand]->storage, &view, &parts[operand]));
  }
  if (is_linear) return tni_cpu_linear(parts, parts[LEFT], parts[RIGHT], parts[BIAS]);
  return tni_cpu_addmm(parts, parts[BIAS], parts[LEFT], parts[RIGHT],
                       tn_value_int(parts[BIAS] != NULL), tn_value_int(1));
}

static void multiply_groups(void *context, int64_t begin, int64_t end) {
  grouping *job = context;
  for (int64_t group = begin; group < end; group++) {
    if (job->cuts[RESULT] != STACKED && job->bounds[group] == job->bounds[group + 1]) continue;
    tn_tensor *parts[OPERAND_COUNT] = {NULL};
    tn_error *error = multiply_parts(job, group, parts);
    if (error) job->out_of_memory = true;
    tn_error_release(error);
    for (int operand = 0; operand < OPERAND_COUNT; operand++)
      tn_release(parts[operand]);
  }
}

static tn_error *check_and_multiply(grouping *job, const tn_tensor *offs) {
  const tn_tensor *result = job->operands[RESULT], *left = job->operands[LEFT];
  for (int64_t group = 0; group < job->groups; group++)
    TNI_TRY(tni_read_end(offs, group, job->bounds[group], left->spec.sizes[job->cuts[LEFT]],
                         &job->bounds[group + 1]));
  if (result->numel == 0) return NULL;
  int64_t columns = result->spec.sizes[result->spec.rank - 1];
  if (job->cuts[RESULT] != STACKED) {
    int64_t bytes = tni_element_bytes(result->spec.dtype),
            done = job->bounds[job->groups] * columns;
    memset(tni_data(result) + done * bytes, 0, (size_t)((result->numel - done) * bytes));
  }
  if (job->groups == 0) return NULL;
  /* As in tni_gemm_work, reading a right matrix costs about as much as three more rows. */
  double products = (double)left->numel * (double)columns + 3 * (double)job->operands[RIGHT]->numel;
  double work = products / 4 / (double)job->groups;
  if (work < SMALL_WORK)
    tni_parallel_for(job->groups, 256 + (int64_t)work, multiply_groups, job);
  else
    multiply_groups(job, 0, job->groups);
  return job->out_of_memory ? tni_out_of_memory() : NULL;
}

static tn_error *multiply(grouping *job, const tn_tensor *offs) {
  job->groups = offs->numel;
  job->bounds = tni_allocate_zeroed((size_t)job->groups + 1, sizeof *job->bounds);
  tn_error *error = job->bounds ? check_and_multiply(job, offs) : tni_out_of_memory();
  tni_free(job->bounds);
  return error;
}

tn_error *tni_cpu_products_by_rows(tn_tensor *const *results, const tn_tensor *rows,
                                   const tn_tensor *matrices, const tn_tensor *offs,
                                   const tn_tensor *bias) {
  return multiply(
      &(grouping){.operands = {results[0], rows, matrices, bias}, .cuts = {0, 0, STACKED, STACKED}},
      offs);
}

tn_error *tni_cpu_products_by_depth(tn_tensor *const *results, const tn_tensor *left,
                                    const tn_tensor *right, const tn_tensor *offs) {
  return multiply(&(grouping){.operands = {results[0], left, right}, .cuts = {STACKED, 1, 0}},
                  offs);
}
