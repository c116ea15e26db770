/* The scans of plain_folds.h, as a template over T: see math/template.h. They combine strictly in
 * order and in double precision, as any other scan does. */

TNI_INLINE ELEMENT *V(row_of)(tni_plain_rows rows, int64_t row) {
  return (ELEMENT *)(rows.data + row * rows.step);
}

typedef ELEMENT V(side)
    __attribute__((vector_size(SIDE * sizeof(ELEMENT)), aligned(sizeof(ELEMENT)), may_alias));

TNI_INLINE void V(load_side)(running_totals *wide, const ELEMENT *from) {
  V(side) side = *(const V(side) *)from;
  *wide = (running_totals){side[0], side[1], side[2], side[3]};
}

/* Takes one element of each line into its total, and gives those rounded. */
TNI_INLINE void V(advance)(bool multiplies, running_totals *totals, const running_totals *elements,
                           V(side) * rounded) {
  *totals = multiplies ? *totals * *elements : *totals + *elements;
  *rounded = __builtin_convertvector(*totals, V(side));
}

TNI_INLINE void V(advance_one)(bool multiplies, double *total, ELEMENT *to, ELEMENT element) {
  *total = multiplies ? *total * element : *total + element;
  *to = (ELEMENT)*total;
}

TNI_INLINE void V(store_transposed)(tni_plain_rows output, int64_t column, const V(side) * rows) {
  V(side) top_left = __builtin_shufflevector(rows[0], rows[1], 0, 4, 1, 5);
  V(side) top_right = __builtin_shufflevector(rows[0], rows[1], 2, 6, 3, 7);
  V(side) bottom_left = __builtin_shufflevector(rows[2], rows[3], 0, 4, 1, 5);
  V(side) bottom_right = __builtin_shufflevector(rows[2], rows[3], 2, 6, 3, 7);
  V(side)
  columns[] = {__builtin_shufflevector(top_left, bottom_left, 0, 1, 4, 5),
               __builtin_shufflevector(top_left, bottom_left, 2, 3, 6, 7),
               __builtin_shufflevector(top_right, bottom_right, 0, 1, 4, 5),
               __builtin_shufflevector(top_right, bottom_right, 2, 3, 6, 7)};
  UNROLLED for (int row = 0; row < SIDE; row++) {
    *(V(side) *)(V(row_of)(output, row) + column) = columns[row];
  }
}

/* Scans the whole squares of SIDE rows, each in a lane, and counts their columns. */
TNI_INLINE int64_t V(scan_squares)(bool multiplies, double *totals, tni_plain_rows output,
                                   tni_plain_rows input, int64_t width) {
  running_totals running = *(running_totals *)totals;
  int64_t column = 0;
  for (; column + SIDE <= width; column += SIDE) {
    running_totals square[SIDE];
    V(side) rounded[SIDE];
    UNROLLED for (int row = 0; row < SIDE; row++) {
      V(load_side)(&square[row], V(row_of)(input, row) + column);
    }
    transpose_square(square);
    UNROLLED for (int step = 0; step < SIDE; step++) {
      V(advance)(multiplies, &running, &square[step], &rounded[step]);
    }
    V(store_transposed)(output, column, rounded);
  }
  *(running_totals *)totals = running;
  return column;
}

/* `count` rows side by side, from `column` on, so that their chains overlap. */
TNI_INLINE void V(scan_singly)(bool multiplies, double *totals, tni_plain_rows output,
                               tni_plain_rows input, int count, int64_t column, int64_t width) {
  double running[SIDE];
  UNROLLED for (int row = 0; row < count; row++) {
    running[row] = totals[row];
  }
  for (; column < width; column++)
    UNROLLED for (int row = 0; row < count; row++) {
      ELEMENT element = V(row_of)(input, row)[column];
      V(advance_one)(multiplies, &running[row], V(row_of)(output, row) + column, element);
    }
  UNROLLED for (int row = 0; row < count; row++) {
    totals[row] = running[row];
  }
}

TNI_INLINE void V(scan_rows)(bool multiplies, double *totals, tni_plain_rows output,
                             tni_plain_rows input, int64_t count, int64_t width) {
  for (int64_t rows; count > 0; count -= rows, totals += rows) {
    rows = count < SIDE ? 1 : SIDE;
    if (rows == 1) {
      V(scan_singly)(multiplies, totals, output, input, 1, 0, width);
    } else {
      /* What squares save is conversions, if a register holds a side. */
      bool in_squares = PICK(TNI_PART_BYTES >= sizeof(running_totals), false);
      int64_t done = in_squares ? V(scan_squares)(multiplies, totals, output, input, width) : 0;
      V(scan_singly)(multiplies, totals, output, input, SIDE, done, width);
    }
    output.data += rows * output.step;
    input.data += rows * input.step;
  }
}

TNI_INLINE void V(scan_band)(bool multiplies, double *totals, tni_plain_rows output,
                             tni_plain_rows input, int count, int64_t width) {
  int64_t column = 0;
  UNROLLED for (; column + SIDE <= width; column += SIDE) {
    running_totals running = *(running_totals *)(totals + column), elements;
    UNROLLED for (int row = 0; row < count; row++) {
      V(load_side)(&elements, V(row_of)(input, row) + column);
      V(advance)(multiplies, &running, &elements, (V(side) *)(V(row_of)(output, row) + column));
    }
    *(running_totals *)(totals + column) = running;
  }
  for (; column < width; column++)
    for (int row = 0; row < count; row++) {
      ELEMENT element = V(row_of)(input, row)[column];
      V(advance_one)(multiplies, totals + column, V(row_of)(output, row) + column, element);
    }
}

TNI_INLINE void V(scan_columns)(bool multiplies, double *totals, tni_plain_rows output,
                                tni_plain_rows input, int64_t count, int64_t width) {
  for (int64_t rows; count > 0; count -= rows) {
    rows = count < SIDE ? 1 : SIDE;
    if (rows == 1)
      V(scan_band)(multiplies, totals, output, input, 1, width);
    else
      V(scan_band)(multiplies, totals, output, input, SIDE, width);
    output.data += rows * output.step;
    input.data += rows * input.step;
  }
}
