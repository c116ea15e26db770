/* Pooling, interpolation and grid sampling, at sizes that reach each way of filling the lanes. */
#include "support/checks.h"

/* Images of [2, channels, height, width], and a window that is half padded. */
typedef struct geometry {
  int64_t channels, height, width;
  int64_t kernel[2], stride[2];
} geometry;

static const geometry geometries[] = {{3, 7, 67, {3, 3}, {1, 1}},
                                      {2, 9, 70, {3, 3}, {2, 2}},
                                      {5, 6, 53, {2, 4}, {1, 5}},
                                      {1, 3, 4500, {1, 2}, {2, 1}},
                                      {37, 5, 9, {2, 3}, {2, 2}},
                                      {70, 4, 5, {3, 2}, {1, 2}},
                                      {2, 40, 90, {37, 41}, {9, 7}},
                                      {9, 2, 700, {2, 600}, {1, 290}},
                                      /* Long enough to list one period of their windows. */
                                      {2, 2, 9001, {2, 3}, {1, 2}},
                                      {1, 1, 20000, {1, 64}, {1, 30}},
                                      {17, 1, 6000, {1, 2}, {1, 1}}};
enum { GEOMETRIES = sizeof geometries / sizeof *geometries, VARIANTS = 2 * 2 * TNI_ISA_COUNT };

/* Small whole numbers, so that sums are exact and maxima tie. */
static tn_tensor *images_of(const geometry *shape) {
  return tn_to(tn_randint(-9, 9, TN_INTS(2, shape->channels, shape->height, shape->width)),
               TN_FLOAT64);
}

/* Chooses an instruction set, and gives `images` in a dtype and layout. NULL if it cannot run. */
static tn_tensor *variant_of(tn_tensor *images, int variant) {
  if (!tni_isa_supported(variant / 4)) return NULL;
  tni_active_isa = variant / 4;
  return tn_to(images, variant & 1 ? TN_FLOAT64 : TN_FLOAT32, .copy = true,
               .memory_format = variant & 2 ? "channels_last" : "contiguous_format");
}

static const double *elements_of(tn_tensor *tensor) {
  assert_null(tn_tensor_error(tensor));
  return tn_tensor_data(tn_contiguous(tn_to(tn_detach(tensor), TN_FLOAT64)));
}

static void assert_near(tn_tensor *actual, tn_tensor *expected, double tolerance) {
  const double *got = elements_of(actual);
  const double *wanted = elements_of(expected);
  assert_int_equal(tn_tensor_numel(actual), tn_tensor_numel(expected));
  for (int64_t at = 0, count = tn_tensor_numel(actual); at < count; at++)
    if (!(got[at] == wanted[at] || fabs(got[at] - wanted[at]) <= tolerance ||
          (isnan(got[at]) && isnan(wanted[at]))))
      fail_msg("%s: element %d is %g, not %g", tni_isa_name(tni_active_isa), (int)at, got[at],
               wanted[at]);
}

typedef struct pooled {
  tn_tensor *means, *maxima, *indices;
} pooled;

static void pool_window(const geometry *shape, const double *image, int64_t top, int64_t left,
                        double *mean, double *maximum, double *index) {
  double sum = 0;
  double count = 0;
  for (int64_t h = top < 0 ? 0 : top; h < top + shape->kernel[0] && h < shape->height; h++)
    for (int64_t w = left < 0 ? 0 : left; w < left + shape->kernel[1] && w < shape->width; w++) {
      double value = image[h * shape->width + w];
      sum += value;
      if (count++ > 0 && !(value > *maximum) && !isnan(value)) continue;
      *maximum = value;
      *index = (double)(h * shape->width + w);
    }
  *mean = sum / count;
}

static pooled pool_naively(const geometry *shape, tn_tensor *images) {
  int64_t rows = (shape->height - shape->kernel[0] % 2) / shape->stride[0] + 1;
  int64_t columns = (shape->width - shape->kernel[1] % 2) / shape->stride[1] + 1;
  tn_tensor *all = tn_empty(TN_INTS(3, 2, shape->channels, rows, columns), .dtype = TN_FLOAT64);
  double *to = tn_tensor_data(all);
  const double *from = elements_of(images);
  for (int64_t at = 0, count = tn_tensor_numel(all) / 3; at < count; at++)
    pool_window(shape, from + at / columns / rows * shape->height * shape->width,
                at / columns % rows * shape->stride[0] - shape->kernel[0] / 2,
                at % columns * shape->stride[1] - shape->kernel[1] / 2, &to[at], &to[count + at],
                &to[2 * count + at]);
  return (pooled){tn_select(all, 0, 0), tn_select(all, 0, 1), tn_select(all, 0, 2)};
}

