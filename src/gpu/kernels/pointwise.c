#include "gpu/kernels/formulas.h"

/* Above this cost, a kernel waits on its arithmetic and not on its loads. */
enum { DEAREST_UNROLLED = 24 };

void tni_plan_operands(tni_plan *plan, const tni_bound_kernel *formula, tn_ints sizes,
                       const int32_t *order) {
  const tni_kernel *kernel = formula->kernel;
  for (int32_t i = 0; i < (kernel ? kernel->operand_count : 1); i++)
    tni_plan_input(
        plan, tni_operand_ports[i], kernel && kernel->masks >> i & 1 ? TNI_AS_BOOL : TNI_AS_VALUE,
        tni_permuted(tni_expanded(tni_array_of_value(formula->operands[i]), sizes), order));
}

void tni_plan_await_division(tni_plan *plan) {
  if (tni_plan_await_fault(plan) >= 0) tni_plan_take(plan, tni_division_by_zero());
}

void tni_plan_pointwise(tni_plan *plan, const char *text, const tni_bound_kernel *formula,
                        tn_tensor *const *outputs) {
  tni_array first = tni_array_of(outputs[0]);
  int32_t order[TN_MAX_RANK];
  tni_memory_order(&first, order);
  int32_t items = formula->kernel->cost <= DEAREST_UNROLLED ? plan->dialect->items_per_lane : 1;
  tni_plan_kernel(plan, items > 1 ? "pointwise.several" : "pointwise.one",
                  tni_compute_dtype(formula->type));
  tni_plan_text(plan, text);
  tni_plan_operands(plan, formula, tni_spec_sizes(&outputs[0]->spec), order);
  for (int32_t i = 0; i < formula->kernel->output_count; i++)
    tni_plan_output(plan, tni_result_ports[i],
                    tni_is_inexact(formula->produced) ? TNI_AS_REAL : TNI_AS_WHOLE,
                    tni_permuted(tni_array_of(outputs[i]), order));
  if (tni_may_divide_by_zero(formula)) tni_plan_fault(plan);
  if (items > 1) {
    tni_plan_constant(plan, "ITEMS", items);
    tni_plan_index(plan, "count", outputs[0]->numel);
    tni_plan_for_groups(plan, tni_groups_covering(outputs[0]->numel, items * TNI_GROUP_LANES));
  } else {
    tni_plan_for_items(plan, outputs[0]->numel);
  }
  if (tni_may_divide_by_zero(formula)) tni_plan_await_division(plan);
}

tn_error *tni_run_pointwise_on_gpu(const tni_entry *entry, const tni_bound_kernel *formula,
                                   tn_tensor *const *outputs) {
  const tni_device *device = tni_device_of(outputs[0]);
  TNI_TRY(device->check_dtype(device, tni_compute_dtype(formula->type)));
  if (!outputs[0]->numel) return NULL;
  const char *text;
  TNI_TRY(tni_formula_text(entry, formula->kernel, formula->type, TNI_USE_POINTWISE, &text));
  tni_plan plan;
  tni_plan_open(&plan, device);
  tni_plan_pointwise(&plan, text, formula, outputs);
  return tni_plan_close(&plan);
}
