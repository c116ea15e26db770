/* The product for one type T. gemm.simd.c defines its ELEMENT and ELEMENT_BYTES, the WIDE type of
 * long sums, and MULTIPLY_ADD on registers. Integers, being rare, have fewer methods. */
#define V(name) TNI_JOIN(T, name)
#define LANES (TNI_PART_BYTES / ELEMENT_BYTES)
#define PANEL_COLUMNS (2 * LANES)
#define SQUARE (16 / ELEMENT_BYTES)
#define AT(matrix, row, column)                                                                    \
  ((ELEMENT *)(matrix).data + (row) * (matrix).row_stride + (column) * (matrix).column_stride)
#define FLOATING ((ELEMENT)0.5 != 0)
#define WIDENS (TNI_HAS_HALF && FLOATING && ELEMENT_BYTES == 4)
#define RIGHT_BYTES(form) (WIDENS && (form) ? 2 : ELEMENT_BYTES)
#define RIGHT_AT(gemm, row, column)                                                                \
  ((gemm)->right.data +                                                                            \
   ((row) * (gemm)->right.row_stride + (column) * (gemm)->right.column_stride) *                   \
       RIGHT_BYTES((gemm)->right_form))

/* Calls an inline function with `form` as a constant. */
#define FOR_FORM(form, function, ...)                                                              \
  (!WIDENS || !(form)          ? function(TNI_AS_COMPUTED, __VA_ARGS__)                            \
   : (form) == TNI_AS_BFLOAT16 ? function(TNI_AS_BFLOAT16, __VA_ARGS__)                            \
                               : function(TNI_AS_FLOAT16, __VA_ARGS__))

/* The first halves of two short runs, or their second halves, with the lanes of each in turn. */
#if ELEMENT_BYTES == 4
#define WEAVE_LOW(a, b) __builtin_shufflevector(a, b, 0, 4, 1, 5)
#define WEAVE_HIGH(a, b) __builtin_shufflevector(a, b, 2, 6, 3, 7)
#else
#define WEAVE_LOW(a, b) __builtin_shufflevector(a, b, 0, 2)
#define WEAVE_HIGH(a, b) __builtin_shufflevector(a, b, 1, 3)
#endif

typedef int64_t V(bits) __attribute__((vector_size(TNI_PART_BYTES), aligned(1), may_alias));
typedef ELEMENT V(run) __attribute__((vector_size(TNI_PART_BYTES), aligned(1), may_alias));
typedef ELEMENT V(short_run) __attribute__((vector_size(16), aligned(1), may_alias));

TNI_INLINE V(part) V(spread)(ELEMENT value) {
  return value - (V(part)){0};
}

TNI_INLINE ELEMENT V(factor)(const tni_element *element) {
  ELEMENT value;
  memcpy(&value, element, sizeof value);
  return value;
}

TNI_INLINE V(part) V(load_right)(tni_storage_form form, const char *from, int64_t at) {
  if (!WIDENS || !form) return *(const V(run) *)((const ELEMENT *)from + at);
  return (V(part))f32_part_widen((const uint16_t *)from + at,
                                 form == TNI_AS_FLOAT16 ? TN_FLOAT16 : TN_BFLOAT16);
}

/* The product for at most `count` rows, from `row` on. */
TNI_INLINE tni_gemm V(rows_of)(const tni_gemm *gemm, int64_t row, int64_t count) {
  tni_gemm part = *gemm;
  part.rows = smaller(count, gemm->rows - row);
  part.result.data = (char *)AT(gemm->result, row, 0);
  part.left.data = (char *)AT(gemm->left, row, 0);
  if (part.addend.data) part.addend.data = (char *)AT(gemm->addend, row, 0);
  return part;
}

/* Later stretches of the depth add to what the first has stored. */
TNI_INLINE void V(add_to_result)(tni_gemm *part) {
  part->addend = part->result;
  memcpy(&part->beta, &(ELEMENT){1}, sizeof(ELEMENT));
}

