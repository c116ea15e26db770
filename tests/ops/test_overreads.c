/* Sanitisers do not see into OpenBLAS, which may read past a vector. So this program is linked with
 * the cache of buffers replaced by one that ends each at a page that cannot be read. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "support/checks.h"
#include "support/factorisations.h"

static int64_t guarded_buffers;

static size_t rounded_up(size_t bytes, size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

/* The guard is longer than any column here. */
static size_t guard_bytes(void) {
  return 4 * (size_t)sysconf(_SC_PAGESIZE);
}

void *__wrap_tni_cache_take(size_t bytes) {
  size_t open = rounded_up(bytes, guard_bytes());
  char *pages = mmap(NULL, open + guard_bytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages, open, PROT_READ | PROT_WRITE)) return NULL;
  __atomic_add_fetch(&guarded_buffers, 1, __ATOMIC_RELAXED);
  return pages + open - rounded_up(bytes, 16);
}

void __wrap_tni_cache_give(void *buffer, size_t bytes) {
  size_t open = rounded_up(bytes, guard_bytes());
  if (buffer) munmap((char *)buffer + rounded_up(bytes, 16) - open, open + guard_bytes());
}

void *__wrap_tni_cache_take_for_tensor(size_t bytes) {
  return __wrap_tni_cache_take(bytes);
}

void __wrap_tni_cache_give_for_tensor(void *buffer, size_t bytes) {
  __wrap_tni_cache_give(buffer, bytes);
}

static void call_with_sizes(int64_t rows, int64_t columns, int64_t sides, tn_dtype dtype) {
  tn_scope *inner = tn_scope_open();
  tn_tensor *a = tn_randn(TN_INTS(rows, columns), .dtype = dtype);
  tn_tensor *b = tn_randn(TN_INTS(rows, sides), .dtype = dtype);
  call_every_routine(a, b);
  tn_linalg_cholesky(tn_add(tn_matmul(a, tn_mH(a)), tn_eye(rows)));
  tn_scope_clear_error(inner);
  tn_scope_close(inner);
}

static void no_routine_reads_past_its_buffers(void **state) {
  (void)state;
  static const int64_t sizes[][3] = {{2, 27, 1},  {27, 2, 2},  {14, 14, 1}, {27, 27, 10},
                                     {18, 70, 2}, {70, 33, 1}, {70, 70, 1}, {134, 134, 1}};
  for (tn_dtype dtype = TN_FLOAT32; dtype <= TN_COMPLEX128; dtype++)
    for (size_t i = 0; i < TNI_COUNT_OF(sizes); i++)
      call_with_sizes(sizes[i][0], sizes[i][1], sizes[i][2], dtype);
  assert_true(guarded_buffers > 1000);
}

int main(void) {
  const struct CMUnitTest tests[] = {SCOPED(no_routine_reads_past_its_buffers)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
