/* Compiled kernels, by signature. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "gpu/gpu.h"

typedef struct tni_compiled {
  struct tni_compiled *next;
  void *kernel;
  size_t bytes;
  char signature[];
} tni_compiled;

static uint64_t hash_of(const void *data, size_t bytes) {
  uint64_t hash = 0;
  for (size_t at = 0; at < bytes; at += sizeof hash) {
    uint64_t word = 0;
    memcpy(&word, (const char *)data + at, bytes - at < sizeof word ? bytes - at : sizeof word);
    hash = (hash ^ hash >> 29 ^ word) * 0x9E3779B97F4A7C15u;
  }
  return hash ^ hash >> 32;
}

static tn_error *write_source(tni_text *source, const tni_dialect *dialect,
                              const tni_signature *signature) {
  tni_write_prelude(source, dialect);
  return tni_write_kernel(source, dialect, signature, "");
}

/* A test run saves thousands, so they do not wait for the disk, as a tni_writer would. The name
 * tells the text, so a file that is there is left be. */
static tn_error *save_text(const char *path, const tni_text *text) {
  FILE *file = fopen(path, "wx");
  if (!file && errno == EEXIST) return NULL;
  bool is_written = file && fwrite(text->data, 1, text->length, file) == text->length;
  if (file && fclose(file) == 0 && is_written) return NULL;
  tn_error *error = tni_fail(TN_ERROR_FILE, "cannot write %s: %s", path, strerror(errno));
  if (file) remove(path);
  return error;
}

static tn_error *save_source(const char *folder, const tni_dialect *dialect,
                             const tni_signature *signature) {
  tni_text source = {0};
  tni_text path = {0};
  tn_error *error = write_source(&source, dialect, signature);
  if (!error)
    tni_text_add(&path, "%s/%s.%016llx.%s", folder, signature->kernel,
                 (unsigned long long)hash_of(source.data, source.length), dialect->ending);
  if (!error)
    error = tni_text_is_whole(&path) ? save_text(path.data, &source) : tni_out_of_memory();
  tni_text_free(&source);
  tni_text_free(&path);
  return error ? tni_error_about("TENON_GPU_SOURCES", error) : NULL;
}

/* The same kernel with 64-bit indices and, in place of any other float, float64. */
static tni_signature widest(const tni_signature *signature) {
  tni_signature wider = *signature;
  wider.wide = true;
  if (!tni_is_inexact(wider.dtype)) return wider;
  wider.dtype = TN_FLOAT64;
  for (tni_port *port = wider.ports; port < wider.ports + wider.port_count; port++)
    if (tni_is_inexact(port->dtype) && port->type <= TNI_AS_REAL) port->dtype = TN_FLOAT64;
  return wider;
}

/* In CUDA too, so that a machine without that device can still try its compiler on them. */
static tn_error *save_sources(const tni_gpu *gpu, const tni_signature *signature) {
  const char *folder = getenv("TENON_GPU_SOURCES");
  if (!folder || !*folder) return NULL;
  if (gpu->backend->dialect != &tni_cuda_dialect) {
    tni_signature wider = widest(signature);
    TNI_TRY(save_source(folder, &tni_cuda_dialect, signature));
    TNI_TRY(save_source(folder, &tni_cuda_dialect, &wider));
  }
  return save_source(folder, gpu->backend->dialect, signature);
}

static tn_error *compile(const tni_gpu *gpu, const tni_signature *signature, void **kernel) {
  TNI_TRY(save_sources(gpu, signature));
  tni_text source = {0};
  tn_error *error = write_source(&source, gpu->backend->dialect, signature);
  if (!error) error = gpu->backend->compile(signature, source.data, kernel);
  tni_text_free(&source);
  return error;
}

tn_error *tni_kernel_for(tni_gpu *gpu, const tni_signature *signature, void **kernel) {
  size_t bytes = offsetof(tni_signature, ports) + signature->port_count * sizeof(tni_port);
  tni_compiled **bucket = &gpu->kernels[hash_of(signature, bytes) % TNI_KERNEL_BUCKETS];
  for (const tni_compiled *known = *bucket; known; known = known->next) {
    *kernel = known->kernel;
    if (known->bytes == bytes && memcmp(known->signature, signature, bytes) == 0) return NULL;
  }
  tni_compiled *made = tni_allocate(sizeof *made + bytes);
  if (!made) return tni_out_of_memory();
  tn_error *error = compile(gpu, signature, kernel);
  if (error) {
    tni_free(made);
    return error;
  }
  *made = (tni_compiled){*bucket, *kernel, bytes};
  memcpy(made->signature, signature, bytes);
  *bucket = made;
  return NULL;
}
