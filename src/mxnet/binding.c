#include "mxnet/binding.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/spelling.h"
#include "dispatch/bind.h"
#include "dispatch/text_values.h"

enum { TENSOR_TYPES = TNI_TYPE_TENSOR | TNI_TYPE_TENSORS };

static const char dialect[] = "mxnet::";

static tni_phrase joined(const char *prefix, const char *name) {
  tni_phrase full;
  tni_text text = tni_text_in(full.text, sizeof full.text);
  tni_text_add(&text, "%s%s", prefix, name);
  return full;
}

const tn_op *tni_mx_find(const char *name) {
  return tn_op_find(joined(dialect, name).text);
}

tn_error *tni_mx_find_custom(const char *op_type, const tn_op **op) {
  if (!op_type) return tni_fail(TN_ERROR_ARGUMENT, "op_type is missing");
  static const char prefix[] = "custom.";
  tni_phrase name = joined(prefix, op_type);
  for (char *at = name.text; (at = strpbrk(at, "- "));)
    *at = '_';
  if ((*op = tn_op_find(name.text))) return NULL;
  *op = tn_op_find(name.text + strlen(prefix));
  if (*op && (tni_is_users((*op)->overloads[0].entry) || strstr(op_type, "::"))) return NULL;
  return tni_fail(TN_ERROR_VALUE,
                  "no operator is defined for the op_type '%.100s'; define '%.110s'", op_type,
                  name.text);
}

bool tni_mx_spell_out(json_t *attributes) {
  for (void *at = json_object_iter(attributes); at; at = json_object_iter_next(attributes, at)) {
    json_t *value = json_object_iter_value(at);
    if (json_is_string(value)) continue;
    char *text = json_dumps(value, JSON_ENCODE_ANY);
    json_t *spelt = json_string(json_is_null(value) ? "None" : text);
    free(text);
    if (json_object_iter_set_new(attributes, at, spelt)) return false;
  }
  return true;
}

static tn_error *convert(tni_frame *frame, const tni_param *param, const char *text,
                         tni_arena *arena) {
  tn_value *value = frame->args;
  if (!(param->types & TNI_TYPE_STRING) || param->flags & TNI_FROM_TEXT ||
      strcmp(text, "None") == 0)
    TNI_TRY(tni_read_text_argument(frame, param, value));
  if (value->tag == TN_TAG_STRING && !(param->types & TNI_TYPE_STRING))
    return tni_refuse_argument(param, *value);
  TNI_TRY(tni_convert_arguments(frame, false, &(uint32_t){0}));
  if (!tni_is_list(*value)) return NULL;
  size_t bytes = (size_t)value->count * sizeof *value->ints;
  void *items = tni_arena_take(arena, bytes + 1);
  if (!items) return tni_out_of_memory();
  if (bytes) memcpy(items, value->ints, bytes);
  value->ints = items;
  return NULL;
}

/* Dispatch converts and checks it, as the one argument of an entry that is made up for that. */
tn_error *tni_mx_read_attribute(const tni_param *param, const char *text, tni_arena *arena,
                                tn_value *value) {
  tni_entry alone = {.param_count = 1, .params = param, .roles.device = TNI_NO_PARAM};
  tni_context context = {0};
  tni_frame frame;
  *value = tn_value_string(text);
  tni_frame_open(&frame, &context, &alone, value);
  tn_error *error = convert(&frame, param, text, arena);
  tni_frame_close(&frame);
  return error;
}

static bool ends_with(const char *text, const char *ending) {
  size_t length = strlen(text);
  return length >= strlen(ending) && strcmp(text + length - strlen(ending), ending) == 0;
}

/* What MXNet keeps on a node for its optimisers, its planner or its libraries, and what the node's
 * own form says already. Older files also have the first kind for an input, as "weight_lr_mult". */
static bool is_hint(const char *key) {
  static const char *const endings[] = {"lr_mult",      "wd_mult",         "ctx_group",
                                        "mirror_stage", "force_mirroring", "profiler_scope"};
  static const char *const names[] = {"workspace",  "cudnn_tune", "cudnn_off",
                                      "mkldnn_off", "num_args",   "op_type"};
  for (size_t i = 0; i < TNI_COUNT_OF(endings); i++)
    if (ends_with(key, endings[i])) return true;
  for (size_t i = 0; i < TNI_COUNT_OF(names); i++)
    if (strcmp(key, names[i]) == 0) return true;
  return strncmp(key, "__", 2) == 0 && ends_with(key, "__");
}

static bool is_attribute(const tni_param *param) {
  return param->types & ~(TENSOR_TYPES | TNI_TYPE_NONE | TNI_TYPE_GENERATOR);
}

/* MXNet reads nothing of a node whose operator has no attributes, so any there are annotations. */
static void refuse_key(const tni_entry *entry, const char *key, tni_mx_problems *problems) {
  tni_guess guess = {.typed = key};
  bool reads_any = tni_is_users(entry);
  for (int32_t i = 0; i < entry->param_count; i++) {
    if (!is_attribute(&entry->params[i])) continue;
    reads_any = true;
    tni_consider(&guess, entry->params[i].name);
  }
  if (reads_any && !is_hint(key))
    tni_mx_complain(problems, "there is no attribute '%.100s'%s", key,
                    tni_did_you_mean(&guess).text);
}

