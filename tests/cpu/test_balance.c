/* Work that threads take from each other. */
#include <stdatomic.h>
#include <stdlib.h>

#include "base/memory.h"
#include "cpu/balance.h"
#include "support/fixture.h"

static void count_visits(void *context, int64_t begin, int64_t end) {
  atomic_int *visits = context;
  for (int64_t item = begin; item < end; item++)
    visits[item]++;
}

static void each_item_is_done_once(void **state) {
  (void)state;
  static const int64_t counts[] = {0, 1, 5, 12, 1000, 100003};
  static const int64_t costs[] = {0, 100, 30000, INT64_C(1) << 60};
  for (int32_t threads = 1; threads <= 3; threads++)
    for (size_t i = 0; i < TNI_COUNT_OF(counts); i++)
      for (size_t j = 0; j < TNI_COUNT_OF(costs); j++) {
        atomic_int *visits = calloc((size_t)counts[i] + 1, sizeof *visits);
        tn_set_num_threads(threads);
        tni_balanced_for(counts[i], costs[j], count_visits, visits);
        for (int64_t item = 0; item <= counts[i]; item++)
          assert_int_equal(visits[item], item < counts[i]);
        free(visits);
      }
}

int main(void) {
  const struct CMUnitTest tests[] = {SCOPED(each_item_is_done_once)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
