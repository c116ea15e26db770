/* Running extremes of one dtype. Define ELEMENT, NAMED(name) and IS_NAN(x). */

/* The later of two equal elements wins, and so does NaN. */
static inline bool NAMED(displaces)(ELEMENT next, ELEMENT best, bool largest) {
  return (largest ? next >= best : next <= best) | IS_NAN(next);
}

static inline void NAMED(run_along_row)(const running *job, int64_t start, bool largest) {
  const ELEMENT *elements = (const ELEMENT *)job->elements + start;
  ELEMENT *values = (ELEMENT *)job->values + start, best = elements[0];
  int64_t *indices = job->indices + start, where = 0, length = job->lines.length;
  for (int64_t at = 0; at < length; at++) {
    if (NAMED(displaces)(elements[at], best, largest)) {
      best = elements[at];
      where = at;
    }
    values[at] = best;
    indices[at] = where;
  }
}

static inline void NAMED(run_down_columns)(const running *job, int64_t start, int64_t width,
                                           bool largest) {
  const ELEMENT *elements = (const ELEMENT *)job->elements + start;
  ELEMENT *values = (ELEMENT *)job->values + start;
  int64_t *indices = job->indices + start, step = job->lines.inner, length = job->lines.length;
  memcpy(values, elements, (size_t)width * sizeof *values);
  memset(indices, 0, (size_t)width * sizeof *indices);
  for (int64_t row = 1; row < length; row++)
    for (int64_t at = row * step; at < row * step + width; at++) {
      bool wins = NAMED(displaces)(elements[at], values[at - step], largest);
      values[at] = *(wins ? &elements[at] : &values[at - step]);
      indices[at] = indices[at - step] + ((row - indices[at - step]) & -(int64_t)wins);
    }
}

static void NAMED(run_panels)(void *context, int64_t begin, int64_t end) {
  const running *job = context;
  tni_lines lines = job->lines;
  for (int64_t panel = begin; panel < end; panel++) {
    int64_t column = panel % job->panels * PANEL;
    int64_t start = panel / job->panels * lines.length * lines.inner + column;
    if (lines.inner > 1)
      NAMED(run_down_columns)(job, start, tni_part_size(lines.inner, column, PANEL), job->largest);
    else if (job->largest)
      NAMED(run_along_row)(job, start, true);
    else
      NAMED(run_along_row)(job, start, false);
  }
}

#undef ELEMENT
#undef NAMED
#undef IS_NAN
