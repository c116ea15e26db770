/* Choosing an instruction set at run time.
 *
 * A file named *.simd.c is compiled once for each instruction set, with TNI_ISA defined as its name
 * and TNI_ISA_BASELINE, TNI_ISA_AVX2 or TNI_ISA_AVX512 defined. It names what it exports with
 * TNI_PER_ISA; other files reach that through TNI_DECLARE_PER_ISA and TNI_FOR_ISA. */
#ifndef TENON_CPU_ISA_H
#define TENON_CPU_ISA_H

#include <stdbool.h>
#include <tenon/error.h>

typedef enum tni_isa { TNI_BASELINE, TNI_AVX2, TNI_AVX512, TNI_ISA_COUNT } tni_isa;

#define TNI_JOIN_NOW(name, isa) name##_##isa
#define TNI_JOIN(name, isa) TNI_JOIN_NOW(name, isa)
#define TNI_PER_ISA(name) TNI_JOIN(name, TNI_ISA)

/* `type` is an object type, or a typedef of a function type. */
#if defined(__x86_64__)
#define TNI_DECLARE_PER_ISA(type, name) extern type name##_baseline, name##_avx2, name##_avx512
#define TNI_FOR_ISA(name)                                                                          \
  (tni_active_isa == TNI_AVX512 ? &name##_avx512                                                   \
   : tni_active_isa == TNI_AVX2 ? &name##_avx2                                                     \
                                : &name##_baseline)
#else
#define TNI_DECLARE_PER_ISA(type, name) extern type name##_baseline
#define TNI_FOR_ISA(name) (&name##_baseline)
#endif

/* Set when the library is loaded. Only tests change it, to compare one set with another. */
extern tni_isa tni_active_isa;

bool tni_isa_supported(tni_isa isa);
const char *tni_isa_name(tni_isa isa);

/* Instructions that not every processor with AVX-512 has. Each adds two products to a lane. */
typedef enum tni_extension { TNI_INT16_PAIRS = 1, TNI_BFLOAT16_PAIRS = 2 } tni_extension;

/* False if another instruction set is active. */
bool tni_has_extension(tni_extension extension);

/* Fails if TENON_ISA asks for a set that is unknown, or that this processor lacks. */
tn_error *tni_isa_check(void);

#endif
