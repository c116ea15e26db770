/* Launches gather in one compute pass, which is submitted when it is full or something must follow
 * it. Their words go to the device together, just before it. */
#include <stdlib.h>
#include <string.h>

#include "base/dynamic.h"
#include "base/memory.h"
#include "gpu/webgpu/connection.h"

enum {
  BATCH_LAUNCHES = 32,
  WORDS_ALIGNMENT = 256,
  WORDS_BYTES = BATCH_LAUNCHES * 4096, /* so any batch fits */
  MOST_IN_FLIGHT = 8,                  /* submissions, so that the host cannot run far ahead */
  PIECE_BYTES = 16 << 20               /* of a transfer, which needs that much in between */
};

typedef struct kernel {
  void *layout, *pipeline;
} kernel;

static struct {
  long process;
  void *queue, *words, *inbox;
  void *encoder, *pass;
  int32_t launches;
  size_t word_bytes;
  char *staged_words;
  uint64_t in_flight[MOST_IN_FLIGHT];
  size_t submissions;
  tn_error *spoilt; /* work has been lost, so no tensor can be trusted */
} state;

static tn_error *make_buffer(size_t bytes, uint64_t usage, void **buffer) {
  void *made = tni_wgpu.DeviceCreateBuffer(
      tni_wgpu_device, &(tni_wgpu_buffer_descriptor){.usage = usage, .bytes = bytes});
  tn_error *error = tni_wgpu_failure();
  if (error && made) tni_wgpu.BufferRelease(made);
  *buffer = error ? NULL : made;
  return error;
}

static void end_pass(void) {
  if (!state.pass) return;
  tni_wgpu.ComputePassEncoderEnd(state.pass);
  tni_wgpu.ComputePassEncoderRelease(state.pass);
  state.pass = NULL;
}

static void *encoder(void) {
  if (!state.encoder) state.encoder = tni_wgpu.DeviceCreateCommandEncoder(tni_wgpu_device, NULL);
  return state.encoder;
}

/* Submitting commands that are not valid would abort. */
static tn_error *submit(void) {
  if (state.encoder) {
    end_pass();
    void *commands = tni_wgpu.CommandEncoderFinish(state.encoder, NULL);
    tni_wgpu.CommandEncoderRelease(state.encoder);
    if (state.word_bytes)
      tni_wgpu.QueueWriteBuffer(state.queue, state.words, 0, state.staged_words, state.word_bytes);
    state.encoder = NULL;
    state.launches = 0;
    state.word_bytes = 0;
    if (!state.spoilt) state.spoilt = tni_wgpu_failure();
    uint64_t *oldest = &state.in_flight[state.submissions++ % MOST_IN_FLIGHT];
    if (!state.spoilt && *oldest) tni_wgpu.DevicePoll(tni_wgpu_device, true, oldest);
    if (!state.spoilt) *oldest = tni_wgpu.QueueSubmitForIndex(state.queue, 1, &commands);
    tni_wgpu.CommandBufferRelease(commands);
  }
  return state.spoilt ? tni_error_retain(state.spoilt) : NULL;
}

static tn_error *finish(void) {
  encoder(); /* since writes go only with a submission */
  TNI_TRY(submit());
  tni_wgpu.DevicePoll(tni_wgpu_device, true, NULL);
  return tni_wgpu_failure();
}

/* A driver's threads must not be at work while the process takes its libraries apart. */
static void finish_at_exit(void) {
  if (state.process == tni_process_id() && !state.spoilt)
    tni_wgpu.DevicePoll(tni_wgpu_device, true, NULL);
}

static tn_error *open_device(tni_gpu_facts *facts) {
  TNI_TRY(tni_wgpu_connect(facts));
  if (!state.staged_words) state.staged_words = tni_allocate_zeroed(WORDS_BYTES, 1);
  if (!state.staged_words) return tni_out_of_memory();
  if (!state.words)
    TNI_TRY(
        make_buffer(WORDS_BYTES, TNI_WGPU_USE_UNIFORM | TNI_WGPU_USE_COPY_TARGET, &state.words));
  if (state.inbox) return NULL;
  TNI_TRY(make_buffer(PIECE_BYTES, TNI_WGPU_USE_MAP_READ | TNI_WGPU_USE_COPY_TARGET, &state.inbox));
  state.queue = tni_wgpu.DeviceGetQueue(tni_wgpu_device);
  state.process = tni_process_id();
  return atexit(finish_at_exit) ? tni_out_of_memory() : NULL;
}

