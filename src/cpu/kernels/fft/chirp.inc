/* Bluestein's transform, for a length with a large prime factor. Since jk = (j² + k² - (k - j)²) /
 * 2, it is a convolution with a chirp, which transforms of a longer, smooth length can do. A
 * template over T: see cpu/math/template.h. */

typedef struct V(convolution) {
  const transform *whole;
  int64_t padded;
  int64_t first_line; /* of those that `rows` holds */
  V(pair) * chirp, *response, *rows, *spectra;
} V(convolution);

static void V(modulate)(void *context, int64_t begin, int64_t end) {
  const V(convolution) *job = context;
  const transform *whole = job->whole;
  for (int64_t line = begin; line < end; line++) {
    const V(pair) *from =
        (const V(pair) *)whole->input + tni_line_start(whole->from, job->first_line + line);
    V(pair) *row = job->rows + line * job->padded;
    for (int64_t at = 0; at < whole->length; at++)
      row[at] = V(pair_product)(from[at * whole->from.inner], job->chirp[at]);
    memset(row + whole->length, 0, (size_t)(job->padded - whole->length) * sizeof *row);
  }
}

static void V(filter)(void *context, int64_t begin, int64_t end) {
  const V(convolution) *job = context;
  for (int64_t line = begin; line < end; line++) {
    V(pair) *row = job->spectra + line * job->padded;
    for (int64_t at = 0; at < job->padded; at += PAIRS) {
      int64_t count = tni_part_size(job->padded, at, PAIRS);
      V(factor) response = V(factor_of)(V(load_pairs)(job->response + at, count));
      V(store_pairs)(row + at, V(times)(V(load_pairs)(row + at, count), response), count);
    }
  }
}

static void V(demodulate)(void *context, int64_t begin, int64_t end) {
  const V(convolution) *job = context;
  const transform *whole = job->whole;
  for (int64_t line = begin; line < end; line++) {
    V(pair) *to = (V(pair) *)whole->result + tni_line_start(whole->to, job->first_line + line);
    const V(pair) *row = job->rows + line * job->padded;
    for (int64_t at = 0; at < whole->length; at++)
      to[at * whole->to.inner] = V(pair_product)(row[at], job->chirp[at]);
  }
}

static bool V(transform_rows)(V(pair) * result, const V(pair) * input, int64_t count,
                              int64_t length, bool inverse, double scale) {
  tni_lines rows = {count, length, 1};
  return V(transform_smooth)(
      &(transform){length, rows, rows, inverse, scale, input, .result = result});
}

static bool V(prepare_chirp)(const V(convolution) * job) {
  int64_t length = job->whole->length;
  tni_circle circle;
  if (!tni_circle_open(&circle, 2 * length)) return false;
  memset(job->rows, 0, (size_t)job->padded * sizeof *job->rows);
  for (int64_t at = 0, square = 0; at < length; at++) {
    V(pair) root = V(rounded)(tni_circle_root(&circle, square));
    V(pair) opposite = {root.real, -root.imaginary};
    job->chirp[at] = job->whole->inverse ? opposite : root;
    job->rows[at] = job->rows[at ? job->padded - at : 0] = job->whole->inverse ? root : opposite;
    square += 2 * at + 1;
    if (square >= 2 * length) square -= 2 * length;
  }
  tni_circle_close(&circle);
  return V(transform_rows)(job->response, job->rows, 1, job->padded, false,
                           job->whole->scale / (double)job->padded);
}

static bool V(convolve_lines)(V(convolution) * job, int64_t count) {
  tni_parallel_for(count, 4 * job->padded, V(modulate), job);
  if (!V(transform_rows)(job->spectra, job->rows, count, job->padded, false, 1)) return false;
  tni_parallel_for(count, 2 * job->padded, V(filter), job);
  if (!V(transform_rows)(job->rows, job->spectra, count, job->padded, true, 1)) return false;
  tni_parallel_for(count, 4 * job->padded, V(demodulate), job);
  return true;
}

static bool V(transform_complex)(const transform *whole) {
  if (is_smooth(whole->length)) return V(transform_smooth)(whole);
  enum { BATCH_ELEMENTS = 1 << 17 };
  V(convolution) job = {whole, .padded = fast_length(2 * whole->length - 1)};
  int64_t lines = whole->from.outer * whole->from.inner;
  int64_t batch = tni_part_size(lines, 0, tni_parts_covering(BATCH_ELEMENTS, job.padded));
  size_t bytes = (size_t)(whole->length + (2 * batch + 1) * job.padded) * sizeof(V(pair));
  job.chirp = tni_cache_take(bytes);
  if (!job.chirp) return false;
  job.response = job.chirp + whole->length;
  job.rows = job.response + job.padded;
  job.spectra = job.rows + batch * job.padded;
  run_apart(whole, whole->before);
  bool done = V(prepare_chirp)(&job);
  for (; done && job.first_line < lines; job.first_line += batch)
    done = V(convolve_lines)(&job, tni_part_size(lines, job.first_line, batch));
  tni_cache_give(job.chirp, bytes);
  if (done) run_apart(whole, whole->after);
  return done;
}
