/* Shape rules for caches of keys and values, and for attention to them. */
#include "base/memory.h"
#include "generated/natives.h"
#include "shape/rules.h"

/* Axes are counted back from the last. The second line is for the tokens of a paged cache. */
enum { WIDTH = 1, HEADS = 3, BATCH = 4 };
enum { TOKEN_HEADS = 2, TOKENS = 3 };

/* One axis of an argument, which may be NULL. */
typedef struct axis {
  const char *argument;
  const tn_tensor *tensor;
  int32_t back;
} axis;

#define NAMED(tensor) #tensor, tensor
#define MATCH(verb, name, ...)                                                                     \
  match(verb, name, (const axis[]){__VA_ARGS__}, TNI_COUNT_OF(((const axis[]){__VA_ARGS__})))

static tn_error *check_axes(const char *name, const tn_tensor *tensor, bool fit, const char *axes) {
  if (fit) return NULL;
  return tni_fail(TN_ERROR_SHAPE, "%s must have the axes %s, got %s", name, axes,
                  tni_describe(tensor).text);
}

static tn_error *check_floating(const char *name, const tn_tensor *tensor, int32_t rank,
                                const char *axes) {
  TNI_TRY(check_axes(name, tensor, tensor->spec.rank == rank, axes));
  if (tni_category_of(tensor->spec.dtype) == TNI_FLOATING) return NULL;
  return tni_fail(TN_ERROR_DTYPE, "%s must be floating, got %s", name, tni_describe(tensor).text);
}

static tn_error *check_indices(const char *name, const tn_tensor *tensor, int32_t rank,
                               const char *axes) {
  if (!tensor) return NULL;
  TNI_TRY(check_axes(name, tensor, tensor->spec.rank == rank, axes));
  if (tensor->spec.dtype == TN_INT64 || tensor->spec.dtype == TN_INT32) return NULL;
  return tni_fail(TN_ERROR_DTYPE, "%s must be int64 or int32, got %s", name,
                  tni_describe(tensor).text);
}

static bool exists(axis of) {
  return of.tensor && of.back <= of.tensor->spec.rank;
}

static tni_size size_of(axis of) {
  return of.tensor->spec.sizes[of.tensor->spec.rank - of.back];
}

static tni_name name_of(axis of) {
  return of.tensor->spec.names[of.tensor->spec.rank - of.back];
}

/* Makes one of all the `axes` that exist. Its name goes to `name`, unless that is NULL. */
static tn_error *match(const char *verb, tni_name *name, const axis *axes, size_t count) {
  for (const axis *b = axes; b < axes + count; b++) {
    if (!exists(*b)) continue;
    for (const axis *a = axes; a < b; a++) {
      if (!exists(*a)) continue;
      tn_error *reason = tni_merge_axis(&(tni_size){size_of(*a)}, &(tni_name){name_of(*a)},
                                        size_of(*b), name_of(*b));
      TNI_TRY(tni_explain_mismatch(reason, verb, a->argument, &a->tensor->spec, b->argument,
                                   &b->tensor->spec));
    }
    if (name && name_of(*b)) *name = name_of(*b);
  }
  return NULL;
}

/* One int for all the sequences of a cache of `rank`, or one for each. */
static tn_error *check_per_sequence(const char *name, const tn_tensor *counts, int32_t rank) {
  return check_indices(name, counts, counts && counts->spec.rank && rank == BATCH,
                       rank == BATCH ? "[batch] or []" : "[]");
}

static tn_error *match_written(tni_spec *result, const tn_tensor *cache, const tn_tensor *input,
                               int32_t heads) {
  tni_name *end = result->names + result->rank;
  TNI_TRY(MATCH("match the heads of", end - HEADS, {NAMED(cache), HEADS}, {NAMED(input), heads}));
  return MATCH("match the width of", end - WIDTH, {NAMED(cache), WIDTH}, {NAMED(input), WIDTH});
}

tn_error *tni_shape_kv_cache_write(tni_spec *results, const tn_tensor *cache,
                                   const tn_tensor *input, tn_value starts) {
  const tn_tensor *start = starts.tag == TN_TAG_TENSOR ? starts.tensor : NULL;
  int32_t rank = cache->spec.rank;
  TNI_TRY(check_axes(NAMED(cache), rank == HEADS || rank == BATCH,
                     "[batch, heads, capacity, width], of which batch is optional"));
  const char *axes = rank == BATCH ? "[batch, heads, tokens, width]" : "[heads, tokens, width]";
  TNI_TRY(check_floating(NAMED(input), rank, axes));
  TNI_TRY(check_per_sequence(NAMED(start), rank));
  results[0] = cache->spec;
  TNI_TRY(MATCH("match the batch of", results->names, {NAMED(cache), BATCH}, {NAMED(input), BATCH},
                {NAMED(start), 1}));
  return match_written(results, cache, input, HEADS);
}

static const char paged_axes[] = "[blocks, heads, block size, width]";

