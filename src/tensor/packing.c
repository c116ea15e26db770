#include "tensor/packing.h"

#include <string.h>

_Static_assert(sizeof(tni_packing) <= TNI_PACKING_BYTES, "the panels would overlap the header");

static tni_weight_format format_named(const char *name) {
  static const char *const names[] = {"float32", "bfloat16", "float16", "int8"};
  tni_weight_format format = TNI_WEIGHT_FLOAT32;
  while (format < TNI_WEIGHT_INT4 && strcmp(name, names[format]) != 0)
    format++;
  return format;
}

static tni_size lines_bytes(tni_weight_format format, tni_size columns) {
  if (format == TNI_WEIGHT_INT4) columns = tni_groups_covering(columns, TNI_NIBBLES);
  return tni_size_multiply(columns, tni_line_bytes(format));
}

tni_packing tni_plan_packing(const char *format, tni_size depth, int64_t group_size,
                             bool has_zero_points, bool is_unsigned) {
  tni_packing packing = {format_named(format), has_zero_points, .depth = depth};
  if (packing.format == TNI_WEIGHT_INT8 && is_unsigned) packing.offset = 128;
  if (packing.format == TNI_WEIGHT_INT4 && !is_unsigned) packing.offset = -8;
  bool is_one_group = !tni_is_quantized(packing.format) || tni_surely_at_most(depth, group_size);
  packing.group_size = is_one_group && tni_is_number(depth) && depth > 0 ? depth : group_size;

  int64_t head = tni_group_head_bytes(&packing);
  if (is_one_group) {
    packing.group_bytes = tni_size_add(head, lines_bytes(packing.format, depth));
    packing.panel_bytes = depth ? packing.group_bytes : 0;
    return packing;
  }
  tni_size whole = tni_size_divide(depth, group_size);
  tni_size rest = tni_size_subtract(depth, tni_size_multiply(whole, group_size));
  tni_size lines = lines_bytes(packing.format, group_size);
  packing.group_bytes = tni_size_add(head, lines);
  packing.panel_bytes = tni_size_add(
      tni_size_multiply(tni_groups_covering(depth, group_size), head),
      tni_size_add(tni_size_multiply(whole, lines), lines_bytes(packing.format, rest)));
  return packing;
}

tn_error *tni_packed_over(const tn_tensor *bytes, const tni_spec *spec, tn_tensor **packed) {
  /* With strides of zero, not even code that overlooked the layout could read out of bounds. */
  TNI_TRY(tni_tensor_over(bytes->storage, &(tni_view){.spec = *spec}, packed));
  (*packed)->layout = TNI_PACKED;
  (*packed)->contiguous = false;
  bytes->storage->immutable = true;
  return NULL;
}
