/* The loops of depthwise convolution, as a template over T: see cpu/math/template.h. Each does
 * `lanes` channels from `channel` on, and is inlined where that is a whole vector. */

TNI_INLINE T V(read)(const ELEMENT *from, int64_t lanes) {
  return lanes == LANES ? V(load)(from) : V(load_first)(from, lanes, 0);
}

TNI_INLINE void V(write)(ELEMENT *to, T a, int64_t lanes) {
  if (lanes == LANES)
    V(store)(to, a);
  else
    V(store_first)(to, a, lanes);
}

TNI_INLINE void V(add_multiples)(ELEMENT *to, int64_t to_step, const ELEMENT *from,
                                 int64_t from_step, T factor, int64_t count, int64_t lanes) {
  for (int64_t i = 0; i < count; i++) {
    T sum = V(fma)(V(read)(from + i * from_step, lanes), factor, V(read)(to + i * to_step, lanes));
    V(write)(to + i * to_step, sum, lanes);
  }
}

TNI_INLINE T V(inner_products)(const ELEMENT *a, int64_t a_step, const ELEMENT *b, int64_t b_step,
                               int64_t count, int64_t lanes) {
  T even = V(splat)(0), odd = even;
  for (int64_t i = 0; i < count; i++) {
    T sum = V(fma)(V(read)(a + i * a_step, lanes), V(read)(b + i * b_step, lanes), even);
    even = odd;
    odd = sum;
  }
  return V(add)(even, odd);
}

TNI_INLINE void V(sweep_lanes)(tni_role wanted, sweep sweep, int64_t channel, int64_t lanes) {
  ELEMENT *image = (ELEMENT *)sweep.data[TNI_IMAGE] + channel;
  ELEMENT *weight = (ELEMENT *)sweep.data[TNI_WEIGHT] + channel;
  ELEMENT *response = (ELEMENT *)sweep.data[TNI_RESPONSE] + channel;
  int64_t step = sweep.channels, image_step = sweep.stride * step, count = sweep.count;
  T tap = V(read)(weight, lanes);
  if (wanted == TNI_RESPONSE) {
    V(add_multiples)(response, step, image, image_step, tap, count, lanes);
  } else if (wanted == TNI_IMAGE) {
    V(add_multiples)(image, image_step, response, step, tap, count, lanes);
  } else {
    T sum = V(inner_products)(image, image_step, response, step, count, lanes);
    V(write)(weight, V(add)(tap, sum), lanes);
  }
}

static void V(sweep)(tni_role wanted, const sweep *given) {
  sweep sweep = *given;
  int64_t channel = 0;
  for (; channel + LANES <= sweep.channels; channel += LANES)
    V(sweep_lanes)(wanted, sweep, channel, LANES);
  if (channel < sweep.channels) V(sweep_lanes)(wanted, sweep, channel, sweep.channels % LANES);
}
