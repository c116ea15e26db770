/* The kernels of the random operators. Element i, in row-major order, is made from the words at a
 * fixed place after the generator's position, so neither threads nor strides change it. */
#include "cpu/kernels/random.h"

#include <inttypes.h>

#include "cpu/cast.h"
#include "cpu/copy.h"
#include "cpu/threads.h"
#include "cpu/walk.h"
#include "generated/natives.h"
#include "shape/random.h"
#include "tensor/half.h"
#include "tensor/scalar.h"

/* About what one word costs to make and shape, in the units of cpu/threads.h. */
enum { WORD_COST = 8 };

/* The arrays of a draw's walk. */
enum { TARGET, PROBABILITIES };

typedef struct draw draw;

/* Turns the words of the `count` elements from `first` on into their values. */
typedef void chunk_shaper(const draw *draw, tni_random_chunk *chunk, int64_t first, int64_t count);

struct draw {
  tn_dtype dtype; /* of the values in a chunk */
  int64_t words;  /* for each element */
  chunk_shaper *shape;
  union {
    struct {
      tni_random_shaper *loop;
      tni_random_scale scale;
    } real;
    struct {
      int64_t low;
      uint64_t span;
    } integer;
    uint32_t limit;
    const tn_tensor *probabilities;
  };
  /* What fill() works out. */
  tni_random_blocks blocks;
  tni_cast_loop *store;
  const tni_walk *walk;
};

static int64_t smaller(int64_t a, int64_t b) {
  return a < b ? a : b;
}

/* Casts between a run of `bytes`-sized values and one array of a walk, from element `first` on. */
static void transfer(const tni_walk *walk, int array, int64_t first, int64_t count, char *run,
                     int64_t bytes, tni_cast_loop *cast, bool into_run) {
  tni_cursor cursor;
  tni_cursor_seek(&cursor, walk, NULL, first);
  while (count > 0) {
    int64_t length = smaller(count, tni_cursor_row_left(&cursor, walk));
    if (into_run)
      cast(run, bytes, cursor.data[array], walk->steps[array][0], length);
    else
      cast(cursor.data[array], walk->steps[array][0], run, bytes, length);
    run += length * bytes;
    count -= length;
    if (count > 0) tni_cursor_advance(&cursor, walk, length);
  }
}

/* `first` and `count` are in words, and `first` starts a block. */
static void make_words(tni_random_chunk *chunk, tni_random_blocks blocks, int64_t first,
                       int64_t count) {
  int64_t runs = (count + TNI_RANDOM_RUN - 1) / TNI_RANDOM_RUN;
  TNI_FOR_ISA(tni_random_loops)
      ->blocks(chunk->words, runs * (TNI_RANDOM_RUN / 4), blocks.seed,
               blocks.first + (uint64_t)first / 4, 0);
}

/* An item is a run of elements. */
static void fill_range(void *context, int64_t begin, int64_t end) {
  const draw *draw = context;
  int64_t most = TNI_RANDOM_CHUNK / (tni_category_of(draw->dtype) == TNI_COMPLEX ? 2 : 1);
  end = smaller(end * TNI_RANDOM_RUN, draw->walk->count);
  tni_random_chunk chunk;
  for (int64_t first = begin * TNI_RANDOM_RUN; first < end; first += most) {
    int64_t count = smaller(most, end - first);
    make_words(&chunk, draw->blocks, first * draw->words, count * draw->words);
    draw->shape(draw, &chunk, first, count);
    transfer(draw->walk, TARGET, first, count, (char *)&chunk, tni_element_bytes(draw->dtype),
             draw->store, false);
  }
}

/* `probabilities` may be NULL. */
static void fill(tn_tensor *target, const tn_tensor *probabilities, draw draw,
                 tn_generator *generator) {
  if (target->numel == 0) return;
  tni_walk walk;
  tni_walk_start(&walk, tni_spec_sizes(&target->spec));
  tni_walk_add(&walk, target, NULL);
  if (probabilities) tni_walk_add(&walk, probabilities, NULL);
  tni_walk_merge(&walk);
  draw.walk = &walk;
  draw.blocks = tni_reserve_words(generator, target->numel, draw.words);
  draw.store = tni_cast_between(target->spec.dtype, draw.dtype);
  tni_parallel_for((target->numel + TNI_RANDOM_RUN - 1) / TNI_RANDOM_RUN,
                   draw.words * TNI_RANDOM_RUN * WORD_COST, fill_range, &draw);
}

/* Uniform, normal and exponential numbers. The two parts of a complex one are drawn like two real
 * ones. */

