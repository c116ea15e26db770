/* Running a convolution on oneDNN. */
#include "cpu/kernels/convolution/convolution.h"

#ifdef TNI_HAVE_ONEDNN
#include "cpu/kernels/convolution/onednn_plans.h"
#include "cpu/threads.h"
#include "tensor/cache.h"

/* Its kernels hold offsets in bytes within a sample, or within the weight, in 32 bits. They may pad
 * the channels to a multiple of this. */
enum { MOST_ELEMENTS = 1 << 28, CHANNEL_BLOCK = 16 };

/* The activations of a slice of the batch, for each thread. */
enum { SLICE_ELEMENTS = 1 << 18 };

/* It derives the places from the padding, and its kernels count on each to meet the image. */
static bool takes_axis(const tni_patch_axis *axis) {
  if ((axis->stride | axis->padding | axis->dilation) >= MOST_ELEMENTS) return false;
  int64_t reach = (axis->kernel - 1) * axis->dilation + 1, after = onednn_padding_after(axis);
  return axis->padding < reach && after < reach && reach <= axis->image &&
         (axis->image + axis->padding + after - reach) / axis->stride + 1 == axis->places;
}

bool tni_library_takes_convolution(const tni_convolution *job) {
  const tni_patches *patches = &job->patches;
  double channels = (double)(job->groups * job->channels + CHANNEL_BLOCK);
  double filters = (double)(job->groups * job->filters + CHANNEL_BLOCK);
  if (job->batch >= MOST_ELEMENTS || channels * (double)patches->image >= MOST_ELEMENTS ||
      filters * (double)patches->places >= MOST_ELEMENTS ||
      filters * (double)(job->channels * patches->kernel) >= MOST_ELEMENTS)
    return false;
  return takes_axis(&patches->axes[0]) && takes_axis(&patches->axes[1]) &&
         takes_axis(&patches->axes[2]);
}

/* One run of a plan. After a failure, its steps do nothing. */
typedef struct run {
  const onednn_plan *plan;
  dnnl_status_t status;
  dnnl_stream_t stream;
  void *scratch;
  void *reordered[TNI_ROLE_COUNT];
} run;

typedef struct argument {
  int name;
  onednn_layout layout;
  const void *data;
} argument;

enum { MOST_ARGUMENTS = TNI_ROLE_COUNT + 2 };

/* `arguments` has room for one more than `count`. */
static void execute(run *run, const onednn_step *step, argument *arguments, int count) {
  onednn_layout scratch = onednn_layout_in(step, dnnl_query_scratchpad_md);
  if (dnnl_memory_desc_get_size(scratch))
    arguments[count++] = (argument){DNNL_ARG_SCRATCHPAD, scratch, run->scratch};
  dnnl_exec_arg_t bound[MOST_ARGUMENTS] = {{0}};
  for (int i = 0; i < count && !run->status; i++) {
    bound[i].arg = arguments[i].name;
    run->status = dnnl_memory_create(&bound[i].memory, arguments[i].layout, run->plan->engine,
                                     (void *)arguments[i].data);
  }
  if (!run->status)
    run->status = dnnl_primitive_execute(step->primitive, run->stream, count, bound);
  if (!run->status) run->status = dnnl_stream_wait(run->stream);
  for (int i = 0; i < count; i++)
    if (bound[i].memory) dnnl_memory_destroy(bound[i].memory);
}

static void reorder(run *run, tni_role role, void *to, const void *from) {
  const onednn_step *step = &run->plan->reorders[role];
  argument arguments[3] = {{DNNL_ARG_FROM, onednn_layout_in(step, dnnl_query_src_md), from},
                           {DNNL_ARG_TO, onednn_layout_in(step, dnnl_query_dst_md), to}};
  execute(run, step, arguments, 2);
}

static int64_t sample_elements(const tni_convolution *job, tni_role role) {
  return role == TNI_IMAGE      ? job->groups * job->channels * job->patches.image
         : role == TNI_RESPONSE ? job->groups * job->filters * job->patches.places
                                : 0;
}

