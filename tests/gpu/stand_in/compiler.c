/* NVRTC's functions, over g++. What that makes is cached by a hash of all that it read. */
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stand_in.h"

#define FUNCTION(result, name, ...) EXPORTED result nvrtc##name(__VA_ARGS__);
#include "gpu/cuda/nvrtc.def"

enum { INVALID_OPTION = 5, DOES_NOT_COMPILE = 6, LONGEST_PATH = 1100 };

static const int architectures[] = {75, 80, 86, 89, 90, 100, 120};

#define OPTIONS                                                                                    \
  "-xc++", "-std=c++20", "-shared", "-fPIC", "-pipe", "-w", "-nostdlib", "-fvisibility=hidden",    \
      "-fno-exceptions", "-fno-rtti", "-fno-asynchronous-unwind-tables", "-ffp-contract=off",      \
      "-fno-strict-aliasing", "-fno-stack-protector",                                              \
      "-fsanitize=signed-integer-overflow,integer-divide-by-zero,shift-exponent"

typedef struct program {
  image image;
  char log[2000];
  char source[];
} program;

static void append_file(FILE *out, const char *path) {
  FILE *in = fopen(path, "r");
  char block[4096];
  for (size_t bytes; in && (bytes = fread(block, 1, sizeof block, in));)
    fwrite(block, 1, bytes, out);
  if (in) fclose(in);
}

static void name_files(char *stem, size_t capacity, const char *text) {
  uint64_t hash = 0xCBF29CE484222325u;
  const char *const parts[] = {OPTIONS, text};
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    for (const char *at = parts[i]; *at; at++)
      hash = (hash ^ (unsigned char)*at) * 0x100000001B3u;
  const char *cache = getenv("XDG_CACHE_HOME");
  snprintf(stem, capacity, "%s%s/tenon/stand-in/%016llx", cache ? cache : getenv("HOME"),
           cache ? "" : "/.cache", (unsigned long long)hash);
  for (char *slash = strchr(stem + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(stem, 0777);
    *slash = '/';
  }
}

/* Other processes share the cache, so each file appears whole. */
static bool save_source(program *program) {
  char *text = NULL, path[LONGEST_PATH], draft[LONGEST_PATH];
  size_t length;
  FILE *out = open_memstream(&text, &length);
  if (!out) return false;
  append_file(out, STAND_IN_FOLDER "/hooks.h");
  append_file(out, STAND_IN_FOLDER "/shim.cuh");
  fprintf(out, "%s\nSTAND_IN_ENDING\n", program->source);
  fclose(out);
  name_files(program->image.stem, sizeof program->image.stem, text);
  snprintf(path, sizeof path, "%s.cu", program->image.stem);
  snprintf(draft, sizeof draft, "%s.%d", program->image.stem, getpid());
  bool is_saved = access(path, R_OK) == 0;
  if (!is_saved && (out = fopen(draft, "w"))) {
    is_saved = fwrite(text, 1, length, out) == length;
    is_saved = fclose(out) == 0 && is_saved && rename(draft, path) == 0;
  }
  free(text);
  return is_saved;
}

static bool build(const char *stem, bool optimised, const char *path) {
  char source[LONGEST_PATH], log[LONGEST_PATH], draft[LONGEST_PATH];
  snprintf(source, sizeof source, "%s.cu", stem);
  snprintf(log, sizeof log, "%s.log", stem);
  snprintf(draft, sizeof draft, "%s.%d", stem, getpid());
  char *arguments[] = {"g++",   OPTIONS, optimised ? "-O2" : "-O0", source, "-o", draft, "-lm",
                       "-lgcc", NULL};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC,
                                   0666);
  pid_t child;
  int status = -1;
  if (!posix_spawnp(&child, "g++", &actions, NULL, arguments, environ)) waitpid(child, &status, 0);
  posix_spawn_file_actions_destroy(&actions);
  if (!status) unlink(log);
  return !status && rename(draft, path) == 0;
}

