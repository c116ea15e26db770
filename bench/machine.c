/* Measures what the machine can do on OMP_NUM_THREADS threads, and prints it as JSON: float32
 * multiply-adds with the widest vectors that it has, and the bytes that it copies and reads in a
 * second, in arrays of 4 MB and in arrays too large for its caches. All are limits, so each is the
 * best of many trials. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

enum { PEAK_TRIALS = 40, ROUNDS = 1 << 22, MEMORY_TRIALS = 10 };
enum { LINE_BYTES = 64, HUGE_PAGE_BYTES = 1 << 21, CACHE_BYTES = 1 << 22, MEMORY_BYTES = 1 << 29 };

/* Keeps the compiler from working anything out in advance, or leaving it out. */
static volatile float opaque = 0.5f;

/* Defines a function that runs `chains` independent multiply-adds ROUNDS times, and returns the
 * operations done. The chains must cover the unit's latency and still fit in registers. */
#define DEFINE_PEAK(name, lanes, chains, multiply_add)                                             \
  static double name(void) {                                                                       \
    typedef float vector __attribute__((vector_size((lanes) * sizeof(float))));                    \
    vector half = (vector){0} + opaque;                                                            \
    vector sums[chains];                                                                           \
    for (int i = 0; i < (chains); i++) {                                                           \
      sums[i] = half * (float)i;                                                                   \
    }                                                                                              \
    for (int round = 0; round < ROUNDS; round++) {                                                 \
      _Pragma("GCC unroll 32") for (int i = 0; i < (chains); i++) {                                \
        sums[i] = multiply_add(half, half, sums[i]);                                               \
      }                                                                                            \
    }                                                                                              \
    vector total = half;                                                                           \
    _Pragma("GCC unroll 32") for (int i = 0; i < (chains); i++) {                                  \
      total += sums[i];                                                                            \
    }                                                                                              \
    volatile vector kept = total;                                                                  \
    (void)kept;                                                                                    \
    return 2.0 * ROUNDS * (lanes) * (chains);                                                      \
  }

#if defined(__aarch64__)
#define BASELINE_MULTIPLY_ADD(a, b, sum) vfmaq_f32(sum, a, b)
DEFINE_PEAK(peak_baseline, 4, 24, BASELINE_MULTIPLY_ADD)
#else
#define BASELINE_MULTIPLY_ADD(a, b, sum) ((sum) * (a) + (b))
DEFINE_PEAK(peak_baseline, 4, 14, BASELINE_MULTIPLY_ADD)
#endif

#if defined(__x86_64__)
static double peak_avx2(void) __attribute__((target("avx2,fma")));
static double peak_avx512(void) __attribute__((target("avx512f")));
DEFINE_PEAK(peak_avx2, 8, 12, _mm256_fmadd_ps)
DEFINE_PEAK(peak_avx512, 16, 24, _mm512_fmadd_ps)
#endif

typedef struct peak_kernel {
  const char *isa;
  double (*run)(void);
} peak_kernel;

static peak_kernel widest_kernel(void) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512f")) return (peak_kernel){"avx512", peak_avx512};
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return (peak_kernel){"avx2", peak_avx2};
  }
#endif
  return (peak_kernel){"baseline", peak_baseline};
}

static double operations_per_second(peak_kernel kernel) {
  double best = 0;
  for (int trial = 0; trial < PEAK_TRIALS; trial++) {
    double operations = 0;
    double start = omp_get_wtime();
#pragma omp parallel reduction(+ : operations)
    operations += kernel.run();
    double rate = operations / (omp_get_wtime() - start);
    if (rate > best) best = rate;
  }
  return best;
}

/* Counts the bytes read and the bytes written. */
static size_t copy(char *source, char *target, size_t bytes) {
  memcpy(target, source, bytes);
  return 2 * bytes;
}

/* One byte of each cache line brings the whole line in. */
static size_t read_only(char *first, char *second, size_t bytes) {
  char seen = 0;
#pragma GCC unroll 8
  for (size_t at = 0; at < bytes; at += LINE_BYTES) {
    seen |= (char)(first[at] | second[at]);
  }
  return seen ? 2 * bytes : 0;
}

/* Over two arrays of `bytes` each. */
static double bytes_per_second(size_t (*pass)(char *, char *, size_t), char *memory, size_t bytes) {
  double best = 0;
  for (size_t done = 0; done < (size_t)MEMORY_TRIALS * MEMORY_BYTES; done += bytes) {
    size_t moved = 0;
    double start = omp_get_wtime();
#pragma omp parallel reduction(+ : moved)
    {
      size_t share = bytes / (size_t)omp_get_num_threads();
      char *own = memory + share * (size_t)omp_get_thread_num();
      moved += pass(own, own + bytes, share);
    }
    double rate = (double)moved / (omp_get_wtime() - start);
    if (rate > best) best = rate;
  }
  return best;
}

int main(void) {
  char *memory = aligned_alloc(HUGE_PAGE_BYTES, 2 * (size_t)MEMORY_BYTES);
  if (!memory) {
    fprintf(stderr, "bench_machine: out of memory\n");
    return EXIT_FAILURE;
  }
  madvise(memory, 2 * (size_t)MEMORY_BYTES, MADV_HUGEPAGE);
  memset(memory, 1, 2 * (size_t)MEMORY_BYTES);
  peak_kernel kernel = widest_kernel();
  printf("{\"isa\": \"%s\", \"flops\": %.0f", kernel.isa, operations_per_second(kernel));
  printf(", \"cache copy\": %.0f", bytes_per_second(copy, memory, CACHE_BYTES));
  printf(", \"cache read\": %.0f", bytes_per_second(read_only, memory, CACHE_BYTES));
  printf(", \"memory copy\": %.0f", bytes_per_second(copy, memory, MEMORY_BYTES));
  printf(", \"memory read\": %.0f}\n", bytes_per_second(read_only, memory, MEMORY_BYTES));
  free(memory);
  return EXIT_SUCCESS;
}
