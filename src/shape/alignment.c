/* The shape rule of the connectionist temporal classification loss. */
#include <inttypes.h>

#include "generated/natives.h"
#include "shape/rules.h"

static tn_error *check_lengths(const char *name, tn_value lengths, tni_size batch) {
  const tn_tensor *tensor = tni_as_tensor(lengths);
  if (tensor && tni_category_of(tensor->spec.dtype) != TNI_INTEGER)
    return tni_fail(TN_ERROR_DTYPE, "%s must be integers, got %s", name, tni_describe(tensor).text);
  tni_size count = tensor ? tensor->numel : lengths.count;
  if (!tni_sizes_differ(count, batch)) return NULL;
  return tni_fail(TN_ERROR_SHAPE, "%s must have one length for each of %s sequences, got %s", name,
                  tni_size_phrase(batch).text, tni_size_phrase(count).text);
}

tn_error *tni_shape_alignment_losses(tni_spec *results, const tn_tensor *log_probs,
                                     const tn_tensor *targets, tn_value input_lengths,
                                     tn_value target_lengths, int64_t blank) {
  const tni_spec *spec = &log_probs->spec;
  if (spec->rank != 3 || log_probs->numel == 0)
    return tni_fail(TN_ERROR_SHAPE,
                    "log_probs must have axes of time, batch and class, none of them empty, got %s",
                    tni_describe(log_probs).text);
  tni_size batch = spec->sizes[1];
  if (tni_category_of(targets->spec.dtype) != TNI_INTEGER)
    return tni_fail(TN_ERROR_DTYPE, "targets must be integers, got %s", tni_describe(targets).text);
  if (targets->spec.rank != 1 &&
      (targets->spec.rank != 2 || tni_sizes_differ(targets->spec.sizes[0], batch)))
    return tni_fail(TN_ERROR_SHAPE,
                    "targets must have one axis, or a row for each sequence of %s, got %s",
                    tni_describe(log_probs).text, tni_describe(targets).text);
  TNI_TRY(check_lengths("input_lengths", input_lengths, batch));
  TNI_TRY(check_lengths("target_lengths", target_lengths, batch));
  if (blank < 0 || (tni_is_number(spec->sizes[2]) && blank >= spec->sizes[2]))
    return tni_fail(TN_ERROR_INDEX, "blank %" PRId64 " is out of range for %s classes", blank,
                    tni_size_phrase(spec->sizes[2]).text);
  *results = (tni_spec){.dtype = spec->dtype};
  tni_spec_push(results, batch, spec->names[1]);
  return NULL;
}
