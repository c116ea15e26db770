#include "cpu/kernels/pooling/windows.h"

/* A period covers at least this much of the input, and is whole registers in either direction. */
enum { PERIOD_PIXELS = 1024, MOST_LANES = 16 };

bool tni_new_windows(tni_images *images, tni_windows *windows, int64_t from, int64_t to) {
  *windows = (tni_windows){.from = from, .to = to, .dilation = 1, .listed = to};
  windows->at = tni_images_take(images, to, sizeof(tni_window));
  return windows->at != NULL;
}

void tni_measure_windows(tni_windows *windows) {
  int64_t narrowest = INT64_MAX;
  int64_t widest = 0;
  for (int64_t at = 0; at < windows->listed; at++) {
    int64_t count = windows->at[at].count;
    narrowest = count < narrowest ? count : narrowest;
    widest = count > widest ? count : widest;
  }
  windows->narrowest = narrowest;
  windows->widest = widest;
}

/* Window i reaches from i * from / to, rounded down, to (i + 1) * from / to, rounded up. */
static void cover_evenly(tni_windows *windows) {
  int64_t step = windows->from / windows->to;
  int64_t extra = windows->from % windows->to;
  int64_t whole = 0;
  int64_t remainder = 0;
  for (int64_t at = 0; at < windows->to; at++) {
    int64_t first = whole;
    remainder += extra;
    whole += step + (remainder >= windows->to);
    if (remainder >= windows->to) remainder -= windows->to;
    int64_t count = whole + (remainder > 0) - first;
    windows->at[at] = (tni_window){first, count, NULL, (double)count};
  }
}

/* How many of `kernel` taps lie less than `distance` after the first. */
static int64_t taps_within(int64_t distance, int64_t kernel, int64_t dilation) {
  if (distance <= 0) return 0;
  return (kernel - 1) * dilation < distance ? kernel : (distance - 1) / dilation + 1;
}

static void slide(tni_windows *windows, const tni_sliding *sliding, int32_t item) {
  int64_t kernel = sliding->kernel.data[item];
  int64_t stride = sliding->stride.data[item];
  int64_t padding = sliding->padding.data[item];
  int64_t dilation = sliding->dilation.count && kernel > 1 ? sliding->dilation.data[item] : 1;
  int64_t size = windows->from;
  windows->dilation = dilation;
  for (int64_t at = 0; at < windows->to; at++) {
    int64_t start = at * stride - padding;
    if (start >= 0 && (kernel - 1) * dilation < size - start) {
      windows->at[at] = (tni_window){start, kernel, NULL, (double)kernel};
      continue;
    }
    int64_t skipped = taps_within(-start, kernel, dilation);
    int64_t count = taps_within(size - start, kernel, dilation) - skipped;
    int64_t counted =
        sliding->padding_counts ? taps_within(size + padding - start, kernel, dilation) : count;
    windows->at[at] = (tni_window){start + skipped * dilation, count, NULL, (double)counted};
  }
}

/* The windows of a period, which is long enough that the second of three meets no padding, or 0 if
 * there would be few periods. */
static int64_t period_of(const tni_sliding *sliding, int32_t item, int64_t to) {
  int64_t kernel = sliding->kernel.data[item], stride = sliding->stride.data[item];
  int64_t reach = (kernel - 1) * (sliding->dilation.count ? sliding->dilation.data[item] : 1) + 1;
  if (reach / stride >= to) return 0;
  int64_t period = PERIOD_PIXELS / stride + 2 * (reach / stride + 2);
  period = tni_parts_covering(period, MOST_LANES) * MOST_LANES;
  return to / period > 4 ? period : 0;
}

/* Turns the windows of a shortened axis into those of the whole one. */
static void add_repeats(tni_windows *windows, int64_t period, int64_t repeats, int64_t pitch) {
  windows->period = period;
  windows->repeats = repeats;
  windows->pitch = pitch;
  windows->to += repeats * period;
  windows->from += repeats * pitch;
}

bool tni_slide_windows(tni_images *images, tni_windows *windows, const tni_sliding *sliding,
                       int32_t axis, int64_t from, int64_t to) {
  int32_t item = axis - images->first_axis;
  bool slides = item >= 0 && sliding->kernel.count > 0;
  int64_t period = slides && axis == TNI_WIDTH ? period_of(sliding, item, to) : 0;
  int64_t repeats = period ? to / period - 3 : 0,
          pitch = period ? period * sliding->stride.data[item] : 0;
  if (!tni_new_windows(images, windows, from - repeats * pitch, to - repeats * period))
    return false;
  if (slides)
    slide(windows, sliding, item);
  else
    cover_evenly(windows);
  tni_measure_windows(windows);
  add_repeats(windows, period, repeats, pitch);
  return true;
}

/* Gives each position of the input the windows that hold it, and counts all such pairs. */
static int64_t find_readers(const tni_windows *forward, tni_window *readers) {
  int64_t first = 0;
  int64_t end = 0;
  int64_t pairs = 0;
  for (int64_t at = 0; at < forward->from; at++) {
    while (first < forward->to && forward->at[first].first + forward->at[first].count <= at)
      first++;
    while (end < forward->to && forward->at[end].first <= at)
      end++;
    readers[at] = (tni_window){first, end - first, NULL, 1};
    pairs += end - first;
  }
  return pairs;
}

bool tni_transpose_windows(tni_images *images, tni_windows *windows) {
  tni_windows forward = *windows;
  forward.to = forward.listed;
  forward.from -= forward.repeats * forward.pitch;
  if (!tni_new_windows(images, windows, forward.to, forward.from)) return false;
  int64_t pairs = find_readers(&forward, windows->at);
  tni_measure_windows(windows);
  /* Without weights, a window gives the same to all that it holds, so the readers share one list.
   */
  bool shared = !forward.at[0].weights;
  double *weights = tni_images_take(images, shared ? forward.to : pairs, sizeof(double));
  if (!weights) return false;
  for (int64_t at = 0; shared && at < forward.to; at++)
    weights[at] = 1 / forward.at[at].divisor;
  for (int64_t at = 0; at < windows->to; at++) {
    tni_window *readers = &windows->at[at];
    readers->weights = shared ? weights + readers->first : weights;
    for (int64_t tap = 0; !shared && tap < readers->count; tap++) {
      const tni_window *reader = &forward.at[readers->first + tap];
      *weights++ = reader->weights[at - reader->first];
    }
  }
  add_repeats(windows, forward.pitch, forward.repeats, forward.period);

  return true;
}
