/* Convolution on the paths that small samples miss: tiles, oneDNN, blocks, planes, lanes and
 * threads. */
#include <complex.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "support/checks.h"
#include "tensor/tensor.h"

/* Two spatial axes, which have their own sizes and share the rest. */
typedef struct geometry {
  int64_t batch, groups, channels, filters, height, width;
  int64_t kernel_height, kernel_width, stride, padding, dilation;
} geometry;

enum { IMAGE, WEIGHT, RESPONSE, ROLES };

static int64_t places(geometry g, int64_t size, int64_t kernel) {
  return (size + 2 * g.padding - g.dilation * (kernel - 1) - 1) / g.stride + 1;
}

/* Small whole numbers, whose sums are exact in any order. */
static tn_tensor *whole_numbers(tn_ints sizes, tn_dtype dtype) {
  tn_tensor *real = tn_to(tn_randint(-2, 3, sizes), dtype);
  if (tni_category_of(dtype) != TNI_COMPLEX) return real;
  return tn_add(real, tn_mul(tn_to(tn_randint(-2, 3, sizes), dtype), tn_value_complex(0, 1)));
}

static void make_operands(geometry g, tn_dtype dtype, tn_tensor **operands) {
  int64_t filters = g.groups * g.filters;
  operands[IMAGE] =
      whole_numbers(TN_INTS(g.batch, g.groups * g.channels, g.height, g.width), dtype);
  operands[WEIGHT] =
      whole_numbers(TN_INTS(filters, g.channels, g.kernel_height, g.kernel_width), dtype);
  operands[RESPONSE] = whole_numbers(TN_INTS(g.batch, filters, places(g, g.height, g.kernel_height),
                                             places(g, g.width, g.kernel_width)),
                                     dtype);
}

/* Each of the three from the other two, by the definition, in complex128. The image conjugates
 * nothing, as the transposed convolution, and the weight is a gradient. */
static void define(geometry g, tn_tensor *const *operands, tn_tensor **sums) {
  const double complex *in[ROLES];
  double complex *out[ROLES];
  for (int role = 0; role < ROLES; role++) {
    in[role] = tn_tensor_data(tn_to(operands[role], TN_COMPLEX128));
    sums[role] = tn_zeros(tn_tensor_sizes(operands[role]), .dtype = TN_COMPLEX128);
    out[role] = tn_tensor_data(sums[role]);
  }
  int64_t rows = places(g, g.height, g.kernel_height), columns = places(g, g.width, g.kernel_width);
  int64_t taps = g.kernel_height * g.kernel_width;
  for (int64_t r = 0; r < tn_tensor_numel(operands[RESPONSE]); r++) {
    int64_t map = r / (rows * columns), filter = map % (g.groups * g.filters);
    for (int64_t tap = 0; tap < taps; tap++) {
      int64_t y = r / columns % rows * g.stride + tap / g.kernel_width * g.dilation - g.padding;
      int64_t x = r % columns * g.stride + tap % g.kernel_width * g.dilation - g.padding;
      if (y < 0 || y >= g.height || x < 0 || x >= g.width) continue;
      for (int64_t channel = 0; channel < g.channels; channel++) {
        int64_t i = ((map / g.filters * g.channels + channel) * g.height + y) * g.width + x;
        int64_t w = (filter * g.channels + channel) * taps + tap;
        out[RESPONSE][r] += in[IMAGE][i] * in[WEIGHT][w];
        out[IMAGE][i] += in[RESPONSE][r] * in[WEIGHT][w];
        out[WEIGHT][w] += in[RESPONSE][r] * conj(in[IMAGE][i]);
      }
    }
  }
}

static tn_tensor *convolve(geometry g, tn_tensor *image, tn_tensor *weight, tn_tensor *bias) {
  return tn_conv2d(image, weight, .bias = bias, .stride = TN_INTS(g.stride),
                   .padding = TN_INTS(g.padding), .dilation = TN_INTS(g.dilation),
                   .groups = g.groups);
}

