/* Shifted sums, as a template over T: see cpu/math/template.h. */

static void V(combine_steps)(void *context, int64_t begin, int64_t end) {
  const tni_shifted_sum job = *(const tni_shifted_sum *)context;
  T bias = V(splat)(job.bias ? *(const ELEMENT *)job.bias : 0);
  for (int64_t at = begin * TOGETHER * LANES; at < end * TOGETHER * LANES; at += TOGETHER * LANES) {
    T sums[TOGETHER] = {bias, bias, bias, bias};
    for (const tni_shifted_term *term = job.terms; term < job.terms + job.count; term++) {
      T weight = V(splat)(((const ELEMENT *)job.weights)[term->weight]);
      const ELEMENT *from = (const ELEMENT *)job.shifted + term->shift + at;
#pragma GCC unroll 4
      for (int i = 0; i < TOGETHER; i++)
        sums[i] = V(fma)(weight, V(load)(from + i * LANES), sums[i]);
    }
#pragma GCC unroll 4
    for (int i = 0; i < TOGETHER; i++)
      V(store)((ELEMENT *)job.sum + at + i * LANES, sums[i]);
  }
}

static void V(combine)(const tni_shifted_sum *job) {
  tni_parallel_for(tni_parts_covering(job->length, TOGETHER * LANES), job->count * LANES,
                   V(combine_steps), (void *)job);
}

/* Does `count` terms, a constant, for the elements from `first` up to `end`. */
TNI_INLINE void V(correlate_terms)(const tni_shifted_sum *job, const tni_shifted_term *terms,
                                   int count, int64_t first, int64_t end) {
  T sums[TOGETHER];
#pragma GCC unroll 4
  for (int i = 0; i < count; i++)
    sums[i] = V(splat)(0);
  for (int64_t at = first; at < end; at += LANES) {
    T factor = V(load)((const ELEMENT *)job->sum + at);
#pragma GCC unroll 4
    for (int i = 0; i < count; i++)
      sums[i] =
          V(fma)(factor, V(load)((const ELEMENT *)job->shifted + terms[i].shift + at), sums[i]);
  }
#pragma GCC unroll 4
  for (int i = 0; i < count; i++)
    ((ELEMENT *)job->weights)[terms[i].weight] += V(sum_lanes)(sums[i]);
}

static void V(correlate)(const tni_shifted_sum *job) {
  for (int64_t first = 0; first < job->length; first += RUN) {
    int64_t end = first + tni_part_size(job->length, first, RUN), done = 0;
    /* A kernel three wide is the commonest, and leaves nothing over in threes. */
    for (; (job->count - done) % TOGETHER != 0 && job->count - done >= 3; done += 3)
      V(correlate_terms)(job, job->terms + done, 3, first, end);
    for (; done + TOGETHER <= job->count; done += TOGETHER)
      V(correlate_terms)(job, job->terms + done, TOGETHER, first, end);
    for (; done < job->count; done++)
      V(correlate_terms)(job, job->terms + done, 1, first, end);
  }
}

const tni_shifted_loops TNI_PER_ISA(TNI_JOIN(tni_shifted, T)) = {V(combine), V(correlate)};
