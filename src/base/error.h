/* Inside the library, a function that can fail returns a tn_error that the caller owns, or NULL. */
#ifndef TENON_BASE_ERROR_H
#define TENON_BASE_ERROR_H

#include <tenon/error.h>

#include "base/text.h"

#define TNI_TRY(call)                                                                              \
  do {                                                                                             \
    tn_error *tried = (call);                                                                      \
    if (__builtin_expect(tried != NULL, 0)) return tried;                                          \
  } while (0)

#define TNI_MAKES_ERROR __attribute__((returns_nonnull, warn_unused_result, cold))

/* The message says what was expected and what came; dispatch adds the operator's name. */
TNI_MAKES_ERROR tn_error *tni_fail(tn_status status, const char *format, ...) TNI_PRINTF(2);

/* Needs no memory. */
TNI_MAKES_ERROR tn_error *tni_out_of_memory(void);

/* Replaces `error` with one whose message starts with "`subject`: ". */
TNI_MAKES_ERROR tn_error *tni_error_about(const char *subject, tn_error *error);

__attribute__((returns_nonnull)) tn_error *tni_error_retain(const tn_error *error);

/* The static analyser does not read returns_nonnull, and would follow a failure that is NULL. */
#ifdef __clang_analyzer__
static inline tn_error *tni_never_null(tn_error *error) {
  if (!error) __builtin_unreachable();
  return error;
}
#define tni_fail(...) tni_never_null(tni_fail(__VA_ARGS__))
#define tni_out_of_memory() tni_never_null(tni_out_of_memory())
#define tni_error_about(...) tni_never_null(tni_error_about(__VA_ARGS__))
#define tni_error_retain(...) tni_never_null(tni_error_retain(__VA_ARGS__))
#endif

#endif