static void shape_reals(const draw *draw, tni_random_chunk *chunk, int64_t first, int64_t count) {
  (void)first;
  int64_t parts = tni_category_of(draw->dtype) == TNI_COMPLEX ? 2 : 1;
  draw->real.loop(chunk, count * parts, draw->real.scale);
}

static void fill_reals(tn_tensor *target, tni_random_shaper *floats, tni_random_shaper *doubles,
                       tni_random_scale scale, tn_generator *generator) {
  tn_dtype dtype = tni_element_bytes(target->spec.dtype) < 4 ? TN_FLOAT32 : target->spec.dtype;
  draw draw = {.dtype = dtype,
               .words = tni_element_bytes(dtype) / 4,
               .shape = shape_reals,
               .real = {tni_real_dtype(dtype) == TN_FLOAT64 ? doubles : floats, scale}};
  fill(target, NULL, draw, generator);
}

static double rounded_to(tn_dtype dtype, double value) {
  tni_element element;
  tni_store_scalar(&element, dtype, tn_value_float(value));
  return tni_load_scalar(&element, dtype).real;
}

/* The number of a real dtype that comes before `value`, which is one of them. */
static double previous_number(tn_dtype dtype, double value) {
  if (dtype == TN_FLOAT64) return nextafter(value, -INFINITY);
  if (dtype == TN_FLOAT32) return nextafterf((float)value, -INFINITY);
  bool brain = dtype == TN_BFLOAT16;
  uint16_t bits = brain ? tni_bfloat16_narrow((float)value) : tni_float16_narrow((float)value);
  bits = (uint16_t)(value > 0 ? bits - 1 : (bits | 0x8000) + 1);
  return brain ? tni_bfloat16_widen(bits) : tni_float16_widen(bits);
}

tni_random_scale tni_uniform_scale(tn_dtype dtype, double from, double to) {
  from = rounded_to(dtype, from);
  to = rounded_to(dtype, to);
  return (tni_random_scale){from, to - from, from < to ? previous_number(dtype, to) : to};
}

tn_error *tni_cpu_uniform(tn_tensor *const *results, double from, double to,
                          tn_generator *generator) {
  tni_random_scale scale = tni_uniform_scale(tni_real_dtype(results[0]->spec.dtype), from, to);
  const tni_random_loops *loops = TNI_FOR_ISA(tni_random_loops);
  fill_reals(results[0], loops->uniform_floats, loops->uniform_doubles, scale, generator);
  return NULL;
}

tn_error *tni_cpu_normal(tn_tensor *const *results, double mean, double deviation,
                         tn_generator *generator) {
  if (tni_category_of(results[0]->spec.dtype) == TNI_COMPLEX) deviation *= sqrt(0.5);
  const tni_random_loops *loops = TNI_FOR_ISA(tni_random_loops);
  fill_reals(results[0], loops->normal_floats, loops->normal_doubles,
             (tni_random_scale){.offset = mean, .scale = deviation}, generator);
  return NULL;
}

tn_error *tni_cpu_exponential(tn_tensor *const *results, double mean, tn_generator *generator) {
  const tni_random_loops *loops = TNI_FOR_ISA(tni_random_loops);
  fill_reals(results[0], loops->exponential_floats, loops->exponential_doubles,
             (tni_random_scale){.scale = mean}, generator);
  return NULL;
}

/* Trials. */

static void shape_trials(const draw *draw, tni_random_chunk *chunk, int64_t first, int64_t count) {
  (void)first;
  TNI_FOR_ISA(tni_random_loops)->below(chunk, count, draw->limit);
}

tn_error *tni_cpu_bernoulli(tn_tensor *const *results, double probability,
                            tn_generator *generator) {
  uint64_t limit = tni_successful_words(probability);
  if (limit <= UINT32_MAX) {
    draw draw = {.dtype = TN_BOOL, .words = 1, .shape = shape_trials, .limit = (uint32_t)limit};
    fill(results[0], NULL, draw, generator);
  } else {
    tni_reserve_words(generator, results[0]->numel, 1);
    tni_fill_elements(results[0], tn_value_int(1));
  }
  return NULL;
}

static void read_doubles(const tni_walk *walk, int array, tn_dtype dtype, int64_t first,
                         int64_t count, double *values) {
  transfer(walk, array, first, count, (char *)values, sizeof *values,
           tni_cast_between(TN_FLOAT64, dtype), true);
}

