/* What the storage of a packed matrix holds. It is the same for every instruction set.
 *
 * A tni_packing comes first, and then the panels. A panel is TNI_PANEL rows of the matrix, padded
 * with zeros and transposed, so that each row has a vector lane and a product reads the panel from
 * end to end. It is a series of groups, each of which covers `group_size` columns:
 *
 *   scales        float[TNI_PANEL], in the integer formats
 *   zero points   float[TNI_PANEL], if there are any
 *   lines         [TNI_PANEL] elements for each column; in int4, a uint32_t[TNI_PANEL] for every
 *                 eight, the first of them in the lowest bits
 *
 * A stored integer q stands for (q + offset - zero point) * scale. */
#ifndef TENON_TENSOR_PACKING_H
#define TENON_TENSOR_PACKING_H

#include "tensor/tensor.h"

enum { TNI_PANEL = 32, TNI_NIBBLES = 8, TNI_PACKING_BYTES = 64 };

typedef enum tni_weight_format {
  TNI_WEIGHT_FLOAT32,
  TNI_WEIGHT_BFLOAT16,
  TNI_WEIGHT_FLOAT16,
  TNI_WEIGHT_INT8, /* stored from -128 to 127 */
  TNI_WEIGHT_INT4  /* stored from 0 to 15 */
} tni_weight_format;

typedef struct tni_packing {
  tni_weight_format format;
  bool has_zero_points;
  float offset;
  int64_t group_size; /* at least 1, and at most the `depth` of a matrix that is not empty */
  tni_size depth;     /* the number of columns */
  tni_size group_bytes, panel_bytes;
} tni_packing;

/* `format` is a name that the table allows, and `group_size` is positive. */
tni_packing tni_plan_packing(const char *format, tni_size depth, int64_t group_size,
                             bool has_zero_points, bool is_unsigned);

/* How many groups of at most `size` cover `count`. */
static inline tni_size tni_groups_covering(tni_size count, int64_t size) {
  return count ? tni_size_add(tni_size_divide(tni_size_add(count, -1), size), 1) : 0;
}

static inline bool tni_is_quantized(tni_weight_format format) {
  return format >= TNI_WEIGHT_INT8;
}

/* The bytes of a group before its lines. */
static inline int64_t tni_group_head_bytes(const tni_packing *packing) {
  return (tni_is_quantized(packing->format) + packing->has_zero_points) * TNI_PANEL *
         (int64_t)sizeof(float);
}

static inline int64_t tni_line_bytes(tni_weight_format format) {
  return format == TNI_WEIGHT_FLOAT32 || format == TNI_WEIGHT_INT4 ? 4 * TNI_PANEL
         : format == TNI_WEIGHT_INT8                               ? TNI_PANEL
                                                                   : 2 * TNI_PANEL;
}

/* How far the line that holds `column` of a group is from the first. */
static inline int64_t tni_line_offset(tni_weight_format format, int64_t column) {
  return (format == TNI_WEIGHT_INT4 ? column / TNI_NIBBLES : column) * tni_line_bytes(format);
}

/* Of a packed tensor in host memory. */
static inline const tni_packing *tni_packing_of(const tn_tensor *packed) {
  return (const tni_packing *)packed->storage->memory;
}

static inline char *tni_panel_at(const tni_packing *packing, int64_t panel) {
  return (char *)packing + TNI_PACKING_BYTES + panel * packing->panel_bytes;
}

/* A packed tensor of `spec` over the storage of `bytes`, which becomes immutable. */
tn_error *tni_packed_over(const tn_tensor *bytes, const tni_spec *spec, tn_tensor **packed);

#endif
