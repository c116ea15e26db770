/* Reductions to three diagonals and to two, for one type T.
 *
 * A step multiplies the rest of the matrix by a reflection's vector, and then changes it by a term
 * of rank two. That change waits for the next step's product, so each step is one pass. */

typedef struct V(pass) {
  tni_panel matrix;
  int64_t top, left; /* of the rest of the matrix */
  int64_t pieces;
  tni_panel sums; /* a column for each piece */

  /* The change that waits is the sum of two products, of one of `down` and one of `along`. */
  ELEMENT *down[2], *along[2];

  ELEMENT *vector, scale; /* of this step's reflection */
} V(pass);

/* Makes the waiting change in one column, from the diagonal down. */
static ELEMENT *V(settle_column)(const V(pass) * pass, int64_t step) {
  ELEMENT *column = COLUMN(pass->matrix, step);
  for (int i = 0; i < 2; i++) {
    V(clear_before)(pass->down[i], step);
    V(add_multiple)(column, -pass->along[i][step], pass->down[i], ALIGNED(step), pass->matrix.rows);
  }
  return column;
}

static ELEMENT *V(start_sum)(const V(pass) * pass, int64_t piece) {
  ELEMENT *sum = COLUMN(pass->sums, piece);
  int64_t first = ALIGNED(pass->top);
  memset(sum + first, 0, (size_t)(pass->matrix.rows - first) * sizeof *sum);
  return sum;
}

/* Runs the pieces over this many `elements`, and gives the total of their sums. */
static ELEMENT *V(run_pass)(V(pass) * pass, int64_t elements, tni_range_task *task) {
  pass->pieces = pieces_for(elements * (int64_t)sizeof(ELEMENT));
  tni_parallel_for(pass->pieces, TNI_GRAIN, task, pass);
  ELEMENT *total = COLUMN(pass->sums, 0);
  for (int64_t piece = 1; piece < pass->pieces; piece++)
    V(add_multiple)(total, 1, COLUMN(pass->sums, piece), ALIGNED(pass->top), pass->matrix.rows);
  return total;
}

/* Three diagonals. A square of one register's side on the diagonal is kept whole. */

/* Changes two columns, and adds to `sum` their share in the product with the vector, both as
 * columns and as the rows that mirror them. */
static inline void V(pass_pair)(const V(pass) * pass, int64_t column, ELEMENT *sum) {
  const ELEMENT *v = pass->down[0], *w = pass->down[1], *u = pass->vector;
  ELEMENT *a[2] = {COLUMN(pass->matrix, column), COLUMN(pass->matrix, column + 1)};
  int64_t row = ALIGNED(column), rows = pass->matrix.rows;
  PART of_v[2], of_w[2], of_a[2], dots[2];
#pragma GCC unroll 2
  for (int i = 0; i < 2; i++) {
    of_v[i] = SPLAT(-w[column + i]);
    of_w[i] = SPLAT(-v[column + i]);
    of_a[i] = SPLAT(u[column + i]);
    /* Not fused, so that the square stays exactly symmetric. */
    PART x = AT(a[i] + row) + (of_v[i] * AT(v + row) + of_w[i] * AT(w + row));
    AT(a[i] + row) = x;
    dots[i] = x * AT(u + row);
  }
  for (row += STEP; row < rows; row += STEP) {
    PART v_row = AT(v + row), w_row = AT(w + row), u_row = AT(u + row), total = AT(sum + row);
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++) {
      PART x = FMA(of_v[i], v_row, FMA(of_w[i], w_row, AT(a[i] + row)));
      AT(a[i] + row) = x;
      dots[i] = FMA(x, u_row, dots[i]);
      total = FMA(x, of_a[i], total);
    }
    AT(sum + row) = total;
  }
  sum[column] += V(total)(dots[0]);
  sum[column + 1] += V(total)(dots[1]);
}

