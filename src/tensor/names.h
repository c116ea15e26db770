/* The names of axes and of symbolic sizes, interned so that they compare as numbers. */
#ifndef TENON_TENSOR_NAMES_H
#define TENON_TENSOR_NAMES_H

#include <stdint.h>
#include <tenon/names.h>

#include "base/error.h"

/* Zero is no name. Names live as long as the process. */
typedef uint16_t tni_name;

/* Fails unless `text` is a valid name. Only adding a new one takes a lock. */
tn_error *tni_name_intern(const char *text, tni_name *name);

/* Zero if `text` has never been interned. */
tni_name tni_name_find(const char *text);

/* "" for no name. */
const char *tni_name_text(tni_name name);

/* Among ints, a name is a handle: TN_NO_NAME plus the name, or one of these. */
#define TNI_OTHER_AXES (TN_NO_NAME - 1) /* "..." */
#define TNI_BAD_NAME (TN_NO_NAME - 2)   /* what a failure gives */

static inline bool tni_is_handle(int64_t value) {
  return (uint64_t)value - (uint64_t)TNI_BAD_NAME <= UINT16_MAX + 2;
}

static inline int64_t tni_handle_of(tni_name name) {
  return TN_NO_NAME + name;
}

/* Zero for anything but the handle of a name. */
tni_name tni_name_of(int64_t handle);

/* As tn_axis_of. */
tn_error *tni_handle_named(const char *text, int64_t *handle);

/* As a message shows it: the name, "none" or "...". */
const char *tni_handle_text(int64_t handle);

/* "[batch, none]" */
tni_phrase tni_names_phrase(const tni_name *names, int32_t count);

/* The one position of `handle` among `names`. Fails with the reason alone, which lists them. */
tn_error *tni_find_name(const tni_name *names, int32_t count, int64_t handle, int32_t *position);

#endif
