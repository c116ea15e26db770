/* Packed products, as a template over T: see cpu/math/template.h. Only `add` and `fma` are T's own.
 */
#define MOVING(name) PICK(f32_##name, f64_##name)

static void V(pack_panel)(ELEMENT *to, const ELEMENT *from, tni_matrix right, int64_t depth,
                          int64_t columns) {
  if (right.column_stride == 1) {
    for (int64_t k = 0; k < depth; k++)
      MOVING(store)(to + k * LANES, MOVING(load_first)(from + k * right.row_stride, columns, 0));
    return;
  }
  if (columns < LANES) memset(to, 0, (size_t)depth * LANES * sizeof *to);
  for (int64_t first = 0; first < depth; first += PACKED_DEPTH) {
    int64_t last = first + tni_part_size(depth, first, PACKED_DEPTH);
    for (int64_t column = 0; column < columns; column++)
      for (int64_t k = first; k < last; k++)
        to[k * LANES + column] = from[k * right.row_stride + column * right.column_stride];
  }
}

static void V(pack_panels)(void *context, int64_t begin, int64_t end) {
  const product *job = context;
  const tni_gemm *gemm = job->gemm;
  for (int64_t column = begin * LANES; column < end * LANES; column += LANES) {
    ELEMENT *to = (ELEMENT *)job->packed + column * gemm->depth;
    const ELEMENT *from = (const ELEMENT *)gemm->right.data + column * gemm->right.column_stride;
    V(pack_panel)(to, from, gemm->right, gemm->depth, tni_part_size(gemm->columns, column, LANES));
  }
}

static void V(pack)(const tni_gemm *gemm, void *packed) {
  tni_parallel_for(tni_parts_covering(gemm->columns, LANES), 4 * gemm->depth * LANES,
                   V(pack_panels), &(product){.gemm = gemm, .packed = packed});
}

TNI_INLINE void V(deliver)(ELEMENT *to, T sum, int64_t columns, bool adds) {
  if (columns >= LANES)
    MOVING(store)(to, adds ? V(add)(sum, MOVING(load)(to)) : sum);
  else
    MOVING(store_first)(to, adds ? V(add)(sum, MOVING(load_first)(to, columns, 0)) : sum, columns);
}

/* Does the stretch of the depth that starts at `first`. `rows` and `panels` are constants. */
TNI_INLINE void V(tile)(product *job, int64_t first, int64_t row, int rows, int64_t panel,
                        int panels) {
  const tni_gemm *gemm = job->gemm;
  int64_t depth = gemm->depth, stride = gemm->left.row_stride;
  const ELEMENT *left = (const ELEMENT *)gemm->left.data + row * stride + first;
  const ELEMENT *right = (const ELEMENT *)job->packed + (panel * depth + first) * LANES;
  const char *upcoming = job->upcoming;
  T sums[TILE_ROWS];
#pragma GCC unroll 6
  for (int i = 0; i < rows * panels; i++)
    sums[i] = MOVING(splat)(0);
  const ELEMENT *end = left + tni_part_size(depth, first, MOST_DEPTH);
#pragma GCC unroll 2
  for (; left != end; left++, right += LANES) {
    if (rows >= 4) {
      __builtin_prefetch(upcoming, 0, 2);
      upcoming += job->pace;
    }
#pragma GCC unroll 6
    for (int i = 0; i < rows * panels; i++)
      sums[i] = V(fma)(MOVING(splat)(left[i % rows * stride]),
                       MOVING(load)(right + i / rows * depth * LANES), sums[i]);
  }
  job->upcoming = upcoming;
#pragma GCC unroll 6
  for (int i = 0; i < rows * panels; i++) {
    int64_t column = (panel + i / rows) * LANES;
    ELEMENT *to = (ELEMENT *)gemm->result.data + (row + i % rows) * gemm->result.row_stride;
    V(deliver)(to + column, sums[i], gemm->columns - column, job->adds || first > 0);
  }
}

/* The `rows` that are left over, for at most TILE_PANELS panels. */
static void V(last_rows)(product *job, int64_t first, int64_t row, int64_t panel, int64_t end) {
  int64_t rows = job->gemm->rows - row;
  if (rows >= 4) {
    for (int64_t at = panel; at < end; at++)
      V(tile)(job, first, row, 4, at, 1);
    row += 4;
  }
  for (; row + 2 <= job->gemm->rows && (end - panel) % 2 == 0; row += 2)
    for (int64_t at = panel; at < end; at += 2)
      V(tile)(job, first, row, 2, at, 2);
  for (; row < job->gemm->rows; row++) {
    if (end - panel == TILE_PANELS) V(tile)(job, first, row, 1, panel, TILE_PANELS);
    for (int64_t at = panel; end - panel < TILE_PANELS && at < end; at++)
      V(tile)(job, first, row, 1, at, 1);
  }
}

/* An item is TILE_PANELS panels. */
static void V(multiply_panels)(void *context, int64_t begin, int64_t end) {
  product own = *(const product *)context, *job = &own;
  int64_t whole = job->gemm->rows / TILE_ROWS * TILE_ROWS;
  int64_t panels = tni_parts_covering(job->gemm->columns, LANES);
  for (int64_t panel = begin * TILE_PANELS; panel < end * TILE_PANELS; panel += TILE_PANELS) {
    int64_t last = panel + tni_part_size(panels, panel, TILE_PANELS);
    for (int64_t first = 0; first == 0 || first < job->gemm->depth; first += MOST_DEPTH) {
      for (int64_t at = panel; at < last; at++) {
        if (job->follows)
          job->upcoming =
              (char *)((ELEMENT *)job->packed + ((at + 1) * job->gemm->depth + first) * LANES);
        for (int64_t row = 0; row < whole; row += TILE_ROWS)
          V(tile)(job, first, row, TILE_ROWS, at, 1);
      }
      if (whole < job->gemm->rows) V(last_rows)(job, first, whole, panel, last);
    }
  }
}

static void V(multiply)(const tni_gemm *gemm, const void *packed, bool adds) {
  int64_t tiles = gemm->rows > TILE_ROWS ? gemm->rows / TILE_ROWS : 1;
  tni_parallel_for(tni_parts_covering(gemm->columns, TILE_PANELS * LANES),
                   4 * TILE_PANELS * (gemm->rows + 1) * gemm->depth, V(multiply_panels),
                   &(product){gemm, (void *)packed, adds, packed,
                              tni_parts_covering(CACHE_LINE, tiles), .follows = true});
}

static void V(multiply_here)(const tni_gemm *gemm, const void *packed, bool adds,
                             tni_span upcoming) {
  int64_t steps =
      (gemm->rows + 2) / TILE_ROWS * tni_parts_covering(gemm->columns, LANES) * gemm->depth;
  int64_t pace = steps ? tni_parts_covering(upcoming.bytes, steps) : 0;
  product job = {gemm,
                 (void *)packed,
                 adds,
                 pace ? upcoming.data : packed,
                 pace < CACHE_LINE ? pace : CACHE_LINE,
                 .follows = false};
  V(multiply_panels)(&job, 0, tni_parts_covering(gemm->columns, TILE_PANELS * LANES));
}

const tni_packed_loops TNI_PER_ISA(TNI_JOIN(tni_packed, T)) = {V(pack), V(multiply),
                                                               V(multiply_here)};

#undef MOVING
