/* The choice of a kernel, and of parts of the depth, goes by shape, layout and device alone, so a
 * result repeats exactly. */
#include "gpu/kernels/tiles.h"

#include <string.h>

enum {
  TILE_SIDE = 16, /* in blocks */
  TILE_STEP = 8,  /* terms */
  THIN = 16,      /* with fewer rows or columns, most of a tile would be idle */
  WARP = 32,
  /* The threads that keep a large GPU busy, and those that keep a few processor cores so. */
  HARDWARE_THREADS = 1 << 16,
  SOFTWARE_THREADS = 1 << 10,
  /* The terms of a thread. Short runs are more accurate, but their partial sums take memory. */
  SHORTEST_RUN = 64,
  STREAMED_RUN = 32, /* the lines of a matrix that a processor's prefetcher can follow at once */
  ACCURATE_RUN = 1024,
  LONGEST_RUN = 16384,
  CHEAP_PARTIALS = 1 << 24,
  FAN = 64 /* partial sums that a thread adds */
};

typedef struct method {
  bool by_tiles;
  int32_t rows, columns; /* of a thread's block */
  int64_t strands;       /* the neighbouring threads that share a run */
  int64_t run;           /* the longest that is wanted */
} method;

static int64_t least(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static int64_t most(int64_t a, int64_t b) {
  return a > b ? a : b;
}

/* A software renderer pays for each load, wherever from, and for barriers. */
static method software_method(const tni_sums *sums) {
  if (sums->rows > 2) return (method){false, sums->rows <= 4 ? 4 : 8, 8, 1, ACCURATE_RUN};
  return (method){false, 1, sums->columns > 2 ? 8 : 1, 1,
                  sums->right_along_depth ? ACCURATE_RUN : STREAMED_RUN};
}

static method hardware_method(const tni_sums *sums) {
  if (sums->rows < THIN || sums->columns < THIN) {
    bool shares = sums->right_along_depth && sums->depth >= 4 * (int64_t)WARP;
    return (method){false,
                    sums->rows == 1   ? 1
                    : sums->rows <= 4 ? 4
                                      : 8,
                    1, shares ? WARP : 1, ACCURATE_RUN};
  }
  bool is_large = sums->batch * sums->rows * sums->columns >= 32 * (int64_t)HARDWARE_THREADS &&
                  least(sums->rows, sums->columns) > 6 * (int64_t)TILE_SIDE;
  return (method){true, is_large ? 8 : 4, is_large ? 8 : 4, 1, ACCURATE_RUN};
}

/* How many terms of the depth go to a group, or to the strands of a block. */
static int64_t run_length(const tni_sums *sums, method method, int64_t threads, int64_t wanted) {
  int64_t terms = tni_groups_covering(sums->depth, method.strands);
  int64_t results = sums->batch * sums->rows * sums->columns * method.strands;
  int64_t runs = least(wanted / threads, terms / SHORTEST_RUN);
  runs = most(runs, least(tni_groups_covering(terms, method.run), CHEAP_PARTIALS / results));
  runs = most(runs, most(tni_groups_covering(terms, LONGEST_RUN), 1));
  return most(tni_groups_covering(terms, runs * TILE_STEP), 1) * TILE_STEP * method.strands;
}

tni_ending tni_plain_ending(tni_array result) {
  return (tni_ending){result, tni_array_or(NULL, 0), tn_value_int(1), tn_value_int(1), NULL};
}

static const char *shared_text(void) {
  const tni_shader_file *file = tni_shader_files;
  while (strcmp(file->path, "kernels/tiles.wgsl") != 0)
    file++;
  return file->text;
}

void tni_plan_ending(tni_plan *plan, const tni_ending *ending) {
  const double *bounds = ending->bounds;
  tni_plan_text(plan, shared_text());
  tni_plan_output(plan, "result", TNI_AS_VALUE, ending->result);
  tni_plan_input(plan, "addend", TNI_AS_VALUE, ending->addend);
  tni_plan_number(plan, "alpha", TNI_AS_VALUE, ending->alpha);
  tni_plan_number(plan, "beta", TNI_AS_VALUE, ending->beta);
  tni_plan_flag(plan, "CLAMPS", bounds != NULL);
  tni_plan_number(plan, "low", TNI_AS_VALUE, tn_value_float(bounds ? bounds[0] : 0));
  tni_plan_number(plan, "high", TNI_AS_VALUE, tn_value_float(bounds ? bounds[1] : 0));
}

/* One part is the result itself. */
static tni_ending ending_of_parts(tni_plan *plan, int64_t parts, const tni_ending *last) {
  if (parts == 1) return *last;
  int64_t sizes[] = {parts, tni_array_numel(&last->result)};
  tn_dtype dtype = tni_port_dtype(TNI_AS_VALUE, last->result.dtype);
  return tni_plain_ending(tni_plan_scratch(plan, dtype, (tn_ints){sizes, 2}));
}

void tni_plan_total(tni_plan *plan, tni_array partials, int64_t parts, const tni_ending *last) {
  int64_t count = tni_array_numel(&last->result);
  do {
    int64_t fewer = tni_groups_covering(parts, FAN);
    tni_ending ending = ending_of_parts(plan, fewer, last);
    tni_plan_kernel(plan, "tiles.add_parts", tni_port_dtype(TNI_AS_VALUE, last->result.dtype));
    tni_plan_input(plan, "partials", TNI_AS_VALUE, partials);
    tni_plan_ending(plan, &ending);
    tni_plan_index(plan, "parts", parts);
    tni_plan_index(plan, "fan", FAN);
    tni_plan_divisor(plan, "count", count);
    tni_plan_for_items(plan, fewer * count);
    partials = ending.result;
    parts = fewer;
  } while (parts > 1);
}

void tni_plan_sums(tni_plan *plan, const tni_sums *sums, const tni_ending *last) {
  if (plan->error || !tni_array_numel(&last->result)) return;
  bool is_software = plan->device->gpu && plan->device->gpu->facts.is_software;
  method method = is_software ? software_method(sums) : hardware_method(sums);
  int64_t side = method.by_tiles ? TILE_SIDE : 1;
  int64_t down = tni_groups_covering(sums->rows, side * method.rows);
  int64_t across = tni_groups_covering(sums->columns, side * method.columns);
  int64_t each_run = sums->batch * down * across * method.strands;
  int64_t run = run_length(sums, method, each_run * side * side,
                           is_software ? SOFTWARE_THREADS : HARDWARE_THREADS);
  int64_t runs = most(tni_groups_covering(sums->depth, run), 1);
  int64_t parts = runs * method.strands;
  tni_ending ending = ending_of_parts(plan, parts, last);

  tni_plan_kernel(plan, method.by_tiles ? sums->by_tiles : sums->by_blocks,
                  tni_port_dtype(TNI_AS_VALUE, last->result.dtype));
  tni_plan_input(plan, "left", TNI_AS_VALUE, tni_by_offset(sums->left));
  tni_plan_input(plan, "right", TNI_AS_VALUE, tni_by_offset(sums->right));
  tni_plan_ending(plan, &ending);
  sums->give(plan, sums->context);
  tni_plan_constant(plan, "ROWS", method.rows);
  tni_plan_constant(plan, "COLUMNS", method.columns);
  tni_plan_index(plan, "rows", sums->rows);
  tni_plan_index(plan, "columns", sums->columns);
  tni_plan_index(plan, "depth", sums->depth);
  tni_plan_index(plan, "run", run);
  tni_plan_index(plan, "left_row", sums->left_row);
  tni_plan_divisor(plan, "batch", sums->batch);
  tni_plan_divisor(plan, "down", down);
  tni_plan_divisor(plan, "across", across);
  tni_plan_divisor(plan, "strands", method.strands);
  tni_plan_number(plan, "left_along_depth", TNI_AS_BOOL, tn_value_bool(sums->left_along_depth));
  tni_plan_number(plan, "right_along_depth", TNI_AS_BOOL, tn_value_bool(sums->right_along_depth));
  (method.by_tiles ? tni_plan_for_groups : tni_plan_for_items)(plan, runs * each_run);
  if (parts > 1) tni_plan_total(plan, ending.result, parts, last);
}

tni_address tni_address_of(const tni_array *array) {
  const tni_buffer *buffer = (const tni_buffer *)array->storage->memory;
  return (tni_address){buffer ? buffer->handle : NULL,
                       (size_t)(array->offset * tni_element_bytes(array->dtype))};
}
