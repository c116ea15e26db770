/* The two sweeps of the primitive NAME on T. Define SWEPT, the type in memory; SINGLE, that of one
 * value; and IN_VECTORS if T is a vector. */

static tni_sweep V(TNI_JOIN(fold, NAME)), V(TNI_JOIN(scan, NAME));

#define SWEEP V(TNI_JOIN(fold, NAME))
#define ELEMENT SWEPT
#define ONE SINGLE
#define COMBINE_ONE TNI_JOIN(SINGLE, NAME)
#ifdef IN_VECTORS
#define VECTOR T
#define COMBINE_ALL V(NAME)
#endif
#include "cpu/fold.inc"

#define SWEEP V(TNI_JOIN(scan, NAME))
#define ELEMENT SWEPT
#define ONE SINGLE
#define COMBINE_ONE TNI_JOIN(SINGLE, NAME)
#include "cpu/scan.inc"

#undef NAME
