/* The table V(sweeps), for the primitives that T has and that make a combine by themselves. It
 * takes what plain_sweep.inc does, and one of the classes, defined. */
#define LISTED(name) [TNI_PRIMITIVE_##name] = {V(fold_##name), V(scan_##name)}

#define NAME add
#include "cpu/interpreter/plain_sweep.inc"
#define NAME mul
#include "cpu/interpreter/plain_sweep.inc"
#ifndef COMPLEX
#define NAME maximum
#include "cpu/interpreter/plain_sweep.inc"
#define NAME minimum
#include "cpu/interpreter/plain_sweep.inc"
#endif
#ifdef INTEGER
#define NAME bit_and
#include "cpu/interpreter/plain_sweep.inc"
#define NAME bit_or
#include "cpu/interpreter/plain_sweep.inc"
#define NAME bit_xor
#include "cpu/interpreter/plain_sweep.inc"
#endif

static const tni_plain_sweeps V(sweeps)[TNI_PLAIN_SWEEPS] = {
    LISTED(add),     LISTED(mul),
#ifndef COMPLEX
    LISTED(maximum), LISTED(minimum),
#endif
#ifdef INTEGER
    LISTED(bit_and), LISTED(bit_or),  LISTED(bit_xor),
#endif
};