/* The even column at which a piece of the triangle starts, if all have one area. */
static int64_t V(triangle_cut)(const V(pass) * pass, int64_t piece) {
  int64_t side = pass->matrix.columns;
  if (piece == pass->pieces) return side;
  double share = sqrt(1 - (double)piece / (double)pass->pieces);
  return (side - (int64_t)((double)(side - pass->left) * share)) & -2;
}

static void V(pass_triangle)(void *context, int64_t begin, int64_t end) {
  const V(pass) *pass = context;
  for (int64_t piece = begin; piece < end; piece++) {
    ELEMENT *sum = V(start_sum)(pass, piece);
    int64_t right = V(triangle_cut)(pass, piece + 1);
    for (int64_t column = V(triangle_cut)(pass, piece); column < right; column += 2)
      V(pass_pair)(pass, column, sum);
  }
}

static V(pass) V(first_pass)(const tni_condensing *job) {
  V(pass) pass = {.matrix = job->matrix, .sums = job->room, .vector = COLUMN(job->room, 0)};
  for (int i = 0; i < 2; i++) {
    pass.down[i] = COLUMN(job->room, 1 + i);
    pass.along[i] = COLUMN(job->room, 3 + i);
  }
  pass.sums.data = (char *)COLUMN(job->room, 5);
  return pass;
}

/* The vector becomes part of the change that waits. */
static void V(retire_vector)(V(pass) * pass) {
  ELEMENT *spare = pass->down[0];
  pass->down[0] = pass->vector;
  pass->vector = spare;
}

static void V(tridiagonalise)(const tni_condensing *job) {
  V(pass) pass = V(first_pass)(job);
  int64_t side = job->matrix.rows;
  for (int64_t column = 0; column < side; column++)
    for (int64_t row = ALIGNED(column); row < column; row++)
      COLUMN(job->matrix, column)[row] = COLUMN(job->matrix, row)[column];
  for (int64_t step = 0;; step++) {
    pass.along[0] = pass.down[1];
    pass.along[1] = pass.down[0];
    ELEMENT *column = V(settle_column)(&pass, step);
    ((ELEMENT *)job->diagonal)[step] = column[step];
    if (step + 1 == side) return;
    int64_t top = pass.top = pass.left = step + 1, first = ALIGNED(top);
    V(reflection) found = V(aim_at)(column, pass.vector, top, side);
    ((ELEMENT *)job->beside)[step] = found.length;
    ((ELEMENT *)job->scales)[step] = found.scale;
    pass.down[0][step] = pass.down[1][step] = 0;
    ELEMENT *product = V(run_pass)(&pass, (side - top) * (side - top) / 2, V(pass_triangle));
    ELEMENT *w = pass.down[1];
    V(set_multiple)(w, found.scale, product, first, side);
    double shift = -0.5 * found.scale * V(dot)(w, pass.vector, first, side);
    V(add_multiple)(w, (ELEMENT)shift, pass.vector, first, side);
    V(retire_vector)(&pass);
  }
}

/* Two diagonals. The reflection of a row depends on the whole pass, but its vector is that row over
 * a number, but for one element. So the pass multiplies by the row itself, as it comes. */

/* Changes a group of columns. In `along`, it leaves what the reflection takes from each of them,
 * and their new top row. */
