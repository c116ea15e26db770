/* What is known of a tensor without its data: dtype, sizes and axis names. */
#ifndef TENON_TENSOR_SPEC_H
#define TENON_TENSOR_SPEC_H

#include <tenon/tensor.h>

#include "base/dtype.h"
#include "tensor/size.h"

typedef struct tni_spec {
  tn_dtype dtype;
  int32_t rank;
  tni_name names[TN_MAX_RANK];
  tni_size sizes[TN_MAX_RANK];
} tni_spec;

/* Appends an axis. The caller has made sure of the rank. */
static inline void tni_spec_push(tni_spec *spec, tni_size size, tni_name name) {
  spec->names[spec->rank] = name;
  spec->sizes[spec->rank++] = size;
}

static inline tn_ints tni_spec_sizes(const tni_spec *spec) {
  return (tn_ints){spec->sizes, spec->rank};
}

static inline bool tni_spec_has_names(const tni_spec *spec) {
  tni_name any = 0;
  for (int32_t axis = 0; axis < spec->rank; axis++)
    any |= spec->names[axis];
  return any != 0;
}

/* For two specs of one rank. */
static inline bool tni_same_names(const tni_spec *a, const tni_spec *b) {
  for (int32_t axis = 0; axis < a->rank; axis++)
    if (a->names[axis] != b->names[axis]) return false;
  return true;
}

/* Unnamed axes. Fails for too many axes or a negative size. */
tn_error *tni_spec_of_sizes(tni_spec *spec, tn_dtype dtype, tn_ints sizes);

/* Fails if a rank is more than TN_MAX_RANK. */
tn_error *tni_check_rank(int64_t rank);

tni_size tni_spec_numel(const tni_spec *spec);

/* Whether every size is a number. */
bool tni_spec_is_concrete(const tni_spec *spec);

bool tni_same_sizes(const tni_spec *a, const tni_spec *b);

void tni_contiguous_strides(const tni_spec *spec, int64_t *strides);

/* The same with axis 1, which must exist, innermost. */
void tni_channels_last_strides(const tni_spec *spec, int64_t *strides);

/* "f32[batch,seq=128,64]" */
void tni_spec_print(tni_text *text, const tni_spec *spec);
tni_phrase tni_spec_phrase(const tni_spec *spec);

/* "[2, -1]" */
tni_phrase tni_sizes_phrase(tn_ints sizes);

#endif
