/* Padding, triangles and strided copies: their threaded paths against plain loops, extreme
 * arguments and messages. */
#include "support/checks.h"

enum { FILLER = 99 };

static const tn_dtype one_of_each_size[] = {TN_UINT8, TN_INT16, TN_FLOAT32, TN_INT64,
                                            TN_COMPLEX128};

/* Neighbours differ, and every value fits in a byte. */
static tn_tensor *numbered(tn_ints sizes, tn_dtype dtype) {
  tn_tensor *tensor = tn_empty(sizes, .dtype = TN_INT64);
  int64_t *data = tn_tensor_data(tensor);
  for (int64_t i = 0; i < tn_tensor_numel(tensor); i++)
    data[i] = 1 + i * 7 % 97;
  return tn_to(tensor, dtype);
}

/* The elements in row-major order. */
static const int64_t *elements(tn_tensor *tensor) {
  assert_string_equal(tn_error_message(tn_tensor_error(tensor)), "");
  return tn_tensor_data(tn_contiguous(tn_to(tensor, TN_INT64)));
}

/* Where a position that may be beyond the ends of an axis comes from, or -1. */
static int64_t source_position(int64_t position, int64_t size, const char *mode) {
  if (position >= 0 && position < size) return position;
  if (!strcmp(mode, "reflect")) return position < 0 ? -position : 2 * (size - 1) - position;
  if (!strcmp(mode, "replicate")) return position < 0 ? 0 : size - 1;
  return strcmp(mode, "circular") ? -1 : (position + size) % size;
}

static void check_padded_images(tn_tensor *images, tn_ints pad, const char *mode) {
  tn_tensor *padded = tn_pad(images, pad, mode, strcmp(mode, "constant") ? 0 : FILLER);
  const int64_t *actual = elements(padded);
  const int64_t *input = elements(images);
  const int64_t *from = tn_tensor_sizes(images).data;
  const int64_t *to = tn_tensor_sizes(padded).data;
  for (int64_t plane = 0; plane < to[0] * to[1]; plane++) {
    for (int64_t i = 0; i < to[2] * to[3]; i++) {
      int64_t row = source_position(i / to[3] - pad.data[2], from[2], mode);
      int64_t column = source_position(i % to[3] - pad.data[0], from[3], mode);
      int64_t expected =
          row < 0 || column < 0 ? FILLER : input[(plane * from[2] + row) * from[3] + column];
      if (*actual++ != expected) fail_msg("%s: plane %d, position %d", mode, (int)plane, (int)i);
    }
  }
}

static void padding_matches_plain_loops(void **state) {
  (void)state;
  static const char *const modes[] = {"constant", "reflect", "replicate", "circular"};
  for (int i = 0; i < 4; i++) {
    tn_dtype dtype = one_of_each_size[i + 1];
    tn_tensor *images = numbered(TN_INTS(2, 5, 101, 77), dtype);
    check_padded_images(images, TN_INTS(1, 40, 3, 2), modes[i]);
    check_padded_images(tn_contiguous(images, .memory_format = "channels_last"),
                        TN_INTS(2, 1, 0, 7), modes[i]);
    check_padded_images(tn_mT(images), TN_INTS(0, 0, 5, 1), modes[i]);
    /* Threads start in the middle of these rows. */
    tn_tensor *wide = numbered(TN_INTS(1, 1, 2, 40009), TN_UINT8);
    check_padded_images(wide, TN_INTS(20000, 333, 0, 0), modes[i]);
    check_padded_images(wide, TN_INTS(0, 0, 1, 1), modes[i]);
  }
}

/* Padding is linear, so <pad(x), y> = <x, gradient for y>. Whole numbers keep both exact. */
static void gradients_fold_the_borders_back(void **state) {
  (void)state;
  const char *modes[] = {"reflect", "replicate", "circular"};
  const tn_ints pads[] = {TN_INTS(3, 2, 1, 4), TN_INTS(0, 0, 5, 0), TN_INTS(4, -3, -1, 2)};
  for (int form = 0; form < 18; form++) {
    tn_tensor *x =
        tn_to(tn_randint(-9, 9, TN_INTS(3, 20, 31, 40)), form % 2 ? TN_FLOAT64 : TN_FLOAT32,
              .memory_format = form % 2 ? "channels_last" : "contiguous_format");
    tn_tensor *padded =
        tn_pad(tn_requires_grad_(x, true), pads[form / 6], .mode = modes[form / 2 % 3]);
    tn_tensor *product = tn_sum(tn_mul(padded, tn_randint(-9, 9, tn_tensor_sizes(padded))));
    assert_values(tn_sum(tn_mul(x, tn_grad_of(product, x, false))), tn_item(product));
  }
}