stand_in_kernel *load_kernel(const image *image, bool optimised) {
  char path[LONGEST_PATH];
  snprintf(path, sizeof path, "%s.%s.so", image->stem, optimised ? "fast" : "plain");
  if (access(path, R_OK) != 0 && !build(image->stem, optimised, path)) return NULL;
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) refuse("%s", dlerror());
  return library ? dlsym(library, "stand_in") : NULL;
}

const char *nvrtcGetErrorString(int result) {
  return result == DOES_NOT_COMPILE ? "NVRTC_ERROR_COMPILATION" : "NVRTC_ERROR_INVALID_INPUT";
}

int nvrtcVersion(int *major, int *minor) {
  *major = (int)setting("NVRTC", 13);
  *minor = 0;
  return 0;
}

int nvrtcGetNumSupportedArchs(int *count) {
  *count = sizeof architectures / sizeof *architectures;
  return 0;
}

int nvrtcGetSupportedArchs(int *known) {
  memcpy(known, architectures, sizeof architectures);
  return 0;
}

int nvrtcCreateProgram(void **made, const char *source, const char *name, int header_count,
                       const char *const *headers, const char *const *header_names) {
  (void)name;
  if (header_count || headers || header_names) return INVALID_OPTION;
  size_t bytes = strlen(source) + 1;
  program *created = *made = calloc(1, sizeof *created + bytes);
  if (created) memcpy(created->source, source, bytes);
  return created ? 0 : TNI_NVRTC_ERROR_OUT_OF_MEMORY;
}

static bool take_options(image *image, int count, const char *const *options) {
  static const char machine[] = "--gpu-architecture=sm_", ptx[] = "--gpu-architecture=compute_";
  if (count != 3 || strcmp(options[1], "--std=c++20") != 0 ||
      strcmp(options[2], "--fmad=false") != 0)
    return false;
  image->is_ptx = strncmp(options[0], ptx, strlen(ptx)) == 0;
  if (!image->is_ptx && strncmp(options[0], machine, strlen(machine)) != 0) return false;
  image->architecture = (int)strtol(strchr(options[0], '_') + 1, NULL, 10);
  for (size_t i = 0; i < sizeof architectures / sizeof *architectures; i++)
    if (architectures[i] == image->architecture) return true;
  return false;
}

int nvrtcCompileProgram(void *given, int count, const char *const *options) {
  program *program = given;
  if (!take_options(&program->image, count, options)) return INVALID_OPTION;
  const char *own = strstr(program->source, "namespace tenon::kernel");
  program->image.has_barriers =
      own && (strstr(own, "workgroupBarrier(") || strstr(own, "from_warp("));
  if (save_source(program) && load_kernel(&program->image, false)) return 0;
  char path[LONGEST_PATH];
  snprintf(path, sizeof path, "%s.log", program->image.stem);
  FILE *log = fopen(path, "r");
  if (!log || !fread(program->log, 1, sizeof program->log - 1, log))
    snprintf(program->log, sizeof program->log, "cannot build or load %s.cu. %s",
             program->image.stem, last_refusal());
  if (log) fclose(log);
  return DOES_NOT_COMPILE;
}

int nvrtcGetProgramLogSize(void *given, size_t *bytes) {
  *bytes = strlen(((program *)given)->log) + 1;
  return 0;
}

int nvrtcGetProgramLog(void *given, char *log) {
  const program *program = given;
  memcpy(log, program->log, strlen(program->log) + 1);
  return 0;
}

/* As in NVRTC, there is none for a virtual architecture. */
int nvrtcGetCUBINSize(void *given, size_t *bytes) {
  *bytes = ((program *)given)->image.is_ptx ? 0 : sizeof(image);
  return 0;
}

int nvrtcGetCUBIN(void *given, char *output) {
  const program *program = given;
  if (!program->image.is_ptx) memcpy(output, &program->image, sizeof(image));
  return 0;
}

int nvrtcGetPTXSize(void *given, size_t *bytes) {
  (void)given;
  *bytes = sizeof(image);
  return 0;
}

int nvrtcGetPTX(void *given, char *output) {
  image ptx = ((program *)given)->image;
  ptx.is_ptx = true;
  memcpy(output, &ptx, sizeof ptx);
  return 0;
}

int nvrtcDestroyProgram(void **given) {
  free(*given);
  *given = NULL;
  return 0;
}