static void pooling_agrees_with_plain_loops(void **state) {
  (void)state;
  for (const geometry *shape = geometries; shape < geometries + GEOMETRIES; shape++) {
    tn_tensor *images = images_of(shape);
    double *pixels = tn_tensor_data(images);
    pixels[5] = pixels[6] = NAN;
    pixels[tn_tensor_numel(images) - 1] = -INFINITY;
    pooled expected = pool_naively(shape, images);
    tn_ints kernel = {shape->kernel, 2};
    tn_ints stride = {shape->stride, 2};
    tn_ints padding = TN_INTS(shape->kernel[0] / 2, shape->kernel[1] / 2);
    for (int variant = 0; variant < VARIANTS; variant++) {
      tn_tensor *x = variant_of(images, variant);
      if (!x) continue;
      assert_near(tn_avg_pool2d(x, kernel, .stride = stride, .padding = padding,
                                .count_include_pad = false),
                  expected.means, 1e-6);
      assert_near(tn_max_pool2d(x, kernel, .stride = stride, .padding = padding), expected.maxima,
                  0);
      tn_max_pool2d_with_indices_results both =
          tn_max_pool2d_with_indices(x, kernel, .stride = stride, .padding = padding);
      assert_near(both.output, expected.maxima, 0);
      assert_near(both.indices, expected.indices, 0);
    }
  }
}

static tn_tensor *overlapping_means(tn_tensor *x) {
  return tn_avg_pool2d(x, TN_INTS(3), .stride = TN_INTS(1, 2), .padding = TN_INTS(1));
}

static tn_tensor *overlapping_maxima(tn_tensor *x) {
  return tn_max_pool2d(x, TN_INTS(3), .stride = TN_INTS(1, 2), .padding = TN_INTS(1));
}

static tn_tensor *enlarged(tn_tensor *x) {
  return tn_interpolate(x, .size = TN_INTS(11, 80), .mode = "bicubic");
}

static tn_tensor *shrunk(tn_tensor *x) {
  return tn_interpolate(x, .size = TN_INTS(4, 2), .mode = "bilinear", .antialias = true);
}

static tn_tensor *repeated(tn_tensor *x) {
  return tn_interpolate(x, .size = TN_INTS(12, 100));
}

static tn_tensor *warped(tn_tensor *x) {
  tn_tensor *theta =
      tn_reshape(DOUBLES(1, 0.5, 0, -0.25, 1, 0, 2, 0, 0.5, 0, 0.5, 0), TN_INTS(2, 2, 3));
  tn_tensor *grid =
      tn_affine_grid(tn_to(theta, tn_tensor_dtype(x)), TN_INTS(2, 1, 9, 33), .align_corners = true);
  return tn_grid_sample(x, grid, .mode = "bicubic", .padding_mode = "reflection");
}

static tn_tensor *(*const maps[])(tn_tensor *) = {
    overlapping_means, overlapping_maxima, enlarged, shrunk, repeated, warped};
enum { MAPS = sizeof maps / sizeof *maps };

static tn_tensor *pull_back(int map, tn_tensor *x, tn_tensor *upstream) {
  tn_tensor *leaf = tn_requires_grad_(tn_detach(x), true);
  tn_backward(tn_sum(tn_mul(maps[map](leaf), upstream)));
  return tn_tensor_grad(leaf);
}

/* Each map is linear, or for maxima linear near `x`, so <map(x), y> = <x, gradient for y>. */
static void gradients_are_transposes_on_every_instruction_set(void **state) {
  (void)state;
  for (int pair = 0; pair < 3 * MAPS; pair++) {
    tn_scope *inner = tn_scope_open();
    int map = pair % MAPS;
    tn_tensor *images = images_of(&geometries[pair / MAPS * 2]);
    tn_tensor *expected = maps[map](images);
    tn_tensor *upstream = tn_rand_like(expected);
    tn_tensor *gradient = pull_back(map, images, upstream);
    assert_near(tn_sum(tn_mul(images, gradient)), tn_sum(tn_mul(expected, upstream)), 1e-8);
    for (int variant = 0; variant < VARIANTS; variant++) {
      tn_tensor *x = variant_of(images, variant);
      if (!x) continue;
      /* float32 rounds the positions, and a gradient adds up to a hundred terms. */
      assert_near(maps[map](x), expected, variant & 1 ? 1e-12 : 1e-3);
      assert_near(pull_back(map, x, upstream), gradient, variant & 1 ? 1e-12 : 1e-3);
    }
    tn_scope_close(inner);
  }
}

