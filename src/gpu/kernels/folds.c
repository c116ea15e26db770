/* What reductions and scans share. */
#include "gpu/kernels/formulas.h"

static const char unmapped[] = "fn element(i: index) -> total {\n  return load_a0(i);\n}\n";

void tni_plan_fold_kernel(tni_plan *plan, const char *kernel, const tni_fold_texts *texts,
                          const tni_fold *fold, const int32_t *order, const tni_array *partials) {
  tn_dtype dtype = tni_compute_dtype(fold->map.type);
  tni_plan_kernel(plan, kernel, dtype);
  tni_plan_text(plan, texts->combine);
  tni_plan_text(plan, texts->map && !partials ? texts->map : unmapped);
  tni_plan_number(plan, "init", tni_total_type(fold),
                  tni_cast_scalar(fold->init, fold->map.produced));
  if (partials)
    tni_plan_input(plan, tni_operand_ports[0], tni_total_type(fold), *partials);
  else
    tni_plan_operands(plan, &fold->map, tni_spec_sizes(&fold->input), order);
}

tni_array tni_plan_partials(tni_plan *plan, const tni_fold *fold, int64_t count) {
  return tni_plan_scratch(plan, tni_port_dtype(TNI_AS_VALUE, fold->map.produced),
                          (tn_ints){&count, 1});
}

tn_error *tni_run_fold_on_gpu(const tni_entry *entry, const tni_fold *fold, tn_tensor *output) {
  const tni_device *device = tni_device_of(output);
  const tni_case *form = fold->form;
  tni_compute totals = tni_compute_type(fold->map.produced);
  TNI_TRY(device->check_dtype(device, tni_compute_dtype(fold->map.type)));
  if (!output->numel) return NULL;
  tni_fold_texts texts = {0};
  if (form->forward_kernel)
    TNI_TRY(tni_formula_text(entry, form->forward_kernel, fold->map.type, TNI_USE_MAP, &texts.map));
  TNI_TRY(tni_formula_text(entry, form->combine_kernel, totals, TNI_USE_COMBINE, &texts.combine));
  if (form->finish_kernel)
    TNI_TRY(tni_formula_text(entry, form->finish_kernel, totals, TNI_USE_FINISH, &texts.finish));
  tni_plan plan;
  tni_plan_open(&plan, device);
  (form->kind == TNI_SCAN ? tni_plan_scan : tni_plan_reduction)(&plan, &texts, fold, output);
  return tni_plan_close(&plan);
}
