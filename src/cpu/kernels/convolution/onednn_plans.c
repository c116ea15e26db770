/* Making oneDNN's primitives for a convolution, and keeping them. */
#include "cpu/kernels/convolution/convolution.h"

#ifdef TNI_HAVE_ONEDNN
#include <string.h>

#include "base/memory.h"
#include "base/system.h"
#include "cpu/kernels/convolution/onednn_plans.h"
#include "tensor/storage.h"

/* Training takes three plans for each geometry of a model. */
enum { MOST_PLANS = 256 };

enum { MANY_CHANNELS = 64 };

/* The lock is also held while a plan is made, so that a fork finds oneDNN's own cache unlocked. */
static struct {
  dnnl_engine_t engine;
  dnnl_primitive_attr_t attributes;
  onednn_plan *plans[MOST_PLANS]; /* the most recently used first */
  int count;
} kept;

/* Layouts. */

static dnnl_format_tag_t tag_of(int64_t axes, bool grouped, int64_t order) {
  static const dnnl_format_tag_t first[] = {dnnl_abc, dnnl_abcd, dnnl_abcde, dnnl_abcdef};
  static const dnnl_format_tag_t last[] = {dnnl_acb, dnnl_acdb, dnnl_acdeb};
  static const dnnl_format_tag_t grouped_last[] = {dnnl_abdc, dnnl_abdec, dnnl_abdefc};
  int more = (axes > 1) + (axes > 2);
  if (order == TNI_CHANNELS_FIRST) return first[more + grouped];
  return (grouped ? grouped_last : last)[more];
}

/* As the job has an operand or, if oneDNN `chooses`, as suits its kernel. */
static dnnl_status_t make_layout(dnnl_memory_desc_t *layout, const onednn_key *key, tni_role role,
                                 bool chooses) {
  dnnl_dims_t sizes;
  int rank = 0;
  bool grouped = role == TNI_WEIGHT && key->groups > 1;
  dnnl_format_tag_t tag = tag_of(key->axis_count, grouped, key->orders[role]);
  if (grouped) sizes[rank++] = key->groups;
  sizes[rank++] = role == TNI_WEIGHT ? key->filters : key->batch;
  sizes[rank++] = role == TNI_WEIGHT  ? key->channels
                  : role == TNI_IMAGE ? key->groups * key->channels
                                      : key->groups * key->filters;
  for (int64_t i = TNI_PATCH_AXES - key->axis_count; i < TNI_PATCH_AXES; i++)
    sizes[rank++] = role == TNI_WEIGHT  ? key->axes[i].kernel
                    : role == TNI_IMAGE ? key->axes[i].image
                                        : key->axes[i].places;
  return onednn_make_layout(layout, rank, sizes, chooses ? dnnl_format_tag_any : tag);
}

/* What a plan is made from, and then no longer needs. */
typedef struct draft {
  dnnl_memory_desc_t given[TNI_ROLE_COUNT], open[TNI_ROLE_COUNT], bias;
  dnnl_primitive_desc_t forward;
} draft;

static dnnl_status_t make_layouts(draft *draft, const onednn_key *key) {
  dnnl_dims_t filters = {key->groups * key->filters};
  dnnl_status_t status = onednn_make_layout(&draft->bias, 1, filters, dnnl_a);
  for (tni_role role = 0; role < TNI_ROLE_COUNT && !status; role++) {
    status = make_layout(&draft->given[role], key, role, false);
    if (!status) status = make_layout(&draft->open[role], key, role, true);
  }
  return status;
}

static void free_draft(draft *draft) {
  for (tni_role role = 0; role < TNI_ROLE_COUNT; role++) {
    onednn_free_layout(&draft->given[role]);
    onednn_free_layout(&draft->open[role]);
  }
  onednn_free_layout(&draft->bias);
  if (draft->forward) dnnl_primitive_desc_destroy(draft->forward);
}

/* Primitives. */

/* oneDNN's last resorts are plain loops, and products with a whole matrix of patches. */
static bool is_fast(const_dnnl_primitive_desc_t description) {
  const char *name = "";
  dnnl_primitive_desc_query(description, dnnl_query_impl_info_str, 0, (void *)&name);
  return !strstr(name, "ref") && !strstr(name, "gemm:");
}

static dnnl_status_t describe_convolution(onednn_plan *plan, draft *draft, bool as_given) {
  const onednn_key *key = &plan->key;
  const dnnl_memory_desc_t *layouts = as_given ? draft->given : draft->open;
  onednn_problem problem = {.image = onednn_refer_to(&layouts[TNI_IMAGE]),
                            .weight = onednn_refer_to(&draft->open[TNI_WEIGHT]),
                            .bias = key->has_bias ? onednn_refer_to(&draft->bias) : NULL,
                            .response = onednn_refer_to(&layouts[TNI_RESPONSE]),
                            .attributes = kept.attributes,
                            .engine = kept.engine};
  for (int64_t i = 0; i < key->axis_count; i++) {
    const tni_patch_axis *axis = &key->axes[TNI_PATCH_AXES - key->axis_count + i];
    problem.strides[i] = axis->stride;
    problem.gaps[i] = axis->kernel > 1 ? axis->dilation - 1 : 0;
    problem.before[i] = axis->padding;
    problem.after[i] = onednn_padding_after(axis);
  }
  dnnl_status_t status = dnnl_success;
  if (key->wanted != TNI_RESPONSE && !draft->forward)
    status = onednn_describe(&draft->forward, &problem, TNI_RESPONSE, NULL);
  dnnl_primitive_desc_t made = NULL;
  if (!status) status = onednn_describe(&made, &problem, (tni_role)key->wanted, draft->forward);
  if (status) return status;
  if (is_fast(made)) {
    plan->convolution.description = made;
    return dnnl_success;
  }
  dnnl_primitive_desc_destroy(made);
  return dnnl_unimplemented;
}

