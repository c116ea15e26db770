#include "nn/saved_optimizer.h"

#include <string.h>

#include "dispatch/writing.h"
#include "nn/calls.h"
#include "nn/parameters.h"

#define STATE_PREFIX TNI_RESERVED "optimizer/"

static tn_error *name_state(tni_text *key, const tn_optimizer *optimizer, int64_t index,
                            int state) {
  tni_text_add(key, STATE_PREFIX "%s/%s", tn_parameters_name(optimizer->parameters, index),
               optimizer->method->states[state].name);
  return tni_text_is_whole(key) ? NULL : tni_out_of_memory();
}

/* Those that differ from `usual`, or all if that is NULL. NULL if there is no memory. */
static json_t *describe_settings(const tni_method *method, const tni_settings *settings,
                                 const tni_settings *usual) {
  json_t *object = json_object();
  for (int i = 0; object && method->settings[i].name; i++) {
    const char *name = method->settings[i].name;
    double value = settings->values[i];
    if (usual && usual->values[i] == value) continue;
    json_t *item = tni_is_switch(name) ? json_boolean(value != 0) : json_real(value);
    if (json_object_set_new(object, name, item) == 0) continue;
    json_decref(object);
    return NULL;
  }
  return object;
}

static tn_error *save_slot(const tn_optimizer *optimizer, int64_t index, tn_dict *file,
                           json_t *slots) {
  const tni_slot *slot = tni_slot_at(optimizer, index);
  json_t *item =
      json_pack("{sIso}", "steps", (json_int_t)slot->steps, "settings",
                describe_settings(optimizer->method, &slot->settings, &optimizer->blank.settings));
  if (json_object_set_new(slots, tn_parameters_name(optimizer->parameters, index), item))
    return tni_out_of_memory();
  tn_error *error = NULL;
  for (int i = 0; i < TNI_MOST_STATES && !error; i++) {
    if (!slot->states[i]) continue;
    tni_text key = {0};
    error = name_state(&key, optimizer, index, i);
    if (!error) tn_dict_set(file, tni_text_string(&key), slot->states[i], &error);
    tni_text_free(&key);
  }
  return error;
}

static bool has_own_slot(const tn_parameters *parameters, int64_t index) {
  const tni_member *member = tni_member_at(parameters, index);
  return member->first == index && !member->is_buffer;
}

tn_error *tni_save_optimizer(const tn_optimizer *optimizer, tn_dict *file, json_t *description) {
  const tni_method *method = optimizer->method;
  json_t *object =
      json_pack("{sssfsos{}}", "kind", method->name, "lr_factor", optimizer->lr_factor, "settings",
                describe_settings(method, &optimizer->blank.settings, NULL), "parameters");
  if (json_object_set_new(description, "optimizer", object)) return tni_out_of_memory();
  for (int64_t i = 0; i < tn_parameters_count(optimizer->parameters); i++)
    if (has_own_slot(optimizer->parameters, i))
      TNI_TRY(save_slot(optimizer, i, file, json_object_get(object, "parameters")));
  return NULL;
}

static tn_error *read_settings(const tni_method *method, json_t *object, tni_settings *settings) {
  if (!json_is_object(object)) return tni_fail(TN_ERROR_FILE, "the settings are missing");
  const char *name;
  json_t *value;
  json_object_foreach(object, name, value) {
    int at = tni_setting_index(method, name);
    if (at < 0) return tni_fail(TN_ERROR_FILE, "%s takes no %s", method->name, name);
    if (tni_is_switch(name) ? !json_is_boolean(value) : !json_is_number(value))
      return tni_fail(TN_ERROR_FILE, "the setting %s has the wrong type", name);
    settings->values[at] = json_is_true(value) ? 1 : json_number_value(value);
  }
  return json_object_size(object) ? tni_check_settings(method, settings) : NULL;
}

/* The copy has the strides of the parameter, as it had before it was saved. */
static tn_error *copy_state(tn_tensor *parameter, tn_tensor *saved, const char *name,
                            tn_tensor **state) {
  tni_spec wanted = parameter->spec;
  wanted.dtype = tni_state_dtype(parameter);
  if (saved->spec.dtype != wanted.dtype || !tni_identical_sizes(&saved->spec, &wanted))
    return tni_fail(TN_ERROR_FILE, "%s must be %s, got %s", name, tni_spec_phrase(&wanted).text,
                    tni_describe(saved).text);
  TNI_TRY(
      TNI_UNTRACKED(state, empty_like, tn_value_tensor(parameter), tn_value_dtype(wanted.dtype)));
  return TNI_UNTRACKED(NULL, copy_, tn_value_tensor(*state), tn_value_tensor(saved));
}

