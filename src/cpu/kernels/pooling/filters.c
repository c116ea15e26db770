#include "cpu/kernels/pooling/filters.h"

#include <math.h>
#include <string.h>

/* One axis. As in PyTorch, positions are rounded to float32, unless the filter has weights and the
 * images are of float64 or uint8: which pixel is the nearest depends on it. Axes so long that
 * float32 cannot tell their half pixels apart are spared. */
typedef struct placement {
  const tni_filter *filter;
  bool single;
  int64_t size; /* of the input */
  double step;  /* between results, in pixels of the input */
} placement;

static double rounded(const placement *place, double value) {
  return place->single ? (float)value : value;
}

static int64_t clamp_to(double position, int64_t least, int64_t most) {
  return position <= (double)least ? least : position >= (double)most ? most : (int64_t)position;
}

/* Keys's cubic with the slope `a` at 1. */
static double cubic(double x, double a) {
  return x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}

static double sinc(double x) {
  return x == 0 ? 1 : sin(M_PI * x) / (M_PI * x);
}

static double response(const tni_filter *filter, double distance) {
  double x = fabs(distance);
  if (filter->kind == TNI_LINEAR) return x < 1 ? 1 - x : 0;
  if (filter->kind == TNI_CUBIC) return cubic(x, filter->antialias ? -0.5 : -0.75);
  return x < 3 ? sinc(x) * sinc(x / 3) : 0;
}

static int64_t radius_of(const tni_filter *filter) {
  return filter->kind == TNI_LINEAR ? 1 : filter->kind == TNI_LANCZOS ? 3 : 2;
}

static tni_window nearest_window(const placement *place, int64_t at) {
  double centre = (double)at + (place->filter->kind == TNI_NEAREST_EXACT ? 0.5 : 0);
  double position = rounded(place, centre * place->step);
  int64_t first =
      clamp_to(place->filter->align_corners ? round(position) : position, 0, place->size - 1);
  return (tni_window){first, 1, NULL, 1};
}

static double position_of(const placement *place, int64_t at) {
  double half = place->filter->align_corners || place->filter->asymmetric ? 0 : 0.5;
  return rounded(place, ((double)at + half) * place->step - half);
}

static tni_window linear_window(const placement *place, int64_t at, double *weights) {
  double position = position_of(place, at);
  int64_t below = clamp_to(position, 0, place->size - 1);
  bool between = position > 0 && below < place->size - 1;
  weights[1] = between ? position - (double)below : 0;
  weights[0] = 1 - weights[1];
  return (tni_window){below, 1 + between, weights, 1};
}

/* Taps beyond an end of the input fall on the pixel there. */
static tni_window cubic_window(const placement *place, int64_t at, double *weights) {
  double position = position_of(place, at);
  int64_t last = place->size - 1;
  int64_t below = position < 0 ? -1 : clamp_to(position, 0, last);
  double fraction = position - (double)below < 1 ? position - (double)below : 1;
  tni_window window = {below < 1 ? 0 : below - 1, 0, weights, 1};
  for (int64_t tap = -1; tap <= 2; tap++) {
    if (window.count == 0 || (below + tap > 0 && below + tap <= last)) weights[window.count++] = 0;
    weights[window.count - 1] += response(place->filter, (double)tap - fraction);
  }
  return window;
}

/* Positions count to the nearest 1/1024. Where the images' edges meet, the cubic is the gentler
 * one, and taps beyond an end are left out. */
static tni_window tabled_window(const placement *place, int64_t at, double *weights) {
  bool by_edges = !place->filter->align_corners && !place->filter->asymmetric;
  double position = position_of(place, at);
  int64_t below = (int64_t)floor(position);
  double fraction = rint((position - (double)below) * 1024) / 1024;
  int64_t first = clamp_to((double)below - 1, 0, place->size - 1);
  int64_t count = clamp_to((double)below + 2, first, place->size - 1) - first + 1;
  double total = 0;
  for (int64_t tap = 0; tap < count; tap++)
    weights[tap] = 0;
  for (int64_t tap = -1; tap <= 2; tap++) {
    int64_t pixel = clamp_to((double)(below + tap), first, first + count - 1);
    if (by_edges && pixel != below + tap) continue;
    double weight = cubic(fabs((double)tap - fraction), by_edges ? -0.5 : -0.75);
    weights[pixel - first] += weight;
    total += weight;
  }
  for (int64_t tap = 0; tap < count; tap++)
    weights[tap] /= total;
  return (tni_window){first, count, weights, 1};
}

static double stretch_of(const placement *place) {
  return place->filter->antialias && place->step > 1 ? place->step : 1;
}

