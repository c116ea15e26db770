#include "tensor/spec.h"

#include <inttypes.h>

tn_error *tni_check_rank(int64_t rank) {
  if (rank >= 0 && rank <= TN_MAX_RANK) return NULL;
  return tni_fail(TN_ERROR_SHAPE, "a tensor has at most %d axes, not %" PRId64, TN_MAX_RANK, rank);
}

tn_error *tni_spec_of_sizes(tni_spec *spec, tn_dtype dtype, tn_ints sizes) {
  TNI_TRY(tni_check_rank(sizes.count));
  *spec = (tni_spec){.dtype = dtype};
  for (int32_t axis = 0; axis < sizes.count; axis++) {
    if (tni_is_negative(sizes.data[axis]))
      return tni_fail(TN_ERROR_SHAPE, "sizes must not be negative, got %s",
                      tni_sizes_phrase(sizes).text);
    tni_spec_push(spec, sizes.data[axis], 0);
  }
  return NULL;
}

tni_size tni_spec_numel(const tni_spec *spec) {
  tni_size numel = 1;
  for (int32_t axis = 0; axis < spec->rank; axis++)
    numel = tni_size_multiply(numel, spec->sizes[axis]);
  return numel;
}

bool tni_spec_is_concrete(const tni_spec *spec) {
  for (int32_t axis = 0; axis < spec->rank; axis++)
    if (!tni_is_number(spec->sizes[axis])) return false;
  return true;
}

bool tni_same_sizes(const tni_spec *a, const tni_spec *b) {
  if (a->rank != b->rank) return false;
  for (int32_t axis = 0; axis < a->rank; axis++)
    if (tni_sizes_differ(a->sizes[axis], b->sizes[axis])) return false;
  return true;
}

void tni_contiguous_strides(const tni_spec *spec, int64_t *strides) {
  tni_size stride = 1;
  for (int32_t axis = spec->rank - 1; axis >= 0; axis--) {
    strides[axis] = stride;
    if (axis > 0 && spec->sizes[axis] != 0) stride = tni_size_multiply(stride, spec->sizes[axis]);
  }
}

void tni_channels_last_strides(const tni_spec *spec, int64_t *strides) {
  tni_size stride = spec->sizes[1] != 0 ? spec->sizes[1] : 1;
  for (int32_t axis = spec->rank - 1; axis > 1; axis--) {
    strides[axis] = stride;
    if (spec->sizes[axis] != 0) stride = tni_size_multiply(stride, spec->sizes[axis]);
  }
  strides[0] = stride;
  strides[1] = 1;
}

static void print_axis(tni_text *text, tni_size size, tni_name name) {
  bool is_symbol = tni_size_is_symbol(size);
  tni_text_add(text, "%s", tni_name_text(name));
  if (name && is_symbol && size == tni_size_symbol(name)) return;
  /* A bare symbol would read back as a name too. */
  tni_text_add(text, "%s", name ? "=" : is_symbol ? "(" : "");
  tni_size_print(text, size);
  if (!name && is_symbol) tni_text_add(text, ")");
}

void tni_spec_print(tni_text *text, const tni_spec *spec) {
  tni_text_add(text, "%s[", tni_dtype_short_name(spec->dtype));
  for (int32_t axis = 0; axis < spec->rank; axis++) {
    if (axis) tni_text_add(text, ",");
    print_axis(text, spec->sizes[axis], spec->names[axis]);
  }
  tni_text_add(text, "]");
}

tni_phrase tni_spec_phrase(const tni_spec *spec) {
  tni_phrase phrase;
  tni_text text = tni_text_in(phrase.text, sizeof phrase.text);
  tni_spec_print(&text, spec);
  return phrase;
}

tni_phrase tni_sizes_phrase(tn_ints sizes) {
  tni_phrase phrase;
  tni_text text = tni_text_in(phrase.text, sizeof phrase.text);
  tni_text_add(&text, "[");
  for (int32_t i = 0; i < sizes.count && tni_text_is_whole(&text); i++) {
    if (i) tni_text_add(&text, ", ");
    tni_size_print(&text, sizes.data[i]);
  }
  tni_text_add(&text, "]");
  return phrase;
}
