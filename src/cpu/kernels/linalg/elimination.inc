/* The loops for small matrices of ELEMENT, which compute in WIDE. Functions are named by NAMED. */

#define AT(panel, row, column)                                                                     \
  ((ELEMENT *)(panel).data)[(row) * (panel).row_stride + (column) * (panel).column_stride]

/* The row from `step` on with the largest element in that column, by LAPACK's measure. */
static inline int NAMED(choose_pivot)(WIDE (*a)[SMALL], int rows, int step) {
  int best = step;
  double largest = -1;
  for (int row = step; row < rows; row++) {
    double size = SIZE_OF(a[row][step]);
    best = size > largest ? row : best;
    largest = size > largest ? size : largest;
  }
  return best;
}

static tni_outcome NAMED(factor_lu)(const tni_panel *result, int32_t *pivots,
                                    const tni_panel *input) {
  const tni_panel factors = *result, matrix = *input;
  WIDE a[SMALL][SMALL];
  for (int row = 0; row < matrix.rows; row++)
    for (int column = 0; column < matrix.columns; column++)
      a[row][column] = AT(matrix, row, column);
  tni_outcome outcome = 0;
  for (int step = 0; step < matrix.rows && step < matrix.columns; step++) {
    int best = NAMED(choose_pivot)(a, matrix.rows, step);
    pivots[step] = best + 1;
    for (int column = 0; column < matrix.columns; column++) {
      WIDE held = a[step][column];
      a[step][column] = a[best][column];
      a[best][column] = held;
    }
    bool vanishes = (ELEMENT)a[step][step] == 0;
    if (vanishes && !outcome) outcome = step + 1;
    for (int row = step + 1; row < matrix.rows; row++) {
      /* Below a zero pivot there are only zeros, or NaNs that must still spread. */
      if (!vanishes) a[row][step] = DIVIDE(a[row][step], a[step][step]);
      WIDE factor = a[row][step];
      for (int column = step + 1; column < matrix.columns; column++)
        a[row][column] -= factor * a[step][column];
    }
  }
  for (int row = 0; row < matrix.rows; row++)
    for (int column = 0; column < matrix.columns; column++)
      AT(factors, row, column) = (ELEMENT)a[row][column];
  return outcome;
}

static tni_outcome NAMED(factor_cholesky)(const tni_panel *result, const tni_panel *input) {
  const tni_panel lower = *result, matrix = *input;
  WIDE a[SMALL][SMALL];
  for (int row = 0; row < matrix.rows; row++)
    for (int column = 0; column < matrix.rows; column++)
      AT(lower, row, column) = column <= row ? AT(matrix, row, column) : 0;
  for (int step = 0; step < matrix.rows; step++) {
    for (int row = step; row < matrix.rows; row++) {
      WIDE rest = AT(matrix, row, step);
      for (int k = 0; k < step; k++)
        rest -= a[row][k] * CONJUGATE(a[step][k]);
      a[row][step] = rest;
    }
    double square = creal(a[step][step]);
    if (!(square > 0 && isfinite(square))) {
      AT(lower, step, step) = (ELEMENT)square;
      return step + 1;
    }
    double root = sqrt(square);
    AT(lower, step, step) = (ELEMENT)root;
    for (int row = step + 1; row < matrix.rows; row++)
      AT(lower, row, step) = (ELEMENT)(a[row][step] /= root);
  }
  return 0;
}

static void NAMED(substitute)(const tni_triangle *triangle, const tni_panel *panel) {
  const tni_panel matrix = triangle->panel, sides = *panel;
  int size = sides.rows;
  WIDE x[SMALL][SMALL];
  for (int step = 0; step < size; step++) {
    int row = triangle->upper ? size - 1 - step : step;
    int first = triangle->upper ? row + 1 : 0;
    for (int column = 0; column < sides.columns; column++) {
      WIDE rest = AT(sides, row, column);
      for (int k = first; k < first + step; k++)
        rest -= AT(matrix, row, k) * x[k][column];
      x[row][column] = triangle->unit ? rest : DIVIDE(rest, (WIDE)AT(matrix, row, row));
      AT(sides, row, column) = (ELEMENT)x[row][column];
    }
  }
}

static const small_loops NAMED(loops) = {NAMED(factor_lu), NAMED(factor_cholesky),
                                         NAMED(substitute)};

#undef AT
#undef ELEMENT
#undef WIDE
#undef NAMED
