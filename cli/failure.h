/* Ending the program with a message, and the allocations that do so instead of failing. */
#ifndef TENON_CLI_FAILURE_H
#define TENON_CLI_FAILURE_H

#include <stddef.h>
#include <tenon/tensor.h>

/* Exit codes. MISUSE is for a command line that cannot be understood. */
enum { SUCCESS, FAILURE, MISUSE };

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

_Noreturn void fail(int status, const char *format, ...) PRINTF(2);

/* Returns `tensor`, unless it stands for an error. */
tn_tensor *checked(tn_tensor *tensor);

/* Zeroed, and for `free`. */
void *allocate(size_t bytes) __attribute__((returns_nonnull));

#endif
