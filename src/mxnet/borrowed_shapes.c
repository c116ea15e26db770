/* Nodes that make an array, but leave its shape for MXNet to infer from what it is added to or
 * multiplied by. Each becomes the operator that makes the same array like that other operand. */
#include <string.h>

#include "base/memory.h"
#include "mxnet/graph.h"

static const struct {
  const char *maker, *like;
} makers[] = {
    {"_arange", "_contrib_arange_like"},
    {"_ones", "ones_like"},
    {"_zeros", "zeros_like"},
    {"_random_exponential", "_random_exponential_like"},
    {"_random_gamma", "_random_gamma_like"},
    {"_random_generalized_negative_binomial", "_random_generalized_negative_binomial_like"},
    {"_random_negative_binomial", "_random_negative_binomial_like"},
    {"_random_normal", "_random_normal_like"},
    {"_random_poisson", "_random_poisson_like"},
    {"_random_uniform", "_random_uniform_like"},
};

/* Bound to nothing but its entry, which is NULL if there is no such operator. */
static tni_mx_binding binding_of(json_t *node) {
  const char *name = json_string_value(json_object_get(node, "op"));
  const tn_op *op = name ? tni_mx_find(name) : NULL;
  return (tni_mx_binding){.entry = op ? op->overloads[0].entry : NULL};
}

static bool takes_two_alike(json_t *node) {
  static const char *const names[] = {"elemwise_add", "elemwise_sub", "elemwise_mul",
                                      "elemwise_div", "_maximum",     "_minimum"};
  tni_mx_binding binding = binding_of(node);
  for (size_t i = 0; i < TNI_COUNT_OF(names); i++)
    if (tni_mx_is(&binding, names[i])) return json_array_size(json_object_get(node, "inputs")) == 2;
  return false;
}

static bool is_open(const tni_mx_binding *binding) {
  if (tni_mx_is(binding, "_arange"))
    return tni_mx_argument(binding, "infer_range").integer &&
           tni_mx_argument(binding, "stop").tag == TN_TAG_NONE;
  return !tni_mx_argument(binding, "shape").count || tni_mx_has_open_shape(binding);
}

/* What stands for `node` if it is a maker whose shape is open, or else NULL. Any problems with it
 * are reported when it is bound for good. */
static const char *find_like(tni_mx_reader *reader, json_t *node) {
  if (json_array_size(json_object_get(node, "inputs"))) return NULL;
  tni_mx_binding binding = binding_of(node);
  for (size_t i = 0; i < TNI_COUNT_OF(makers); i++) {
    if (!tni_mx_is(&binding, makers[i].maker)) continue;
    tni_mx_problems trial = {0};
    bool fits = tni_mx_bind(tni_mx_find(makers[i].maker), json_object_get(node, "attrs"), 0,
                            reader->arena, &trial, &binding);
    reader->problems.lacks_memory |= trial.lacks_memory;
    tni_text_free(&trial.text);
    return fits && is_open(&binding) ? makers[i].like : NULL;
  }
  return NULL;
}

static bool make_like(json_t *node, const char *like, json_t *edge) {
  static const char *const settled[] = {"shape", "dtype", "ctx", "stop", "infer_range"};
  for (size_t i = 0; i < TNI_COUNT_OF(settled); i++)
    json_object_del(json_object_get(node, "attrs"), settled[i]);
  return !json_object_set_new(node, "op", json_string(like)) &&
         !json_object_set_new(node, "inputs", json_pack("[O]", edge));
}

static size_t source_of(json_t *edges, size_t index) {
  return (size_t)json_integer_value(json_array_get(json_array_get(edges, index), 0));
}

/* Only the first user of a node counts, since the other operand of a later one may depend on it. */
void tni_mx_borrow_shapes(tni_mx_reader *reader, json_t *nodes) {
  size_t count = json_array_size(nodes);
  bool *is_used = tni_mx_take(&reader->problems, reader->arena, count, sizeof *is_used);
  for (size_t i = 0; is_used && i < count; i++) {
    json_t *user = json_array_get(nodes, i);
    json_t *edges = json_object_get(user, "inputs");
    for (size_t side = 0; side < json_array_size(edges); side++) {
      size_t from = source_of(edges, side);
      if (from >= i || is_used[from]) continue;
      is_used[from] = true;
      json_t *source = json_array_get(nodes, from);
      const char *like = find_like(reader, source);
      if (like && takes_two_alike(user) &&
          !find_like(reader, json_array_get(nodes, source_of(edges, !side))))
        reader->problems.lacks_memory |= !make_like(source, like, json_array_get(edges, !side));
    }
  }
}
