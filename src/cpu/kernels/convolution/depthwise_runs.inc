/* The loops of a depthwise response for the usual kernels, as a template over T. A run is
 * neighbouring places of a line. One register of channels of each pixel is loaded once, and goes
 * into the sums of all the places that it meets. */

TNI_INLINE V(part) V(get)(const ELEMENT *from, int64_t lanes) {
  if (lanes == LANES / 2) return *(const V(part_unaligned) *)from;
  return V(part_load_where)(from, V(mask_first)(lanes).low);
}

TNI_INLINE void V(put)(ELEMENT *to, V(part) a, int64_t lanes) {
  if (lanes == LANES / 2)
    *(V(part_unaligned) *)to = a;
  else
    V(part_store_where)(to, V(mask_first)(lanes).low, a);
}

/* `from` is `channel` of the first of some pixels. Each register of channels fetches its share of
 * them in the order of memory, since its own lines might all fall in one set of the cache. */
TNI_INLINE void V(fetch_share)(const ELEMENT *from, int64_t channel, int pixels) {
  const char *share = (const char *)(from + channel * (pixels - 1));
  UNROLLED
  for (size_t at = 0; at < pixels * sizeof(V(part)); at += CACHE_LINE)
    __builtin_prefetch(share + at);
}

TNI_INLINE void V(slide_line)(V(part) * sums, const ELEMENT *image, const ELEMENT *weight, run run,
                              int taps, int stride, int64_t lanes) {
  V(part) factors[MOST_RUN_TAPS];
  UNROLLED
  for (int tap = 0; tap < taps; tap++)
    factors[tap] = V(get)(weight + tap * run.channels, lanes);
  UNROLLED
  for (int pixel = 0; pixel < (RUN - 1) * stride + taps; pixel++) {
    if (pixel < taps / 2 && pixel < run.first_pixel) continue;
    if (pixel >= run.end_pixel) break;
    V(part) value = V(get)(image, lanes);
    image += run.channels;
    UNROLLED
    for (int place = 0; place < RUN; place++) {
      int tap = pixel - place * stride;
      if (tap >= 0 && tap < taps) sums[place] = V(part_fma)(value, factors[tap], sums[place]);
    }
  }
}

TNI_INLINE void V(slide_lanes)(const window *window, run run, int taps, int stride, int64_t channel,
                               int64_t lanes) {
  V(part) sums[RUN], bias = {0};
  if (window->bias) bias = V(get)((const ELEMENT *)window->bias + channel, lanes);
  UNROLLED
  for (int place = 0; place < RUN; place++)
    sums[place] = bias;
  for (int64_t line = 0; line < window->line_count; line++) {
    const ELEMENT *image = (const ELEMENT *)window->image_lines[line] + (run.offset + channel);
    const ELEMENT *next = image + (run.end_pixel - run.first_pixel) * run.channels;
    if (run.fetches && line >= window->first_new_line) V(fetch_share)(next, channel, RUN * stride);
    V(slide_line)
    (sums, image, (const ELEMENT *)window->weight_lines[line] + channel, run, taps, stride, lanes);
  }
  V(part) low = V(part_splat)((ELEMENT)window->low), high = V(part_splat)((ELEMENT)window->high);
  ELEMENT *response = (ELEMENT *)window->response + (run.place * run.channels + channel);
  if (run.fetches) V(fetch_share)(response + RUN * run.channels, channel, RUN);
  UNROLLED
  for (int place = 0; place < RUN; place++, response += run.channels) {
    if (place >= run.places) break;
    V(put)(response, V(part_smaller)(high, V(part_larger)(low, sums[place])), lanes);
  }
}

/* The last register may overlap the one before, and then stores the same again. */
TNI_INLINE void V(slide_runs)(const window *restrict window, run run, const tni_patch_axis *width,
                              int taps, int stride) {
  int64_t last = run.channels - LANES / 2, stop = run.place + run.places;
  for (; run.place < stop; run.place += RUN) {
    int64_t start = run.place * stride - width->padding;
    run.places = tni_part_size(stop, run.place, RUN);
    run.first_pixel = start < 0 ? -start : 0;
    run.end_pixel = tni_part_size(width->image, start, (run.places - 1) * stride + taps);
    run.offset = (start + run.first_pixel) * run.channels;
    if (last < 0) V(slide_lanes)(window, run, taps, stride, 0, run.channels % (LANES / 2));
    for (int64_t channel = 0; last >= 0 && channel < run.channels; channel += LANES / 2)
      V(slide_lanes)(window, run, taps, stride, channel < last ? channel : last, LANES / 2);
  }
}

TNI_INLINE void V(slide_taps)(const window *window, run all, const tni_patch_axis *width,
                              int stride) {
  switch (width->kernel) {
  case 3: V(slide_runs)(window, all, width, 3, stride); break;
  case 5: V(slide_runs)(window, all, width, 5, stride); break;
  default: V(slide_runs)(window, all, width, MOST_RUN_TAPS, stride);
  }
}

/* Cuts `all` into runs. The window's response is that of the whole line. */
static void V(slide)(const window *window, const run *all, const tni_patch_axis *width) {
  if (width->stride == 1)
    V(slide_taps)(window, *all, width, 1);
  else
    V(slide_taps)(window, *all, width, 2);
}
