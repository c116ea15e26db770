/* Reads and writes through a tensor of indices.
 *
 * All of them walk the positions of a `plain` array. At each, an index gives the coordinate on one
 * more axis, and with it an element of the `indexed` array. Where the index is broadcast, whole
 * rows move at once. Writes to one element happen in the order of the walk, whatever the threads.
 */
#ifndef TENON_CPU_KERNELS_INDEXING_TRANSFER_H
#define TENON_CPU_KERNELS_INDEXING_TRANSFER_H

#include "cpu/walk.h"

typedef enum tni_action {
  TNI_READ, /* from the indexed array to the plain one; the rest go the other way */
  TNI_WRITE,
  TNI_ADD,
  TNI_MULTIPLY,
  TNI_MAXIMUM,
  TNI_MINIMUM,
  TNI_RUNNING_PRODUCT, /* multiplies, and leaves in the plain array what was there before */
  TNI_ACTIONS
} tni_action;

enum { TNI_PLAIN, TNI_INDEXED, TNI_INDEX, TNI_TRANSFER_ARRAYS };

typedef struct tni_transfer {
  tni_action action;
  tni_walk walk;                /* of the three arrays, with their dtypes; the index is int64 */
  int64_t axis_size, axis_step; /* of the indexed axis; the step is in bytes */
  bool distinct;                /* no element is indexed twice */
} tni_transfer;

/* Stops, and returns false, if an index is out of range. The walk is used up. */
bool tni_run_transfer(tni_transfer *transfer);

static inline bool tni_is_outside(int64_t index, int64_t size) {
  return (uint64_t)index >= (uint64_t)size;
}

/* The first element of the int64 tensor `index` that is not in [least, size), or NULL. */
const int64_t *tni_first_outside(const tn_tensor *index, int64_t least, int64_t size);

/* The error for such an index into an axis of `indexed`, which is the argument `name`. */
TNI_MAKES_ERROR tn_error *tni_bad_index(int64_t index, const char *name, const tn_tensor *indexed,
                                        int32_t axis);

/* `source` in `dtype`, which the caller releases. What is broadcast in it stays so. */
tn_error *tni_converted(const tn_tensor *source, tn_dtype dtype, tn_tensor **converted);

/* Runs a transfer through the indices that `context` holds, and reports one that is out of range.
 */
typedef tn_error *tni_mover(const void *context, tni_action action, const tn_tensor *indexed,
                            const tn_tensor *plain);

/* Writes `plain` to `target`, or combines the two, at positions that have the sizes of `walked`.
 * The mover may get copies in a wider dtype: float32 for the 16-bit dtypes, and double precision
 * for long sums, which would drift. */
tn_error *tni_write_through(tni_mover *move, const void *context, tni_action action,
                            tn_tensor *target, const tn_tensor *plain, const tni_spec *walked);

#endif
