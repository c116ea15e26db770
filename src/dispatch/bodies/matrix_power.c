/* Powers of a matrix, by repeated squaring. */
#include "dispatch/body.h"
#include "generated/natives.h"

tn_error *tni_body_matrix_power(tni_body *body, const tn_tensor *base, int64_t exponent) {
  uint64_t bits = exponent < 0 ? -(uint64_t)exponent : (uint64_t)exponent;
  tn_value square = tn_value_tensor((tn_tensor *)base);
  tn_value product = {0};
  for (; bits && !body->error; bits >>= 1) {
    tn_value earlier = product;
    if (bits & 1) product = earlier.tag ? TNI_OP(body, matmul, earlier, square) : square;
    if (bits & 1) tni_body_drop(body, earlier);
    if (bits == 1) break;
    earlier = square;
    square = TNI_OP(body, matmul, square, square);
    if (!product.tag || earlier.tensor != product.tensor) tni_body_drop(body, earlier);
  }
  body->result = product;
  return NULL;
}
