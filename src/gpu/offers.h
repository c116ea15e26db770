/* Work that a planner offers to a back end's own libraries before it runs kernels of its own. No
 * size is 0, no stride is negative, strides count elements, and an operand is aligned only to its
 * element. */
#ifndef TENON_GPU_OFFERS_H
#define TENON_GPU_OFFERS_H

#include "base/dtype.h"

/* Where an operand starts. `buffer` is the back end's, or NULL if there is no such operand. */
typedef struct tni_address {
  void *buffer;
  size_t offset; /* in bytes */
} tni_address;

/* A batch of matrices. Each is stored row by row, or else column by column, and `leading` is the
 * stride between those, which is at least their length. */
typedef struct tni_offered_matrices {
  tni_address start;
  bool by_columns;
  int64_t leading;
  int64_t batch_stride; /* 0 if one matrix serves all, which a result never does */
} tni_offered_matrices;

/* result = alpha * left @ right + beta * addend + bias, with a floating dtype throughout, and sums
 * in float32 at least. There is at most one of `addend` and `bias`. */
typedef struct tni_offered_product {
  tn_dtype dtype;
  int64_t batch, rows, columns, depth;
  tni_offered_matrices left, right;
  tni_offered_matrices result, addend; /* both by rows; they may be the same memory */
  tni_address bias;                    /* a contiguous row, for every row of the result */
  double alpha, beta;                  /* `beta` is 0 without an addend */
} tni_offered_product;

enum { TNI_OFFERED_AXES = 3 };

typedef enum tni_offered_role {
  TNI_OFFERED_IMAGE,    /* [batch, channels, ...] */
  TNI_OFFERED_WEIGHT,   /* [filters, channels / groups, ...] */
  TNI_OFFERED_RESPONSE, /* [batch, filters, ...] */
  TNI_OFFERED_ROLES
} tni_offered_role;

/* The response is the cross-correlation of the image, padded alike at both ends, with the weight,
 * and has just the sizes that follow from that. If the image or the weight is wanted, it is the
 * gradient for that response. All three are dense, in one order and one floating dtype. */
typedef struct tni_offered_convolution {
  tn_dtype dtype;
  tni_offered_role wanted;
  int32_t axes;       /* 2 or 3; one axis is offered as two */
  bool channels_last; /* or else they are contiguous */
  int64_t groups;
  int64_t stride[TNI_OFFERED_AXES], padding[TNI_OFFERED_AXES], dilation[TNI_OFFERED_AXES];
  struct {
    tni_address start;
    int64_t sizes[2 + TNI_OFFERED_AXES], strides[2 + TNI_OFFERED_AXES];
  } operands[TNI_OFFERED_ROLES];
} tni_offered_convolution;

#endif
