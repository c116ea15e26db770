/* A contraction is one call: of mul if nothing is summed, of dot_along if every label is common,
 * and otherwise of matmul. Only matmul can need a copy, where axes that it must see as one are not
 * evenly spaced; its batch axes may have any strides. */
#include "dispatch/bodies/factor.h"

#include "dispatch/bodies/contraction_order.h"

/* Matrices with fewer rows or columns are too thin to be worth a copy saved. */
enum { LEAST_SIDE = 32 };

int32_t tni_axis_labelled(const tni_subscripts *axes, int32_t label) {
  for (int32_t axis = 0; axis < axes->rank; axis++)
    if (axes->labels[axis] == label) return axis;
  return -1;
}

tni_subscripts tni_subscripts_among(const tni_subscripts *axes, tni_labels labels) {
  tni_subscripts chosen = {0};
  for (int32_t axis = 0; axis < axes->rank; axis++)
    if (labels & tni_label_bit(axes->labels[axis]))
      chosen.labels[chosen.rank++] = axes->labels[axis];
  return chosen;
}

/* The caller has made sure of the rank. */
static tni_subscripts joined(tni_subscripts first, tni_subscripts second) {
  for (int32_t axis = 0; axis < second.rank; axis++)
    first.labels[first.rank++] = second.labels[axis];
  return first;
}

void tni_reorder_factor(tni_body *body, tni_factor *factor, const tni_subscripts *order) {
  tni_subscripts axes = tni_subscripts_among(order, tni_labels_of(&factor->axes));
  int64_t dims[TN_MAX_RANK];
  bool moves = false;
  for (int32_t axis = 0; axis < axes.rank; axis++) {
    dims[axis] = tni_axis_labelled(&factor->axes, axes.labels[axis]);
    moves |= dims[axis] != axis;
  }
  if (!moves) return;
  tni_replace_value(body, factor,
                    TNI_OP(body, permute, factor->value, tn_value_ints(dims, axes.rank)));
  factor->axes = axes;
}

static tni_size stride_of(const tni_factor *factor, int32_t label) {
  return factor->value.tensor->strides[tni_axis_labelled(&factor->axes, label)];
}

/* The axes of `factor` that have one of `labels`, from the outermost in memory inwards. Symbolic
 * strides cannot be compared, so those axes stay where they are. */
static tni_subscripts in_memory_order(const tni_factor *factor, tni_labels labels) {
  tni_subscripts axes = tni_subscripts_among(&factor->axes, labels);
  if (factor->value.tensor->contiguous || !tni_is_number(factor->value.tensor->numel)) return axes;
  for (int32_t next = 1; next < axes.rank; next++) {
    uint8_t label = axes.labels[next];
    int32_t place = next;
    for (; place > 0 && stride_of(factor, axes.labels[place - 1]) < stride_of(factor, label);
         place--)
      axes.labels[place] = axes.labels[place - 1];
    axes.labels[place] = label;
  }
  return axes;
}

/* The last of the axes `group` of `factor`, as many as can be viewed as one. */
static tni_labels even_tail(const tni_size *sizes, const tni_factor *factor,
                            const tni_subscripts *group) {
  tni_labels tail = 0;
  tni_size span = 0;
  bool started = false;
  for (int32_t i = group->rank - 1; i >= 0; i--) {
    int32_t label = group->labels[i];
    if (sizes[label] != 1) {
      if (started && stride_of(factor, label) != span) break;
      span = tni_size_multiply(stride_of(factor, label), sizes[label]);
      started = true;
    }
    tail |= tni_label_bit(label);
  }
  return tail;
}

static tni_size size_of_group(const tni_size *sizes, const tni_subscripts *group) {
  tni_size size = 1;
  for (int32_t i = 0; i < group->rank; i++)
    size = tni_size_multiply(size, sizes[group->labels[i]]);
  return size;
}

static void reshape_factor(tni_body *body, tni_factor *factor, const tni_size *shape,
                           int32_t rank) {
  if (body->error) return;
  const tni_spec *spec = &factor->value.tensor->spec;
  bool changes = spec->rank != rank;
  for (int32_t axis = 0; axis < rank && !changes; axis++)
    changes = spec->sizes[axis] != shape[axis];
  if (changes)
    tni_replace_value(body, factor,
                      TNI_OP(body, reshape, factor->value, tn_value_ints(shape, rank)));
}

