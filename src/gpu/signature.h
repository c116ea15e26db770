/* All that a kernel's source depends on. Launches with equal signatures share one compiled kernel,
 * so sizes, strides and numbers are not here: they go to each launch, in 8-byte words. */
#ifndef TENON_GPU_SIGNATURE_H
#define TENON_GPU_SIGNATURE_H

#include "base/dtype.h"

enum {
  TNI_GROUP_LANES = 256, /* the threads of every workgroup */
  TNI_MOST_PORTS = 64,
  TNI_MOST_SLOTS = 28,
  TNI_MOST_WORDS = 500, /* which fit in the 4 KB that CUDA gives a kernel's parameters */
  TNI_MOST_FORMULAS = 4
};

/* What a kernel sees an element or a number as. The first four follow the signature. */
typedef enum tni_port_type {
  TNI_AS_VALUE, /* `real` if the kernel's dtype is floating, and else `whole` */
  TNI_AS_REAL,  /* f64 if that dtype is float64, and else f32 */
  TNI_AS_WHOLE, /* i64 if it is int64, and else i32 */
  TNI_AS_INDEX, /* i32, or i64 if the launch has a size or an offset that needs it */
  TNI_AS_BOOL,
  TNI_AS_I32,
  TNI_AS_I64,
  TNI_AS_F32,
  TNI_AS_BITS /* an element as it is stored: a u64 if that has 8 bytes, and else a u32 */
} tni_port_type;

typedef enum tni_port_role {
  TNI_PORT_INPUT = 1,
  TNI_PORT_OUTPUT = 2,
  TNI_PORT_UPDATED = TNI_PORT_INPUT | TNI_PORT_OUTPUT,
  TNI_PORT_REPEATED, /* an input that is one number; it has a word */
  TNI_PORT_NUMBER,   /* has a word */
  TNI_PORT_DIVISOR,  /* has two: itself, and its reciprocal */
  TNI_PORT_CONSTANT
} tni_port_role;

enum { TNI_BY_OFFSET = -1 };

/* Something that a kernel is given by name. The words of a tensor are its offset, and then for each
 * axis, innermost first, a stride and, but for the last, a divisor. */
typedef struct tni_port {
  const char *name;
  /* The value of a constant. For a tensor, the number of axes that are left once neighbours have
   * merged, or TNI_BY_OFFSET if a position is itself the distance from the first element. */
  int32_t number;
  uint8_t role, type, dtype, slot;
} tni_port;

static inline bool tni_is_tensor_port(const tni_port *port) {
  return port->role <= TNI_PORT_UPDATED;
}

/* A stretch of one buffer, which all the ports on that buffer share. */
typedef struct tni_slot {
  uint8_t windows; /* how many bindings it takes, if a back end limits their size */
  bool written;
  bool narrow; /* elements of under 4 bytes are written */
} tni_slot;

/* It is compared by its bytes, up to its last port, and its texts by their addresses. */
typedef struct tni_signature {
  const char *kernel; /* "file.function" */
  const char *formulas[TNI_MOST_FORMULAS];
  uint8_t dtype, port_count, slot_count;
  bool wide;           /* an index has 64 bits */
  bool by_item;        /* the function takes an item, and not a group and a lane */
  bool watches_loops;  /* see library/loop_watch.wgsl; the last port is then `alarm` */
  uint8_t window_bits; /* a window has two to this many bytes */
  tni_slot slots[TNI_MOST_SLOTS];
  tni_port ports[TNI_MOST_PORTS];
} tni_signature;

/* These come before the words of the ports. After those comes the address of each slot. */
enum { TNI_WORD_GROUPS, TNI_WORD_ITEMS, TNI_WORD_ZERO, TNI_FIRST_WORDS };

/* The dtype that a kernel on `dtype` holds a port's elements in; none for indices and bits. */
static inline tn_dtype tni_port_dtype(tni_port_type type, tn_dtype dtype) {
  if (type == TNI_AS_VALUE) type = tni_is_inexact(dtype) ? TNI_AS_REAL : TNI_AS_WHOLE;
  switch (type) {
  case TNI_AS_REAL: return dtype == TN_FLOAT64 ? TN_FLOAT64 : TN_FLOAT32;
  case TNI_AS_WHOLE: return dtype == TN_INT64 ? TN_INT64 : TN_INT32;
  case TNI_AS_BOOL: return TN_BOOL;
  case TNI_AS_I32: return TN_INT32;
  case TNI_AS_I64: return TN_INT64;
  case TNI_AS_F32: return TN_FLOAT32;
  default: return TN_NO_DTYPE;
  }
}

#endif