static tn_error *allocate(size_t bytes, void **buffer) {
  tn_error *error = make_buffer(
      bytes, TNI_WGPU_USE_STORAGE | TNI_WGPU_USE_COPY_SOURCE | TNI_WGPU_USE_COPY_TARGET, buffer);
  if (tn_error_status(error) != TN_ERROR_MEMORY) return error;
  tn_error_release(error);
  return tni_fail(TN_ERROR_MEMORY, "out of memory for %zu bytes", bytes);
}

static void free_buffer(void *buffer) {
  tni_wgpu.BufferRelease(buffer);
}

static void on_map(uint32_t status, tni_wgpu_string message, void *result, void *unused) {
  (void)message, (void)unused;
  *(uint32_t *)result = status;
}

/* Whole words are copied, and the bytes that are wanted are taken from among them. */
static tn_error *read_piece(void *buffer, size_t offset, void *host, size_t bytes) {
  static uint32_t status;
  size_t start = offset & ~(size_t)3, length = (offset + bytes - start + 3) & ~(size_t)3;
  end_pass();
  tni_wgpu.CommandEncoderCopyBufferToBuffer(encoder(), buffer, start, state.inbox, 0, length);
  TNI_TRY(submit());
  status = 0;
  tni_wgpu.BufferMapAsync(
      state.inbox, TNI_WGPU_MAP_READ, 0, length,
      (tni_wgpu_callback){.mode = TNI_WGPU_SPONTANEOUS, .on_map = on_map, .first = &status});
  while (!status) {
    TNI_TRY(tni_wgpu_failure());
    tni_wgpu.DevicePoll(tni_wgpu_device, true, NULL);
  }
  if (status != TNI_WGPU_SUCCESS) return tni_fail(TN_ERROR_DEVICE, "webgpu could not be read");
  const char *mapped = tni_wgpu.BufferGetConstMappedRange(state.inbox, 0, length);
  memcpy(host, mapped + (offset - start), bytes);
  tni_wgpu.BufferUnmap(state.inbox);
  return tni_wgpu_failure();
}

static size_t piece_of(size_t bytes) {
  return bytes < PIECE_BYTES - 8 ? bytes : PIECE_BYTES - 8;
}

static tn_error *read_bytes(void *buffer, size_t offset, void *host, size_t bytes) {
  for (size_t done = 0; done < bytes; done += piece_of(bytes - done))
    TNI_TRY(read_piece(buffer, offset + done, (char *)host + done, piece_of(bytes - done)));
  return NULL;
}

/* A write goes ahead of the next submission, so what has been gathered must leave first. */
static tn_error *write_bytes(void *buffer, size_t offset, const void *host, size_t bytes) {
  size_t whole = bytes & ~(size_t)3;
  for (size_t done = 0; done < whole; done += piece_of(whole - done)) {
    TNI_TRY(submit());
    tni_wgpu.QueueWriteBuffer(state.queue, buffer, offset + done, (const char *)host + done,
                              piece_of(whole - done));
    encoder();
  }
  if (whole < bytes) {
    uint32_t last = 0;
    memcpy(&last, (const char *)host + whole, bytes - whole);
    TNI_TRY(submit());
    tni_wgpu.QueueWriteBuffer(state.queue, buffer, offset + whole, &last, sizeof last);
    encoder();
  }
  return tni_wgpu_failure();
}

static void *make_layout(const tni_signature *signature) {
  tni_wgpu_layout_entry entries[1 + TNI_WGPU_MOST_WINDOWS];
  uint32_t count = 1;
  entries[0] =
      (tni_wgpu_layout_entry){.stages = TNI_WGPU_COMPUTE_STAGE, .type = TNI_WGPU_BINDS_UNIFORM};
  for (const tni_slot *slot = signature->slots; slot < signature->slots + signature->slot_count;
       slot++)
    for (int window = 0; window < slot->windows; window++, count++)
      entries[count] = (tni_wgpu_layout_entry){.binding = count,
                                               .stages = TNI_WGPU_COMPUTE_STAGE,
                                               .type = slot->written ? TNI_WGPU_BINDS_STORAGE
                                                                     : TNI_WGPU_BINDS_READ_ONLY};
  return tni_wgpu.DeviceCreateBindGroupLayout(
      tni_wgpu_device, &(tni_wgpu_layout_descriptor){.count = count, .items = entries});
}