/* The sizes of `axes`, with 1 for those that are not among `present`. Returns how many. */
static int32_t list_sizes(const tni_size *sizes, const tni_subscripts *axes, tni_labels present,
                          tni_size *shape) {
  for (int32_t axis = 0; axis < axes->rank; axis++)
    shape[axis] = present & tni_label_bit(axes->labels[axis]) ? sizes[axes->labels[axis]] : 1;
  return axes->rank;
}

/* Gives the value of `factor` an axis for each of `axes`, so that it broadcasts. */
static void align(tni_body *body, const tni_size *sizes, tni_factor *factor,
                  const tni_subscripts *axes) {
  tni_size shape[TN_MAX_RANK];
  tni_reorder_factor(body, factor, axes);
  reshape_factor(body, factor, shape, list_sizes(sizes, axes, tni_labels_of(&factor->axes), shape));
}

/* Makes the value of `factor` a batch of matrices. */
static void fold_to_matrices(tni_body *body, const tni_size *sizes, tni_factor *factor,
                             const tni_subscripts *batch, const tni_subscripts *rows,
                             const tni_subscripts *columns) {
  if (body->error) return;
  tni_labels present = tni_labels_of(&factor->axes);
  /* A copy is the faster for keeping the innermost axis where it is. */
  bool copies = (even_tail(sizes, factor, rows) | even_tail(sizes, factor, columns)) !=
                (tni_labels_of(rows) | tni_labels_of(columns));
  tni_subscripts stored = in_memory_order(factor, present);
  bool by_columns = copies && tni_axis_labelled(rows, stored.labels[stored.rank - 1]) >= 0;
  const tni_subscripts *outer = by_columns ? columns : rows;
  const tni_subscripts *inner = by_columns ? rows : columns;

  tni_subscripts own_batch = tni_subscripts_among(batch, present);
  tni_subscripts order = joined(joined(own_batch, *outer), *inner);
  tni_reorder_factor(body, factor, &order);
  tni_size shape[TN_MAX_RANK + 2];
  int32_t rank = own_batch.rank ? list_sizes(sizes, batch, present, shape) : 0;
  shape[rank++] = size_of_group(sizes, outer);
  shape[rank++] = size_of_group(sizes, inner);
  reshape_factor(body, factor, shape, rank);
  if (by_columns) tni_replace_value(body, factor, TNI_OP(body, mT, factor->value));
}

/* Which of its own labels, `free`, `factor` gives to a side of its matrices: all of them, unless
 * the outer ones can join the batch to save a copy. The gradient of the other factor then has that
 * batch before it is summed, so the side must be long beside `other_side`. */
static tni_labels side_labels(const tni_size *sizes, const tni_factor *factor,
                              const tni_subscripts *order, tni_labels free, tni_labels other_side) {
  tni_subscripts group = tni_subscripts_among(order, free);
  tni_labels tail = even_tail(sizes, factor, &group);
  if (tail == free) return free;
  double length = tni_volume(sizes, tail);
  return length >= LEAST_SIDE && 4 * length >= tni_volume(sizes, other_side) ? tail : free;
}

/* Whether `order` has one of `later` after one of `earlier`. */
static bool follows(const tni_subscripts *order, tni_labels later, tni_labels earlier) {
  bool seen = false;
  for (int32_t axis = 0; axis < order->rank; axis++) {
    if (seen && later & tni_label_bit(order->labels[axis])) return true;
    seen |= (earlier & tni_label_bit(order->labels[axis])) != 0;
  }
  return false;
}

static void promote_factors(tni_body *body, tni_factor *left, tni_factor *right) {
  tn_dtype dtype =
      tn_dtype_promote(left->value.tensor->spec.dtype, right->value.tensor->spec.dtype);
  tni_factor *factors[] = {left, right};
  for (int i = 0; i < 2 && !body->error; i++)
    if (factors[i]->value.tensor->spec.dtype != dtype)
      tni_replace_value(body, factors[i],
                        TNI_OP(body, to, factors[i]->value, tn_value_dtype(dtype)));
}

