#include "mxnet/folding.h"

#include "base/memory.h"
#include "generated/entries.h"

enum { GAMMA, BETA, MEAN, VARIANCE, WEIGHT, BIAS, SOURCES };

/* These grow with every write to a tensor, and every time that it is given other memory. */
typedef struct stamp {
  uint64_t version;
  uint32_t reshapings;
} stamp;

typedef struct tni_mx_folded {
  stamp stamps[SOURCES];
  tn_value terms; /* a list of two */
  tn_tensor *spread;
} folded;

static void find_sources(const tni_mx_folding *folding, tn_tensor **sources) {
  for (int32_t i = GAMMA; folding->norm && i <= VARIANCE; i++)
    sources[i] = folding->norm->inputs[1 + i].node->weight;
  for (int32_t i = 1; folding->layer && i < folding->layer->input_count; i++)
    sources[WEIGHT + i - 1] = folding->layer->inputs[i].node->weight;
}

/* In 16 bits, folding would round each weight once more. */
static bool are_suited(tn_tensor *const *sources) {
  const tni_spec *first = &sources[sources[GAMMA] ? GAMMA : WEIGHT]->spec;
  for (int32_t i = 0; i < SOURCES; i++) {
    const tn_tensor *source = sources[i];
    if (source &&
        (source->layout != TNI_STRIDED || tni_device_of(source) != &tni_cpu_device ||
         source->spec.dtype != first->dtype || !source->spec.rank ||
         (source->spec.rank != 1) != (i == WEIGHT) || source->spec.sizes[0] != first->sizes[0]))
      return false;
  }
  return first->dtype == TN_FLOAT32 || first->dtype == TN_FLOAT64;
}

static stamp stamp_of(const tn_tensor *source) {
  return source ? (stamp){source->storage->version, source->tracking.reshapings} : (stamp){0};
}

static bool is_fresh(const folded *folded, tn_tensor *const *sources) {
  for (int32_t i = 0; i < SOURCES; i++) {
    stamp now = stamp_of(sources[i]);
    if (now.version != folded->stamps[i].version || now.reshapings != folded->stamps[i].reshapings)
      return false;
  }
  return true;
}

static void free_folded(folded *folded) {
  if (!folded) return;
  tni_value_release(&folded->terms);
  tn_release(folded->spread);
  tni_free(folded);
}

/* Replaces one of the terms with what `entry` gives. */
static tn_error *change(tni_mx_run *run, const tni_entry *entry, const tn_value *args,
                        int32_t count, tn_tensor **term) {
  tn_tensor *old = *term;
  TNI_TRY(tni_apply(&run->context, entry, args, count, term));
  tn_release(old);
  return NULL;
}

static tn_error *fold_norm(tni_mx_run *run, const tni_mx_binding *norm, tn_tensor *const *sources,
                           tn_value *terms) {
  TNI_TRY(tni_mx_invoke(run, &tni_entry_mx_norm_terms,
                        TNI_VALUES(tn_value_of(sources[GAMMA]), tn_value_of(sources[BETA]),
                                   tn_value_of(sources[MEAN]), tn_value_of(sources[VARIANCE]),
                                   tn_value_of(sources[BIAS]), tni_mx_argument(norm, "eps"),
                                   tni_mx_argument(norm, "fix_gamma")),
                        terms));
  if (!sources[WEIGHT]) return NULL;
  return change(run, &tni_entry_mx_scale_filters,
                TNI_VALUES(tn_value_of(sources[WEIGHT]), tn_value_of(terms->tensors[0])),
                tni_mx_items(*terms));
}

static tn_error *take_own(tni_mx_run *run, tn_tensor *const *sources, tn_value *terms) {
  TNI_TRY(tni_mx_new_list(2, terms));
  tn_tensor **items = tni_mx_items(*terms);
  items[0] = tn_keep(sources[WEIGHT]);
  if (sources[BIAS])
    return change(run, &tni_entry_contiguous, TNI_VALUES(tn_value_of(sources[BIAS])), &items[1]);
  return change(run, &tni_entry_new_zeros,
                TNI_VALUES(tn_value_of(items[0]), tn_value_int(items[0]->spec.sizes[0])),
                &items[1]);
}

static tn_error *compute(tni_mx_run *run, const tni_mx_folding *folding, tn_tensor *const *sources,
                         folded *folded) {
  for (int32_t i = 0; i < SOURCES; i++)
    folded->stamps[i] = stamp_of(sources[i]);
  TNI_TRY(folding->norm ? fold_norm(run, &folding->norm->binding, sources, &folded->terms)
                        : take_own(run, sources, &folded->terms));
  tn_tensor **weight = tni_mx_items(folded->terms);
  if ((*weight)->spec.dtype != TN_FLOAT32) return NULL;
  const tn_value *sliding = folding->sliding;
  if (sliding && (*weight)->spec.rank == 4)
    return change(run, &tni_entry_spread_weight,
                  TNI_VALUES(tn_value_of(*weight), sliding[0], sliding[2], sliding[3]),
                  &folded->spread);
  if (!folding->wants_panels) return NULL;
  return change(run, &tni_entry_as_panels, TNI_VALUES(tn_value_of(*weight)), weight);
}

/* A thread takes the cache out while it looks, so there is no lock. Another that comes just then
 * computes its own. */
tn_error *tni_mx_fold(tni_mx_run *run, tni_mx_folding *folding, tn_tensor **terms) {
  tn_tensor *sources[SOURCES] = {0};
  find_sources(folding, sources);
  if (!are_suited(sources)) return NULL;
  folded *folded = atomic_exchange(&folding->cache, NULL);
  if (!folded || !is_fresh(folded, sources)) {
    free_folded(folded);
    if (!(folded = tni_allocate_zeroed(1, sizeof *folded))) return tni_out_of_memory();
    tn_error *error = compute(run, folding, sources, folded);
    if (error) {
      free_folded(folded);
      return error;
    }
  }
  terms[0] = tn_keep(folded->terms.tensors[0]);
  terms[1] = tn_keep(folded->terms.tensors[1]);
  terms[2] = tn_keep(folded->spread);
  free_folded(atomic_exchange(&folding->cache, folded));
  return NULL;
}

void tni_mx_forget_folding(tni_mx_folding *folding) {
  free_folded(atomic_exchange(&folding->cache, NULL));
}
