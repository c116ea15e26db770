/* The gates, as a template over T: see cpu/math/template.h. */

TNI_INLINE T V(get)(const void *array, int64_t vector, stretch s) {
  const ELEMENT *from = (const ELEMENT *)array + vector * s.width + s.at;
  return s.width - s.at >= LANES ? V(load)(from) : V(load_first)(from, s.width - s.at, 0);
}

TNI_INLINE void V(put)(void *array, int64_t vector, stretch s, T a) {
  ELEMENT *to = (ELEMENT *)array + vector * s.width + s.at;
  if (s.width - s.at >= LANES)
    V(store)(to, a);
  else
    V(store_first)(to, a, s.width - s.at);
}

TNI_INLINE T V(complement)(T a) {
  return V(sub)(V(splat)(1), a);
}

/* The derivatives of the two, from their values. */
TNI_INLINE T V(sigmoid_slope)(T value) {
  return V(mul)(V(complement)(value), value);
}

TNI_INLINE T V(tanh_slope)(T value) {
  return V(fma)(V(neg)(value), value, V(splat)(1));
}

/* Forward. Each pass is a short loop, which lets the processor overlap its rounds. */

TNI_INLINE T V(mixed)(const tni_gates *gates, int64_t vector, stretch s) {
  return V(add)(V(get)(gates->mixed, vector, s), V(get)(gates->bias, vector, s));
}

TNI_INLINE T V(summed)(const tni_gates *gates, int64_t vector, stretch s) {
  return V(add)(V(get)(gates->record, vector, s), V(mixed)(gates, vector, s));
}

static void V(open_gate)(tni_gates gates, int64_t vector) {
  for (stretch s = {gates.width, 0}; s.at < s.width; s.at += LANES) {
    T power = V(exp)(V(neg)(V(summed)(&gates, vector, s)));
    V(put)(gates.record, vector, s, V(div)(V(splat)(1), V(add)(V(splat)(1), power)));
  }
}

static void V(squash)(void *to, const void *from, int64_t vector, int64_t width) {
  for (stretch s = {width, 0}; s.at < s.width; s.at += LANES)
    V(put)(to, vector, s, V(tanh)(V(get)(from, vector, s)));
}

static void V(sum_into_record)(tni_gates gates, int64_t vector) {
  for (stretch s = {gates.width, 0}; s.at < s.width; s.at += LANES)
    V(put)(gates.record, vector, s, V(summed)(&gates, vector, s));
}

static void V(lstm_forward)(tni_gates gates) {
  V(open_gate)(gates, INPUT_GATE);
  V(open_gate)(gates, FORGET_GATE);
  V(open_gate)(gates, OUTPUT_GATE);
  V(sum_into_record)(gates, CANDIDATE);
  V(squash)(gates.record, gates.record, CANDIDATE, gates.width);
  for (stretch s = {gates.width, 0}; s.at < s.width; s.at += LANES) {
    T earlier = V(get)(gates.memory, 0, s);
    T added = V(mul)(V(get)(gates.record, INPUT_GATE, s), V(get)(gates.record, CANDIDATE, s));
    T memory = V(fma)(V(get)(gates.record, FORGET_GATE, s), earlier, added);
    V(put)(gates.record, EARLIER_MEMORY, s, earlier);
    V(put)(gates.memory, 0, s, memory);
    V(put)(gates.hidden, 0, s, V(mul)(V(get)(gates.record, OUTPUT_GATE, s), V(tanh)(memory)));
  }
}

static void V(gru_forward)(tni_gates gates) {
  V(open_gate)(gates, RESET_GATE);
  V(open_gate)(gates, UPDATE_GATE);
  for (stretch s = {gates.width, 0}; s.at < s.width; s.at += LANES) {
    T operand = V(mixed)(&gates, PROPOSAL, s), reset = V(get)(gates.record, RESET_GATE, s);
    T proposal = V(tanh)(V(fma)(reset, operand, V(get)(gates.record, PROPOSAL, s)));
    T change = V(sub)(V(get)(gates.previous, 0, s), proposal);
    V(put)(gates.record, PROPOSAL, s, proposal);
    V(put)(gates.record, RESET_OPERAND, s, operand);
    V(put)(gates.hidden, 0, s, V(fma)(change, V(get)(gates.record, UPDATE_GATE, s), proposal));
  }
}