static inline void V(pass_group)(const V(pass) * pass, int64_t column, ELEMENT *sum) {
  const ELEMENT *u = pass->down[0], *x = pass->down[1], *vector = pass->vector;
  ELEMENT *group = COLUMN(pass->matrix, column);
  ELEMENT *taken = pass->along[0] + column, *top_row = pass->along[1] + column;
  int64_t stride = pass->matrix.column_stride, first = ALIGNED(pass->top), rows = pass->matrix.rows;
  PART of_u[GROUP], of_x[GROUP], dots[GROUP] = {{0}}, of_a[GROUP];
#pragma GCC unroll 4
  for (int i = 0; i < GROUP; i++) {
    of_u[i] = SPLAT(-taken[i]);
    of_x[i] = SPLAT(-top_row[i]);
  }
  for (int64_t row = first; row < rows; row += STEP) {
    PART u_row = AT(u + row), x_row = AT(x + row), vector_row = AT(vector + row);
#pragma GCC unroll 4
    for (int i = 0; i < GROUP; i++) {
      PART a = FMA(of_u[i], u_row, FMA(of_x[i], x_row, AT(group + i * stride + row)));
      AT(group + i * stride + row) = a;
      dots[i] = FMA(a, vector_row, dots[i]);
    }
  }
#pragma GCC unroll 4
  for (int i = 0; i < GROUP; i++) {
    taken[i] = pass->scale * V(total)(dots[i]);
    top_row[i] = group[i * stride + pass->top] - taken[i];
    of_a[i] = SPLAT(top_row[i]);
  }
  for (int64_t row = first; row < rows; row += STEP) {
    PART total = AT(sum + row);
#pragma GCC unroll 4
    for (int i = 0; i < GROUP; i++)
      total = FMA(of_a[i], AT(group + i * stride + row), total);
    AT(sum + row) = total;
  }
}

static void V(pass_rectangle)(void *context, int64_t begin, int64_t end) {
  const V(pass) *pass = context;
  int64_t groups = (pass->matrix.columns - pass->left + GROUP - 1) / GROUP;
  for (int64_t piece = begin; piece < end; piece++) {
    ELEMENT *sum = V(start_sum)(pass, piece);
    int64_t last = groups * (piece + 1) / pass->pieces;
    for (int64_t group = groups * piece / pass->pieces; group < last; group++)
      V(pass_group)(pass, pass->left + group * GROUP, sum);
  }
}

/* Reflects the top row, given its `product` with the matrix, and completes the change that waits.
 */
static V(reflection) V(reflect_row)(const V(pass) * pass, ELEMENT *product) {
  int64_t left = pass->left, columns = pass->matrix.columns;
  int64_t first = ALIGNED(pass->top), rows = pass->matrix.rows;
  ELEMENT *row = pass->along[1], head = row[left], divisor = 1;
  V(reflection) found = V(aim)(row, left, columns);
  if (fabs((double)found.length) > PICK(0x1p-40, 0x1p-400)) {
    V(add_multiple)(product, -found.length, COLUMN(pass->matrix, left), first, rows);
    divisor = head - found.length;
  } else {
    /* Terms of the product may have underflowed. */
    V(start_sum)(pass, 0);
    for (int64_t column = left; column < columns && found.scale != 0; column++)
      V(add_multiple)(product, row[column], COLUMN(pass->matrix, column), first, rows);
  }
  V(set_multiple)
  (pass->down[1], found.scale == 0 ? 0 : found.scale / divisor, product, first, rows);
  ELEMENT overlap = (ELEMENT)V(dot)(pass->along[0], row, ALIGNED(left), columns);
  V(add_multiple)(pass->down[1], -found.scale * overlap, pass->vector, first, rows);
  return found;
}

static void V(bidiagonalise)(const tni_condensing *job) {
  V(pass) pass = V(first_pass)(job);
  int64_t rows = job->matrix.rows, columns = job->matrix.columns;
  for (int64_t step = 0;; step++) {
    V(reflection) found = V(aim_at)(V(settle_column)(&pass, step), pass.vector, step, rows);
    ((ELEMENT *)job->diagonal)[step] = found.length;
    ((ELEMENT *)job->scales)[step] = pass.scale = found.scale;
    if (step + 1 == columns) return;
    pass.top = step;
    int64_t left = pass.left = step + 1;
    ELEMENT *product = V(run_pass)(&pass, (rows - step) * (columns - left), V(pass_rectangle));
    found = V(reflect_row)(&pass, product);
    ((ELEMENT *)job->beside)[step] = found.length;
    ((ELEMENT *)job->scales_across)[step] = found.scale;
    if (job->across.data)
      memcpy(COLUMN(job->across, step) + left, pass.along[1] + left,
             (size_t)(columns - left) * sizeof(ELEMENT));
    V(retire_vector)(&pass);
  }
}
