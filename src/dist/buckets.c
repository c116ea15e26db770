#include "dist/buckets.h"

#include <stdlib.h>
#include <string.h>

enum { DTYPES = TN_COMPLEX128 + 1 };

static char *address_in(const tni_buckets *buckets, tn_dtype dtype, int64_t offset) {
  char *array = tn_tensor_data(buckets->arrays[dtype]);
  return offset ? array + offset * (int64_t)tn_dtype_size(dtype) : array;
}

static int64_t bucket_length(tn_dtype dtype, int64_t bucket_bytes) {
  int64_t length = bucket_bytes / (int64_t)tn_dtype_size(dtype);
  return length ? length : 1;
}

static void cut_array(tni_buckets *buckets, tn_group *group, tn_dtype dtype, int64_t length) {
  int64_t total = tn_tensor_numel(buckets->arrays[dtype]);
  for (int64_t begin = 0; begin < total && !tni_has_failed(); begin += length) {
    tni_bucket *bucket = &buckets->items[buckets->count++];
    bucket->end = total - begin < length ? total : begin + length;
    bucket->exchange = (tni_exchange){group,
                                      TNI_BUCKET_CHANNEL,
                                      TNI_MEAN,
                                      dtype,
                                      address_in(buckets, dtype, begin),
                                      .count = bucket->end - begin};
    tni_exchange_prepare(&bucket->exchange);
  }
}

static void make_arrays(tni_buckets *buckets, tn_group *group, int64_t bucket_bytes) {
  int64_t totals[DTYPES] = {0};
  for (int64_t i = 0; i < buckets->slot_count; i++) {
    const tn_tensor *parameter = buckets->slots[i].parameter;
    totals[tn_tensor_dtype(parameter)] += tn_tensor_numel(parameter);
  }
  int64_t count = 0;
  for (tn_dtype dtype = TN_BOOL; dtype <= TN_COMPLEX128; dtype++) {
    if (!totals[dtype]) continue;
    buckets->arrays[dtype] = tn_keep(tn_empty(TN_INTS(totals[dtype]), .dtype = dtype));
    count += (totals[dtype] - 1) / bucket_length(dtype, bucket_bytes) + 1;
  }
  buckets->items = tni_zeroed(count, sizeof *buckets->items);
  for (tn_dtype dtype = TN_BOOL; buckets->items && dtype <= TN_COMPLEX128; dtype++)
    cut_array(buckets, group, dtype, bucket_length(dtype, bucket_bytes));
}

tni_buckets *tni_buckets_new(tn_group *group, tn_tensor *const *parameters, int64_t count,
                             int64_t bucket_bytes) {
  tni_buckets *buckets = tni_zeroed(1, sizeof *buckets);
  if (!buckets) return NULL;
  buckets->slot_count = count;
  buckets->slots = tni_zeroed(count, sizeof *buckets->slots);
  buckets->order = tni_zeroed(count, sizeof *buckets->order);
  buckets->arrivals = tni_zeroed(count, sizeof *buckets->arrivals);
  if (buckets->slots && buckets->order && buckets->arrivals) {
    for (int64_t i = 0; i < count; i++) {
      buckets->slots[i] = (tni_slot){buckets, .parameter = parameters[i]};
      buckets->arrivals[i] = count - 1 - i;
    }
    make_arrays(buckets, group, bucket_bytes);
    if (!tni_has_failed()) {
      tni_buckets_reorder(buckets);
      return buckets;
    }
  }
  tni_buckets_free(buckets);
  return NULL;
}

void tni_buckets_free(tni_buckets *buckets) {
  if (!buckets) return;
  for (int64_t i = 0; i < buckets->count; i++)
    tni_exchange_free(&buckets->items[i].exchange);
  for (int dtype = 0; dtype < DTYPES; dtype++)
    tn_release(buckets->arrays[dtype]);
  free(buckets->slots);
  free(buckets->order);
  free(buckets->arrivals);
  free(buckets->items);
  free(buckets);
}

/* The position in the order of the slot that holds the last element of `bucket`. */
static int64_t last_slot_of(const tni_buckets *buckets, const tni_bucket *bucket) {
  for (int64_t position = buckets->slot_count - 1;; position--) {
    const tni_slot *slot = &buckets->slots[buckets->order[position]];
    if (tn_tensor_dtype(slot->parameter) == bucket->exchange.dtype && slot->offset < bucket->end)
      return position;
  }
}

/* No two buckets are equal, so every rank has the same order. */
static int compare_buckets(const void *left, const void *right) {
  const tni_bucket *a = left;
  const tni_bucket *b = right;
  if (a->slots_needed != b->slots_needed) return a->slots_needed < b->slots_needed ? -1 : 1;
  return (a->end > b->end) - (a->end < b->end);
}

void tni_buckets_reorder(tni_buckets *buckets) {
  memcpy(buckets->order, buckets->arrivals, (size_t)buckets->slot_count * sizeof *buckets->order);
  int64_t ends[DTYPES] = {0};
  for (int64_t position = 0; position < buckets->slot_count; position++) {
    tni_slot *slot = &buckets->slots[buckets->order[position]];
    int64_t *end = &ends[tn_tensor_dtype(slot->parameter)];
    slot->offset = *end;
    *end += tn_tensor_numel(slot->parameter);
  }
  for (int64_t i = 0; i < buckets->count; i++)
    buckets->items[i].slots_needed = last_slot_of(buckets, &buckets->items[i]) + 1;
  qsort(buckets->items, (size_t)buckets->count, sizeof *buckets->items, compare_buckets);
}

void tni_buckets_empty(tni_buckets *buckets) {
  for (int64_t i = 0; i < buckets->slot_count; i++)
    buckets->slots[i].is_full = false;
  buckets->arrived = buckets->head_filled = 0;
  buckets->started = buckets->combined = buckets->finished = 0;
}

tn_tensor *tni_slot_contents(const tni_slot *slot) {
  tn_dtype dtype = tn_tensor_dtype(slot->parameter);
  return tn_tensor_borrow(address_in(slot->buckets, dtype, slot->offset), dtype,
                          tn_tensor_sizes(slot->parameter), NULL, NULL, NULL);
}

static void advance(tni_buckets *buckets, bool wait) {
  while (buckets->combined < buckets->started &&
         tni_exchange_combine(&buckets->items[buckets->combined].exchange, wait))
    buckets->combined++;
  while (buckets->finished < buckets->combined &&
         tni_exchange_finish(&buckets->items[buckets->finished].exchange, wait))
    buckets->finished++;
}

void tni_slot_mark_full(tni_slot *slot) {
  tni_buckets *buckets = slot->buckets;
  slot->is_full = true;
  buckets->arrivals[buckets->arrived++] = slot - buckets->slots;
  while (buckets->head_filled < buckets->slot_count &&
         buckets->slots[buckets->order[buckets->head_filled]].is_full)
    buckets->head_filled++;
  while (buckets->started < buckets->count &&
         buckets->items[buckets->started].slots_needed <= buckets->head_filled)
    tni_exchange_start(&buckets->items[buckets->started++].exchange);
  advance(buckets, false);
}

void tni_buckets_finish(tni_buckets *buckets) {
  advance(buckets, true);
}