static tn_error *read_state(tn_optimizer *optimizer, int64_t index, int state,
                            const tn_dict *file) {
  tni_text key = {0};
  tn_error *error = name_state(&key, optimizer, index, state);
  tn_tensor *saved = tn_dict_find(file, tni_text_string(&key));
  tni_text_free(&key);
  TNI_TRY(error);
  tni_slot *slot = &optimizer->slots[index];
  const char *name = optimizer->method->states[state].name;
  if (saved)
    return copy_state(tn_parameters_at(optimizer->parameters, index), saved, name,
                      &slot->states[state]);
  bool is_due = slot->steps > 0 && !optimizer->method->states[state].needed_if;
  return is_due ? tni_fail(TN_ERROR_FILE, "%s is missing", name) : NULL;
}

static tn_error *read_slot(tn_optimizer *optimizer, int64_t index, const tn_dict *file,
                           const json_t *item) {
  tni_slot *slot = &optimizer->slots[index];
  const json_t *steps = json_object_get(item, "steps");
  slot->steps = json_integer_value(steps);
  if (!json_is_integer(steps) || slot->steps < 0 || slot->steps == INT64_MAX)
    return tni_fail(TN_ERROR_FILE, "the count of steps is missing or out of range");
  TNI_TRY(read_settings(optimizer->method, json_object_get(item, "settings"), &slot->settings));
  for (int i = 0; optimizer->method->states[i].name; i++)
    TNI_TRY(read_state(optimizer, index, i, file));
  return NULL;
}

static tn_error *check_all_states_read(const tn_optimizer *optimizer, const tn_dict *file) {
  int64_t unread = 0;
  for (int64_t i = 0; i < tn_dict_count(file); i++)
    unread += strncmp(tn_dict_name(file, i), STATE_PREFIX, strlen(STATE_PREFIX)) == 0;
  for (size_t i = 0; i < optimizer->count; i++)
    for (int state = 0; state < TNI_MOST_STATES; state++)
      unread -= optimizer->slots[i].states[state] != NULL;
  return unread ? tni_fail(TN_ERROR_FILE, "some of its state belongs to no parameter") : NULL;
}

static tn_error *read_optimizer(tn_optimizer *optimizer, const tn_dict *file,
                                const json_t *object) {
  const json_t *factor = json_object_get(object, "lr_factor");
  optimizer->lr_factor = json_number_value(factor);
  if (!json_is_number(factor) || optimizer->lr_factor < 0)
    return tni_fail(TN_ERROR_FILE, "lr_factor is missing or negative");
  TNI_TRY(read_settings(optimizer->method, json_object_get(object, "settings"),
                        &optimizer->blank.settings));
  TNI_TRY(tni_catch_up(optimizer));
  const json_t *slots = json_object_get(object, "parameters");
  for (int64_t i = 0; i < tn_parameters_count(optimizer->parameters); i++) {
    const char *name = tn_parameters_name(optimizer->parameters, i);
    if (has_own_slot(optimizer->parameters, i))
      TNI_TRY(tni_blame(name, read_slot(optimizer, i, file, json_object_get(slots, name))));
  }
  return check_all_states_read(optimizer, file);
}

tn_error *tni_restore_optimizer(const tn_optimizer *model, const tn_dict *file, json_t *description,
                                tn_optimizer **restored) {
  const json_t *object = json_object_get(description, "optimizer");
  const char *kind = json_string_value(json_object_get(object, "kind"));
  if (!kind) return tni_fail(TN_ERROR_FILE, "it was saved without an optimiser");
  if (strcmp(kind, model->method->name) != 0)
    return tni_fail(TN_ERROR_FILE, "its optimiser is %s, not %s", kind, model->method->name);
  tn_error *error;
  *restored = tn_optimizer_new(model->parameters, kind, NULL, &error);
  TNI_TRY(error);
  return tni_blame("its optimiser", read_optimizer(*restored, file, object));
}
