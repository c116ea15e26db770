/* Shape rules for attention. */
#include "generated/natives.h"
#include "shape/rules.h"

static tn_error *check_operand(const char *name, const tn_tensor *operand, const tn_tensor *query) {
  if (operand->spec.rank < 2)
    return tni_fail(TN_ERROR_SHAPE, "%s must have at least 2 axes, got %s", name,
                    tni_describe(operand).text);
  if (operand->spec.dtype != query->spec.dtype)
    return tni_fail(TN_ERROR_DTYPE, "%s must have the dtype of query %s, got %s", name,
                    tni_describe(query).text, tni_describe(operand).text);
  return NULL;
}

/* Makes one the axes that lie `back` from the end of two operands. */
static tn_error *match_axis(const char *first_name, const tn_tensor *first, const char *second_name,
                            const tn_tensor *second, int32_t back, const char *verb) {
  const tni_spec *a = &first->spec, *b = &second->spec;
  tni_size size = a->sizes[a->rank - back];
  tni_name name = a->names[a->rank - back];
  tn_error *reason =
      tni_merge_axis(&size, &name, b->sizes[b->rank - back], b->names[b->rank - back]);
  return tni_explain_mismatch(reason, verb, first_name, a, second_name, b);
}

/* Broadcasts the leading axes of a key or a value into `batch`. */
static tn_error *join_batch(tni_spec *batch, const char *name, const tn_tensor *operand,
                            const tn_tensor *query, bool grouped) {
  tni_spec own = operand->spec;
  own.rank -= 2;
  if (grouped) {
    if (own.rank == 0 || query->spec.rank < 3)
      return tni_fail(TN_ERROR_SHAPE, "enable_gqa needs an axis of heads in query %s and %s %s",
                      tni_describe(query).text, name, tni_describe(operand).text);
    tni_size heads = query->spec.sizes[query->spec.rank - 3], fewer = own.sizes[own.rank - 1];
    if (tni_is_number(heads) && tni_is_number(fewer) && (fewer ? heads % fewer : heads) != 0)
      return tni_fail(TN_ERROR_SHAPE, "the heads of %s %s must divide those of query %s", name,
                      tni_describe(operand).text, tni_describe(query).text);
    own.sizes[own.rank - 1] = 1;
    own.names[own.rank - 1] = 0;
  }
  return tni_explain_mismatch(tni_broadcast_into(batch, &own), "broadcast the leading axes of",
                              "query", &query->spec, name, &operand->spec);
}

/* Also gives the scores any names that only the mask has. */
static tn_error *apply_mask(const tn_tensor *mask, tni_spec *scores) {
  tn_dtype dtype = mask->spec.dtype;
  if (dtype != TN_BOOL && dtype != TN_FLOAT32 && dtype != scores->dtype)
    return tni_fail(TN_ERROR_DTYPE,
                    "attn_mask must be bool, float32 or of the query's dtype, got %s",
                    tni_describe(mask).text);
  tni_spec joined = *scores;
  tn_error *reason = tni_broadcast_into(&joined, &mask->spec);
  bool grew = joined.rank != scores->rank;
  for (int32_t axis = 0; !reason && !grew && axis < joined.rank; axis++)
    grew = tni_sizes_differ(joined.sizes[axis], scores->sizes[axis]);
  if (!reason && grew) reason = tni_fail(TN_ERROR_SHAPE, "the mask is the larger");
  if (!reason) *scores = joined;
  return tni_explain_mismatch(reason, "mask", "the scores", scores, "attn_mask", &mask->spec);
}

static void push_axis(tni_spec *spec, const tn_tensor *from, int32_t back) {
  int32_t axis = from->spec.rank - back;
  tni_spec_push(spec, from->spec.sizes[axis], from->spec.names[axis]);
}

/* The output, then the peak and the total of each query, all in the dtype computed in. */
tn_error *tni_shape_attention(tni_spec *results, const tn_tensor *query, const tn_tensor *key,
                              const tn_tensor *value, const tn_tensor *mask, bool grouped) {
  TNI_TRY(check_operand("query", query, query));
  TNI_TRY(check_operand("key", key, query));
  TNI_TRY(check_operand("value", value, query));
  TNI_TRY(match_axis("query", query, "key", key, 1, "contract"));
  TNI_TRY(match_axis("key", key, "value", value, 2, "pair"));
  tni_spec rows = query->spec;
  rows.rank -= 2;
  TNI_TRY(join_batch(&rows, "key", key, query, grouped));
  TNI_TRY(join_batch(&rows, "value", value, query, grouped));
  push_axis(&rows, query, 2);

  tni_spec scores = rows;
  push_axis(&scores, key, 2);
  if (!scores.names[rows.rank]) scores.names[rows.rank] = value->spec.names[value->spec.rank - 2];
  if (mask) TNI_TRY(apply_mask(mask, &scores));
  rows = scores;
  rows.rank--;
  if (rows.dtype != TN_FLOAT64) rows.dtype = TN_FLOAT32;
  results[0] = results[1] = results[2] = rows;
  push_axis(&results[0], value, 1);
  return NULL;
}

tn_error *tni_shape_attention_dropped(tni_spec *results, tn_ints sizes) {
  return tni_spec_of_sizes(results, TN_BOOL, sizes);
}
