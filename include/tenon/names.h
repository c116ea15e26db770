/* Named axes. A name travels as an int64_t that no axis or size can be, so it serves for any dim,
 * and a list may mix names and numbers:
 *
 *   x = tn_named(x, TN_AXES("batch", "time", NULL));
 *   tn_sum(x, .dim = TN_INTS(tn_axis("time"), -1));
 *
 * A name is letters, digits and underscores in UTF-8, and does not start with a digit. Its number
 * holds for the life of the process, and in no other. */
#ifndef TENON_NAMES_H
#define TENON_NAMES_H

#include <tenon/tensor.h>

#define TN_MAX_NAME_BYTES 64

/* In a list of names, an axis that has none. */
#define TN_NO_NAME (INT64_MIN + ((int64_t)1 << 32))

/* The number for `name`: TN_NO_NAME for NULL, and for "..." one that stands for all the axes that a
 * list leaves out. A process may use 65,535 names. On failure, stores a number that every operator
 * refuses, and an error that the caller owns in `*error`; if `error` is NULL, records it on the
 * scope. */
TN_API tn_status tn_axis_of(const char *name, int64_t *axis, tn_error **error);

/* The same, with any error on the scope. */
TN_API int64_t tn_axis(const char *name);

/* The name of the axis `dim`, which lives as long as the process; NULL if it has none, or if there
 * is no such axis. */
TN_API const char *tn_tensor_name(const tn_tensor *tensor, int64_t dim);

/* The position of the axis `dim`, which is a name or a number that counts from the end if negative.
 * Fails, as tn_axis_of does, if no axis is that one, or several have that name. */
TN_API tn_status tn_tensor_find_axis(const tn_tensor *tensor, int64_t dim, int32_t *position,
                                     tn_error **error);

/* Fills `axes` with tn_axis of each of `count` names, and returns it as a list. */
static inline tn_ints tn_axes(const char *const *names, int32_t count, int64_t *axes) {
  tn_ints list = {axes, count};
  for (int32_t i = 0; i < count; i++)
    axes[i] = tn_axis(names[i]);
  return list;
}

#ifndef __cplusplus
/* A list of names written in place, which lives to the end of the enclosing block. */
#define TN_AXES(...)                                                                               \
  tn_axes((const char *[]){__VA_ARGS__},                                                           \
          (int32_t)(sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *)),                 \
          (int64_t[sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *)]){0})
#endif

#endif
