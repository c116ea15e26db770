/* The loops that move elements, and those that combine integers and complex numbers. */
#include <string.h>

#include "base/left_out.h"
#include "cpu/kernels/indexing/row_loop.h"

/* Moves go by the element's size alone, and assume no alignment: complex numbers have less. */
#define MOVES(bytes)                                                                               \
  typedef struct bytes_##bytes {                                                                   \
    char content[bytes];                                                                           \
  } bytes_##bytes;                                                                                 \
  ROW_LOOP(read_##bytes, bytes_##bytes, memcpy(plain, indexed, bytes))                             \
  ROW_LOOP(write_##bytes, bytes_##bytes, memcpy(indexed, plain, bytes))
MOVES(1)
MOVES(2)
MOVES(4)
MOVES(8)
MOVES(16)

tni_row_loop *tni_move_loop(tni_action action, int64_t bytes) {
  static tni_row_loop *const moves[][2] = {[1] = {read_1, write_1},
                                           [2] = {read_2, write_2},
                                           [4] = {read_4, write_4},
                                           [8] = {read_8, write_8},
                                           [16] = {read_16, write_16}};
  return bytes <= 16 ? moves[bytes][action == TNI_WRITE] : NULL;
}

/* Covers up to twice `piece` bytes with two copies of a known size, which need no call. */
SPECIALISED void copy_ends(char *to, const char *from, size_t bytes, size_t piece) {
  memcpy(to, from, piece);
  memcpy(to + bytes - piece, from + bytes - piece, piece);
}

SPECIALISED bool move_runs(tni_rows rows, bool reads) {
  size_t bytes = (size_t)(rows.length * rows.steps[TNI_PLAIN]);
  for (int64_t row = 0; row < rows.count; row++) {
    prefetch_later_run(&rows, row);
    if (is_for_others(&rows, row)) continue;
    char *plain = start_of_row(&rows, TNI_PLAIN, row);
    char *indexed = indexed_run(&rows, row);
    if (!indexed) return false;
    char *to = reads ? plain : indexed;
    const char *from = reads ? indexed : plain;
    if (bytes < 8 || bytes > 64)
      memcpy(to, from, bytes);
    else if (bytes > 32)
      copy_ends(to, from, bytes, 32);
    else if (bytes > 16)
      copy_ends(to, from, bytes, 16);
    else
      copy_ends(to, from, bytes, 8);
  }
  return true;
}

static bool read_runs(const tni_rows *rows) {
  return move_runs(*rows, true);
}

static bool write_runs(const tni_rows *rows) {
  return move_runs(*rows, false);
}

tni_row_loop *tni_run_loop(tni_action action) {
  return action == TNI_READ ? read_runs : write_runs;
}

/* Integers are unsigned, so that they wrap; `wide` keeps small ones from becoming signed ints. */
#define ARITHMETIC(name, type, wide)                                                               \
  ROW_LOOP(add_##name, type, *indexed = (type)((wide)(*indexed) + *plain))                         \
  ROW_LOOP(multiply_##name, type, *indexed = (type)((wide)(*indexed) * *plain))
ARITHMETIC(u8, uint8_t, uint32_t)
ARITHMETIC(u16, uint16_t, uint32_t)
ARITHMETIC(u32, uint32_t, uint32_t)
ARITHMETIC(u64, uint64_t, uint64_t)
#if TNI_HAS_COMPLEX
ARITHMETIC(c64, float _Complex, float _Complex)
ARITHMETIC(c128, double _Complex, double _Complex)
RUNNING_PRODUCT_LOOP(running_c64, float _Complex)
RUNNING_PRODUCT_LOOP(running_c128, double _Complex)
#endif

#define EXTREMES(name, type)                                                                       \
  ROW_LOOP(maximum_##name, type, *indexed = *plain > *indexed ? *plain : *indexed)                 \
  ROW_LOOP(minimum_##name, type, *indexed = *plain < *indexed ? *plain : *indexed)
EXTREMES(u8, uint8_t)
EXTREMES(i8, int8_t)
EXTREMES(i16, int16_t)
EXTREMES(i32, int32_t)
EXTREMES(i64, int64_t)

#define FOR_INTEGERS(bits, order)                                                                  \
  { [TNI_ADD] = add_##bits, multiply_##bits, maximum_##order, minimum_##order }
static tni_row_loop *const combinations[TNI_DTYPE_END][TNI_ACTIONS] = {
    [TN_BOOL] = {[TNI_ADD] = maximum_u8, minimum_u8, maximum_u8, minimum_u8},
    [TN_UINT8] = FOR_INTEGERS(u8, u8),
    [TN_INT8] = FOR_INTEGERS(u8, i8),
    [TN_INT16] = FOR_INTEGERS(u16, i16),
    [TN_INT32] = FOR_INTEGERS(u32, i32),
    [TN_INT64] = FOR_INTEGERS(u64, i64),
#if TNI_HAS_COMPLEX
    [TN_COMPLEX64] = {[TNI_ADD] = add_c64, multiply_c64, [TNI_RUNNING_PRODUCT] = running_c64},
    [TN_COMPLEX128] = {[TNI_ADD] = add_c128, multiply_c128, [TNI_RUNNING_PRODUCT] = running_c128},
#endif
};

tni_row_loop *tni_row_loop_for(tni_action action, tn_dtype dtype) {
  if (action <= TNI_WRITE) return tni_move_loop(action, tni_element_bytes(dtype));
  if (dtype == TN_FLOAT32) return TNI_FOR_ISA(tni_float_rows)->f32[action];
  if (dtype == TN_FLOAT64) return TNI_FOR_OTHER_DTYPE(tni_float_rows)->f64[action];
  return combinations[dtype][action];
}