static tn_tensor *transposed(geometry g, tn_tensor *response, tn_tensor *weight, tn_tensor *bias) {
  int64_t reach[] = {g.dilation * (g.kernel_height - 1) + 1, g.dilation * (g.kernel_width - 1) + 1};
  tn_ints rest = TN_INTS((g.height + 2 * g.padding - reach[0]) % g.stride,
                         (g.width + 2 * g.padding - reach[1]) % g.stride);
  return tn_conv_transpose2d(response, weight, .bias = bias, .stride = TN_INTS(g.stride),
                             .padding = TN_INTS(g.padding), .output_padding = rest,
                             .dilation = TN_INTS(g.dilation), .groups = g.groups);
}

static tn_tensor *weight_gradient(geometry g, tn_tensor *const *operands) {
  tn_tensor *weight = tn_requires_grad_(tn_clone(operands[WEIGHT]), true);
  tn_tensor *response = convolve(g, operands[IMAGE], weight, NULL);
  tn_backward_options options = {TN_BACKWARD_FIELDS, .output_grads = {&operands[RESPONSE], 1}};
  assert_int_equal(tn_differentiate(&response, 1, &options, NULL, NULL), TN_OK);
  return tn_tensor_grad(weight);
}

static bool is_same(tn_tensor *got, tn_tensor *expected) {
  return !tn_tensor_error(got) && tni_same_sizes(&got->spec, &expected->spec) &&
         tn_item(tn_all(tn_eq(got, expected))) == 1;
}

/* Integers wrap, and floating numbers round once. */
static void assert_exact(tn_tensor *got, tn_tensor *exact, tn_tensor *bias) {
  tn_dtype dtype = tn_tensor_dtype(got);
  if (bias) exact = tn_add(exact, tn_view(bias, TN_INTS(-1, 1, 1)));
  if (!tni_is_inexact(dtype)) exact = tn_to(tn_real(exact), TN_INT64);
  assert_true(is_same(got, tn_to(exact, dtype)));
}

static void check_geometry(geometry g, tn_dtype dtype) {
  tn_tensor *operands[ROLES], *sums[ROLES];
  make_operands(g, dtype, operands);
  define(g, operands, sums);
  tn_tensor *of_filters = whole_numbers(TN_INTS(g.groups * g.filters), dtype);
  tn_tensor *of_channels = whole_numbers(TN_INTS(g.groups * g.channels), dtype);
  for (int last = 0; last < 2; last++) {
    for (int role = 0; last && role < ROLES; role++)
      operands[role] = tn_clone(operands[role], .memory_format = "channels_last");
    tn_tensor *response = convolve(g, operands[IMAGE], operands[WEIGHT], of_filters);
    assert_exact(response, sums[RESPONSE], of_filters);
    assert_exact(transposed(g, operands[RESPONSE], operands[WEIGHT], of_channels), sums[IMAGE],
                 of_channels);
    if (tni_is_inexact(dtype)) assert_exact(weight_gradient(g, operands), sums[WEIGHT], NULL);
    if (last && !operands[IMAGE]->contiguous) assert_int_equal(response->strides[1], 1);
  }
}

/* Large enough for oneDNN, and with too few channels for tiles. */
static const geometry ordinary = {6, 1, 12, 12, 15, 14, 3, 3, 1, 1, 1};

