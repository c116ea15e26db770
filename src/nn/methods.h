/* The kinds of optimiser: their settings and state, and the entry that takes a step of each. */
#ifndef TENON_NN_METHODS_H
#define TENON_NN_METHODS_H

#include <tenon/optimizer.h>

#include "base/error.h"

enum { TNI_MOST_SETTINGS = 7, TNI_MOST_STATES = 3 };

typedef struct tni_method {
  const char *name;
  const struct tni_entry *entry;
  struct {
    const char *name; /* NULL after the last */
    double fallback;
  } settings[TNI_MOST_SETTINGS + 1];
  struct {
    const char *name;      /* NULL after the last */
    const char *needed_if; /* this setting is not zero; NULL for always */
  } states[TNI_MOST_STATES + 1];
  const char *progress; /* the keyword by which the entry learns how far it has come, or NULL */
} tni_method;

/* In the order of the method's. A switch is 0 or 1. */
typedef struct tni_settings {
  double values[TNI_MOST_SETTINGS];
} tni_settings;

/* All that an optimiser knows of one parameter. */
typedef struct tni_slot {
  tni_settings settings;
  int64_t steps;
  tn_tensor *states[TNI_MOST_STATES]; /* NULL until needed */
  unsigned unused;                    /* a bit for each that no step has written to yet */
} tni_slot;

tn_error *tni_find_method(const char *kind, const tni_method **method);

/* -1 if the method has none of that name. */
int tni_setting_index(const tni_method *method, const char *name);
int tni_state_index(const tni_method *method, const char *name);

bool tni_is_switch(const char *setting);

tni_settings tni_default_settings(const tni_method *method);

/* Replaces the settings that `options`, which may be NULL, give. */
tn_error *tni_apply_options(const tni_method *method, const tn_optimizer_options *options,
                            tni_settings *settings);

/* Fails if a step would refuse them. */
tn_error *tni_check_settings(const tni_method *method, const tni_settings *settings);

/* In 16 bits, a running mean stops moving once its changes fall below the last digit. */
tn_dtype tni_state_dtype(const tn_tensor *parameter);

/* Makes the state that the next step needs and the slot lacks. */
tn_error *tni_prepare_slot(const tni_method *method, tni_slot *slot, tn_tensor *parameter);

/* Releases the states whose bits are in `which`. */
void tni_drop_states(tni_slot *slot, unsigned which);

/* Takes a step of a prepared slot, and counts it. */
tn_error *tni_take_step(const tni_method *method, tni_slot *slot, tn_tensor *parameter,
                        tn_tensor *grad, double lr_factor);

#endif