static void padding_explains_what_it_refuses(void **state) {
  tn_tensor *x = tn_ones(TN_INTS(2, 3));
  tn_pad(x, TN_INTS(3, 0), "reflect");
  assert_failed(state, TN_ERROR_SHAPE, "[3, 0] must be less than the size of its axis of f32[2,3]");
  tn_pad(x, TN_INTS(2, -2), "circular");
  assert_failed(state, TN_ERROR_SHAPE, "would wrap more than once");
  tn_pad(x, TN_INTS(-2, -2), "replicate");
  assert_failed(state, TN_ERROR_SHAPE, "by -2 and -2: its size would be negative");
  tn_pad(x, TN_INTS(-4, 2));
  assert_failed(state, TN_ERROR_SHAPE, "cuts off more than f32[2,3] has");
  tn_pad(tn_ones(TN_INTS(2, 0)), TN_INTS(1, 1), "replicate");
  assert_failed(state, TN_ERROR_SHAPE, "only the first axis may be empty");
  tn_pad(x, TN_INTS(INT64_MAX, INT64_MAX));
  assert_failed(state, TN_ERROR_SHAPE, "too large");
}

static void extreme_offsets_and_shifts_do_not_overflow(void **state) {
  tn_tensor *x = tn_view(DOUBLES(1, 2, 3, 4, 5, 6), TN_INTS(2, 3));
  const int64_t far = INT64_MAX - (1 << 20); /* a multiple of 3 */
  assert_values(tn_roll(x, TN_INTS(far + 1, far), .dims = TN_INTS(1, 1)), 3, 1, 2, 6, 4, 5);
  assert_values(tn_tril(x, INT64_MAX), 1, 2, 3, 4, 5, 6);
  assert_values(tn_triu(x, INT64_MAX), 0, 0, 0, 0, 0, 0);
  assert_values(tn_triu(x, -far), 1, 2, 3, 4, 5, 6);
  assert_int_equal(tn_tensor_numel(tn_diagonal(x, INT64_MAX)), 0);
  assert_int_equal(tn_tensor_numel(tn_diagonal(x, -far)), 0);
  assert_values(tn_unfold(x, 0, 1, INT64_MAX), 1, 2, 3);
  assert_values(tn_pad(x, TN_INTS(far, -far), "replicate"), 1, 1, 1, 4, 4, 4);
  assert_values(tn_pad(x, TN_INTS(-far, far), "replicate"), 3, 3, 3, 6, 6, 6);
  assert_values(tn_tril_indices(far, 1, 2 - far), (double)(far - 2), (double)(far - 1), 0, 0);
  assert_values(tn_triu_indices(far, 2), 0, 0, 1, 0, 1, 1);
  tn_tril_indices(far, far);
  assert_failed(state, TN_ERROR_VALUE, "too many positions");
  tn_combinations(tn_ones(TN_INTS(200)), 100);
  assert_failed(state, TN_ERROR_VALUE, "too many ways to choose 100 of 200");
}

static void triangles_are_cut_on_several_threads(void **state) {
  (void)state;
  enum { ROWS = 130, COLUMNS = 150, DIAGONAL = -7 };
  tn_tensor *x = numbered(TN_INTS(4, ROWS, COLUMNS), TN_INT16);
  const int64_t *input = elements(x);
  const int64_t *lower = elements(tn_tril(x, DIAGONAL));
  const int64_t *upper = elements(tn_triu_(tn_clone(x), DIAGONAL + 1));
  for (int64_t i = 0; i < tn_tensor_numel(x); i++) {
    bool below = i % COLUMNS - i / COLUMNS % ROWS <= DIAGONAL;
    if (lower[i] != (below ? input[i] : 0) || upper[i] != (below ? 0 : input[i]))
      fail_msg("element %d", (int)i);
  }
}