static void every_method_follows_the_definition(void **state) {
  (void)state;
  const geometry geometries[] = {
      ordinary,
      {2, 2, 16, 16, 23, 21, 3, 2, 2, 2, 2}, /* groups, strides and gaps */
      {6, 1, 16, 16, 96, 96, 1, 1, 1, 0, 1}, /* a batch in slices */
      {1, 1, 33, 9, 21, 25, 3, 3, 1, 0, 1},  /* several blocks of rows and of columns */
      {1, 1, 2, 8, 1, 340, 1, 300, 1, 0, 1}, /* more taps than a block has rows */
      {20, 2, 3, 9, 4, 5, 2, 3, 1, 1, 1},    /* small images that share a product */
      {2, 2, 3, 2, 50, 47, 3, 4, 1, 2, 2},   /* planes */
      {2, 2, 9, 3, 41, 38, 5, 3, 3, 1, 2},
      {2, 1, 20, 9, 12, 13, 1, 1, 1, 0, 1}, /* the image is its own matrix */
      {2, 21, 1, 1, 9, 170, 3, 3, 2, 1, 1}, /* depthwise, in several stretches */
      {2, 40, 1, 1, 24, 26, 5, 5, 1, 2, 1},
      {1, 9, 1, 1, 3, 4, 2, 2, 3, 7, 4}, /* places that meet only padding */
      {1, 2, 2, 3, 3, 4, 2, 2, 3, 7, 4},
  };
  for (size_t i = 0; i < TNI_COUNT_OF(geometries); i++) {
    check_geometry(geometries[i], TN_FLOAT32);
    check_geometry(geometries[i], TN_FLOAT64);
  }
}

static void tiles_follow_the_definition(void **state) {
  (void)state;
  const geometry geometries[] = {
      {1, 1, 35, 37, 7, 5, 3, 3, 1, 1, 1},   /* Winograd's, with partial tiles and vectors */
      {5, 1, 32, 33, 29, 30, 3, 3, 1, 2, 1}, /* slabs that span samples, and shared weights */
      {2, 2, 70, 32, 6, 9, 3, 3, 1, 0, 1},   /* groups, and two chunks */
      {1, 1, 32, 32, 4, 150, 3, 3, 1, 1, 1}, /* a row of several blocks */
      {3, 1, 120, 34, 9, 8, 3, 3, 2, 1, 1},  /* phases, and two chunks */
      {2, 1, 33, 32, 11, 14, 2, 3, 3, 4, 2}, /* phases without taps, and places in the padding */
      {3, 1, 32, 32, 31, 27, 2, 4, 1, 2, 1}, /* joined pixels, in several slabs */
      {2, 2, 3, 32, 21, 4, 5, 7, 2, 3, 1},   /* those of a weight, over both edges at once */
      {2, 1, 32, 32, 1, 900, 1, 3, 2, 0, 5}, /* slabs along the width */
      {3, 1, 300, 40, 5, 5, 1, 1, 1, 0, 1},  /* one tap */
  };
  tni_isa best = tni_active_isa;
  for (tni_isa isa = 0; isa < TNI_ISA_COUNT; isa++) {
    if (!tni_isa_supported(isa)) continue;
    tni_active_isa = isa;
    for (size_t i = 0; i < TNI_COUNT_OF(geometries); i++)
      check_geometry(geometries[i], TN_FLOAT32);
  }
  tni_active_isa = best;
}

/* Winograd's differences would turn an infinity into NaN, and so would the zeros around an edge. */
static void tiles_leave_infinities_as_they_are(void **state) {
  (void)state;
  geometry g = {1, 1, 32, 32, 6, 6, 3, 3, 1, 1, 1};
  tn_tensor *operands[ROLES] = {tn_ones(TN_INTS(1, 32, 6, 6)), tn_ones(TN_INTS(32, 32, 3, 3)),
                                tn_ones(TN_INTS(1, 32, 6, 6))};
  ((float *)tn_tensor_data(operands[IMAGE]))[2 * 6 + 2] = INFINITY;
  ((float *)tn_tensor_data(operands[WEIGHT]))[33 * 9] = -1;
  tn_tensor *results[] = {convolve(g, operands[IMAGE], operands[WEIGHT], NULL),
                          transposed(g, operands[IMAGE], operands[WEIGHT], NULL),
                          weight_gradient(g, operands)};
  for (size_t i = 0; i < TNI_COUNT_OF(results); i++) {
    assert_values(tn_sum(tn_isposinf(results[i])), 32 * 9);
    assert_values(tn_sum(tn_isnan(results[i])), 0);
  }
}

