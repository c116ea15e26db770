/* Every cast is made of three things: a strided copy by element size, one or two contiguous
 * kernels, and blocks on the stack that join them. */
#include "cpu/cast.h"
#include "base/dtype.h"
#include "cpu/cast_kernels.h"
#include "cpu/tuning.h"
#include <stdalign.h>
#include <stdbool.h>
#include <string.h>

enum { BLOCK = 256, WIDEST = 16 };

static tni_cast_loop *copy_of(int64_t size) {
  return (TNI_FOR_ISA(tni_casts))->copies[__builtin_ctz((unsigned)size)];
}

static bool goes_through_float(tn_dtype dtype) {
  return dtype == TN_FLOAT16 || dtype == TN_BFLOAT16 || dtype == TN_COMPLEX64;
}

/* The dtype between a pair that has no kernel. It adds no rounding, except that the 16-bit floats
 * are reached through float32, as in PyTorch. */
static tn_dtype dtype_between(tn_dtype to, tn_dtype from) {
  if (to <= TN_INT64 && from <= TN_INT64) return TN_INT32;
  return goes_through_float(to) || goes_through_float(from) ? TN_FLOAT32 : TN_FLOAT64;
}

/* NULL if the way is through a third dtype. */
static inline tni_cast_kernel *kernel_between(tn_dtype to, tn_dtype from) {
  bool is_float32 = to == TN_FLOAT32 || from == TN_FLOAT32;
  return (is_float32 ? TNI_FOR_ISA(tni_casts) : TNI_FOR_OTHER_DTYPE(tni_casts))->kernels[to][from];
}

/* Converts `count` contiguous elements: whole chunks, and no more than a block. */
static void convert_block(tn_dtype to_dtype, tn_dtype from_dtype, char *to, const char *from,
                          int64_t count) {
  tni_cast_kernel *direct = kernel_between(to_dtype, from_dtype);
  if (direct) {
    direct(to, from, count);
    return;
  }
  alignas(64) char middle[BLOCK * sizeof(double)];
  tn_dtype between = dtype_between(to_dtype, from_dtype);
  /* NOLINTBEGIN(clang-analyzer-core.CallAndMessage): `between` has kernels to and from both. */
  kernel_between(between, from_dtype)(middle, from, count);
  kernel_between(to_dtype, between)(to, middle, count);
  /* NOLINTEND(clang-analyzer-core.CallAndMessage) */
}

/* `pair` holds both dtypes, so that all the arguments travel in registers. */
static __attribute__((noinline)) void convert(char *to, int64_t to_step, const char *from,
                                              int64_t from_step, int64_t count, int pair) {
  tn_dtype to_dtype = (tn_dtype)(pair / TNI_CAST_DTYPES);
  tn_dtype from_dtype = (tn_dtype)(pair % TNI_CAST_DTYPES);
  int64_t to_size = tni_element_bytes(to_dtype);
  int64_t from_size = tni_element_bytes(from_dtype);
  tni_cast_kernel *kernel = kernel_between(to_dtype, from_dtype);
  if (kernel && to_step == to_size && from_step == from_size && count >= TNI_CAST_CHUNK) {
    /* The last chunk may go over part of the one before it. */
    int64_t last = count - TNI_CAST_CHUNK;
    kernel(to, from, count & -TNI_CAST_CHUNK);
    if (count % TNI_CAST_CHUNK)
      kernel(to + last * to_size, from + last * from_size, TNI_CAST_CHUNK);
    return;
  }

  alignas(64) char gathered[BLOCK * WIDEST], converted[BLOCK * WIDEST];
  for (int64_t done = 0; done < count;) {
    /* A fill converts its one element once. */
    int64_t taken = from_step == 0 ? 1 : count - done < BLOCK ? count - done : BLOCK;
    if (taken > TNI_CAST_CHUNK) taken -= taken % TNI_CAST_CHUNK;
    int64_t padded = taken < TNI_CAST_CHUNK ? TNI_CAST_CHUNK : taken;

    const char *source = from + done * from_step;
    if (from_step != from_size || taken != padded) {
      if (taken != padded) memset(gathered, 0, (size_t)(padded * from_size));
      copy_of(from_size)(gathered, from_size, source, from_step, taken);
      source = gathered;
    }

    char *target = to + done * to_step;
    int64_t written = from_step == 0 ? count : taken;
    bool in_place = to_step == to_size && taken == padded;
    convert_block(to_dtype, from_dtype, in_place ? target : converted, source, padded);
    if (!in_place)
      copy_of(to_size)(target, to_step, converted, from_step == 0 ? 0 : to_size, written);
    done += written;
  }
}

/* A loop takes no context, so each pair of dtypes, by number, has an entry that names itself. */
/* clang-format off */
#define EACH_SOURCE(X, TO)                                                                         \
  X(TO, 1) X(TO, 2) X(TO, 3) X(TO, 4) X(TO, 5) X(TO, 6)                                            \
  X(TO, 7) X(TO, 8) X(TO, 9) X(TO, 10) X(TO, 11) X(TO, 12)
#define EACH_PAIR(X)                                                                               \
  EACH_SOURCE(X, 1) EACH_SOURCE(X, 2) EACH_SOURCE(X, 3) EACH_SOURCE(X, 4)                          \
  EACH_SOURCE(X, 5) EACH_SOURCE(X, 6) EACH_SOURCE(X, 7) EACH_SOURCE(X, 8)                          \
  EACH_SOURCE(X, 9) EACH_SOURCE(X, 10) EACH_SOURCE(X, 11) EACH_SOURCE(X, 12)
/* clang-format on */

#define DEFINE_ENTRY(TO, FROM)                                                                     \
  static void cast_##TO##_##FROM(char *to, int64_t to_step, const char *from, int64_t from_step,   \
                                 int64_t count) {                                                  \
    convert(to, to_step, from, from_step, count, (TO)*TNI_CAST_DTYPES + (FROM));                   \
  }
#define LIST_ENTRY(TO, FROM) [TO][FROM] = cast_##TO##_##FROM,

EACH_PAIR(DEFINE_ENTRY)

tni_cast_loop *tni_cast_between(tn_dtype to, tn_dtype from) {
  static tni_cast_loop *const entries[TNI_CAST_DTYPES][TNI_CAST_DTYPES] = {EACH_PAIR(LIST_ENTRY)};
  return to == from ? copy_of(tni_element_bytes(to)) : entries[to][from];
}

tni_plane_copy *tni_plane_copy_of(tn_dtype dtype) {
  return (TNI_FOR_ISA(tni_casts))->plane_copies[__builtin_ctz((unsigned)tni_element_bytes(dtype))];
}
