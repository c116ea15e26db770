/* Bringing the nodes of an older symbol.json to the form that MXNet 1.9 writes. What makes no sense
 * is left for the reader to report. */
#include <string.h>

#include "base/memory.h"
#include "mxnet/graph.h"

enum { STATES_ARE_INPUTS = 900, AXIS_MAY_BE_NONE = 905 };

/* Until 0.9 an operator's attributes were in "param", and "attr" had only the user's annotations.
 */
static bool mark_annotations(json_t *merged, json_t *annotations) {
  bool is_whole = true;
  for (void *at = json_object_iter(annotations); at; at = json_object_iter_next(annotations, at)) {
    const char *key = json_object_iter_key(at);
    tni_text marked = {0};
    tni_text_add(&marked, strncmp(key, "__", 2) == 0 ? "%s" : "__%s__", key);
    is_whole &= tni_text_is_whole(&marked) &&
                !json_object_set(merged, marked.data, json_object_iter_value(at));
    tni_text_free(&marked);
  }
  return is_whole;
}

static bool merge_attributes(json_t *node) {
  static const char *const keys[] = {"attr", "param", "attrs"};
  for (size_t i = 0; i < TNI_COUNT_OF(keys); i++)
    if (json_object_get(node, keys[i]) && !json_is_object(json_object_get(node, keys[i])))
      return !json_object_set_new(node, "attrs", json_false());
  bool is_oldest = json_object_get(node, "param");
  json_t *merged = json_object();
  bool is_whole = merged;
  for (size_t i = 0; is_whole && i < TNI_COUNT_OF(keys); i++) {
    json_t *part = json_object_get(node, keys[i]);
    if (!part) continue;
    is_whole = is_oldest && !i ? mark_annotations(merged, part) : !json_object_update(merged, part);
    json_object_del(node, keys[i]);
  }
  is_whole = is_whole && tni_mx_spell_out(merged) &&
             (!json_object_size(merged) || !json_object_set(node, "attrs", merged));
  json_decref(merged);
  return is_whole;
}

/* Each state that comes after the listed inputs gets a variable, named for the node and itself. */
static bool add_states(json_t *nodes, json_t *node, const tni_entry *entry) {
  json_t *inputs = json_object_get(node, "inputs");
  const char *name = json_string_value(json_object_get(node, "name"));
  for (size_t i = json_array_size(inputs); name && i && i < (size_t)entry->param_count; i++) {
    if (!(entry->params[i].flags & TNI_WRITTEN)) break;
    json_t *variable = json_pack("{ss ss++ s[]}", "op", "null", "name", name, *name ? "_" : "",
                                 entry->params[i].name, "inputs");
    json_t *edge = json_pack("[Iii]", (json_int_t)json_array_size(nodes), 0, 0);
    if (json_array_append_new(nodes, variable) | json_array_append_new(inputs, edge)) return false;
  }
  return true;
}

/* -1 stood for all axes. */
static void drop_old_axis(json_t *node, const char *operator_name) {
  json_t *attributes = json_object_get(node, "attrs");
  const char *axis = json_string_value(json_object_get(attributes, "axis"));
  bool has_index = strcmp(operator_name, "argmax") == 0 || strcmp(operator_name, "argmin") == 0;
  if (has_index && axis && strcmp(axis, "-1") == 0) json_object_del(attributes, "axis");
}

/* A layer could state the multipliers of its weights, as "weight_lr_mult". */
static bool move_multiplier(json_t *attributes, const char *input, const char *key,
                            json_t *source) {
  tni_phrase marked;
  tni_text text = tni_text_in(marked.text, sizeof marked.text);
  tni_text_add(&text, "__%s_%s__", input, key);
  json_t *factor = json_object_get(attributes, marked.text);
  marked.text[strlen(marked.text) - 2] = '\0';
  if (!factor) factor = json_object_get(attributes, marked.text + 2);
  if (!factor) return true;
  if (!json_object_get(source, "attrs") && json_object_set_new(source, "attrs", json_object()))
    return false;
  text = tni_text_in(marked.text, sizeof marked.text);
  tni_text_add(&text, "__%s__", key);
  json_t *own = json_object_get(source, "attrs");
  return !json_is_object(own) || !json_object_set(own, marked.text, factor);
}

static bool has_multipliers(json_t *attributes) {
  for (void *at = json_object_iter(attributes); at; at = json_object_iter_next(attributes, at))
    if (strstr(json_object_iter_key(at), "_mult")) return true;
  return false;
}

static bool move_multipliers(json_t *nodes, json_t *node) {
  json_t *attributes = json_object_get(node, "attrs");
  const char *operator_name = json_string_value(json_object_get(node, "op"));
  const tn_op *op =
      operator_name && has_multipliers(attributes) ? tni_mx_find(operator_name) : NULL;
  for (int32_t i = 0; op && i < op->overloads[0].entry->param_count; i++) {
    const char *input = op->overloads[0].entry->params[i].name;
    json_t *from = json_array_get(json_array_get(json_object_get(node, "inputs"), (size_t)i), 0);
    json_t *source = from ? json_array_get(nodes, (size_t)json_integer_value(from)) : NULL;
    if (json_is_object(source) && !(move_multiplier(attributes, input, "lr_mult", source) &&
                                    move_multiplier(attributes, input, "wd_mult", source)))
      return false;
  }
  return true;
}

bool tni_mx_upgrade(json_t *nodes, int32_t version) {
  for (size_t i = 0, count = json_array_size(nodes); i < count; i++) {
    json_t *node = json_array_get(nodes, i);
    const char *operator_name = json_string_value(json_object_get(node, "op"));
    if (!operator_name) continue;
    if (!merge_attributes(node)) return false;
    if (version < AXIS_MAY_BE_NONE) drop_old_axis(node, operator_name);
    const tn_op *op = version < STATES_ARE_INPUTS ? tni_mx_find(operator_name) : NULL;
    if (op && !add_states(nodes, node, op->overloads[0].entry)) return false;
  }
  for (size_t i = 0; i < json_array_size(nodes); i++)
    if (!move_multipliers(nodes, json_array_get(nodes, i))) return false;
  return true;
}