static tn_error *make_pipeline(void *module, const tni_signature *signature, kernel *made) {
  made->layout = make_layout(signature);
  TNI_TRY(tni_wgpu_failure());
  void *layout = tni_wgpu.DeviceCreatePipelineLayout(
      tni_wgpu_device, &(tni_wgpu_layout_descriptor){.count = 1, .items = &made->layout});
  made->pipeline = tni_wgpu.DeviceCreateComputePipeline(
      tni_wgpu_device, &(tni_wgpu_pipeline_descriptor){
                           .layout = layout, .module = module, .entry_point = {"main", 4}});
  tni_wgpu.PipelineLayoutRelease(layout);
  return tni_wgpu_failure();
}

static tn_error *compile(const tni_signature *signature, const char *source, void **compiled) {
  kernel *made = tni_allocate_zeroed(1, sizeof *made);
  if (!made) return tni_out_of_memory();
  tni_wgpu_source text = {{NULL, TNI_WGPU_SOURCE_WGSL}, {source, strlen(source)}};
  void *module = tni_wgpu.DeviceCreateShaderModule(tni_wgpu_device,
                                                   &(tni_wgpu_module_descriptor){.next = &text});
  tn_error *error = tni_wgpu_failure();
  if (!error) error = make_pipeline(module, signature, made);
  tni_wgpu.ShaderModuleRelease(module);
  *compiled = error ? NULL : made;
  if (!error) return NULL;
  if (made->layout) tni_wgpu.BindGroupLayoutRelease(made->layout);
  if (made->pipeline) tni_wgpu.ComputePipelineRelease(made->pipeline);
  tni_free(made);
  return tni_error_about(signature->kernel, error);
}

static void *make_group(const kernel *kernel, const tni_signature *signature,
                        const tni_launch *launch, size_t word_bytes) {
  tni_wgpu_group_entry entries[1 + TNI_WGPU_MOST_WINDOWS];
  uint32_t count = 1;
  size_t window = (size_t)1 << signature->window_bits;
  entries[0] = (tni_wgpu_group_entry){
      .buffer = state.words, .offset = state.word_bytes, .bytes = word_bytes};
  for (int32_t slot = 0; slot < signature->slot_count; slot++) {
    const tni_stretch *stretch = &launch->stretches[slot];
    for (size_t done = 0; done < stretch->bytes; done += window, count++)
      entries[count] = (tni_wgpu_group_entry){
          .binding = count,
          .buffer = stretch->buffer,
          .offset = stretch->start + done,
          .bytes = stretch->bytes - done < window ? stretch->bytes - done : window};
  }
  return tni_wgpu.DeviceCreateBindGroup(
      tni_wgpu_device,
      &(tni_wgpu_group_descriptor){.layout = kernel->layout, .count = count, .entries = entries});
}

static tn_error *launch_kernel(void *compiled, const tni_signature *signature,
                               const tni_launch *launch) {
  const kernel *kernel = compiled;
  size_t bytes = (size_t)launch->word_count * sizeof *launch->words;
  size_t padded = (bytes + WORDS_ALIGNMENT - 1) & -(size_t)WORDS_ALIGNMENT;
  void *group = make_group(kernel, signature, launch, padded);
  tn_error *error = tni_wgpu_failure();
  if (!error) {
    memcpy(state.staged_words + state.word_bytes, launch->words, bytes);
    state.word_bytes += padded;
    if (!state.pass) state.pass = tni_wgpu.CommandEncoderBeginComputePass(encoder(), NULL);
    tni_wgpu.ComputePassEncoderSetPipeline(state.pass, kernel->pipeline);
    tni_wgpu.ComputePassEncoderSetBindGroup(state.pass, 0, group, 0, NULL);
    tni_wgpu.ComputePassEncoderDispatchWorkgroups(state.pass, launch->grid[0], launch->grid[1], 1);
  }
  tni_wgpu.BindGroupRelease(group);
  return error || ++state.launches < BATCH_LAUNCHES ? error : submit();
}

const tni_backend tni_webgpu_backend = {.dialect = &tni_wgsl_dialect,
                                        .open = open_device,
                                        .allocate = allocate,
                                        .free = free_buffer,
                                        .read = read_bytes,
                                        .write = write_bytes,
                                        .compile = compile,
                                        .launch = launch_kernel,
                                        .finish = finish};
