/* Attention on tensors, as blocks. A head is one position along all the axes of the output but its
 * last two. Along each of those, an operand may have fewer positions, each serving an equal run of
 * heads: that covers both broadcasting and grouped queries. */
#ifndef TENON_CPU_KERNELS_ATTENTION_HEADS_H
#define TENON_CPU_KERNELS_ATTENTION_HEADS_H

#include "cpu/kernels/attention/block.h"
#include "tensor/tensor.h"

typedef struct tni_attention_call {
  const tn_tensor *query, *key, *value, *mask, *output;
  tni_attention_form form;
  int64_t heads, queries, keys, query_blocks;
  atomic_bool out_of_memory;
} tni_attention_call;

/* Axes are counted back from the last, which is 1. One that a tensor lacks has size 1. A stride is
 * 0 wherever nothing lies along it. */
static inline int64_t tni_size_from_end(const tn_tensor *tensor, int32_t back) {
  return back > tensor->spec.rank ? 1 : tensor->spec.sizes[tensor->spec.rank - back];
}

static inline int64_t tni_stride_from_end(const tn_tensor *tensor, int32_t back) {
  return tensor->numel == 0 || tni_size_from_end(tensor, back) == 1
             ? 0
             : tensor->strides[tensor->spec.rank - back];
}

/* Completes a call whose tensors are set. `seed` is NULL without dropout. */
void tni_plan_attention(tni_attention_call *call, bool causal, double scale, double dropout_p,
                        const tn_tensor *seed);

/* The matrix of `tensor`, which may be NULL, that `head` uses. */
tni_operand tni_operand_of(const tni_attention_call *call, const tn_tensor *tensor, int64_t head);

/* How many matrices `tensor` has. */
int64_t tni_matrices_in(const tn_tensor *tensor);

/* Head number `member` of those that use `matrix` of `tensor`. */
int64_t tni_head_using(const tni_attention_call *call, const tn_tensor *tensor, int64_t matrix,
                       int64_t member);

/* One block of a head's queries. Early and late ones alternate, so that any run of `turn`s holds
 * about the same work even if the attention is causal. */
tni_queries tni_queries_of(const tni_attention_call *call, int64_t head, int64_t turn);

/* All the keys that `queries` may see. */
tni_keys tni_keys_for(const tni_attention_call *call, tni_queries queries);

/* The block of `keys` from `position`. */
tni_keys tni_key_block(const tni_keys *keys, int64_t position);

typedef void tni_attention_task(void *job, int64_t item, tni_attention_block *block);

/* Shares out `count` items, each of `blocks` blocks of queries. */
void tni_attention_for_each(tni_attention_call *call, bool backward, int64_t count, int64_t blocks,
                            tni_attention_task *task, void *job);

#endif
