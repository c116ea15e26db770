#include "cpu/isa.h"
#include "base/error.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <tenon/runtime.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

tni_isa tni_active_isa = TNI_BASELINE;

/* What TENON_ISA held, if that could not be granted. */
static enum { GRANTED, UNKNOWN, UNSUPPORTED } request = GRANTED;
static char requested_name[48];

const char *tni_isa_name(tni_isa isa) {
  static const char *const names[TNI_ISA_COUNT] = {"baseline", "avx2", "avx512"};
  return names[isa];
}

#if defined(__x86_64__)
/* The builtin also checks that the operating system saves the registers. It does not know F16C in
 * every compiler. */
static bool has_avx2(void) {
  unsigned eax, ebx, ecx, edx;
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
         __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
}

static bool has_avx512(void) {
#if defined(TNI_EMULATE_AVX512)
  return has_avx2();
#else
  return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
#endif
}
#endif

bool tni_isa_supported(tni_isa isa) {
#if defined(__x86_64__)
  if (isa == TNI_AVX2) return has_avx2();
  if (isa == TNI_AVX512) return has_avx512();
#endif
  return isa == TNI_BASELINE;
}

/* Products of bfloat16 pairs are known to beat those of float32 only on AMD's processors. */
bool tni_has_extension(tni_extension extension) {
#if defined(__x86_64__) && !defined(TNI_EMULATE_AVX512)
  if (tni_active_isa != TNI_AVX512) return false;
  if (extension == TNI_INT16_PAIRS) return __builtin_cpu_supports("avx512vnni");
  return __builtin_cpu_supports("avx512bf16") && __builtin_cpu_is("amd");
#else
  (void)extension;
  return false;
#endif
}

static void force_isa(const char *name, size_t length) {
  request = UNKNOWN;
  for (tni_isa isa = TNI_BASELINE; isa < TNI_ISA_COUNT; isa++) {
    const char *known = tni_isa_name(isa);
    if (strlen(known) != length || strncasecmp(name, known, length) != 0) continue;
    request = tni_isa_supported(isa) ? GRANTED : UNSUPPORTED;
    if (request == GRANTED) tni_active_isa = isa;
  }
  /* An error message is one line of UTF-8, and the environment may hold any bytes. */
  for (size_t at = 0; at < length && at + 1 < sizeof requested_name; at++)
    requested_name[at] = (char)(name[at] >= ' ' && name[at] <= '~' ? name[at] : '?');
}

/* The priority puts this before the constructors of a program that links Tenon statically. */
__attribute__((constructor(101))) static void choose_isa(void) {
  for (tni_isa isa = TNI_BASELINE; isa < TNI_ISA_COUNT; isa++)
    if (tni_isa_supported(isa)) tni_active_isa = isa;

  const char *name = getenv("TENON_ISA");
  if (!name) return;
  while (isspace((unsigned char)*name))
    name++;
  size_t length = strlen(name);
  while (length > 0 && isspace((unsigned char)name[length - 1]))
    length--;
  if (length > 0) force_isa(name, length);
}

tn_error *tni_isa_check(void) {
  if (request == GRANTED) return NULL;
  if (request == UNKNOWN)
    return tni_fail(TN_ERROR_DEVICE, "TENON_ISA is '%s', but must be avx512, avx2 or baseline",
                    requested_name);
  return tni_fail(TN_ERROR_DEVICE,
                  "TENON_ISA asks for %s, which this processor lacks; the best it has is %s",
                  requested_name, tni_isa_name(tni_active_isa));
}

const char *tn_isa(void) {
  return request == GRANTED ? tni_isa_name(tni_active_isa) : NULL;
}