static dnnl_status_t make_primitive(onednn_plan *plan, onednn_step *step) {
  size_t bytes = dnnl_memory_desc_get_size(onednn_layout_in(step, dnnl_query_scratchpad_md));
  if (bytes > plan->scratch_bytes) plan->scratch_bytes = bytes;
  return dnnl_primitive_create(&step->primitive, step->description);
}

static dnnl_status_t make_reorder(onednn_plan *plan, tni_role role, onednn_layout given) {
  static const dnnl_query_t read[] = {dnnl_query_src_md, dnnl_query_weights_md,
                                      dnnl_query_diff_dst_md};
  static const dnnl_query_t written[] = {dnnl_query_diff_src_md, dnnl_query_diff_weights_md,
                                         dnnl_query_dst_md};
  bool wanted = role == plan->key.wanted;
  onednn_layout own = onednn_layout_in(&plan->convolution, (wanted ? written : read)[role]);
  plan->layouts[role] = own;
  if (dnnl_memory_desc_equal(own, given)) return dnnl_success;
  onednn_step *step = &plan->reorders[role];
  dnnl_status_t status =
      dnnl_reorder_primitive_desc_create(&step->description, wanted ? own : given, kept.engine,
                                         wanted ? given : own, kept.engine, kept.attributes);
  return status ? status : make_primitive(plan, step);
}

/* Its kernels can take channels-last operands as they are. But in 2.x with AVX2, the two passes
 * that slide over many channels lose up to a quarter by it, which is more than the reorders cost.
 */
static bool stays_channels_last(const onednn_key *key) {
  if (key->orders[TNI_IMAGE] != TNI_CHANNELS_LAST || key->orders[TNI_RESPONSE] != TNI_CHANNELS_LAST)
    return false;
  return DNNL_VERSION_MAJOR >= 3 || tni_active_isa != TNI_AVX2 || key->wanted == TNI_WEIGHT ||
         key->axes[TNI_PATCH_AXES - 1].kernel == 1 || key->channels < MANY_CHANNELS;
}

static dnnl_status_t make_steps(onednn_plan *plan, draft *draft) {
  dnnl_status_t status = make_layouts(draft, &plan->key);
  if (status) return status;
  bool as_given = stays_channels_last(&plan->key);
  status = describe_convolution(plan, draft, as_given);
  if (as_given && status == dnnl_unimplemented) status = describe_convolution(plan, draft, false);
  for (tni_role role = 0; role < TNI_ROLE_COUNT && !status; role++)
    status = make_reorder(plan, role, onednn_refer_to(&draft->given[role]));
  return status ? status : make_primitive(plan, &plan->convolution);
}

/* Plans. */

static void free_step(onednn_step step) {
  if (step.primitive) dnnl_primitive_destroy(step.primitive);
  if (step.description) dnnl_primitive_desc_destroy(step.description);
}

void tni_onednn_plan_release(onednn_plan *plan) {
  if (!tni_unreference(&plan->references)) return;
  free_step(plan->convolution);
  for (tni_role role = 0; role < TNI_ROLE_COUNT; role++)
    free_step(plan->reorders[role]);
  tni_free(plan);
}

/* Each call brings its own scratch memory, which is what lets threads share a primitive. */
static bool start_library(void) {
  if (!kept.engine && dnnl_engine_create(&kept.engine, dnnl_cpu, 0)) return false;
  if (!kept.attributes && dnnl_primitive_attr_create(&kept.attributes)) return false;
  return !dnnl_primitive_attr_set_scratchpad_mode(kept.attributes, dnnl_scratchpad_mode_user);
}

static onednn_plan *make_plan(const onednn_key *key) {
  onednn_plan *plan = start_library() ? tni_allocate_zeroed(1, sizeof *plan) : NULL;
  if (!plan) return NULL;
  atomic_init(&plan->references, 1);
  plan->key = *key;
  plan->engine = kept.engine;
  draft draft = {0};
  dnnl_status_t status = make_steps(plan, &draft);
  free_draft(&draft);
  if (status != dnnl_out_of_memory) return plan;
  tni_onednn_plan_release(plan);
  return NULL;
}

static onednn_plan *find_or_make(const onednn_key *key) {
  int at = 0;
  while (at < kept.count && memcmp(&kept.plans[at]->key, key, sizeof *key) != 0)
    at++;
  onednn_plan *plan = at < kept.count ? kept.plans[at] : make_plan(key);
  if (!plan) return NULL;
  if (at == MOST_PLANS)
    tni_onednn_plan_release(kept.plans[--at]);
  else if (at == kept.count)
    kept.count++;
  memmove(kept.plans + 1, kept.plans, (size_t)at * sizeof *kept.plans);
  kept.plans[0] = plan;
  tni_reference(&plan->references);
  return plan;
}

onednn_plan *tni_onednn_plan_for(const tni_convolution *job, int64_t samples, int threads) {
  onednn_key key = {.axis_count = job->axes,
                    .batch = samples,
                    .groups = job->groups,
                    .channels = job->channels,
                    .filters = job->filters,
                    .wanted = job->wanted,
                    .orders = {job->orders[0], job->orders[1], job->orders[2]},
                    .has_bias = job->bias && job->wanted == TNI_RESPONSE,
                    .threads = threads};
  memcpy(key.axes, job->patches.axes, sizeof key.axes);
  tni_lock(TNI_LOCK_PRIMITIVES);
  onednn_plan *plan = find_or_make(&key);
  tni_unlock(TNI_LOCK_PRIMITIVES);
  return plan;
}

#endif
