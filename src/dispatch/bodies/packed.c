/* The one place where a packed tensor comes to be. */
#include "dispatch/body.h"
#include "generated/natives.h"
#include "tensor/packing.h"
#include "tensor/transfer.h"

tn_error *tni_body_as_packed(tni_body *body, const tn_tensor *bytes, const tn_tensor *matrix,
                             tn_dtype dtype) {
  TNI_TRY(tni_check_off_gpu(bytes, "packed"));
  tni_spec spec = matrix->spec;
  spec.dtype = dtype;
  tn_tensor *packed;
  TNI_TRY(tni_packed_over(bytes, &spec, &packed));
  body->result = tn_value_tensor(packed);
  return tni_frame_hold(body->frame, body->result);
}
