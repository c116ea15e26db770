/* Shape rules for caches of keys and values, and for attention to them. */
#include "generated/natives.h"
#include "shape/rules.h"

/* An argument with its name. Its axes are counted back from the last, which is 1. */
typedef struct operand {
  const char *name;
  const tni_spec *spec;
} operand;

#define OPERAND(tensor) ((operand){#tensor, &(tensor)->spec})

/* Axes of both kinds of cache, and of their tokens. */
enum { WIDTH = 1, POSITIONS = 2, HEADS = 3, BATCH = 4 };
enum { PAGED_HEADS = 2, PAGED_POSITIONS = 3 };

static tni_size size_of(operand of, int32_t back) {
  return back > of.spec->rank ? 1 : of.spec->sizes[of.spec->rank - back];
}

static tn_error *check_axes(operand of, bool fits, const char *axes) {
  if (fits) return NULL;
  return tni_fail(TN_ERROR_SHAPE, "%s must have the axes %s, got %s", of.name, axes,
                  tni_spec_phrase(of.spec).text);
}

static tn_error *check_floating(operand of, int32_t rank, const char *axes) {
  TNI_TRY(check_axes(of, of.spec->rank == rank, axes));
  if (tni_category_of(of.spec->dtype) == TNI_FLOATING) return NULL;
  return tni_fail(TN_ERROR_DTYPE, "%s must be floating, got %s", of.name,
                  tni_spec_phrase(of.spec).text);
}

static tn_error *check_indices(operand of, int32_t rank, const char *axes) {
  TNI_TRY(check_axes(of, of.spec->rank == rank, axes));
  if (of.spec->dtype == TN_INT64 || of.spec->dtype == TN_INT32) return NULL;
  return tni_fail(TN_ERROR_DTYPE, "%s must be int64 or int32, got %s", of.name,
                  tni_spec_phrase(of.spec).text);
}

/* `what` completes "cannot ... a with b". */
static tn_error *match(const char *what, operand a, int32_t a_back, operand b, int32_t b_back) {
  tni_size size = size_of(a, a_back);
  tni_name name = a.spec->names[a.spec->rank - a_back];
  tn_error *reason =
      tni_merge_axis(&size, &name, size_of(b, b_back), b.spec->names[b.spec->rank - b_back]);
  return tni_explain_mismatch(reason, what, a.name, a.spec, b.name, b.spec);
}

/* One int for all the sequences of `cache`, or one for each. */
static tn_error *check_per_sequence(const char *name, tn_value given, operand cache) {
  if (given.tag != TN_TAG_TENSOR) return NULL;
  operand counts = {name, &given.tensor->spec};
  bool for_each = counts.spec->rank > 0 && cache.spec->rank == BATCH;
  TNI_TRY(check_indices(counts, for_each, cache.spec->rank == BATCH ? "[batch] or []" : "[]"));
  return for_each ? match("match the batch of", cache, BATCH, counts, 1) : NULL;
}

tn_error *tni_shape_kv_cache_write(tni_spec *results, const tn_tensor *cache,
                                   const tn_tensor *input, tn_value start) {
  int32_t rank = cache->spec.rank;
  TNI_TRY(check_axes(OPERAND(cache), rank == HEADS || rank == BATCH,
                     "[batch, heads, capacity, width], of which batch is optional"));
  TNI_TRY(
      check_floating(OPERAND(input), rank,
                     rank == BATCH ? "[batch, heads, tokens, width]" : "[heads, tokens, width]"));
  if (rank == BATCH)
    TNI_TRY(match("match the batch of", OPERAND(cache), BATCH, OPERAND(input), BATCH));
  TNI_TRY(match("match the heads of", OPERAND(cache), HEADS, OPERAND(input), HEADS));
  TNI_TRY(match("match the width of", OPERAND(cache), WIDTH, OPERAND(input), WIDTH));
  results[0] = cache->spec;
  return check_per_sequence("start", start, OPERAND(cache));
}

static const char paged_axes[] = "[blocks, block size, heads, width]";

tn_error *tni_shape_paged_cache_write(tni_spec *results, const tn_tensor *cache,
                                      const tn_tensor *input, const tn_tensor *slots) {
  TNI_TRY(check_floating(OPERAND(cache), 4, paged_axes));
  TNI_TRY(check_floating(OPERAND(input), 3, "[tokens, heads, width]"));
  TNI_TRY(check_indices(OPERAND(slots), 1, "[tokens]"));
  TNI_TRY(match("match the heads of", OPERAND(cache), PAGED_HEADS, OPERAND(input), PAGED_HEADS));
  TNI_TRY(match("match the width of", OPERAND(cache), WIDTH, OPERAND(input), WIDTH));
  results[0] = cache->spec;
  return match("match the tokens of", OPERAND(input), PAGED_POSITIONS, OPERAND(slots), 1);
}