static tni_factor multiply_matrices(tni_body *body, const tni_size *sizes, tni_factor *left,
                                    tni_factor *right, const tni_subscripts *order,
                                    const tni_subscripts *summed) {
  tni_labels common = tni_labels_of(&left->axes) & tni_labels_of(&right->axes);
  tni_labels left_free = tni_labels_of(&left->axes) & ~common;
  tni_labels right_free = tni_labels_of(&right->axes) & ~common;
  tni_labels down = side_labels(sizes, left, order, left_free, right_free);
  tni_labels across = side_labels(sizes, right, order, right_free, left_free);
  /* Batch axes lie outside the rows, which must not spoil an order that could be had. */
  if (follows(order, right_free & ~across, left_free)) across = right_free;
  tni_subscripts batch = tni_subscripts_among(order, ~(down | across));
  tni_subscripts rows = tni_subscripts_among(order, down);
  tni_subscripts columns = tni_subscripts_among(order, across);
  fold_to_matrices(body, sizes, left, &batch, &rows, summed);
  fold_to_matrices(body, sizes, right, &batch, summed, &columns);
  tni_factor product = {TNI_OP(body, matmul, left->value, right->value),
                        joined(joined(batch, rows), columns)};
  tni_size shape[TN_MAX_RANK];
  reshape_factor(body, &product, shape, list_sizes(sizes, &product.axes, ~(tni_labels)0, shape));
  return product;
}

static tni_factor multiply_elements(tni_body *body, const tni_size *sizes, tni_factor *first,
                                    tni_factor *second, const tni_subscripts *order,
                                    const tni_subscripts *summed) {
  tni_subscripts axes = joined(*order, *summed);
  align(body, sizes, first, &axes);
  align(body, sizes, second, &axes);
  if (summed->rank == 0) return (tni_factor){TNI_OP(body, mul, first->value, second->value), axes};
  int64_t dims[TN_MAX_RANK];
  for (int32_t i = 0; i < summed->rank; i++)
    dims[i] = order->rank + i;
  tn_value dim = tn_value_ints(dims, summed->rank);
  return (tni_factor){TNI_OP(body, dot_along, first->value, second->value, dim), *order};
}

/* The labels `kept`, in the order that saves the most copies. */
static tni_subscripts natural_order(const tni_factor *first, const tni_factor *second,
                                    tni_labels kept) {
  tni_labels common = tni_labels_of(&first->axes) & tni_labels_of(&second->axes);
  return joined(joined(in_memory_order(first, kept & common), in_memory_order(first, ~common)),
                in_memory_order(second, ~common));
}

void tni_contract_factors(tni_body *body, const tni_size *sizes, tni_factor *first,
                          tni_factor *second, tni_labels kept, const tni_subscripts *wanted) {
  if (!body->error) body->error = tni_check_rank(__builtin_popcountll(kept));
  if (body->error) return;
  tni_labels in_first = tni_labels_of(&first->axes);
  tni_labels in_second = tni_labels_of(&second->axes);
  if ((in_first | in_second) != kept) promote_factors(body, first, second);
  if (body->error) return;
  tni_subscripts order = wanted ? *wanted : natural_order(first, second, kept);
  bool first_is_larger = tni_volume(sizes, in_first) >= tni_volume(sizes, in_second);
  tni_subscripts summed = in_memory_order(first_is_larger ? first : second, ~kept);
  tni_subscripts free = tni_subscripts_among(&order, in_first ^ in_second);

  tni_factor product;
  if (summed.rank == 0 || free.rank == 0)
    product = multiply_elements(body, sizes, first, second, &order, &summed);
  else if (in_second & tni_label_bit(free.labels[free.rank - 1]))
    product = multiply_matrices(body, sizes, first, second, &order, &summed);
  else
    product = multiply_matrices(body, sizes, second, first, &order, &summed);
  tni_body_drop(body, second->value);
  tni_body_drop(body, first->value);
  *first = product;
}
