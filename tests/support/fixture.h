/* Runs a test in a scope of its own, with a fixed seed. The test fails if it leaves an error on the
 * scope, or leaks tensor data. */
#ifndef TENON_TESTS_SUPPORT_FIXTURE_H
#define TENON_TESTS_SUPPORT_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <tenon/tenon.h>

#include "cpu/isa.h"

#define SCOPED(test) cmocka_unit_test_setup_teardown(test, open_scope, close_scope)

static tn_scope *scope; /* also the test's state */
static tni_isa chosen_isa;

static inline int open_scope(void **state) {
  chosen_isa = tni_active_isa;
  tn_manual_seed(1);
  tn_set_num_threads(3); /* so that work is split, and unevenly, on any machine */
  tn_set_grad_enabled(true);
  *state = scope = tn_scope_open();
  return 0;
}

static inline int close_scope(void **state) {
  const tn_error *error = tn_scope_error(*state);
  bool failed = error != NULL;
  if (failed) print_error("unexpected: %s\n", tn_error_message(error));
  tn_scope_close(*state);
  tni_active_isa = chosen_isa;
  if (tn_live_bytes()) print_error("%d bytes are still live\n", (int)tn_live_bytes());
  return failed || tn_live_bytes() != 0;
}

#endif
