#include "cpu/kernels/linalg/small_qr.h"

#include <math.h>

enum { SMALL = 12 };

/* Column by column, with the vector of each reflection below the diagonal, as in LAPACK. */
typedef struct reflections {
  int rows;
  double columns[SMALL][SMALL];
  double scales[SMALL];
} reflections;

static inline void reflect(const reflections *all, int step, double *column) {
  const double *vector = all->columns[step];
  double along = column[step];
  for (int row = step + 1; row < all->rows; row++)
    along += vector[row] * column[row];
  along *= all->scales[step];
  column[step] -= along;
  for (int row = step + 1; row < all->rows; row++)
    column[row] -= along * vector[row];
}

/* Finds the reflection that clears column `step` below the diagonal. */
static bool aim(reflections *all, int step) {
  double *column = all->columns[step];
  double head = column[step], squares = 0;
  bool is_clear = true;
  for (int row = step + 1; row < all->rows; row++) {
    squares += column[row] * column[row];
    is_clear &= column[row] == 0;
  }
  all->scales[step] = 0;
  if (is_clear) return true;
  if (!(squares > 1e-280)) return false;
  column[step] = -copysign(sqrt(head * head + squares), head);
  all->scales[step] = (column[step] - head) / column[step];
  double factor = 1 / (head - column[step]);
  for (int row = step + 1; row < all->rows; row++)
    column[row] *= factor;
  return true;
}

static bool load(reflections *all, const tni_panel *matrix) {
  bool in_range = true;
  all->rows = matrix->rows;
  for (int column = 0; column < matrix->columns; column++)
    for (int row = 0; row < matrix->rows; row++) {
      all->columns[column][row] = creal(tni_panel_get(matrix, row, column));
      in_range &= fabs(all->columns[column][row]) < 1e140;
    }
  return in_range;
}

bool tni_small_qr(const tni_panel *q, const tni_panel *r, const tni_panel *matrix) {
  if (tni_longer_side(matrix) > SMALL || tni_panel_is_complex(matrix)) return false;
  reflections all = {0};
  if (!load(&all, matrix)) return false;
  int steps = tni_shorter_side(matrix);
  for (int step = 0; step < steps; step++) {
    if (!aim(&all, step)) return false;
    for (int column = step + 1; column < matrix->columns; column++)
      reflect(&all, step, all.columns[column]);
  }
  for (int row = 0; row < r->rows; row++)
    for (int column = 0; column < r->columns; column++)
      tni_panel_set(r, row, column, row <= column ? all.columns[column][row] : 0);
  for (int column = 0; column < q->columns; column++) {
    double unit[SMALL] = {0};
    unit[column] = 1;
    for (int step = column < steps ? column : steps - 1; step >= 0; step--)
      reflect(&all, step, unit);
    for (int row = 0; row < q->rows; row++)
      tni_panel_set(q, row, column, unit[row]);
  }
  return true;
}
