/* Finding the rows of caches and masks. */
#include <math.h>
#include <string.h>

#include "cpu/kernels/attention/cached.h"
#include "cpu/kernels/attention/decoding_loops.h"
#include "cpu/kernels/attention/heads.h"

tni_head_matrices tni_head_matrices_of(const tn_tensor *tensor, bool by_token) {
  static double nothing;
  if (!tensor) return (tni_head_matrices){0};
  return (tni_head_matrices){
      .first = {tensor->numel ? tni_data(tensor) : (char *)&nothing, tensor->spec.dtype,
                tni_stride_from_end(tensor, by_token ? 3 : 2), tni_stride_from_end(tensor, 1)},
      .outer_stride = tni_stride_from_end(tensor, 4),
      .head_stride = tni_stride_from_end(tensor, by_token ? 2 : 3)};
}

void tni_gather_cached(const tni_cached_call *call, tni_operand to, const tni_head_matrices *cache,
                       const tni_cached_sequence *sequence, int64_t head, tni_key_span keys,
                       int64_t width) {
  for (int64_t position = keys.begin, count; position < keys.end; position += count) {
    count = keys.end - position;
    tni_operand run = tni_cached_run(call, cache, sequence, head, position, &count);
    tni_cast_rows(tni_operand_from(to, position - keys.begin, 0), run, count, width);
  }
}

static void hide(char *bias, tn_dtype dtype, int64_t begin, int64_t end) {
  for (int64_t key = begin; key < end; key++)
    if (dtype == TN_FLOAT64)
      ((double *)bias)[key] = -INFINITY;
    else
      ((float *)bias)[key] = -INFINITY;
}

void tni_fill_cached_bias(const tni_cached_call *call, char *bias,
                          const tni_cached_sequence *sequence, int64_t head, int64_t token,
                          tni_key_span keys) {
  tn_dtype dtype = call->form.dtype;
  int64_t count = keys.end - keys.begin;
  tni_operand mask = tni_operand_from(
      tni_head_rows(&call->mask, sequence->number, head, sequence->first_row + token), 0,
      keys.begin);
  if (!mask.data) {
    memset(bias, 0, (size_t)(count * tni_element_bytes(dtype)));
  } else if (mask.dtype == TN_BOOL) {
    uint8_t flags[TNI_KEY_CHUNK] = {0};
    tni_cast_rows((tni_operand){(char *)flags, TN_BOOL, 0, 1}, mask, 1, count);
    tni_attention_loops_for(&call->form)->bias_of_flags(bias, flags, count);
  } else {
    tni_cast_rows((tni_operand){bias, dtype, 0, 1}, mask, 1, count);
  }
  tni_key_span seen = tni_keys_seen(call, sequence, token, 1);
  hide(bias, dtype, 0, seen.begin < keys.end ? seen.begin - keys.begin : count);
  hide(bias, dtype, seen.end > keys.begin ? seen.end - keys.begin : 0, count);
}
