/* What lies beyond the ends of a padded axis. */
#ifndef TENON_CPU_KERNELS_BORDERS_H
#define TENON_CPU_KERNELS_BORDERS_H

#include <stdint.h>
#include <string.h>

typedef enum tni_border { TNI_CONSTANT, TNI_REFLECT, TNI_REPLICATE, TNI_CIRCULAR } tni_border;

static inline tni_border tni_border_named(const char *name) {
  return !strcmp(name, "reflect")     ? TNI_REFLECT
         : !strcmp(name, "replicate") ? TNI_REPLICATE
         : !strcmp(name, "circular")  ? TNI_CIRCULAR
                                      : TNI_CONSTANT;
}

/* The one of `length` positions that `position` repeats, or -1 for the constant. */
static inline int64_t tni_border_source(tni_border border, int64_t position, int64_t length) {
  int64_t last = length - 1;
  if (position >= 0 && position <= last) return position;
  switch (border) {
  case TNI_REFLECT: return position < 0 ? -position : 2 * last - position;
  case TNI_REPLICATE: return position < 0 ? 0 : last;
  case TNI_CIRCULAR: return position < 0 ? position + length : position - length;
  default: return -1;
  }
}

#endif