/* The last axis of a mask is only as long as the lengths need, which the kernel checks. */
static tn_error *apply_mask(tni_spec *result, const tn_tensor *mask, const tn_tensor *query) {
  tni_spec rows = *result, leading = mask->spec;
  if (leading.dtype != TN_BOOL && tni_category_of(leading.dtype) != TNI_FLOATING)
    return tni_fail(TN_ERROR_DTYPE, "attn_mask must be bool or floating, got %s",
                    tni_describe(mask).text);
  if (leading.rank == 0 || leading.rank > rows.rank)
    return tni_fail(TN_ERROR_SHAPE, "attn_mask must have from 1 to %d axes, got %s", rows.rank,
                    tni_describe(mask).text);
  rows.rank--;
  leading.rank--;
  tn_error *reason = tni_broadcast_into(&rows, &leading);
  rows.rank++;
  for (int32_t axis = 0; !reason && axis < rows.rank; axis++)
    if (tni_sizes_differ(rows.sizes[axis], result->sizes[axis]))
      reason = tni_fail(TN_ERROR_SHAPE, "the mask is the larger");
  *result = rows;
  return tni_explain_mismatch(reason, "mask", "query", &query->spec, "attn_mask", &mask->spec);
}

/* What the two kinds of attention share. The ranks have been checked. */
static tn_error *attend(tni_spec *result, const tn_tensor *query, const tn_tensor *key_cache,
                        const tn_tensor *value_cache, const tn_tensor *mask, int32_t heads_back) {
  operand keys = OPERAND(key_cache), values = OPERAND(value_cache);
  TNI_TRY(match("contract", OPERAND(query), WIDTH, keys, WIDTH));
  for (int32_t back = WIDTH + 1; back <= keys.spec->rank; back++)
    TNI_TRY(match("pair", keys, back, values, back));
  tni_size heads = size_of(OPERAND(query), heads_back), fewer = size_of(keys, heads_back);
  if (tni_is_number(heads) && tni_is_number(fewer) && (fewer ? heads % fewer : heads) != 0)
    return tni_fail(TN_ERROR_SHAPE, "the heads of key_cache %s must divide those of query %s",
                    tni_describe(key_cache).text, tni_describe(query).text);
  *result = query->spec;
  result->sizes[result->rank - WIDTH] = size_of(values, WIDTH);
  result->names[result->rank - WIDTH] = values.spec->names[values.spec->rank - WIDTH];
  return mask ? apply_mask(result, mask, query) : NULL;
}

tn_error *tni_shape_kv_cache_attention(tni_spec *results, const tn_tensor *query,
                                       const tn_tensor *key_cache, const tn_tensor *value_cache,
                                       tn_value lengths, const tn_tensor *mask) {
  int32_t rank = query->spec.rank;
  TNI_TRY(check_axes(OPERAND(query), rank == HEADS || rank == BATCH,
                     "[batch, heads, tokens, width], of which batch is optional"));
  const char *axes = rank == BATCH ? "[batch, heads, capacity, width]" : "[heads, capacity, width]";
  TNI_TRY(check_floating(OPERAND(key_cache), rank, axes));
  TNI_TRY(check_floating(OPERAND(value_cache), rank, axes));
  if (rank == BATCH) {
    TNI_TRY(match("match the batch of", OPERAND(query), BATCH, OPERAND(key_cache), BATCH));
    TNI_TRY(match("match the batch of", OPERAND(query), BATCH, OPERAND(value_cache), BATCH));
  }
  TNI_TRY(check_per_sequence("lengths", lengths, OPERAND(query)));
  TNI_TRY(attend(results, query, key_cache, value_cache, mask, HEADS));
  if (rank == BATCH && !results->names[0]) results->names[0] = key_cache->spec.names[0];
  return NULL;
}

tn_error *tni_shape_paged_attention(tni_spec *results, const tn_tensor *query,
                                    const tn_tensor *key_cache, const tn_tensor *value_cache,
                                    const tn_tensor *block_table, const tn_tensor *lengths,
                                    const tn_tensor *offs, const tn_tensor *mask) {
  TNI_TRY(check_floating(OPERAND(query), 3, "[tokens, heads, width]"));
  TNI_TRY(check_floating(OPERAND(key_cache), 4, paged_axes));
  TNI_TRY(check_floating(OPERAND(value_cache), 4, paged_axes));
  TNI_TRY(check_indices(OPERAND(block_table), 2, "[batch, blocks]"));
  TNI_TRY(check_indices(OPERAND(lengths), 1, "[batch]"));
  TNI_TRY(match("match the batch of", OPERAND(block_table), 2, OPERAND(lengths), 1));
  if (offs) {
    TNI_TRY(check_indices(OPERAND(offs), 1, "[batch]"));
    TNI_TRY(match("match the batch of", OPERAND(lengths), 1, OPERAND(offs), 1));
  } else if (tni_sizes_differ(query->spec.sizes[0], lengths->spec.sizes[0])) {
    return tni_fail(TN_ERROR_SHAPE,
                    "without offs, query %s must have one token for each of lengths %s",
                    tni_describe(query).text, tni_describe(lengths).text);
  }
  return attend(results, query, key_cache, value_cache, mask, PAGED_HEADS);
}
