/* Any failure ends the program, with one line on stderr. */
#ifndef GPT2_FAILURE_H
#define GPT2_FAILURE_H

#include <stddef.h>
#include <tenon/scope.h>

__attribute__((format(printf, 1, 2))) _Noreturn void fail(const char *format, ...);

/* Fails if a call in `scope` has. */
void check(const tn_scope *scope);

/* Fails unless all that was printed has been written. */
void flush_output(void);

/* These are calloc, realloc and asprintf, but never give NULL. */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t item_bytes);
__attribute__((returns_nonnull)) void *resize(void *items, size_t count, size_t item_bytes);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *formatted(const char *format, ...);

#endif