/* Gives a bit for each parameter that was given. In a graph, a context says nothing. */
static uint32_t read_attributes(tni_mx_binding *binding, json_t *attributes, tni_arena *arena,
                                tni_mx_problems *problems) {
  const tni_entry *entry = binding->entry;
  uint32_t given = 0;
  for (void *at = json_object_iter(attributes); at; at = json_object_iter_next(attributes, at)) {
    const char *key = json_object_iter_key(at);
    int32_t index = tni_param_named(entry, key);
    if (index == TNI_NO_PARAM || !is_attribute(&entry->params[index])) {
      refuse_key(entry, key, problems);
    } else if (!(entry->params[index].flags & TNI_IS_DEVICE)) {
      const char *text = json_string_value(json_object_iter_value(at));
      tni_mx_passes(problems, tni_mx_read_attribute(&entry->params[index], text, arena,
                                                    &binding->args[index]));
      given |= 1u << index;
    }
  }
  return given;
}

/* A list takes all the inputs that are left. Gives `given` with the bits of those that got one. */
static uint32_t place_inputs(tni_mx_binding *binding, uint32_t given, tni_mx_problems *problems) {
  const tni_entry *entry = binding->entry;
  int32_t placed = 0;
  for (int32_t i = 0; i < entry->param_count; i++) {
    tni_types types = entry->params[i].types;
    if (!(types & TENSOR_TYPES) || given >> i & 1) continue;
    if (types & TNI_TYPE_TENSORS) binding->args[i] = tn_value_tensors(NULL, 0);
    if (types & TNI_TYPE_TENSORS || placed < binding->input_count) given |= 1u << i;
    for (bool takes = true; takes && placed < binding->input_count; placed++) {
      binding->params[placed] = (int8_t)i;
      takes = types & TNI_TYPE_TENSORS;
    }
  }
  if (placed < binding->input_count)
    tni_mx_complain(problems, "there are %d inputs, but the operator takes at most %d",
                    binding->input_count, placed);
  return given;
}

static bool bind_entry(const tni_entry *entry, json_t *attributes, tni_arena *arena,
                       tni_mx_problems *problems, tni_mx_binding *binding) {
  int64_t before = problems->count;
  binding->entry = entry;
  for (int32_t i = 0; i < entry->param_count; i++)
    binding->args[i] = entry->params[i].fallback;
  uint32_t given = read_attributes(binding, attributes, arena, problems);
  given = place_inputs(binding, given, problems);
  int32_t mode = tni_param_named(entry, "training");
  bool has_mode = mode != TNI_NO_PARAM && entry->params[mode].types & TNI_TYPE_BOOL;
  binding->training = has_mode && !(given >> mode & 1) ? mode : TNI_NO_PARAM;
  for (int32_t i = 0; i < entry->param_count; i++)
    if (!(given >> i & 1) && !(entry->params[i].flags & TNI_HAS_DEFAULT) && i != binding->training)
      tni_mx_complain(problems, "the %s %s is missing",
                      is_attribute(&entry->params[i]) ? "attribute" : "input",
                      entry->params[i].name);
  return problems->count == before && !problems->lacks_memory;
}

/* If no overload fits, the problems are those of the first. */
bool tni_mx_bind(const tn_op *op, json_t *attributes, int32_t input_count, tni_arena *arena,
                 tni_mx_problems *problems, tni_mx_binding *binding) {
  int32_t most = 0;
  for (int32_t i = 0; i < op->overload_count; i++)
    if (op->overloads[i].entry->param_count > most) most = op->overloads[i].entry->param_count;
  binding->input_count = input_count;
  binding->args = tni_mx_take(problems, arena, (size_t)most, sizeof *binding->args);
  binding->params = tni_mx_take(problems, arena, (size_t)input_count, sizeof *binding->params);
  if (!binding->args || !binding->params) return false;
  for (int32_t i = 0; i < op->overload_count && op->overload_count > 1; i++) {
    tni_mx_problems trial = {0};
    bool fits = bind_entry(op->overloads[i].entry, attributes, arena, &trial, binding);
    problems->lacks_memory |= trial.lacks_memory;
    tni_text_free(&trial.text);
    if (fits) return true;
  }
  return bind_entry(op->overloads[0].entry, attributes, arena, problems, binding);
}

void tni_mx_fill(const tni_mx_binding *binding, tn_tensor *const *inputs, bool training,
                 tn_value *args) {
  memcpy(args, binding->args, (size_t)binding->entry->param_count * sizeof *args);
  if (binding->training != TNI_NO_PARAM) args[binding->training] = tn_value_bool(training);
  for (int32_t i = 0; i < binding->input_count; i++) {
    tn_value *arg = &args[binding->params[i]];
    if (arg->tag != TN_TAG_TENSORS)
      *arg = tn_value_tensor(inputs[i]);
    else if (!arg->count++)
      arg->tensors = &inputs[i];
  }
}

bool tni_mx_is(const tni_mx_binding *binding, const char *name) {
  return binding->entry && strncmp(binding->entry->name, dialect, strlen(dialect)) == 0 &&
         strcmp(binding->entry->name + strlen(dialect), name) == 0;
}

tn_value tni_mx_argument(const tni_mx_binding *binding, const char *name) {
  int32_t index = tni_param_named(binding->entry, name);
  return index == TNI_NO_PARAM ? tn_value_of_tag(TN_TAG_NONE) : binding->args[index];
}

bool tni_mx_has_open_shape(const tni_mx_binding *binding) {
  tn_value shape = tni_mx_argument(binding, "shape");
  for (int32_t i = 0; shape.tag == TN_TAG_INTS && i < shape.count; i++)
    if (!shape.ints[i]) return true;
  return false;
}
