/* Householder's reflections, for one type T. */

typedef struct V(reflection) {
  ELEMENT scale;
  ELEMENT length; /* signed: all that the reflection leaves of its column */
} V(reflection);

/* Scales `head` and the `tail` by a power of two, so that their squares do not underflow, and gives
 * the inverse of that factor; or zero if the tail is clear. */
static double V(magnify)(double *head, ELEMENT *tail, int64_t count) {
  double largest = V(largest)(tail, count);
  if (largest == 0) return 0;
  int exponent = ilogb(fmax(largest, fabs(*head)));
  *head = scalbn(*head, -exponent);
  for (int64_t i = 0; i < count; i++)
    tail[i] = (ELEMENT)scalbn((double)tail[i], -exponent);
  return scalbn(1, exponent);
}

/* Turns `vector` into that of the reflection which would clear it after the row `top`, with its one
 * and the zeros before that. */
static V(reflection) V(aim)(ELEMENT *vector, int64_t top, int64_t rows) {
  double head = vector[top], unit = 1;
  vector[top] = 0;
  V(clear_before)(vector, top);
  double squares = V(dot)(vector, vector, ALIGNED(top), rows);
  if (squares < PICK(0x1p-80, 0x1p-900)) {
    unit = V(magnify)(&head, vector + top, rows - top);
    squares = V(dot)(vector, vector, ALIGNED(top), rows);
  }
  V(reflection) found = {0, (ELEMENT)head};
  if (unit != 0) {
    double length = -copysign(sqrt(head * head + squares), head);
    V(set_multiple)(vector, (ELEMENT)(1 / (head - length)), vector, ALIGNED(top), rows);
    found = (V(reflection)){(ELEMENT)((length - head) / length), (ELEMENT)(length * unit)};
  }
  vector[top] = 1;
  return found;
}

/* The same for a copy of `column`, in which it then stores the reflection. */
static V(reflection) V(aim_at)(ELEMENT *column, ELEMENT *vector, int64_t top, int64_t rows) {
  V(set_multiple)(vector, 1, column, ALIGNED(top), rows);
  V(reflection) found = V(aim)(vector, top, rows);
  memcpy(column + top, vector + top, (size_t)(rows - top) * sizeof *column);
  column[top] = found.length;
  return found;
}

static inline void V(reflect_group)(ELEMENT *group, int64_t stride, const ELEMENT *vector,
                                    ELEMENT scale, int64_t first, int64_t rows) {
  double along[GROUP] = {0};
  for (int64_t row = first; row < rows;) {
    PART sums[GROUP] = {{0}};
    for (int64_t end = smaller(row + RUN, rows); row < end; row += STEP) {
#pragma GCC unroll 4
      for (int i = 0; i < GROUP; i++)
        sums[i] = FMA(AT(vector + row), AT(group + i * stride + row), sums[i]);
    }
#pragma GCC unroll 4
    for (int i = 0; i < GROUP; i++)
      along[i] += V(total)(sums[i]);
  }
  PART factors[GROUP];
#pragma GCC unroll 4
  for (int i = 0; i < GROUP; i++)
    factors[i] = SPLAT(-scale * (ELEMENT)along[i]);
  for (int64_t row = first; row < rows; row += STEP) {
    PART v = AT(vector + row);
#pragma GCC unroll 4
    for (int i = 0; i < GROUP; i++)
      AT(group + i * stride + row) = FMA(factors[i], v, AT(group + i * stride + row));
  }
}

static void V(triangulate)(const tni_panel *padded, void *scales, void *room) {
  const tni_panel panel = *padded;
  ELEMENT *vector = room;
  for (int64_t step = 0; step < tni_shorter_side(&panel); step++) {
    ELEMENT scale = V(aim_at)(COLUMN(panel, step), vector, step, panel.rows).scale;
    ((ELEMENT *)scales)[step] = scale;
    int64_t next = step + 1, first = ALIGNED(step);
    for (; next + GROUP <= panel.columns; next += GROUP)
      V(reflect_group)(COLUMN(panel, next), panel.column_stride, vector, scale, first, panel.rows);
    for (; next < panel.columns; next++) {
      ELEMENT along = (ELEMENT)V(dot)(vector, COLUMN(panel, next), first, panel.rows);
      V(add_multiple)(COLUMN(panel, next), -scale * along, vector, first, panel.rows);
    }
  }
}

static void V(join)(void *triangle, const void *overlaps, const void *scales, int32_t count) {
  enum { WIDTH = TNI_BLOCK_WIDTH, PARTS = WIDTH / STEP };
  ELEMENT(*columns)[WIDTH] = triangle;
  for (int32_t next = 0; next < count; next++) {
    PART sums[PARTS] = {{0}};
    for (int32_t earlier = 0; earlier < next; earlier++) {
      PART overlap = SPLAT(((const ELEMENT *)overlaps)[next * WIDTH + earlier]);
#pragma GCC unroll 16
      for (int i = 0; i < PARTS; i++)
        sums[i] = FMA(overlap, AT(columns[earlier] + i * STEP), sums[i]);
    }
    ELEMENT scale = ((const ELEMENT *)scales)[next];
#pragma GCC unroll 16
    for (int i = 0; i < PARTS; i++)
      AT(columns[next] + i * STEP) = SPLAT(-scale) * sums[i];
    columns[next][next] = scale;
  }
}
