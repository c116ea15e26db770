/* The pieces that shape rules are made of. They work on abstract sizes and carry axis names. */
#ifndef TENON_SHAPE_RULES_H
#define TENON_SHAPE_RULES_H

#include "tensor/tensor.h"

/* One bit for each axis. */
typedef uint32_t tni_axes;

/* An axis as the caller gave it, counted from the end if negative. As in PyTorch, a tensor without
 * axes accepts 0 and -1. */
tn_error *tni_resolve_axis(int64_t dim, int32_t rank, int32_t *axis);

/* Several distinct axes. An empty list gives none. */
tn_error *tni_resolve_axes(tn_ints dims, int32_t rank, tni_axes *axes);

/* The axes that a reduction's `dim` selects: an int, a list, or all for none or an empty list. */
tn_error *tni_reduced_axes(tn_value dim, int32_t rank, tni_axes *axes);

/* `input` with `axes` removed, or kept with size 1. */
void tni_reduce_spec(tni_spec *result, const tni_spec *input, tni_axes axes, bool keepdim);

/* The only judge of whether two names clash. Fails with the reason alone. */
tn_error *tni_merge_name(tni_name *name, tni_name other);

/* Makes a clash on this thread give an unnamed axis in place of an error, or not, and returns the
 * earlier setting. It is for work whose names are settled elsewhere: gradients, and the inside of
 * an entry with a `names` clause. */
bool tni_forgive_names(bool forgive);

/* Makes two axes one, as when they are contracted or concatenated across: their sizes must agree,
 * and so must their names if both have one. Fails with the reason alone, such as "64 != 32". */
tn_error *tni_merge_axis(tni_size *size, tni_name *name, tni_size other_size, tni_name other_name);

/* Broadcasts the axes of `other` into `result`. Fails with the reason alone. */
tn_error *tni_broadcast_into(tni_spec *result, const tni_spec *other);

/* Fails if the names of two specs clash, counting from their last axes. */
tn_error *tni_match_names(const char *first_name, const tni_spec *first, const char *second_name,
                          const tni_spec *second);

/* Gives the unnamed axes of `target`, which has been written to, the names of the `result` that was
 * put there. It does nothing if their ranks differ, or while clashes are forgiven. */
void tni_adopt_names(tni_spec *target, const tni_spec *result);

/* Replaces `reason` with an error such as "cannot contract input f32[8,64] with other f32[32,10]:
 * 64 != 32". Passes NULL through. */
tn_error *tni_explain_mismatch(tn_error *reason, const char *verb, const char *first_name,
                               const tni_spec *first, const char *second_name,
                               const tni_spec *second);

#endif