#include "cpu/kernels/gemm_inner.inc"

#include "cpu/kernels/gemm_stream.inc"
#include "cpu/kernels/gemm_tiles.inc"

/* In a batch of these, any planning would cost more than the arithmetic. */
static void V(multiply_tiny)(const tni_gemm *gemm) {
  for (int64_t row = 0; row < gemm->rows; row++)
    for (int64_t column = 0; column < gemm->columns; column++) {
      ELEMENT sum = 0;
      for (int64_t k = 0; k < gemm->depth; k++)
        sum += *AT(gemm->left, row, k) * *AT(gemm->right, k, column);
      V(store_sum)(gemm, row, column, sum);
    }
}

/* The last piece of a row takes what is left over. */
TNI_INLINE int64_t V(outer_pieces)(const tni_gemm *gemm) {
  return gemm->columns < OUTER_COLUMNS ? 1 : gemm->columns / OUTER_COLUMNS;
}

/* With a depth of one, all the work is writing the result, which goes fastest along its rows. An
 * item is a piece of a row. */
static void V(outer_products)(void *context, int64_t begin, int64_t end) {
  const tni_gemm gemm = *(const tni_gemm *)context;
  const ELEMENT *right = (const ELEMENT *)gemm.right.data;
  int64_t pieces = V(outer_pieces)(&gemm);
  for (int64_t item = begin; item < end; item++) {
    int64_t row = item / pieces, first = item % pieces * OUTER_COLUMNS;
    int64_t last = item % pieces == pieces - 1 ? gemm.columns : first + OUTER_COLUMNS;
    V(part) factor = V(spread)(*AT(gemm.left, row, 0));
    ELEMENT *to = AT(gemm.result, row, 0);
    for (int64_t column = first; column < last; column += LANES) {
      int64_t at = smaller(column, gemm.columns - LANES);
      *(V(run) *)(to + at) = MULTIPLY_ADD(factor, *(const V(run) *)(right + at), (V(part)){0});
    }
  }
}

static bool V(is_outer_product)(const tni_gemm *gemm) {
  return gemm->depth == 1 && gemm->columns >= LANES && gemm->right.column_stride == 1 &&
         !gemm->right_form && !gemm->addend.data && V(factor)(&gemm->alpha) == 1;
}

static bool V(gemm)(const tni_gemm *gemm) {
  bool small = gemm->rows <= ONE_BLOCK && gemm->columns <= ONE_BLOCK && gemm->depth <= ONE_BLOCK;
  bool narrow = WIDENS && gemm->right_form;
  if (!narrow && small && gemm->rows * gemm->columns * gemm->depth <= TINY) {
    V(multiply_tiny)(gemm);
  } else if (!narrow && suits_lone_dots(gemm, FLOATING)) {
    V(by_inner_products)(gemm);
  } else if (FLOATING && suits_dot_tiles(gemm, LANES)) {
    V(by_dot_tiles)(gemm);
  } else if (FLOATING && V(is_outer_product)(gemm)) {
    int64_t pieces = V(outer_pieces)(gemm);
    tni_parallel_for(gemm->rows * pieces, gemm->columns / pieces, V(outer_products), (void *)gemm);
  } else if (small) {
    V(by_one_block)(gemm);
  } else if (FLOATING && suits_streaming(gemm, PANEL_COLUMNS)) {
    V(by_streaming)(gemm);
  } else {
    return V(by_tiles)(gemm);
  }
  return true;
}

#undef V
#undef LANES
#undef PANEL_COLUMNS
#undef SQUARE
#undef AT
#undef RIGHT_BYTES
#undef RIGHT_AT
#undef FOR_FORM
#undef WEAVE_LOW
#undef WEAVE_HIGH
#undef T
#undef ELEMENT
#undef ELEMENT_BYTES
#undef WIDE
#undef MULTIPLY_ADD
#undef WIDENS
#undef FLOATING