/* The gradient of each pixel is from the definition: its share of every window that holds it. */
static void long_rows_repeat_their_windows(void **state) {
  (void)state;
  enum { LENGTH = 40003, KERNEL = 11, STRIDE = 7, PADDING = 5 };
  tn_tensor *whole = tn_randint(-99, 99, TN_INTS(1, 1, LENGTH));
  tn_tensor *x = tn_requires_grad_(tn_to(whole, TN_FLOAT64), true);
  tn_ints kernel = TN_INTS(KERNEL), stride = TN_INTS(STRIDE), padding = TN_INTS(PADDING);
  tn_tensor *means =
      tn_avg_pool1d(x, kernel, .stride = stride, .padding = padding, .count_include_pad = false);
  tn_tensor *upstream = tn_rand_like(means), *expected = tn_zeros_like(x);
  const double *terms = elements_of(upstream);
  double *sums = tn_tensor_data(expected);
  for (int64_t place = 0; place < tn_tensor_numel(means); place++) {
    int64_t start = place * STRIDE - PADDING, first = start < 0 ? 0 : start;
    int64_t end = start + KERNEL < LENGTH ? start + KERNEL : LENGTH;
    for (int64_t at = first; at < end; at++)
      sums[at] += terms[place] / (double)(end - first);
  }
  tn_backward(tn_sum(tn_mul(means, upstream)));
  assert_near(tn_tensor_grad(x), expected, 1e-12);
  assert_near(tn_avg_pool1d(whole, kernel, .stride = stride, .padding = padding,
                            .count_include_pad = false),
              tn_trunc(means), 0);
  assert_near(
      tn_max_pool1d(whole, kernel, .stride = stride, .padding = padding),
      tn_amax(tn_unfold(tn_pad(whole, TN_INTS(PADDING, PADDING), .value = -100), 2, KERNEL, STRIDE),
              .dim = TN_INTS(3)),
      0);
}

static void results_do_not_depend_on_the_threads(void **state) {
  (void)state;
  tn_tensor *images = tn_randn(TN_INTS(2, 37, 14, 30));
  for (int pair = 0; pair < 2 * MAPS; pair++) {
    int map = pair / 2;
    tn_tensor *x =
        tn_contiguous(images, .memory_format = pair % 2 ? "channels_last" : "contiguous_format");
    tn_set_num_threads(1);
    tn_tensor *alone = maps[map](x);
    tn_tensor *gradient = pull_back(map, x, alone);
    tn_set_num_threads(3);
    assert_near(maps[map](x), alone, 0);
    assert_near(pull_back(map, x, alone), gradient, 0);
  }
}

static void bytes_are_resampled_alike_on_every_instruction_set(void **state) {
  (void)state;
  tn_tensor *images = tn_randint(64, 192, TN_INTS(1, 3, 37, 41), .dtype = TN_UINT8);
  tn_tensor *expected = enlarged(images);
  assert_near(expected, enlarged(tn_to(images, TN_FLOAT64)), 1.25); /* two roundings */
  for (int variant = 0; variant < VARIANTS; variant += 2) {
    tn_tensor *x = variant_of(images, variant);
    if (x) assert_near(enlarged(tn_to(x, TN_UINT8)), expected, 0);
  }
}

static void long_averages_do_not_drift(void **state) {
  (void)state;
  tn_tensor *pair = tn_to(DOUBLES(0.3, 1.7), TN_FLOAT32);
  tn_tensor *rows = tn_contiguous(tn_expand(pair, TN_INTS(1, 200000, 2)));
  tn_tensor *channels = tn_transpose(rows, 1, 2);
  assert_near(tn_adaptive_avg_pool2d(rows, TN_INTS(1, TN_NO_INT)), pair, 1e-6);
  assert_near(tn_adaptive_avg_pool1d(channels, TN_INTS(1)), pair, 1e-6);
  assert_near(tn_adaptive_avg_pool1d(tn_contiguous(channels), TN_INTS(1)), pair, 1e-6);
  assert_values(tn_avg_pool1d(tn_full(TN_INTS(1, 768), 0.5, .dtype = TN_BFLOAT16), TN_INTS(768)),
                0.5);
}

