/* einsum and tensordot. Each operand is first reduced as far as it can be alone, and then they are
 * contracted in pairs. */
#include "dispatch/bodies/contraction_order.h"
#include "dispatch/bodies/factor.h"
#include "generated/natives.h"
#include "shape/rules.h"

/* What the operands agree on, by label. */
typedef struct extents {
  tni_size sizes[TNI_MAX_LABELS];
  tni_name names[TNI_MAX_LABELS];
} extents;

static tn_error *explain(tn_error *reason, const tni_equation *equation, int32_t label,
                         tn_tensors operands, int32_t index, const char *problem) {
  char letter[] = {equation->letters[label], '\0'};
  tn_error *error =
      tni_fail(tn_error_status(reason), "subscript %s of operand %d, %s, %s: %s",
               letter[0] == '.' ? "..." : letter, index, tni_describe(operands.data[index]).text,
               problem, tn_error_message(reason));
  tn_error_release(reason);
  return error;
}

/* As in `diagonal`, a label that an operand repeats has a name only if all its axes agree. */
static tni_name name_of_label(const tni_spec *spec, const tni_subscripts *axes, int32_t axis) {
  for (int32_t other = 0; spec->names[axis] && other < spec->rank; other++)
    if (axes->labels[other] == axes->labels[axis] && spec->names[other] != spec->names[axis])
      return 0;
  return spec->names[axis];
}

/* Axes of one label broadcast between operands, but not within one. */
static tn_error *measure(const tni_equation *equation, tn_tensors operands, extents *extents) {
  for (int32_t label = 0; label < TNI_MAX_LABELS; label++) {
    extents->sizes[label] = 1;
    extents->names[label] = 0;
  }
  for (int32_t i = 0; i < operands.count; i++) {
    const tni_spec *spec = &operands.data[i]->spec;
    for (int32_t axis = 0; axis < spec->rank; axis++) {
      int32_t label = equation->operands[i].labels[axis];
      tni_size size = spec->sizes[tni_axis_labelled(&equation->operands[i], label)];
      tn_error *reason = tni_merge_axis(&size, &(tni_name){0}, spec->sizes[axis], 0);
      if (reason)
        return explain(reason, equation, label, operands, i, "is repeated with two sizes");
      tni_size *common = &extents->sizes[label];
      if (*common == 1) *common = size;
      reason = tni_merge_axis(common, &extents->names[label], size == 1 ? *common : size,
                              name_of_label(spec, &equation->operands[i], axis));
      if (reason) return explain(reason, equation, label, operands, i, "does not fit earlier ones");
    }
  }
  return NULL;
}

static void take_diagonals(tni_body *body, tni_factor *factor) {
  tni_subscripts *axes = &factor->axes;
  for (int32_t second = 1; second < axes->rank; second++) {
    uint8_t label = axes->labels[second];
    int32_t first = tni_axis_labelled(axes, label);
    if (first == second) continue;
    tni_replace_value(body, factor,
                      TNI_OP(body, diagonal, factor->value, tn_value_int(0), tn_value_int(first),
                             tn_value_int(second)));
    int32_t rank = 0;
    for (int32_t axis = 0; axis < axes->rank; axis++)
      if (axis != first && axis != second) axes->labels[rank++] = axes->labels[axis];
    axes->labels[rank++] = label;
    axes->rank = rank;
    second = 0;
  }
}

/* Removes the axes that have one of `labels`, by a call of sum or squeeze. */
static void remove_axes(tni_body *body, tni_factor *factor, tni_labels labels,
                        const tni_entry *entry) {
  int64_t dims[TN_MAX_RANK];
  int32_t count = 0;
  for (int32_t axis = 0; axis < factor->axes.rank; axis++)
    if (labels & tni_label_bit(factor->axes.labels[axis])) dims[count++] = axis;
  if (count == 0) return;
  tni_replace_value(
      body, factor,
      tni_body_call(body, entry, TNI_VALUES(factor->value, tn_value_ints(dims, count))));
  factor->axes = tni_subscripts_among(&factor->axes, ~labels);
}

/* The labels along which an operand broadcasts, and so does not vary. */
static tni_labels broadcast_labels(const tni_size *sizes, const tn_tensor *operand,
                                   const tni_subscripts *axes) {
  tni_labels labels = 0;
  for (int32_t axis = 0; axis < axes->rank; axis++)
    if (operand->spec.sizes[axis] == 1 && sizes[axes->labels[axis]] != 1)
      labels |= tni_label_bit(axes->labels[axis]);
  return labels;
}