static void V(plain_forward)(tni_gates gates) {
  V(sum_into_record)(gates, 0);
  if (gates.cell == TNI_RNN_TANH) V(squash)(gates.record, gates.record, 0, gates.width);
  for (stretch s = {gates.width, 0}; s.at < s.width; s.at += LANES) {
    T value = V(get)(gates.record, 0, s), zero = V(splat)(0);
    if (gates.cell == TNI_RNN_RELU) value = V(select)(V(lt)(value, zero), zero, value);
    V(put)(gates.hidden, 0, s, value);
  }
}

static void V(forward)(const tni_gates *gates) {
  (gates->cell == TNI_LSTM  ? V(lstm_forward)
   : gates->cell == TNI_GRU ? V(gru_forward)
                            : V(plain_forward))(*gates);
}

/* Backward. */

static void V(lstm_backward)(tni_gates gates) {
  for (stretch s = {gates.width, 0}; s.at < s.width; s.at += LANES) {
    T input = V(get)(gates.record, INPUT_GATE, s), forget = V(get)(gates.record, FORGET_GATE, s);
    T candidate = V(get)(gates.record, CANDIDATE, s), output = V(get)(gates.record, OUTPUT_GATE, s);
    T earlier = V(get)(gates.record, EARLIER_MEMORY, s);
    T squashed = V(tanh)(V(fma)(forget, earlier, V(mul)(input, candidate)));
    T hidden = V(get)(gates.hidden, 0, s);
    T memory = V(fma)(V(mul)(hidden, output), V(tanh_slope)(squashed), V(get)(gates.memory, 0, s));
    void *to = gates.gradient;
    V(put)(to, INPUT_GATE, s, V(mul)(V(mul)(memory, candidate), V(sigmoid_slope)(input)));
    V(put)(to, FORGET_GATE, s, V(mul)(V(mul)(memory, earlier), V(sigmoid_slope)(forget)));
    V(put)(to, CANDIDATE, s, V(mul)(V(mul)(memory, input), V(tanh_slope)(candidate)));
    V(put)(to, OUTPUT_GATE, s, V(mul)(V(mul)(hidden, squashed), V(sigmoid_slope)(output)));
    V(put)(gates.memory, 0, s, V(mul)(memory, forget));
  }
}

static void V(gru_backward)(tni_gates gates) {
  for (stretch s = {gates.width, 0}; s.at < s.width; s.at += LANES) {
    T reset = V(get)(gates.record, RESET_GATE, s), update = V(get)(gates.record, UPDATE_GATE, s);
    T proposal = V(get)(gates.record, PROPOSAL, s), hidden = V(get)(gates.hidden, 0, s);
    T change = V(sub)(V(get)(gates.previous, 0, s), proposal);
    T of_proposal = V(mul)(V(mul)(hidden, V(complement)(update)), V(tanh_slope)(proposal));
    T of_update = V(mul)(V(mul)(hidden, change), V(sigmoid_slope)(update));
    T of_reset = V(mul)(V(mul)(of_proposal, V(get)(gates.record, RESET_OPERAND, s)),
                        V(sigmoid_slope)(reset));
    V(put)(gates.gradient, RESET_GATE, s, of_reset);
    V(put)(gates.gradient, UPDATE_GATE, s, of_update);
    V(put)(gates.gradient, PROPOSAL, s, of_proposal);
    V(put)(gates.mixed, RESET_GATE, s, of_reset);
    V(put)(gates.mixed, UPDATE_GATE, s, of_update);
    V(put)(gates.mixed, PROPOSAL, s, V(mul)(of_proposal, reset));
    V(put)(gates.hidden, 0, s, V(mul)(hidden, update));
  }
}

static void V(plain_backward)(tni_gates gates) {
  for (stretch s = {gates.width, 0}; s.at < s.width; s.at += LANES) {
    T value = V(get)(gates.record, 0, s), hidden = V(get)(gates.hidden, 0, s), zero = V(splat)(0);
    T gradient = gates.cell == TNI_RNN_RELU ? V(select)(V(le)(value, zero), zero, hidden)
                                            : V(mul)(hidden, V(tanh_slope)(value));
    V(put)(gates.gradient, 0, s, gradient);
  }
}

static void V(backward)(const tni_gates *gates) {
  (gates->cell == TNI_LSTM  ? V(lstm_backward)
   : gates->cell == TNI_GRU ? V(gru_backward)
                            : V(plain_backward))(*gates);
}

static void V(add_vector)(void *to, const void *from, int64_t width) {
  for (stretch s = {width, 0}; s.at < s.width; s.at += LANES)
    V(put)(to, 0, s, V(add)(V(get)(to, 0, s), V(get)(from, 0, s)));
}

const tni_gate_loops TNI_PER_ISA(TNI_JOIN(tni_gates, T)) = {V(forward), V(backward), V(add_vector)};
