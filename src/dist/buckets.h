/* The gradients of a model laid end to end, in one array for each dtype, and cut into buckets of a
 * fixed size. A bucket starts as soon as it is full and all before it have started.
 *
 * Failures go on the scope. A rank that has one still starts and finishes every bucket. */
#ifndef TENON_DIST_BUCKETS_H
#define TENON_DIST_BUCKETS_H

#include "dist/exchange.h"

typedef struct tni_buckets tni_buckets;

/* The place of one parameter's gradient. */
typedef struct tni_slot {
  tni_buckets *buckets;
  tn_tensor *parameter; /* borrowed for one pass */
  int64_t offset;       /* in the array of its dtype */
  bool is_full;
  tn_hook *hook;
} tni_slot;

typedef struct tni_bucket {
  tni_exchange exchange;
  int64_t end;          /* in the array of its dtype */
  int64_t slots_needed; /* how many at the head of the order must be full */
} tni_bucket;

struct tni_buckets {
  tn_tensor *arrays[TN_COMPLEX128 + 1];
  int64_t slot_count, count;
  tni_slot *slots;
  int64_t *order; /* of the slots in their arrays */
  tni_bucket *items;
  /* The rest is for one pass. */
  int64_t *arrivals; /* the slots, in the order in which they were filled */
  int64_t arrived, head_filled, started, combined, finished;
};

/* Slot i is for parameter i, and they are at first expected from the last to the first. NULL after
 * a failure. */
tni_buckets *tni_buckets_new(tn_group *group, tn_tensor *const *parameters, int64_t count,
                             int64_t bucket_bytes);
void tni_buckets_free(tni_buckets *buckets);

/* Lays the slots out in the order of `arrivals`. */
void tni_buckets_reorder(tni_buckets *buckets);

void tni_buckets_empty(tni_buckets *buckets);

/* The memory of a slot, with the shape of its parameter. */
tn_tensor *tni_slot_contents(const tni_slot *slot);

/* Notes that the contents have been written, and takes every step that needs no waiting. */
void tni_slot_mark_full(tni_slot *slot);

/* Waits until every slot holds the mean over the ranks. All must be full. */
void tni_buckets_finish(tni_buckets *buckets);

#endif