static void tiles_keep_masks_and_signs(void **state) {
  (void)state;
  geometry g = {1, 1, 32, 32, 8, 8, 3, 3, 1, 1, 1};
  tn_tensor *image = tn_rand(TN_INTS(1, 32, 8, 8)), *causal = tn_randn(TN_INTS(32, 32, 3, 3));
  tn_zero_(tn_select(causal, 2, 2));
  tn_tensor *before = tn_narrow(convolve(g, image, causal, NULL), 2, 0, 4);
  tn_fill_(tn_narrow(image, 2, 4, 1), 1e6);
  tn_tensor *after = tn_narrow(convolve(g, image, causal, NULL), 2, 0, 4);
  assert_values(tn_sum(tn_ne(before, after)), 0);

  tn_tensor *sparse = tn_mul(tn_pow(tn_rand_like(image), 4000), 1e8);
  assert_values(tn_sum(tn_lt(convolve(g, sparse, tn_rand_like(causal), NULL), 0)), 0);
}

static void every_dtype_and_instruction_set_follows_it(void **state) {
  (void)state;
  for (tn_dtype dtype = TN_UINT8; dtype <= TN_COMPLEX128; dtype++)
    check_geometry((geometry){2, 2, 3, 4, 13, 12, 3, 2, 1, 1, 2}, dtype);
  for (tni_isa isa = 0; isa < TNI_ISA_COUNT; isa++) {
    if (!tni_isa_supported(isa)) continue;
    tni_active_isa = isa;
    check_geometry((geometry){2, 37, 1, 1, 7, 9, 3, 2, 2, 1, 1}, TN_FLOAT32);
    check_geometry((geometry){2, 37, 1, 1, 7, 9, 3, 2, 1, 2, 2}, TN_FLOAT64);
    check_geometry((geometry){2, 2, 2, 3, 17, 19, 3, 2, 2, 1, 1}, TN_FLOAT32);
  }
}

static void sums_do_not_depend_on_the_threads(void **state) {
  (void)state;
  const geometry geometries[] = {{6, 1, 5, 7, 30, 30, 3, 3, 1, 1, 1},
                                 {6, 1, 9, 7, 30, 30, 3, 3, 1, 1, 1},
                                 {40, 64, 1, 1, 5, 5, 3, 3, 1, 1, 1},
                                 {6, 1, 32, 64, 30, 30, 3, 3, 1, 1, 1},
                                 {6, 1, 32, 64, 30, 30, 3, 3, 2, 1, 1}};
  for (size_t i = 0; i < TNI_COUNT_OF(geometries); i++) {
    tn_tensor *operands[ROLES], *results[2][ROLES];
    make_operands(geometries[i], geometries[i].channels < 32 ? TN_FLOAT64 : TN_FLOAT32, operands);
    for (int role = 0; role < ROLES; role++)
      operands[role] = tn_randn_like(operands[role]);
    for (int run = 0; run < 2; run++) {
      tn_set_num_threads(run ? 3 : 1);
      results[run][IMAGE] = transposed(geometries[i], operands[RESPONSE], operands[WEIGHT], NULL);
      results[run][WEIGHT] = weight_gradient(geometries[i], operands);
      results[run][RESPONSE] = convolve(geometries[i], operands[IMAGE], operands[WEIGHT], NULL);
    }
    for (int role = 0; role < ROLES; role++)
      assert_true(is_same(results[0][role], results[1][role]));
  }
}

/* A convolution and its expected result, of which any leading columns make another. */
typedef struct trial {
  tn_tensor *image, *weight, *expected;
  int64_t first, count;
  bool passed;
} trial;

enum { SHORTEST = 128, LONGEST = 400 };

static trial make_trial(void) {
  tn_tensor *image = whole_numbers(TN_INTS(1, 64, LONGEST), TN_FLOAT32);
  tn_tensor *weight = whole_numbers(TN_INTS(128, 64, 1), TN_FLOAT32);
  return (trial){image, weight, tn_matmul(tn_select(weight, 2, 0), image), SHORTEST, 1, false};
}

static void *try_lengths(void *context) {
  trial *trial = context;
  trial->passed = true;
  for (int64_t length = trial->first; length < trial->first + trial->count; length++) {
    tn_scope *own = tn_scope_open();
    trial->passed &= is_same(tn_conv1d(tn_narrow(trial->image, 2, 0, length), trial->weight),
                             tn_narrow(trial->expected, 2, 0, length));
    tn_scope_close(own);
  }
  return NULL;
}