/* The filter is stretched to the spacing of the results, cut off at the ends, and normalised. */
static tni_window antialiasing_window(const placement *place, int64_t at, double *weights) {
  double centre = rounded(place, ((double)at + 0.5) * place->step);
  double support = rounded(place, (double)radius_of(place->filter) * stretch_of(place));
  double shrink = rounded(place, 1 / stretch_of(place));
  int64_t first = clamp_to(centre - support + 0.5, 0, place->size);
  int64_t count = clamp_to(centre + support + 0.5, first, place->size) - first;
  double total = 0;
  for (int64_t tap = 0; tap < count; tap++)
    total += weights[tap] =
        response(place->filter, ((double)(first + tap) - centre + 0.5) * shrink);
  for (int64_t tap = 0; total != 0 && tap < count; tap++)
    weights[tap] /= total;
  return (tni_window){first, count, weights, 1};
}

static placement place_results(const tni_filter *filter, int64_t from, int64_t to, double scale) {
  bool wide = filter->kind >= TNI_LINEAR && filter->kind != TNI_TABLED_CUBIC &&
              (filter->dtype == TN_FLOAT64 || filter->dtype == TN_UINT8);
  placement place = {filter, !wide && from <= 1 << 23 && to <= 1 << 23, from, 0};
  if (!filter->align_corners)
    place.step = rounded(&place, scale > 0 ? 1 / scale : (double)from / (double)to);
  else if (to > 1)
    place.step = rounded(&place, (double)(from - 1) / (double)(to - 1));
  return place;
}

/* Most filters leave alone an axis whose size stays, even if its scale is not quite 1. */
static bool is_identity(const tni_filter *filter, int64_t from, int64_t to, double scale) {
  return from == to && (scale == 0 || filter->kind == TNI_LINEAR || filter->antialias ||
                        (filter->kind == TNI_CUBIC && filter->dtype == TN_UINT8));
}

/* `scale` is the factor that the caller gave, or 0 for the ratio of the sizes. */
static bool filter_axis(tni_images *images, tni_windows *windows, const tni_filter *filter,
                        int64_t from, int64_t to, double scale) {
  if (is_identity(filter, from, to, scale))
    return tni_slide_windows(images, windows, &(tni_sliding){0}, TNI_WIDTH, from, to);
  if (!tni_new_windows(images, windows, from, to)) return false;
  placement place = place_results(filter, from, to, scale);
  if (filter->kind < TNI_LINEAR) {
    for (int64_t at = 0; at < to; at++)
      windows->at[at] = nearest_window(&place, at);
  } else {
    int64_t most = filter->antialias
                       ? clamp_to(2 * (double)radius_of(filter) * stretch_of(&place) + 4, 1, from)
                       : 2 * radius_of(filter);
    double *weights = tni_images_take(images, to, most * (int64_t)sizeof(double));
    if (!weights) return false;
    for (int64_t at = 0; at < to; weights += windows->at[at++].count)
      windows->at[at] = filter->antialias            ? antialiasing_window(&place, at, weights)
                        : filter->kind == TNI_LINEAR ? linear_window(&place, at, weights)
                        : filter->kind == TNI_CUBIC  ? cubic_window(&place, at, weights)
                                                     : tabled_window(&place, at, weights);
  }
  tni_measure_windows(windows);
  return true;
}

bool tni_filter_images(tni_images *images, tni_windows *axes, const tni_filter *filter,
                       tn_floats scales, bool transposed) {
  const int64_t *from = transposed ? images->to : images->from;
  const int64_t *to = transposed ? images->from : images->to;
  for (int32_t axis = 0; axis < TNI_IMAGE_AXES; axis++) {
    double scale =
        scales.count && axis >= images->first_axis ? scales.data[axis - images->first_axis] : 0;
    if (!filter_axis(images, &axes[axis], filter, from[axis], to[axis], scale)) return false;
  }
  return true;
}

static tni_filter_kind kind_named(const char *mode) {
  return strcmp(mode, "nearest") == 0         ? TNI_NEAREST
         : strcmp(mode, "nearest-exact") == 0 ? TNI_NEAREST_EXACT
         : strcmp(mode, "bicubic") == 0       ? TNI_CUBIC
         : strstr(mode, "tabled")             ? TNI_TABLED_CUBIC
         : strcmp(mode, "lanczos") == 0       ? TNI_LANCZOS
                                              : TNI_LINEAR;
}

tni_filter tni_filter_named(const char *mode, bool align_corners, bool antialias, tn_dtype dtype) {
  return (tni_filter){kind_named(mode), align_corners, antialias, dtype,
                      strstr(mode, "-asymmetric") != NULL};
}
