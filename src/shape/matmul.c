/* The shape rules of the matmul family. */
#include "generated/natives.h"
#include "shape/rules.h"

static tn_error *check_same_dtype(const tni_spec *first, const tni_spec *second) {
  if (first->dtype == second->dtype) return NULL;
  return tni_fail(TN_ERROR_DTYPE, "%s != %s", tni_dtype_short_name(first->dtype),
                  tni_dtype_short_name(second->dtype));
}

/* The axes before the last two. */
static tni_spec batch_of(const tni_spec *spec) {
  tni_spec batch = *spec;
  batch.rank = spec->rank > 2 ? spec->rank - 2 : 0;
  return batch;
}

/* Sums over the last axis of `left`, and the rows of `right` or, if it is `transposed`, its
 * columns. Fails with the reason alone. */
static tn_error *contract(tni_spec *result, const tni_spec *left, const tni_spec *right,
                          bool transposed) {
  if (left->rank == 0 || right->rank == 0)
    return tni_fail(TN_ERROR_SHAPE, "each needs at least one axis");
  int32_t summed = right->rank - (right->rank == 1 || transposed ? 1 : 2);
  int32_t kept = right->rank - (transposed ? 2 : 1);
  tni_size depth = left->sizes[left->rank - 1];
  tni_name name = left->names[left->rank - 1];
  TNI_TRY(tni_merge_axis(&depth, &name, right->sizes[summed], right->names[summed]));
  TNI_TRY(check_same_dtype(left, right));

  *result = batch_of(left);
  if (right->rank > 2) {
    tni_spec batch = batch_of(right);
    TNI_TRY(tni_broadcast_into(result, &batch));
  }
  if (left->rank > 1)
    tni_spec_push(result, left->sizes[left->rank - 2], left->names[left->rank - 2]);
  if (right->rank > 1) tni_spec_push(result, right->sizes[kept], right->names[kept]);
  return NULL;
}

/* Broadcasts `addend` to `product`, which may not grow, though axes of size 1 may lead it. */
static tn_error *absorb(tni_spec *product, const tni_spec *addend) {
  TNI_TRY(check_same_dtype(addend, product));
  for (int32_t from = 0, axis = product->rank - addend->rank; from < addend->rank; from++, axis++) {
    tni_size size = addend->sizes[from];
    if (axis < 0 && size != 1) return tni_fail(TN_ERROR_SHAPE, "it has too many axes");
    if (axis < 0) continue;
    if (size == 1) size = product->sizes[axis];
    tni_name name = addend->names[from];
    TNI_TRY(tni_merge_axis(&size, &name, product->sizes[axis], product->names[axis]));
    product->sizes[axis] = size;
    product->names[axis] = name;
  }
  return NULL;
}

static tn_error *add_to_product(tni_spec *product, const char *name, const tn_tensor *addend) {
  return tni_explain_mismatch(absorb(product, &addend->spec), "combine", name, &addend->spec,
                              "the product", product);
}

static tn_error *contract_named(tni_spec *result, const char *left_name, const tn_tensor *left,
                                const char *right_name, const tn_tensor *right, bool transposed) {
  return tni_explain_mismatch(contract(result, &left->spec, &right->spec, transposed), "contract",
                              left_name, &left->spec, right_name, &right->spec);
}

tn_error *tni_shape_matmul(tni_spec *results, const tn_tensor *input, const tn_tensor *other,
                           const char *other_name) {
  return contract_named(results, "input", input, other_name, other, false);
}

tn_error *tni_shape_linear(tni_spec *results, const tn_tensor *input, const tn_tensor *weight,
                           const tn_tensor *bias) {
  TNI_TRY(contract_named(results, "input", input, "weight", weight, true));
  return bias ? add_to_product(results, "bias", bias) : NULL;
}

tn_error *tni_shape_int8_matmul(tni_spec *results, const tn_tensor *input, const tn_tensor *other) {
  TNI_TRY(tni_shape_matmul(results, input, other, "other"));
  results->dtype = TN_INT32;
  return NULL;
}

/* The three dtypes need not agree, and the result has that of `input`. */
tn_error *tni_shape_packed_linear(tni_spec *results, const tn_tensor *input,
                                  const tn_tensor *weight, const tn_tensor *bias) {
  tni_spec matrix = weight->spec;
  matrix.dtype = input->spec.dtype;
  TNI_TRY(tni_explain_mismatch(contract(results, &input->spec, &matrix, true), "contract", "input",
                               &input->spec, "weight", &weight->spec));
  if (!bias) return NULL;
  results->dtype = bias->spec.dtype;
  TNI_TRY(add_to_product(results, "bias", bias));
  results->dtype = input->spec.dtype;
  return NULL;
}

tn_error *tni_shape_addmm(tni_spec *results, const tn_tensor *input, const tn_tensor *left,
                          const tn_tensor *right, const char *left_name, const char *right_name) {
  TNI_TRY(contract_named(results, left_name, left, right_name, right, false));
  return add_to_product(results, "input", input);
}
