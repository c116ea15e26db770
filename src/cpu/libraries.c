/* The libraries that the kernels stand on, and their versions. */
#include <cblas.h>
#include <lapacke.h>
#include <pthread.h>
#include <sleef.h>
#include <string.h>
#include <tenon/runtime.h>
#ifdef TNI_HAVE_ONEDNN
#include <oneapi/dnnl/dnnl.h>
#endif

#include "base/memory.h"
#include "base/text.h"

#ifdef TNI_HAVE_ONEDNN
static void describe_onednn(tni_text *text) {
  const dnnl_version_t *version = dnnl_version();
  tni_text_add(text, "%d.%d.%d", version->major, version->minor, version->patch);
}
#endif

/* Its configuration reads "OpenBLAS 0.3.21 DYNAMIC_ARCH ...". */
static void describe_openblas(tni_text *text) {
  const char *version = openblas_get_config();
  version += strcspn(version, "0123456789");
  tni_text_add(text, "%.*s (%s kernels)", (int)strcspn(version, " "), version,
               openblas_get_corename());
}

static void describe_lapack(tni_text *text) {
  lapack_int major, minor, patch;
  LAPACKE_ilaver(&major, &minor, &patch);
  tni_text_add(text, "%d.%d.%d", (int)major, (int)minor, (int)patch);
}

static void describe_sleef(tni_text *text) {
  tni_text_add(text, "%d.%d.%d (when built)", SLEEF_VERSION_MAJOR, SLEEF_VERSION_MINOR,
               SLEEF_VERSION_PATCHLEVEL);
}

/* A version of OpenMP is the year and month of its specification. */
static void describe_openmp(tni_text *text) {
  tni_text_add(text, "%d (when built)", _OPENMP);
}

static const struct {
  const char *name;
  void (*describe)(tni_text *text);
} libraries[] = {
#ifdef TNI_HAVE_ONEDNN
    {"oneDNN", describe_onednn},
#endif
    {"OpenBLAS", describe_openblas}, {"LAPACK", describe_lapack},
    {"SLEEF", describe_sleef},       {"OpenMP", describe_openmp},
};

static char versions[TNI_COUNT_OF(libraries)][64];

static void describe_all(void) {
  for (size_t i = 0; i < TNI_COUNT_OF(libraries); i++) {
    tni_text text = tni_text_in(versions[i], sizeof versions[i]);
    libraries[i].describe(&text);
  }
}

int32_t tn_library_count(void) {
  return TNI_COUNT_OF(libraries);
}

const char *tn_library_name(int32_t index) {
  return index >= 0 && index < tn_library_count() ? libraries[index].name : NULL;
}

const char *tn_library_version(int32_t index) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, describe_all);
  return tn_library_name(index) ? versions[index] : NULL;
}
