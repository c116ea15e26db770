/* Transforms from and to real rows. A row of even length is taken as half as many complex numbers,
 * whose spectrum is then untangled. One of odd length is simply widened to complex numbers.
 * A template over T: see cpu/math/template.h. */

typedef struct V(real_job) {
  const tni_fft_job *job;
  int64_t length, half; /* a row of the spectrum has half + 1 frequencies */
  bool to_real;
  ELEMENT outer_weight; /* of the frequencies that are their own mirror images */
  V(pair) * weights, *rows, *spectra;
} V(real_job);

/* Mixes each frequency from 1 to half - 1 with its mirror image. `to` may be `from`. The imaginary
 * parts are multiplied by `before` as they are read, and by `after` as they are written. */
static void V(untangle_row)(V(pair) * to, const V(pair) * from, const V(real_job) * real,
                            ELEMENT before, ELEMENT after) {
  int64_t half = real->half;
  int64_t low = 1;
  T zeros = V(splat)(0), signs = V(conjugate)(zeros);
  T read = before < 0 ? signs : zeros, written = after < 0 ? signs : zeros;
  for (; 2 * (low + PAIRS - 1) < half; low += PAIRS) {
    int64_t high = half - low - (PAIRS - 1);
    T own = V(bits_xor)(V(load_pairs)(from + low, PAIRS), read);
    T mirrored =
        V(bits_xor)(V(reverse_pairs)(V(load_pairs)(from + high, PAIRS)), V(conjugate)(read));
    V(factor) weights = V(factor_of)(V(load_pairs)(real->weights + low, PAIRS));
    T moved = V(times)(V(sub)(own, mirrored), weights);
    V(store_pairs)(to + low, V(bits_xor)(V(add)(mirrored, moved), written), PAIRS);
    V(store_pairs)
    (to + high, V(reverse_pairs)(V(bits_xor)(V(sub)(own, moved), V(conjugate)(written))), PAIRS);
  }
  for (; 2 * low <= half; low++) {
    V(pair) own = {from[low].real, from[low].imaginary * before};
    V(pair) other = {from[half - low].real, from[half - low].imaginary * before};
    V(pair) gap = {own.real - other.real, own.imaginary + other.imaginary};
    V(pair) moved = V(pair_product)(gap, real->weights[low]);
    to[low] = (V(pair)){other.real + moved.real, (moved.imaginary - other.imaginary) * after};
    to[half - low] = (V(pair)){own.real - moved.real, (moved.imaginary - own.imaginary) * after};
  }
}

static void V(untangle)(void *context, int64_t begin, int64_t end) {
  const V(real_job) *real = context;
  for (int64_t line = begin; line < end; line++) {
    V(pair) *row = (V(pair) *)real->job->result + line * (real->half + 1);
    V(pair) first = row[0];
    row[0] = (V(pair)){(first.real + first.imaginary) * real->outer_weight, 0};
    row[real->half] = (V(pair)){(first.real - first.imaginary) * real->outer_weight, 0};
    V(untangle_row)(row, row, real, 1, real->job->inverse ? -1 : 1);
  }
}

/* The imaginary parts of the first and last frequencies do not count. */
static void V(tangle)(void *context, int64_t begin, int64_t end) {
  const V(real_job) *real = context;
  for (int64_t line = begin; line < end; line++) {
    const V(pair) *from = (const V(pair) *)real->job->input + line * (real->half + 1);
    V(pair) *row = real->rows + line * real->half;
    ELEMENT first = from[0].real * (real->outer_weight / 2);
    ELEMENT last = from[real->half].real * (real->outer_weight / 2);
    row[0] = (V(pair)){first + last, first - last};
    V(untangle_row)(row, from, real, real->job->inverse ? 1 : -1, 1);
  }
}

