#include "gpu/cuda/compiler.h"

#include <string.h>

#include "base/companion.h"
#include "base/memory.h"
#include "gpu/cuda/driver.h"
#include "gpu/cuda/libraries.h"

static tni_nvrtc_functions nvrtc;

/* The device's architecture or, if NVRTC is older than the device, the newest that it knows. The
 * driver then compiles the PTX of that. */
static int target;

static tn_error *check(int result) {
  if (!result) return NULL;
  if (result == TNI_NVRTC_ERROR_OUT_OF_MEMORY) return tni_out_of_memory();
  return tni_fail(TN_ERROR_DEVICE, "NVRTC failed with %s", nvrtc.GetErrorString(result));
}

static tn_error *choose_target(int major, int minor) {
  int count = 0;
  TNI_TRY(check(nvrtc.GetNumSupportedArchs(&count)));
  int *known = tni_allocate_zeroed((size_t)count + 1, sizeof *known);
  tn_error *error = known ? check(nvrtc.GetSupportedArchs(known)) : tni_out_of_memory();
  for (int i = 0; i < count && !error; i++)
    if (known[i] <= tni_cuda.architecture && known[i] > target) target = known[i];
  tni_free(known);
  if (error || target) return error;
  return tni_fail(TN_ERROR_DEVICE,
                  "NVRTC %d.%d no longer compiles for compute capability %d.%d; "
                  "TENON_NVRTC_LIBRARY can name an older one",
                  major, minor, tni_cuda.architecture / 10, tni_cuda.architecture % 10);
}

/* NVRTC opens this by its bare name, and that of a wheel does not look in its own folder. */
static void load_builtins(void *library, int major, int minor) {
  tni_phrase name;
  tni_text text = tni_text_in(name.text, sizeof name.text);
  tni_text_add(&text, "libnvrtc-builtins.so.%d.%d", major, minor);
  tni_load_companion(library, name.text);
}

tn_error *tni_cuda_open_compiler(void) {
  static const tni_symbol_slot slots[] = {
#define FUNCTION(result, name, ...) {"nvrtc" #name, &nvrtc.name},
#include "gpu/cuda/nvrtc.def"
#undef FUNCTION
  };
  static const char *const names[] = {"libnvrtc.so.13", "libnvrtc.so.12", NULL};
  if (target) return NULL;
  void *library;
  int major = 0, minor = 0;
  TNI_TRY(tni_cuda_load("NVRTC", "TENON_NVRTC_LIBRARY", names + (tni_cuda.version < 13), &library));
  TNI_TRY(tni_load_symbols("NVRTC", library, slots, TNI_COUNT_OF(slots)));
  TNI_TRY(check(nvrtc.Version(&major, &minor)));
  if (major < 12 || major > tni_cuda.version)
    return tni_fail(TN_ERROR_DEVICE, "NVRTC must be from version 12 to the driver's %d, got %d.%d",
                    tni_cuda.version, major, minor);
  load_builtins(library, major, minor);
  return choose_target(major, minor);
}

/* One of a program's outputs. */
static tn_error *fetch(void *program, int (*measure)(void *, size_t *), int (*copy)(void *, char *),
                       char **output) {
  size_t bytes = 0;
  TNI_TRY(check(measure(program, &bytes)));
  char *room = tni_allocate_zeroed(bytes + 1, 1);
  tn_error *error = room ? check(copy(program, room)) : tni_out_of_memory();
  if (error) tni_free(room);
  *output = error ? NULL : room;
  return error;
}

/* With the log, on one line. */
static tn_error *complaint(void *program, int result) {
  char *log;
  if (result == TNI_NVRTC_ERROR_OUT_OF_MEMORY) return tni_out_of_memory();
  TNI_TRY(fetch(program, nvrtc.GetProgramLogSize, nvrtc.GetProgramLog, &log));
  for (char *end = strchr(log, '\n'); end; end = strchr(end, '\n'))
    *end = ' ';
  tn_error *error =
      tni_fail(TN_ERROR_DEVICE, "NVRTC failed with %s: %s", nvrtc.GetErrorString(result), log);
  tni_free(log);
  return error;
}

tn_error *tni_cuda_compile(const char *name, const char *source, char **image) {
  bool is_native = target == tni_cuda.architecture;
  tni_phrase architecture;
  tni_text text = tni_text_in(architecture.text, sizeof architecture.text);
  tni_text_add(&text, "--gpu-architecture=%s_%d", is_native ? "sm" : "compute", target);
  /* As on the CPU, a product and a sum are fused only where the source says so. */
  const char *const options[] = {architecture.text, "--std=c++20", "--fmad=false"};
  void *program;
  TNI_TRY(check(nvrtc.CreateProgram(&program, source, name, 0, NULL, NULL)));
  int result = nvrtc.CompileProgram(program, TNI_COUNT_OF(options), options);
  tn_error *error = result      ? complaint(program, result)
                    : is_native ? fetch(program, nvrtc.GetCUBINSize, nvrtc.GetCUBIN, image)
                                : fetch(program, nvrtc.GetPTXSize, nvrtc.GetPTX, image);
  nvrtc.DestroyProgram(&program);
  return error;
}