/* Does the plan's number of samples, from `first` on. */
static void execute_steps(run *run, const tni_convolution *job, int64_t first) {
  static const int read[] = {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_DST};
  static const int written[] = {DNNL_ARG_DIFF_SRC, DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DST};
  const onednn_plan *plan = run->plan;
  argument arguments[MOST_ARGUMENTS];
  float *given[TNI_ROLE_COUNT];
  int count = 0;
  for (tni_role role = 0; role < TNI_ROLE_COUNT; role++) {
    given[role] = (float *)job->data[role] + first * sample_elements(job, role);
    void *own = run->reordered[role];
    if (own && role != job->wanted && (role != TNI_WEIGHT || first == 0))
      reorder(run, role, own, given[role]);
    arguments[count++] = (argument){(role == job->wanted ? written : read)[role],
                                    plan->layouts[role], own ? own : given[role]};
  }
  if (plan->key.has_bias)
    arguments[count++] = (argument){
        DNNL_ARG_BIAS,
        dnnl_primitive_desc_query_md(plan->convolution.description, dnnl_query_weights_md, 1),
        job->bias};
  execute(run, &plan->convolution, arguments, count);
  if (run->reordered[job->wanted])
    reorder(run, job->wanted, given[job->wanted], run->reordered[job->wanted]);
}

/* Buffers of at least this size are aligned to a cache line. */
static size_t buffer_bytes(size_t needed) {
  return needed > 4096 ? needed : 4096;
}

static void *take_buffer(run *run, size_t bytes) {
  void *buffer = tni_cache_take(buffer_bytes(bytes));
  if (!buffer) run->status = dnnl_out_of_memory;
  return buffer;
}

static dnnl_status_t run_plan(const onednn_plan *plan, const tni_convolution *job) {
  run run = {.plan = plan};
  run.status = dnnl_stream_create(&run.stream, plan->engine, dnnl_stream_default_flags);
  run.scratch = take_buffer(&run, plan->scratch_bytes);
  for (tni_role role = 0; role < TNI_ROLE_COUNT; role++)
    if (plan->reorders[role].primitive)
      run.reordered[role] = take_buffer(&run, dnnl_memory_desc_get_size(plan->layouts[role]));
  for (int64_t first = 0; first < job->batch && !run.status; first += plan->key.batch)
    execute_steps(&run, job, first);
  for (tni_role role = 0; role < TNI_ROLE_COUNT; role++)
    tni_cache_give(run.reordered[role],
                   buffer_bytes(dnnl_memory_desc_get_size(plan->layouts[role])));
  tni_cache_give(run.scratch, buffer_bytes(plan->scratch_bytes));
  if (run.stream) dnnl_stream_destroy(run.stream);
  return run.status;
}

/* Its pass that computes the image has no bias. An item is a run of the image's memory. */
static void add_bias(void *context, int64_t begin, int64_t end) {
  const tni_convolution *job = context;
  const float *bias = (const float *)job->bias;
  float *image = (float *)job->data[TNI_IMAGE];
  int64_t channels = job->groups * job->channels, area = job->patches.image;
  for (int64_t item = begin; item < end; item++) {
    if (job->orders[TNI_IMAGE] == TNI_CHANNELS_LAST) {
      tni_add_elements(TN_FLOAT32, image + item * channels, 1, bias, channels);
      continue;
    }
    float addend = bias[item % channels];
#pragma omp simd
    for (int64_t i = 0; i < area; i++)
      image[item * area + i] += addend;
  }
}

/* A large batch goes through in equal slices, so that reordered operands stay in the cache. */
static int64_t samples_at_once(const tni_convolution *job, int threads) {
  if (job->wanted == TNI_WEIGHT) return job->batch;
  int64_t elements = sample_elements(job, TNI_IMAGE) + sample_elements(job, TNI_RESPONSE);
  int64_t least = (SLICE_ELEMENTS * (int64_t)threads - 1) / elements + 1;
  for (int64_t samples = least; samples < 4 * least && samples < job->batch; samples++)
    if (job->batch % samples == 0) return samples;
  return job->batch;
}

tn_error *tni_convolve_by_library(const tni_convolution *job, bool *declined) {
  tni_library_call call = tni_enter_library(tni_convolution_products(job) / 4);
  onednn_plan *plan = tni_onednn_plan_for(job, samples_at_once(job, call.threads), call.threads);
  *declined = plan && !plan->convolution.primitive;
  dnnl_status_t status = !plan       ? dnnl_out_of_memory
                         : *declined ? dnnl_success
                                     : run_plan(plan, job);
  if (plan) tni_onednn_plan_release(plan);
  tni_leave_library(call);
  if (status == dnnl_out_of_memory) return tni_out_of_memory();
  if (status) return tni_fail(TN_ERROR_DEVICE, "oneDNN failed with status %d", (int)status);
  if (*declined || !job->bias || job->wanted != TNI_IMAGE) return NULL;
  int64_t channels = job->groups * job->channels, area = job->patches.image;
  int64_t length = job->orders[TNI_IMAGE] == TNI_CHANNELS_LAST ? channels : area;
  tni_parallel_for(job->batch * channels * area / length, length, add_bias, (void *)job);
  return NULL;
}

#endif
