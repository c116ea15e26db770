#include "cpu/feed.h"

#include <string.h>

#include "cpu/streaming.h"

/* Rows shorter than this are gathered several to a block. */
enum { LONG_ROW = 256, WIDEST_ROUND = 32, LARGEST_BLOCK = 1024 };

static int64_t least(int64_t a, int64_t b) {
  return a < b ? a : b;
}

/* A buffer has room for a block that starts part of the way through a short row. */
static int64_t room_of(const tni_feed *feed) {
  return feed->capacity + feed->capacity / (LARGEST_BLOCK / LONG_ROW);
}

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
    tn_dtype dtype = tni_feed_dtype(plan, array);
    tni_port *port = &feed->ports[array];
    *port = (tni_port){
        is_output ? tni_cast_between(stored, dtype) : tni_cast_between(dtype, stored),
        tni_element_bytes(dtype), .is_direct = dtype == stored, .even = is_even(walk, array)};
    if (is_output && port->is_direct && plan->may_stream && tni_should_stream(walk, array)) {
      port->cast = tni_stream;
      port->is_direct = false;
    }
    int64_t step = walk->steps[array][0];
    bool repeats = step == 0 && plan->may_repeat && !is_output;
    feed->buffers_rows |= !repeats && (!port->is_direct || step != port->bytes);
    bytes += port->bytes;
  }
  feed->capacity = LARGEST_BLOCK;
  while (room_of(feed) * bytes > TNI_FEED_BYTES)
    feed->capacity /= 2;
  char *space = feed->space;
  for (int32_t array = 0; array < walk->arrays; array++) {
    feed->ports[array].buffer = space;
    space += room_of(feed) * feed->ports[array].bytes;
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

/* Between the next `count` elements of `array`, over several rows, and `packed`, where they have
 * their own dtype and no gaps. */
static void transfer_rows(const tni_feed *feed, int32_t array, char *packed, int64_t count) {
  const tni_walk *walk = feed->plan.walk;
  const int64_t *steps = walk->steps[array], *sizes = walk->sizes;
  tni_plane_copy *copy = tni_plane_copy_of(walk->dtypes[array]);
  int64_t bytes = tni_element_bytes(walk->dtypes[array]);
  const int64_t packed_steps[] = {bytes, sizes[0] * bytes};
  char *memory = feed->cursor.data[array];
  tni_cursor cursor; /* without its data */
  int64_t *index = cursor.index;
  memcpy(index, feed->cursor.index, sizeof cursor.index);
  for (;;) {
    tni_span span = tni_cursor_span(&cursor, walk, count);
    int64_t length = span.length, rows = span.rows;
    if (array < feed->plan.outputs)
      copy(memory, steps, packed, packed_steps, length, rows);
    else
      copy(packed, packed_steps, memory, steps, length, rows);
    packed += rows * length * bytes;
    count -= rows * length;
    if (count == 0) return;
    memory -= index[0] * steps[0];
    index[0] = 0;
    int32_t axis = 1;
    for (; index[axis] + rows == sizes[axis]; axis++, rows = 1) {
      memory -= index[axis] * steps[axis];
      index[axis] = 0;
    }
    index[axis] += rows;
    memory += rows * steps[axis];
  }
}

/* Between the buffer of `array` and its next `count` elements. */
static void transfer(const tni_feed *feed, int32_t array, int64_t count) {
  _Alignas(64) char packed[LARGEST_BLOCK * sizeof(tni_element)];
  const tni_walk *walk = feed->plan.walk;
  const tni_port *port = &feed->ports[array];
  bool is_output = array < feed->plan.outputs;
  bool regular = port->even || count <= tni_cursor_row_left(&feed->cursor, walk);
  if (!regular && walk->dtypes[array] == tni_feed_dtype(&feed->plan, array)) {
    transfer_rows(feed, array, port->buffer, count);
    return;
  }
  char *memory = regular ? feed->cursor.data[array] : packed;
  int64_t step = regular ? walk->steps[array][0] : tni_element_bytes(walk->dtypes[array]);
  if (is_output) port->cast(memory, step, port->buffer, port->bytes, count);
  if (!regular) transfer_rows(feed, array, packed, count);
  if (!is_output) port->cast(port->buffer, port->bytes, memory, step, count);
}

/* An input whose rows are all one row, such as a bias, is loaded once, as many times over as fill
 * the buffer. Returns where the block is in that, or NULL if it cannot be. */
static char *load_periodic(tni_feed *feed, int32_t array, int64_t count) {
  const tni_walk *walk = feed->plan.walk;
  tni_port *port = &feed->ports[array];
  const int64_t *index = feed->cursor.index;
  int64_t length = walk->sizes[0], step = walk->steps[array][0], end = index[0] + count;
  if (!feed->plan.may_repeat || walk->rank == 1 || walk->steps[array][1] != 0 ||
      end > room_of(feed) || end > (walk->sizes[1] - index[1]) * length)
    return NULL;
  const char *row = feed->cursor.data[array] - index[0] * step;
  if (port->source != row) port->held = 0;
  port->source = row;
  if (port->held < length) {
    port->held = least(length, room_of(feed));
    port->cast(port->buffer, port->bytes, row, step, port->held);
  }
  while (port->held < end) {
    int64_t period = port->held - port->held % length;
    int64_t more = least(period, room_of(feed) - port->held);
    char *next = port->buffer + port->held * port->bytes;
    memcpy(next, next - period * port->bytes, (size_t)(more * port->bytes));
    port->held += more;
  }
  return port->buffer + index[0] * port->bytes;
}

static char *load(tni_feed *feed, int32_t array, bool regular, int64_t count, int64_t padded) {
  tni_port *port = &feed->ports[array];
  char *memory = feed->cursor.data[array];
  if (regular && feed->plan.walk->steps[array][0] == 0 && feed->plan.may_repeat) {
    if (port->source != memory || port->held)
      port->cast(port->buffer, port->bytes, memory, 0, feed->plan.lanes);
    port->source = memory;
    port->held = 0;
    feed->repeated |= 1u << (array - feed->plan.outputs);
    return port->buffer;
  }
  char *periodic = padded == count ? load_periodic(feed, array, count) : NULL;
  if (periodic) return periodic;
  port->source = NULL;
  transfer(feed, array, count);
  /* Padding with a real element can raise no fault that the elements themselves do not. */
  if (padded > count)
    port->cast(port->buffer + count * port->bytes, port->bytes, memory, 0, padded - count);
  return port->buffer;
}

int64_t tni_feed_load(tni_feed *feed, int64_t count) {
  const tni_feed_plan *plan = &feed->plan;
  const tni_walk *walk = plan->walk;
  bool one_row = count <= tni_cursor_row_left(&feed->cursor, walk);
  int64_t padded = (count + plan->lanes - 1) & -plan->lanes;
  feed->repeated = 0;
  for (int32_t array = 0; array < walk->arrays; array++) {
    tni_port *port = &feed->ports[array];
    bool regular = one_row || port->even;
    if (regular && port->is_direct && walk->steps[array][0] == port->bytes && padded == count)
      feed->data[array] = feed->cursor.data[array];
    else
      feed->data[array] =
          array < plan->outputs ? port->buffer : load(feed, array, regular, count, padded);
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