static void flip_reverses_rows_of_any_length(void **state) {
  (void)state;
  for (int isa = 0; isa < TNI_ISA_COUNT; isa++) {
    if (!tni_isa_supported((tni_isa)isa)) continue;
    tni_active_isa = (tni_isa)isa;
    for (int i = 0; i < 5; i++) {
      for (int64_t length = 1; length < 100; length += length < 30 ? 7 : 1) {
        tn_tensor *x = numbered(TN_INTS(2, length), one_of_each_size[i]);
        const int64_t *input = elements(x);
        const int64_t *flipped = elements(tn_flip(x, TN_INTS(1)));
        for (int64_t at = 0; at < 2 * length; at++)
          assert_int_equal(flipped[at], input[at / length * length + length - 1 - at % length]);
      }
    }
  }
}

static void copies_of_short_rows_match_plain_loops(void **state) {
  (void)state;
  enum { CHANNELS = 12, HEIGHT = 9, WIDTH = 801 };
  tn_tensor *x = numbered(TN_INTS(1, CHANNELS, HEIGHT, WIDTH), TN_FLOAT32);
  const int64_t *input = elements(x);
  for (int i = 0; i < 2; i++) {
    const char *format = i ? "channels_last" : "contiguous_format";
    tn_tensor *shuffled = tn_pixel_shuffle(tn_contiguous(x, .memory_format = format), 2);
    const int64_t *actual = elements(shuffled);
    for (int64_t at = 0; at < tn_tensor_numel(x); at++) {
      int64_t column = at % (2L * WIDTH);
      int64_t row = at / (2L * WIDTH) % (2L * HEIGHT);
      int64_t channel = at / (4L * WIDTH * HEIGHT) * 4 + row % 2 * 2 + column % 2;
      if (actual[at] != input[(channel * HEIGHT + row / 2) * WIDTH + column / 2])
        fail_msg("%s: element %d", format, (int)at);
    }
    assert_memory_equal(elements(tn_pixel_unshuffle(shuffled, 2)), input,
                        (size_t)tn_tensor_numel(x) * sizeof *input);
  }
}

static void cat_keeps_channels_last_on_several_threads(void **state) {
  (void)state;
  tn_tensor *x = numbered(TN_INTS(3, 5, 60, 50), TN_FLOAT32);
  tn_tensor *last = tn_contiguous(x, .memory_format = "channels_last");
  for (int64_t dim = 0; dim < 4; dim++) {
    tn_tensor *joined = tn_cat(TN_TENSORS(last, tn_narrow(last, dim, 1, 2), last), dim);
    assert_int_equal(tn_tensor_strides(joined).data[1], 1);
    assert_memory_equal(elements(joined),
                        elements(tn_cat(TN_TENSORS(x, tn_narrow(x, dim, 1, 2), x), dim)),
                        (size_t)tn_tensor_numel(joined) * sizeof(int64_t));
  }
}

static void broadcast_shapes_gives_a_list_with_or_without_a_scope(void **state) {
  tn_ints sizes = tn_broadcast_shapes(TN_INTS(2, 1), TN_INTS(4, 1, 3));
  assert_int_equal(tn_tensor_numel(tn_zeros(sizes)), 24);
  tn_ints failed = tn_broadcast_shapes(TN_INTS(2), TN_INTS(3));
  assert_int_equal(failed.count, -1);
  assert_non_null(tn_tensor_error(tn_zeros(failed)));
  assert_failed(state, TN_ERROR_SHAPE, "broadcast_shapes: ");

  tn_scope_close(*state);
  tn_ints owned = tn_broadcast_shapes(TN_INTS(5), TN_EMPTY_INTS);
  *state = scope = tn_scope_open();
  assert_int_equal(owned.count, 1);
  assert_int_equal(owned.data[0], 5);
  tn_release_ints(owned);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(padding_matches_plain_loops),
      SCOPED(gradients_fold_the_borders_back),
      SCOPED(padding_explains_what_it_refuses),
      SCOPED(extreme_offsets_and_shifts_do_not_overflow),
      SCOPED(triangles_are_cut_on_several_threads),
      SCOPED(flip_reverses_rows_of_any_length),
      SCOPED(copies_of_short_rows_match_plain_loops),
      SCOPED(cat_keeps_channels_last_on_several_threads),
      SCOPED(broadcast_shapes_gives_a_list_with_or_without_a_scope),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