/* There are more geometries than plans that are kept, so some go while others are in use. */
static void threads_share_and_replace_plans(void **state) {
  (void)state;
  tn_set_num_threads(1);
  trial first = make_trial(), second = first;
  first.count = LONGEST - SHORTEST;
  second.count = 16;
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, try_lengths, &first), 0);
  bool passed = true;
  for (int round = 0; round < 4; round++) {
    try_lengths(&second);
    passed &= second.passed;
  }
  assert_int_equal(pthread_join(thread, NULL), 0);
  assert_true(passed && first.passed);
}

static void a_forked_child_convolves(void **state) {
  (void)state;
  trial trial = make_trial();
  try_lengths(&trial);
  pid_t child = fork();
  if (child == 0) {
    alarm(60);
    trial.count = 2;
    try_lengths(&trial);
    _exit(!trial.passed);
  }
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

static void each_allocation_may_fail(void **state) {
  geometry fresh = ordinary;
  fresh.height++;
  const geometry geometries[] = {
      fresh, {2, 16, 1, 1, 20, 20, 3, 3, 1, 1, 1}, {3, 1, 32, 32, 20, 20, 3, 3, 1, 1, 1}};
  for (size_t i = 0; i < TNI_COUNT_OF(geometries); i++) {
    tn_tensor *operands[ROLES];
    make_operands(geometries[i], TN_BFLOAT16, operands);
    bool refused = true;
    for (int64_t allowed = 0; refused; allowed++) {
      tni_fail_allocations_after(allowed);
      tn_tensor *response = convolve(geometries[i], operands[IMAGE], operands[WEIGHT], NULL);
      refused = tni_fail_allocations_after(-1);
      assert_int_equal(tn_error_status(tn_tensor_error(response)),
                       refused ? TN_ERROR_MEMORY : TN_OK);
      tn_scope_clear_error(*state);
    }
  }
}

/* Planes multiply unused cells by zero, which must not show. */
static void an_infinity_reaches_only_its_own_terms(void **state) {
  (void)state;
  geometry g = {1, 1, 1, 1, 9, 9, 2, 2, 1, 0, 1};
  tn_tensor *operands[ROLES] = {tn_ones(TN_INTS(1, 1, 9, 9)), tn_ones(TN_INTS(1, 1, 2, 2)),
                                tn_ones(TN_INTS(1, 1, 8, 8))};
  ((float *)tn_tensor_data(operands[IMAGE]))[8] = INFINITY;
  tn_tensor *gradient = weight_gradient(g, operands);
  assert_values(tn_clamp_max(gradient, 99), 64, 99, 64, 64);
  tn_tensor *image = transposed(g, operands[RESPONSE], gradient, NULL);
  assert_values(tn_sum(tn_isfinite(image)), 81 - 64);
}

static void empty_sums_leave_the_bias(void **state) {
  (void)state;
  tn_tensor *weight = tn_requires_grad_(tn_ones(TN_INTS(2, 1, 2), .dtype = TN_FLOAT64), true);
  tn_tensor *none = tn_conv1d(tn_ones(TN_INTS(0, 1, 3), .dtype = TN_FLOAT64), weight);
  assert_values(tn_grad_of(tn_sum(none), weight, false), 0, 0, 0, 0);
  assert_values(tn_conv1d(tn_ones(TN_INTS(1, 0, 3), .dtype = TN_FLOAT64),
                          tn_ones(TN_INTS(2, 0, 2), .dtype = TN_FLOAT64), .bias = DOUBLES(5, 7)),
                5, 5, 7, 7);
}

static void settings_may_be_huge(void **state) {
  int64_t huge = INT64_C(1) << 61;
  tn_tensor *image = tn_view(DOUBLES(3, 5), TN_INTS(1, 1, 2));
  tn_tensor *weight = tn_view(DOUBLES(2), TN_INTS(1, 1, 1));
  assert_values(tn_conv1d(image, weight, .stride = TN_INTS(huge), .padding = TN_INTS(huge)), 0, 6,
                0);
  assert_values(tn_conv1d(image, weight, .stride = TN_INTS(INT64_MAX), .dilation = TN_INTS(huge)),
                6);
  tn_conv1d(image, weight, .padding = TN_INTS(INT64_MAX));
  assert_failed(state, TN_ERROR_SHAPE, "conv1d: the sizes overflow along spatial axis 0");
}

static void refusals_name_their_cause(void **state) {
  tn_tensor *image = tn_ones(TN_INTS(1, 4, 5, 5)), *weight = tn_ones(TN_INTS(4, 4, 3, 3));
  tn_conv2d(image, weight, .groups = 2);
  assert_failed(state, TN_ERROR_SHAPE,
                "conv2d: cannot match the channels of input f32[1,4,5,5] with weight "
                "f32[4,4,3,3]: 4 != 8");
  tn_conv2d(image, weight, .dilation = TN_INTS(1, 3));
  assert_failed(state, TN_ERROR_SHAPE,
                "spans 7 along spatial axis 1, but the padded size is only 5");
  tn_conv2d(image, weight, .stride = TN_INTS(1, 1, 1));
  assert_failed(state, TN_ERROR_VALUE, "stride must be one number or two, got [1, 1, 1]");
  tn_conv2d_padding(image, weight, .padding = "same", .stride = TN_INTS(2));
  assert_failed(state, TN_ERROR_VALUE, "stride must be 1 for padding \"same\"");
  tn_conv_transpose2d(image, weight, .output_padding = TN_INTS(1));
  assert_failed(state, TN_ERROR_VALUE, "output_padding must be less than stride 1 or dilation 1");
  tn_conv2d(image, weight, .bias = tn_ones(TN_INTS(3)));
  assert_failed(state, TN_ERROR_SHAPE, "with bias f32[3]: 4 != 3");
  tn_fold(tn_ones(TN_INTS(4, 8)), TN_INTS(4), TN_INTS(2));
  assert_failed(state, TN_ERROR_SHAPE, "a multiple of 4 rows, for the taps of the kernel, and 9");
}

/* A convolution is a product with the unfolded image, and its transpose folds one. */
static void patches_agree_with_convolution(void **state) {
  (void)state;
  geometry g = {2, 1, 3, 2, 150, 131, 3, 2, 2, 2, 2};
  tn_tensor *operands[ROLES], *sums[ROLES];
  make_operands(g, TN_FLOAT32, operands);
  define(g, operands, sums);
  tn_tensor *weight = tn_flatten(operands[WEIGHT], .start_dim = 1);
  tn_ints two = TN_INTS(2), kernel = TN_INTS(3, 2);
  tn_tensor *patches =
      tn_nn_unfold(operands[IMAGE], kernel, .dilation = two, .padding = two, .stride = two);
  assert_exact(tn_matmul(weight, patches), tn_flatten(sums[RESPONSE], .start_dim = 2), NULL);
  patches = tn_matmul(tn_t(weight), tn_flatten(operands[RESPONSE], .start_dim = 2));
  assert_exact(tn_fold(patches, TN_INTS(g.height, g.width), kernel, .dilation = two, .padding = two,
                       .stride = two),
               sums[IMAGE], NULL);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(every_method_follows_the_definition),
      SCOPED(tiles_follow_the_definition),
      SCOPED(tiles_leave_infinities_as_they_are),
      SCOPED(tiles_keep_masks_and_signs),
      SCOPED(every_dtype_and_instruction_set_follows_it),
      SCOPED(sums_do_not_depend_on_the_threads),
      SCOPED(threads_share_and_replace_plans),
      SCOPED(a_forked_child_convolves),
      SCOPED(each_allocation_may_fail),
      SCOPED(an_infinity_reaches_only_its_own_terms),
      SCOPED(empty_sums_leave_the_bias),
      SCOPED(settings_may_be_huge),
      SCOPED(refusals_name_their_cause),
      SCOPED(patches_agree_with_convolution),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
