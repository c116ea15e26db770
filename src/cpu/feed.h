/* Feeds loops from a walk. Loops see only contiguous blocks of their own type, in whole rounds of
 * lanes; the feed gathers, casts, repeats and pads through small buffers wherever an array is not
 * already so. This is why one loop serves every dtype and layout, and why no result can depend on
 * its position. */
#ifndef TENON_CPU_FEED_H
#define TENON_CPU_FEED_H

#include "cpu/cast.h"
#include "cpu/walk.h"

enum { TNI_FEED_BYTES = 24 << 10 };

/* The first `outputs` arrays of the walk are written, and the rest read. */
typedef struct tni_feed_plan {
  const tni_walk *walk;
  int32_t outputs;
  tn_dtype output_dtype, input_dtype; /* in the loop */
  uint32_t masks;                     /* the inputs that stay bools */
  int64_t lanes;
  bool may_repeat; /* whether an input that stands still may come as one round of lanes */
  bool may_stream; /* if so, tni_finish_streaming must follow the last store */
} tni_feed_plan;

/* What the loop takes or gives for `array`. */
static inline tn_dtype tni_feed_dtype(const tni_feed_plan *plan, int32_t array) {
  if (array < plan->outputs) return plan->output_dtype;
  return plan->masks >> (array - plan->outputs) & 1 ? TN_BOOL : plan->input_dtype;
}

typedef struct tni_port {
  tni_cast_loop *cast;
  int64_t bytes; /* of an element in the loop */
  char *buffer;
  const char *source; /* of what the buffer holds, if that may be used again */
  int64_t held;       /* how many elements of it; 0 for one that is repeated */
  bool is_direct;     /* its memory can serve the loop, wherever it has no gaps */
  bool even;          /* one step leads from each element to the next, across rows too */
} tni_port;

typedef struct tni_feed {
  tni_feed_plan plan;
  int64_t capacity; /* of the buffers, in elements */
  bool buffers_rows;
  tni_cursor cursor;
  char *const *origin;
  int64_t position;
  char *data[TNI_MAX_ARRAYS]; /* the block, for a loop */
  uint32_t repeated;
  tni_port ports[TNI_MAX_ARRAYS];
  _Alignas(64) char space[TNI_FEED_BYTES];
} tni_feed;

void tni_feed_start(tni_feed *feed, const tni_feed_plan *plan);

/* As for tni_cursor_seek. `origin` must last until the next seek. */
void tni_feed_seek(tni_feed *feed, char *const *origin, int64_t position);

/* How many elements the next block should have, if at most `limit`. */
int64_t tni_feed_extent(const tni_feed *feed, int64_t limit);

/* Sets `data` and `repeated` for a block of `count`, and returns that rounded up to the lanes. */
int64_t tni_feed_load(tni_feed *feed, int64_t count);

/* Writes out the block that was loaded. */
void tni_feed_store(tni_feed *feed, int64_t count);

void tni_feed_advance(tni_feed *feed, int64_t count);

#endif
