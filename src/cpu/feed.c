#include "cpu/feed.h"

#include <string.h>

/* Rows shorter than this are gathered several to a block. */
enum { LONG_ROW = 128, WIDEST_ROUND = 32, LARGEST_BLOCK = 1024 };

static bool is_even(const tni_walk *walk, int32_t array) {
  for (int32_t axis = 1; axis < walk->rank; axis++)
    if (walk->steps[array][axis] != walk->steps[array][axis - 1] * walk->sizes[axis - 1])
      return false;
  return true;
}

void tni_feed_start(tni_feed *feed, const tni_feed_plan *plan) {
  const tni_walk *walk = plan->walk;
  feed->plan = *plan;
  feed->buffers_rows = false;
  int64_t bytes = 0;
  for (int32_t array = 0; array < walk->arrays; array++) {
    bool is_output = array < plan->outputs;
    tn_dtype stored = walk->dtypes[array];
    tn_dtype dtype = is_output                                    ? plan->output_dtype
                     : plan->masks >> (array - plan->outputs) & 1 ? TN_BOOL
                                                                  : plan->input_dtype;
    tni_port *port = &feed->ports[array];
    *port = (tni_port){
        is_output ? tni_cast_between(stored, dtype) : tni_cast_between(dtype, stored),
        tni_element_bytes(dtype), .same_dtype = dtype == stored, .even = is_even(walk, array)};
    int64_t step = walk->steps[array][0];
    bool repeats = step == 0 && plan->may_repeat && !is_output;
    feed->buffers_rows |= !repeats && (!port->same_dtype || step != port->bytes);
    bytes += port->bytes;
  }
  feed->capacity = LARGEST_BLOCK;
  while (feed->capacity * bytes > TNI_FEED_BYTES)
    feed->capacity /= 2;
  char *space = feed->space;
  for (int32_t array = 0; array < walk->arrays; array++) {
    feed->ports[array].buffer = space;
    space += feed->capacity * feed->ports[array].bytes;
  }
}

_Static_assert(TNI_FEED_BYTES >= TNI_MAX_ARRAYS * 16 * WIDEST_ROUND * 2, "a block holds a round");

void tni_feed_seek(tni_feed *feed, char *const *origin, int64_t position) {
  feed->origin = origin;
  feed->position = position;
  tni_cursor_seek(&feed->cursor, feed->plan.walk, origin, position);
}

int64_t tni_feed_extent(const tni_feed *feed, int64_t limit) {
  const tni_walk *walk = feed->plan.walk;
  int64_t left = tni_cursor_row_left(&feed->cursor, walk);
  int64_t count = limit < left || walk->sizes[0] < LONG_ROW ? limit : left;
  if (count > feed->capacity && (count > left || feed->buffers_rows)) count = feed->capacity;
  /* A ragged end goes in a block of its own, so that the rest need not be copied. */
  return count > feed->plan.lanes ? count & -feed->plan.lanes : count;
}

static void move(const tni_feed *feed, int32_t array, char *memory, char *buffer, int64_t count) {
  const tni_port *port = &feed->ports[array];
  int64_t step = feed->plan.walk->steps[array][0];
  if (array < feed->plan.outputs)
    port->cast(memory, step, buffer, port->bytes, count);
  else
    port->cast(buffer, port->bytes, memory, step, count);
}

/* Between the buffer of `array` and its next `count` elements, over as many rows as that takes. */
static void transfer(const tni_feed *feed, int32_t array, int64_t count) {
  const tni_walk *walk = feed->plan.walk;
  const tni_port *port = &feed->ports[array];
  const int64_t *steps = walk->steps[array];
  char *memory = feed->cursor.data[array];
  char *buffer = port->buffer;
  int64_t run = tni_cursor_row_left(&feed->cursor, walk);
  if (!port->even && run < count) {
    int64_t index[TN_MAX_RANK];
    memcpy(index, feed->cursor.index, (size_t)walk->rank * sizeof *index);
    for (; run < count; run = walk->sizes[0]) {
      move(feed, array, memory, buffer, run);
      buffer += run * port->bytes;
      count -= run;
      memory -= (walk->sizes[0] - run) * steps[0];
      int32_t axis = 1;
      for (; ++index[axis] == walk->sizes[axis]; axis++) {
        memory -= (walk->sizes[axis] - 1) * steps[axis];
        index[axis] = 0;
      }
      memory += steps[axis];
    }
  }
  move(feed, array, memory, buffer, count);
}

int64_t tni_feed_load(tni_feed *feed, int64_t count) {
  const tni_feed_plan *plan = &feed->plan;
  const tni_walk *walk = plan->walk;
  bool one_row = count <= tni_cursor_row_left(&feed->cursor, walk);
  int64_t padded = (count + plan->lanes - 1) & -plan->lanes;
  feed->repeated = 0;
  for (int32_t array = 0; array < walk->arrays; array++) {
    tni_port *port = &feed->ports[array];
    char *memory = feed->cursor.data[array];
    int64_t step = walk->steps[array][0];
    bool regular = one_row || port->even;
    bool in_place = regular && port->same_dtype && step == port->bytes && padded == count;
    feed->data[array] = in_place ? memory : port->buffer;
    if (in_place || array < plan->outputs) continue;
    if (regular && step == 0 && plan->may_repeat) {
      if (port->repeats != memory) port->cast(port->buffer, port->bytes, memory, 0, plan->lanes);
      port->repeats = memory;
      feed->repeated |= 1u << (array - plan->outputs);
      continue;
    }
    port->repeats = NULL;
    transfer(feed, array, count);
    /* Padding with a real element can raise no fault that the elements themselves do not. */
    if (padded > count)
      port->cast(port->buffer + count * port->bytes, port->bytes, memory, 0, padded - count);
  }
  return padded;
}

void tni_feed_store(tni_feed *feed, int64_t count) {
  for (int32_t array = 0; array < feed->plan.outputs; array++)
    if (feed->data[array] == feed->ports[array].buffer) transfer(feed, array, count);
}

void tni_feed_advance(tni_feed *feed, int64_t count) {
  const tni_walk *walk = feed->plan.walk;
  feed->position += count;
  if (count <= tni_cursor_row_left(&feed->cursor, walk))
    tni_cursor_advance(&feed->cursor, walk, count);
  else if (feed->position < walk->count)
    tni_cursor_seek(&feed->cursor, walk, feed->origin, feed->position);
}