tn_error *tni_shape_paged_cache_write(tni_spec *results, const tn_tensor *cache,
                                      const tn_tensor *input, const tn_tensor *slots) {
  TNI_TRY(check_floating(NAMED(cache), 4, paged_axes));
  TNI_TRY(check_floating(NAMED(input), 3, "[tokens, heads, width]"));
  TNI_TRY(check_indices(NAMED(slots), 1, "[tokens]"));
  TNI_TRY(MATCH("match the tokens of", NULL, {NAMED(input), TOKENS}, {NAMED(slots), 1}));
  results[0] = cache->spec;
  return match_written(results, cache, input, TOKEN_HEADS);
}

/* The last axis of a mask need only be as long as the lengths, which the kernel checks. */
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
  for (int32_t at = 0; !reason && at < rows.rank; at++) {
    if (tni_sizes_differ(rows.sizes[at], result->sizes[at]))
      reason = tni_fail(TN_ERROR_SHAPE, "the mask is the larger");
    result->names[at] = rows.names[at];
  }
  return tni_explain_mismatch(reason, "mask", "query", &query->spec, "attn_mask", &mask->spec);
}

/* What the two kinds of attention share. `result` starts as the query, and the ranks are right. */
static tn_error *attend(tni_spec *result, const tn_tensor *query, const tn_tensor *key_cache,
                        const tn_tensor *value_cache, const tn_tensor *mask, int32_t heads) {
  TNI_TRY(MATCH("contract", NULL, {NAMED(query), WIDTH}, {NAMED(key_cache), WIDTH}));
  for (int32_t back = WIDTH + 1; back <= key_cache->spec.rank; back++)
    TNI_TRY(MATCH("pair", NULL, {NAMED(key_cache), back}, {NAMED(value_cache), back}));
  tni_size all = size_of((axis){NAMED(query), heads});
  tni_size fewer = size_of((axis){NAMED(key_cache), HEADS});
  if (tni_is_number(all) && tni_is_number(fewer) && (fewer ? all % fewer : all) != 0)
    return tni_fail(TN_ERROR_SHAPE, "the heads of key_cache %s must divide those of query %s",
                    tni_describe(key_cache).text, tni_describe(query).text);
  axis width = {NAMED(value_cache), WIDTH};
  result->rank--;
  tni_spec_push(result, size_of(width), name_of(width));
  return mask ? apply_mask(result, mask, query) : NULL;
}

tn_error *tni_shape_kv_cache_attention(tni_spec *results, const tn_tensor *query,
                                       const tn_tensor *key_cache, const tn_tensor *value_cache,
                                       tn_value given, const tn_tensor *mask) {
  const tn_tensor *lengths = given.tag == TN_TAG_TENSOR ? given.tensor : NULL;
  int32_t rank = query->spec.rank;
  TNI_TRY(check_axes(NAMED(query), rank == HEADS || rank == BATCH,
                     "[batch, heads, tokens, width], of which batch is optional"));
  const char *axes = rank == BATCH ? "[batch, heads, capacity, width]" : "[heads, capacity, width]";
  TNI_TRY(check_floating(NAMED(key_cache), rank, axes));
  TNI_TRY(check_floating(NAMED(value_cache), rank, axes));
  TNI_TRY(check_per_sequence(NAMED(lengths), rank));
  results[0] = query->spec;
  TNI_TRY(MATCH("match the batch of", results->names, {NAMED(query), BATCH},
                {NAMED(key_cache), BATCH}, {NAMED(value_cache), BATCH}, {NAMED(lengths), 1}));
  return attend(results, query, key_cache, value_cache, mask, HEADS);
}

tn_error *tni_shape_paged_attention(tni_spec *results, const tn_tensor *query,
                                    const tn_tensor *key_cache, const tn_tensor *value_cache,
                                    const tn_tensor *block_table, const tn_tensor *lengths,
                                    const tn_tensor *offs, const tn_tensor *mask) {
  TNI_TRY(check_floating(NAMED(query), 3, "[tokens, heads, width]"));
  TNI_TRY(check_floating(NAMED(key_cache), 4, paged_axes));
  TNI_TRY(check_floating(NAMED(value_cache), 4, paged_axes));
  TNI_TRY(check_indices(NAMED(block_table), 2, "[batch, blocks]"));
  TNI_TRY(check_indices(NAMED(lengths), 1, "[batch]"));
  TNI_TRY(check_indices(NAMED(offs), 1, "[batch]"));
  TNI_TRY(MATCH("match the batch of", NULL, {NAMED(block_table), 2}, {NAMED(lengths), 1},
                {NAMED(offs), 1}));
  results[0] = query->spec;
  if (!offs)
    TNI_TRY(MATCH("pair, without offs, the rows of", results->names, {NAMED(query), TOKENS},
                  {NAMED(block_table), 2}, {NAMED(lengths), 1}));
  return attend(results, query, key_cache, value_cache, mask, TOKEN_HEADS);
}
