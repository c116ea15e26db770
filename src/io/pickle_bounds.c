/* A pickle is a graph, so a few bytes can stand for an endless or enormous tree. This finds the
 * tree's height and weight with one visit to each value. */
#include "io/pickle.h"

/* A value weighs VALUE_WEIGHT and its bytes. Without sharing, no pickle comes near the allowance
 * for each of its bytes. */
enum {
  VALUE_WEIGHT = 32,
  FREE_WEIGHT = 32 << 20,
  WEIGHT_PER_BYTE = 64,
  GREATEST_WEIGHT = INT32_MAX
};

typedef struct survey {
  uint64_t allowance;
  tni_pickled *cycle;
} survey;

static tn_error *too_deep(void) {
  return tni_fail(TN_ERROR_FILE, "its values are nested more than %d deep", TNI_DEEPEST_PICKLE);
}

static tn_error *visit(const survey *survey, tni_pickled *value, int depth, int objects);

/* Configuration objects often point back at their parents. Such an object is inert anyway, so the
 * tensors beside it are worth more than the link. */
static tn_error *visit_part(const survey *survey, tni_pickled **part, int depth, int objects) {
  int opened = (*part)->measure.opened;
  if (opened && objects < opened)
    return tni_fail(TN_ERROR_FILE, "it has a list, tuple or dict that contains itself");
  if (opened) *part = survey->cycle;
  return (*part)->measure.height ? NULL : visit(survey, *part, depth, objects);
}

/* `depth` values hold this one, and `objects` of them are objects. */
static tn_error *visit(const survey *survey, tni_pickled *value, int depth, int objects) {
  if (depth == TNI_DEEPEST_PICKLE) return too_deep();
  value->measure.opened = (uint8_t)(objects + 1);
  objects += value->kind == TNI_PICKLED_OBJECT;
  uint32_t count = tni_pickled_has_items(value) ? value->count : 0;
  uint64_t weight = (uint64_t)VALUE_WEIGHT + value->count - count;
  int height = 0;
  for (uint32_t i = 0; i <= count; i++) {
    tni_pickled **part = i < count ? &value->items[i] : &value->state;
    if (!*part) continue;
    TNI_TRY(visit_part(survey, part, depth + 1, objects));
    weight += (*part)->measure.weight;
    if ((*part)->measure.height > height) height = (*part)->measure.height;
  }
  if (height == TNI_DEEPEST_PICKLE) return too_deep();
  if (weight > survey->allowance)
    return tni_fail(TN_ERROR_FILE,
                    "its pickle repeats values so often that they would fill over %d MiB",
                    (int)(survey->allowance >> 20));
  value->measure.opened = 0;
  value->measure.height = (uint8_t)(height + 1);
  value->measure.weight = (uint32_t)weight;
  return NULL;
}

tn_error *tni_pickle_measure(tni_pickled *root, size_t length, tni_arena *arena) {
  uint64_t allowance = FREE_WEIGHT + (uint64_t)WEIGHT_PER_BYTE * length;
  survey survey = {allowance < GREATEST_WEIGHT ? allowance : GREATEST_WEIGHT,
                   tni_arena_take(arena, sizeof(tni_pickled))};
  if (!survey.cycle) return tni_out_of_memory();
  survey.cycle->kind = TNI_PICKLED_CYCLE;
  return visit(&survey, root, 0, 0);
}