static bool V(transform_even)(V(real_job) * real) {
  const tni_fft_job *job = real->job;
  tni_circle circle;
  if (!tni_circle_open(&circle, real->length)) return false;
  for (int64_t at = 0; at <= real->half / 2; at++) {
    tni_root root = tni_circle_root(&circle, at);
    real->weights[at] = V(rounded)(
        (tni_root){(1 + root.imaginary) / 2, (real->to_real ? root.real : -root.real) / 2});
  }
  tni_circle_close(&circle);
  tni_lines rows = {job->lines.outer, real->half, 1}, spectra = {rows.outer, real->half + 1, 1};
  double scale = job->scale * job->inner_weight;
  if (real->to_real)
    return V(transform_complex)(&(transform){real->half, rows, rows, true, 2 * scale, real->rows,
                                             job->result, V(tangle), NULL, real});
  return V(transform_complex)(&(transform){real->half, rows, spectra, false, scale, job->input,
                                           job->result, NULL, V(untangle), real});
}

static void V(widen_lines)(void *context, int64_t begin, int64_t end) {
  const V(real_job) *real = context;
  const ELEMENT *input = real->job->input;
  for (int64_t line = begin; line < end; line++) {
    V(pair) *row = real->rows + line * real->length;
    if (!real->to_real) {
      for (int64_t at = 0; at < real->length; at++)
        row[at] = (V(pair)){input[line * real->length + at], 0};
      continue;
    }
    memcpy(row, input + 2 * line * (real->half + 1), (size_t)(real->half + 1) * sizeof *row);
    row[0] = (V(pair)){row[0].real * real->outer_weight, 0};
    for (int64_t at = 1; at <= real->half; at++)
      row[real->length - at] = (V(pair)){row[at].real, -row[at].imaginary};
  }
}

static void V(narrow_lines)(void *context, int64_t begin, int64_t end) {
  const V(real_job) *real = context;
  ELEMENT *result = real->job->result;
  for (int64_t line = begin; line < end; line++) {
    V(pair) *row = real->spectra + line * real->length;
    if (real->to_real) {
      for (int64_t at = 0; at < real->length; at++)
        result[line * real->length + at] = row[at].real;
      continue;
    }
    row[0] = (V(pair)){row[0].real * real->outer_weight, 0};
    memcpy(result + 2 * line * (real->half + 1), row, (size_t)(real->half + 1) * sizeof *row);
  }
}

static bool V(transform_odd)(V(real_job) * real) {
  const tni_fft_job *job = real->job;
  tni_lines rows = job->lines;
  return V(transform_complex)(&(transform){rows.length, rows, rows, job->inverse,
                                           job->scale * job->inner_weight, real->rows,
                                           real->spectra, V(widen_lines), V(narrow_lines), real});
}

bool TNI_PER_ISA(TNI_JOIN(tni_fft, T))(const tni_fft_job *job) {
  tni_lines lines = job->lines;
  if (job->form == TNI_FFT_COMPLEX)
    return V(transform_complex)(&(transform){lines.length, lines, lines, job->inverse, job->scale,
                                             job->input, .result = job->result});
  V(real_job)
  real = {job, lines.length, lines.length / 2, job->form == TNI_FFT_TO_REAL,
          .outer_weight = (ELEMENT)(1 / job->inner_weight)};
  bool even = lines.length % 2 == 0;
  bool in_place =
      even && is_smooth(real.half) && V(first_sweep)(lines.outer, real.half) == real.half;
  int64_t samples = lines.outer * lines.length;
  int64_t in_rows = !even ? samples : real.to_real && !in_place ? samples / 2 : 0;
  size_t bytes = (size_t)(in_rows + (even ? real.half / 2 + 1 : samples)) * sizeof(V(pair));
  V(pair) *memory = tni_cache_take(bytes);
  if (!memory) return false;
  real.rows = in_place ? job->result : memory;
  real.weights = real.spectra = memory + in_rows;
  bool done = even ? V(transform_even)(&real) : V(transform_odd)(&real);
  tni_cache_give(memory, bytes);
  return done;
}
