/* From a signature to the source of its kernel. docs/gpu-kernels.md describes the language that
 * kernels are written in, which is a subset of WGSL. */
#ifndef TENON_GPU_SOURCE_H
#define TENON_GPU_SOURCE_H

#include "base/error.h"
#include "gpu/signature.h"

/* A file under src/gpu, which the build embeds. The list ends with a NULL path. */
typedef struct tni_shader_file {
  const char *path, *text;
} tni_shader_file;

extern const tni_shader_file tni_shader_files[];

/* A declaration of the kernel language: a function, constant, variable, struct or alias. */
typedef struct tni_item {
  const char *text;
  size_t length;
} tni_item;

/* What tells the source of one back end from another's. */
typedef struct tni_dialect {
  const char *name;       /* as a target of tn_op_emit */
  const char *folder;     /* whose files come before those of library/ */
  const char *ending;     /* of a source file */
  const char *prelude;    /* the path of a file that is its start, or NULL */
  bool has_namespaces;    /* so the names of a kernel need no suffix */
  tni_dtype_set dtypes;   /* that its kernels can compute in */
  int32_t items_per_lane; /* that a cheap pointwise kernel does best with */
  /* Adds, in the kernel language, `fn fetch_NAME(at: index)` and `fn put_NAME(at: index, bits)` for
   * each tensor, which count elements from the start of its slot, and `fn main`. */
  void (*declare)(tni_text *out, const tni_signature *signature);
  /* Writes out the items, each of which comes after all that it uses, and the last of which is
   * `main`. The name of the entry point ends in `suffix`. */
  void (*write)(tni_text *out, const tni_item *items, size_t count, const char *suffix);
} tni_dialect;

extern const tni_dialect tni_wgsl_dialect, tni_cuda_dialect;

/* What a source file starts with, once, however many kernels follow. */
void tni_write_prelude(tni_text *out, const tni_dialect *dialect);

/* Adds the kernel, with just the declarations that it reaches. Its entry point is `main`, or in
 * CUDA `tenon_main`, followed by `suffix`. Kernels with different ones can share a file. */
tn_error *tni_write_kernel(tni_text *out, const tni_dialect *dialect,
                           const tni_signature *signature, const char *suffix);

/* The declarations that a kernel's ports come to, and `fn start(group, lane)`. */
void tni_declare_ports(tni_text *out, const tni_signature *signature);

/* "u32" or "u64". */
const char *tni_bits_type(tn_dtype dtype);

/* The end of the name, number, comment or single other character at `text`. */
const char *tni_token_end(const char *text);

static inline bool tni_starts_name(char c) {
  return c == '_' || ((c | 32) >= 'a' && (c | 32) <= 'z');
}

#endif