static tn_error *check_probabilities(const tn_tensor *probabilities) {
  tni_walk walk;
  tni_walk_start(&walk, tni_spec_sizes(&probabilities->spec));
  tni_walk_add(&walk, probabilities, NULL);
  tni_walk_merge(&walk);
  double values[TNI_RANDOM_CHUNK];
  for (int64_t first = 0; first < walk.count; first += TNI_RANDOM_CHUNK) {
    int64_t count = smaller(TNI_RANDOM_CHUNK, walk.count - first);
    read_doubles(&walk, 0, probabilities->spec.dtype, first, count, values);
    for (int64_t i = 0; i < count; i++)
      if (!(values[i] >= 0 && values[i] <= 1))
        return tni_fail(TN_ERROR_VALUE,
                        "probabilities must be from 0 to 1, got %g at element %" PRId64, values[i],
                        first + i);
  }
  return NULL;
}

static void shape_varied_trials(const draw *draw, tni_random_chunk *chunk, int64_t first,
                                int64_t count) {
  double values[TNI_RANDOM_CHUNK];
  read_doubles(draw->walk, PROBABILITIES, draw->probabilities->spec.dtype, first, count, values);
  for (int64_t i = 0; i < count; i++)
    chunk->flags[i] = chunk->words[i] < tni_successful_words(values[i]);
}

tn_error *tni_cpu_bernoulli_each(tn_tensor *const *results, const tn_tensor *probabilities,
                                 tn_generator *generator) {
  TNI_TRY(check_probabilities(probabilities));
  draw draw = {
      .dtype = TN_BOOL, .words = 1, .shape = shape_varied_trials, .probabilities = probabilities};
  fill(results[0], probabilities, draw, generator);
  return NULL;
}

/* Integers. Each has a pair of words. */

__extension__ typedef unsigned __int128 wide_product;

/* A uniform integer less than `span`, from the `pair` of element `index`, by Lemire's method ("Fast
 * random integer generation in an interval", 2019). The pairs that would bias it are replaced by
 * those at the same place in further streams, which nothing else uses. */
static inline uint64_t integer_below(uint64_t span, uint64_t pair, tni_random_blocks blocks,
                                     int64_t index) {
  wide_product product = (wide_product)pair * span;
  for (uint64_t stream = 1; (uint64_t)product < span && (uint64_t)product < -span % span;
       stream++) {
    uint32_t words[TNI_RANDOM_RUN];
    TNI_FOR_ISA(tni_random_loops)
        ->blocks(words, 1, blocks.seed, blocks.first + (uint64_t)index / 2, stream);
    const uint32_t *own = words + index % 2 * 2;
    product = (wide_product)(own[0] | (uint64_t)own[1] << 32) * span;
  }
  return (uint64_t)(product >> 64);
}

static void shape_integers(const draw *draw, tni_random_chunk *chunk, int64_t first,
                           int64_t count) {
  uint64_t low = (uint64_t)draw->integer.low, span = draw->integer.span;
  /* A span of 2^64 has wrapped round to 0, and the pairs serve as they are. */
  for (int64_t i = 0; i < count && span != 0; i++)
    chunk->pairs[i] = low + integer_below(span, chunk->pairs[i], draw->blocks, first + i);
}

tn_error *tni_cpu_integers(tn_tensor *const *results, int64_t low, tn_value high,
                           tn_generator *generator) {
  int64_t last = tni_last_integer(results[0]->spec.dtype, high);
  tni_narrow_to_exact(results[0]->spec.dtype, &low, &last);
  draw draw = {.dtype = TN_INT64,
               .words = 2,
               .shape = shape_integers,
               .integer = {low, (uint64_t)last - (uint64_t)low + 1}};
  fill(results[0], NULL, draw, generator);
  return NULL;
}

/* Fisher and Yates's shuffle, in the form that builds the permutation as it goes. */
static void shuffle(int64_t *order, int64_t count, tni_random_blocks blocks) {
  tni_random_chunk chunk;
  for (int64_t first = 0; first < count; first += TNI_RANDOM_CHUNK) {
    int64_t length = smaller(TNI_RANDOM_CHUNK, count - first);
    make_words(&chunk, blocks, 2 * first, 2 * length);
    for (int64_t i = first; i < first + length; i++) {
      uint64_t place = integer_below((uint64_t)i + 1, chunk.pairs[i - first], blocks, i);
      order[i] = i;
      order[i] = order[place];
      order[place] = i;
    }
  }
}

tn_error *tni_cpu_permutation(tn_tensor *const *results, tn_generator *generator) {
  tn_tensor *order = results[0];
  tni_spec spec = order->spec;
  spec.dtype = TN_INT64;
  if (order->spec.dtype != TN_INT64 || !order->contiguous)
    TNI_TRY(tni_tensor_new(tni_device_of(order), &spec, NULL, &order));
  shuffle((int64_t *)tni_data(order), order->numel, tni_reserve_words(generator, order->numel, 2));
  if (order != results[0]) {
    tni_copy_elements(results[0], order);
    tn_release(order);
  }
  return NULL;
}