static void large_integers_stay_exact(void **state) {
  (void)state;
  int64_t values[] = {(1LL << 53) + 1, (1LL << 53) + 5};
  tn_tensor *x = tn_tensor_copy_of(values, TN_INT64, TN_INTS(1, 2));
  assert_int_equal(*(int64_t *)tn_tensor_data(tn_max_pool1d(x, TN_INTS(2))), values[1]);
  assert_int_equal(*(int64_t *)tn_tensor_data(tn_avg_pool1d(x, TN_INTS(2))), (1LL << 53) + 3);
}

static void a_window_may_step_over_every_pixel(void **state) {
  (void)state;
  tn_tensor *x = LEAF(1, 2);
  tn_max_pool1d_with_indices_results both = tn_max_pool1d_with_indices(
      tn_unsqueeze(x, 0), TN_INTS(2), .padding = TN_INTS(1), .dilation = TN_INTS(3));
  assert_near(both.output, DOUBLES(-INFINITY), 0);
  assert_values(both.indices, -1);
  tn_backward(tn_sum(both.output));
  assert_values(tn_tensor_grad(x), 0, 0);
}

static void wild_coordinates_stay_inside_the_image(void **state) {
  (void)state;
  tn_tensor *image = tn_reshape(DOUBLES(1, 2, 3), TN_INTS(1, 1, 1, 3));
  tn_tensor *grid = tn_reshape(DOUBLES(NAN, 0, INFINITY, 0, -INFINITY, 0, 3e38, 0, -1e20, 0),
                               TN_INTS(1, 1, 5, 2));
  for (int variant = 0; variant < VARIANTS; variant++) {
    tn_tensor *x = variant_of(image, variant);
    if (!x) continue;
    tn_tensor *points = tn_to(grid, tn_tensor_dtype(x));
    assert_near(tn_grid_sample(x, points), DOUBLES(NAN, 0, 0, 0, 0), 0);
    assert_values(tn_grid_sample(x, points, .mode = "nearest"), 0, 0, 0, 0, 0);
    assert_values(tn_grid_sample(x, points, .padding_mode = "border"), 1, 3, 1, 3, 1);
    assert_near(tn_grid_sample(x, points, .mode = "bicubic", .padding_mode = "border"),
                DOUBLES(NAN, 3, 1, 3, 1), 0);
    tn_backward(
        tn_sum(tn_grid_sample(tn_requires_grad_(x, true), points, .padding_mode = "reflection")));
    assert_near(tn_sum(tn_tensor_grad(x)), DOUBLES(5), 1e-6);
  }
}

static void mistakes_are_named(void **state) {
  tn_tensor *x = tn_zeros(TN_INTS(1, 2, 3, 3));
  tn_max_pool2d(x, TN_INTS(4));
  assert_failed(state, TN_ERROR_SHAPE, "kernel_size [4, 4] does not fit in input f32[1,2,3,3]");
  tn_avg_pool2d(x, TN_INTS(2), .stride = TN_INTS(1, 0));
  assert_failed(state, TN_ERROR_VALUE, "stride must be at least 1, got [1, 0]");
  tn_max_pool2d(x, TN_INTS(3), .dilation = TN_INTS(INT64_MAX));
  assert_failed(state, TN_ERROR_SHAPE, "overflows");
  tn_max_pool2d(x, TN_INTS(2, TN_NO_INT));
  assert_failed(state, TN_ERROR_ARGUMENT, "item 1 of kernel_size must be a number, got none");
  tn_max_unpool2d(x, tn_full(TN_INTS(1, 2, 3, 3), 36, .dtype = TN_INT64), TN_INTS(2));
  assert_failed(state, TN_ERROR_INDEX, "index 36 is out of range for an output of 36 pixels");
  tn_interpolate(x, .size = TN_INTS(2, 2), .mode = "linear");
  assert_failed(state, TN_ERROR_SHAPE, "linear mode needs 3 axes, got f32[1,2,3,3]");
  tn_grid_sample(x, x);
  assert_failed(state, TN_ERROR_SHAPE, "grid must have 4 axes, the last of size 2");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(pooling_agrees_with_plain_loops),
      SCOPED(gradients_are_transposes_on_every_instruction_set),
      SCOPED(long_rows_repeat_their_windows),
      SCOPED(results_do_not_depend_on_the_threads),
      SCOPED(bytes_are_resampled_alike_on_every_instruction_set),
      SCOPED(long_averages_do_not_drift),
      SCOPED(large_integers_stay_exact),
      SCOPED(a_window_may_step_over_every_pixel),
      SCOPED(wild_coordinates_stay_inside_the_image),
      SCOPED(mistakes_are_named),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
