/* Attention to a cache of either kind. One that is not paged has one block for each sequence. */
#ifndef TENON_CPU_KERNELS_ATTENTION_CACHED_H
#define TENON_CPU_KERNELS_ATTENTION_CACHED_H

#include "cpu/kernels/attention/block.h"
#include "tensor/tensor.h"

/* A tensor as a matrix for each block or sequence, and head. */
typedef struct tni_head_matrices {
  tni_operand first;
  int64_t outer_stride, head_stride;
} tni_head_matrices;

/* `tensor`, which may be NULL, has the axes [rows, heads, width] if `by_token`, and else
 * [outer, heads, rows, width]. It broadcasts along those that it lacks or has one of. */
tni_head_matrices tni_head_matrices_of(const tn_tensor *tensor, bool by_token);

static inline tni_operand tni_head_rows(const tni_head_matrices *of, int64_t outer, int64_t head,
                                        int64_t row) {
  tni_operand rows = tni_operand_from(of->first, row, 0);
  int64_t offset = outer * of->outer_stride + head * of->head_stride;
  if (rows.data) rows.data += offset * tni_element_bytes(rows.dtype);
  return rows;
}

/* The positions from `begin` up to `end`. */
typedef struct tni_key_span {
  int64_t begin, end;
} tni_key_span;

/* Everything here has been checked. */
typedef struct tni_cached_sequence {
  int64_t number, first_row; /* of its queries, as tni_head_rows counts them */
  int64_t tokens, length;
  const int64_t *blocks; /* of which only those with a key in sight are set */
  /* Its keys are cut into chunks if it has few queries, and else its queries into blocks. These
   * count what the earlier sequences have of each for one head. */
  int64_t chunks_before, records_before, query_blocks_before;
} tni_cached_sequence;

typedef struct tni_cached_call {
  tni_attention_form form;
  tni_head_matrices query, keys, values, mask, output;
  int64_t heads, group; /* of the query, and how many of them share one of the caches' */
  int64_t block_size;
  int64_t window; /* or 0 */
  int64_t batch;
  tni_cached_sequence *sequences; /* and one more, whose counts are the totals */
  int64_t *blocks;                /* of them all, if the caches are paged */
  atomic_bool out_of_memory;
} tni_cached_call;

typedef struct tni_cache_request {
  const tn_tensor *output, *query, *keys, *values, *mask;
  tn_value lengths;
  const tn_tensor *block_table, *offs; /* the first is NULL unless the caches are paged */
  bool causal;
  double scale;
  int64_t window;
} tni_cache_request;

/* Checks each sequence. Only `lengths`, `block_table` and `offs` are read, so the other tensors may
 * be on a GPU. The call must be closed even if this fails. */
tn_error *tni_open_cached_call(tni_cached_call *call, const tni_cache_request *asked);
void tni_close_cached_call(tni_cached_call *call);

/* The checked start of each sequence, or slot of each token, for a write. The caller frees `places`
 * even after a failure. `cache` and `input` may be on a GPU. */
tn_error *tni_read_cache_starts(const tn_tensor *cache, const tn_tensor *input, tn_value start,
                                int64_t **places);
tn_error *tni_read_cache_slots(const tn_tensor *cache, const tn_tensor *input,
                               const tn_tensor *slots, int64_t **places);

/* The keys that any of `count` tokens from `first` may see. */
static inline tni_key_span tni_keys_seen(const tni_cached_call *call,
                                         const tni_cached_sequence *sequence, int64_t first,
                                         int64_t count) {
  if (!call->form.causal) return (tni_key_span){0, sequence->length};
  int64_t past = sequence->length - sequence->tokens + first;
  return (tni_key_span){call->window && past >= call->window ? past + 1 - call->window : 0,
                        past + count};
}

/* The rows of `cache` from `position`. It lowers `count` to those that are in the same block. */
static inline tni_operand tni_cached_run(const tni_cached_call *call,
                                         const tni_head_matrices *cache,
                                         const tni_cached_sequence *sequence, int64_t head,
                                         int64_t position, int64_t *count) {
  int64_t slot = position % call->block_size;
  if (*count > call->block_size - slot) *count = call->block_size - slot;
  return tni_head_rows(cache, sequence->blocks[position / call->block_size], head, slot);
}

/* Casts the rows `keys` of one head of `cache` into `to`. */
void tni_gather_cached(const tni_cached_call *call, tni_operand to, const tni_head_matrices *cache,
                       const tni_cached_sequence *sequence, int64_t head, tni_key_span keys,
                       int64_t width);

/* Stores what one query adds to its scores for `keys`: its row of the mask, or -inf for a key that
 * is out of its sight. They are at most TNI_KEY_CHUNK, and `bias` has room for whole vectors. */
void tni_fill_cached_bias(const tni_cached_call *call, char *bias,
                          const tni_cached_sequence *sequence, int64_t head, int64_t token,
                          tni_key_span keys);

/* Whether the loops of decoding_loops.h serve `sequence` better than those of block.h. */
bool tni_has_few_queries(const tni_cached_call *call, const tni_cached_sequence *sequence);

/* These fill the output of the sequences that have few queries, and of the others. */
void tni_attend_by_chunks(tni_cached_call *call);
void tni_attend_by_query_blocks(tni_cached_call *call);

#endif