/* Leaves each factor with distinct labels, which the result or another factor has too. */
static void reduce_operands(tni_body *body, const tni_equation *equation, const tni_size *sizes,
                            tn_tensors operands, tni_factor *factors) {
  tni_labels seen = 0;
  tni_labels needed = tni_labels_of(&equation->result);
  for (int32_t i = 0; i < operands.count; i++) {
    factors[i] = (tni_factor){tn_value_tensor(operands.data[i]), equation->operands[i]};
    take_diagonals(body, &factors[i]);
    remove_axes(body, &factors[i],
                broadcast_labels(sizes, operands.data[i], &equation->operands[i]),
                &tni_entry_squeeze);
    needed |= seen & tni_labels_of(&factors[i].axes);
    seen |= tni_labels_of(&factors[i].axes);
  }
  for (int32_t i = 0; i < operands.count; i++)
    remove_axes(body, &factors[i], ~needed, &tni_entry_sum);
}

static tn_error *contract(tni_body *body, const tni_equation *equation, const tni_size *sizes,
                          tn_tensors operands) {
  size_t count = (size_t)operands.count;
  tni_factor *factors = tni_arena_take(&body->frame->arena, count * sizeof *factors);
  if (!factors) return tni_out_of_memory();
  reduce_operands(body, equation, sizes, operands, factors);

  tni_labels labels[TNI_MAX_FACTORS];
  tni_contraction steps[TNI_MAX_FACTORS];
  for (int32_t i = 0; i < operands.count; i++)
    labels[i] = tni_labels_of(&factors[i].axes);
  tni_order_contractions(labels, operands.count, tni_labels_of(&equation->result), sizes, steps);
  for (int32_t i = 0; i < operands.count - 1; i++)
    tni_contract_factors(body, sizes, &factors[steps[i].first], &factors[steps[i].second],
                         steps[i].kept, i == operands.count - 2 ? &equation->result : NULL);
  if (body->error) return body->error;
  tni_reorder_factor(body, factors, &equation->result);
  bool untouched = factors->value.tensor == operands.data[0];
  body->result = untouched ? TNI_OP(body, alias, factors->value) : factors->value;
  return NULL;
}

/* The labels settle the names, whatever the reshapes on the way make of them. */
static tn_error *evaluate(tni_body *body, const tni_equation *equation, tn_tensors operands) {
  extents extents;
  TNI_TRY(measure(equation, operands, &extents));
  bool forgave = tni_forgive_names(true);
  tn_error *error = contract(body, equation, extents.sizes, operands);
  tni_forgive_names(forgave);
  TNI_TRY(error);
  tni_spec axes = {0};
  for (int32_t axis = 0; axis < equation->result.rank; axis++)
    tni_spec_push(&axes, 1, extents.names[equation->result.labels[axis]]);
  body->result = tni_body_rename(body, body->result, &axes);
  return NULL;
}

tn_error *tni_body_einsum(tni_body *body, const char *text, tn_tensors operands) {
  if (operands.count < 1 || operands.count > TNI_MAX_FACTORS)
    return tni_fail(TN_ERROR_VALUE, "there must be from 1 to %d operands, got %d", TNI_MAX_FACTORS,
                    operands.count);
  tni_equation equation = {
      .operands =
          tni_arena_take(&body->frame->arena, (size_t)operands.count * sizeof(tni_subscripts))};
  if (!equation.operands) return tni_out_of_memory();
  TNI_TRY(tni_parse_equation(text, operands, &equation));
  return evaluate(body, &equation, operands);
}

/* The axes are counted from the front, and are distinct. */
tn_error *tni_body_tensordot(tni_body *body, const tn_tensor *a, const tn_tensor *b, tn_ints dims_a,
                             tn_ints dims_b) {
  TNI_TRY(tni_check_rank(a->spec.rank + b->spec.rank - 2 * dims_a.count));
  tni_subscripts operands[] = {{.rank = a->spec.rank}, {.rank = b->spec.rank}};
  tni_equation equation = {.operands = operands};
  for (int32_t i = 0; i < 2; i++) {
    for (int32_t axis = 0; axis < operands[i].rank; axis++) {
      equation.letters[equation.label_count] = (char)((i ? 'A' : 'a') + axis);
      operands[i].labels[axis] = (uint8_t)equation.label_count++;
    }
  }
  for (int32_t i = 0; i < dims_a.count; i++)
    operands[1].labels[dims_b.data[i]] = operands[0].labels[dims_a.data[i]];
  tni_labels free = tni_labels_of(&operands[0]) ^ tni_labels_of(&operands[1]);
  for (int32_t label = 0; label < equation.label_count; label++)
    if (free & tni_label_bit(label))
      equation.result.labels[equation.result.rank++] = (uint8_t)label;
  return evaluate(body, &equation, TN_TENSORS((tn_tensor *)a, (tn_tensor *)b));
}
