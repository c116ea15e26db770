#include "check/inventor.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "failure.h"
#include "numbers.h"
#include "schema.h"

/* Nearer to zero, many a right formula loses its digits. */
#define SMALLEST 0.005

typedef struct range {
  double low, high;
} range;

/* Signed, then the domains of the usual functions, then the tails. */
static const range ranges[] = {{-2, 2},     {0.3, 3},   {0.1, 0.9}, {-2, 2},       {1.1, 4},
                               {-0.9, 0.9}, {-4, -0.2}, {-4, 4},    {-0.05, 0.05}, {-30, 30}};

typedef struct shape {
  int32_t rank;
  int64_t sizes[TN_MAX_RANK];
} shape;

/* How the shapes of one call's tensors are related. */
typedef enum layout { ALIKE, BROADCAST, CUBES, MIXED, LAYOUT_COUNT } layout;

/* What the arguments of one call have in common. */
typedef struct plan {
  inventor *inventor;
  layout layout;
  shape shape;
  int range;       /* among `ranges`; past them, around the landmarks */
  double defaults; /* the chance that a parameter with a default is left out */
  double integers; /* the chance that a tensor holds indices */
} plan;

/* SplitMix64. */
static double fraction(inventor *inventor) {
  uint64_t bits = inventor->state += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return (double)((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

static bool chance(inventor *inventor, double probability) {
  return fraction(inventor) < probability;
}

/* Both ends included. */
static int between(inventor *inventor, int low, int high) {
  return low + (int)(fraction(inventor) * (high - low + 1));
}

/* Few digits keep a failing call short enough to read. */
static double rounded(double value, int digits) {
  char text[32];
  (void)snprintf(text, sizeof text, "%.*g", digits, value);
  return strtod(text, NULL);
}

static double uniform(inventor *inventor, range range) {
  double value = range.low + fraction(inventor) * (range.high - range.low);
  return fabs(value) < SMALLEST ? uniform(inventor, range) : rounded(value, 4);
}

static double landmark(inventor *inventor) {
  return inventor->landmarks[between(inventor, 0, inventor->landmark_count - 1)];
}

static double draw_real(inventor *inventor, int among) {
  if (among < (int)COUNT_OF(ranges)) return uniform(inventor, ranges[among]);
  double middle = landmark(inventor) * (chance(inventor, 0.4) ? -1 : 1);
  double reach = fabs(middle) * (chance(inventor, 0.5) ? 0.04 : 0.45);
  return uniform(inventor, (range){middle - reach, middle + reach});
}

static int draw_range(inventor *inventor) {
  if (inventor->landmark_count && chance(inventor, 0.25)) return COUNT_OF(ranges);
  return between(inventor, 0, COUNT_OF(ranges) - 1);
}

static shape draw_shape(const plan *plan) {
  inventor *inventor = plan->inventor;
  const shape *common = &plan->shape;
  if (plan->layout == ALIKE || (plan->layout == BROADCAST && chance(inventor, 0.4))) return *common;
  shape shape = {between(inventor, 0, plan->layout == BROADCAST ? common->rank : 4), {0}};
  /* Vectors, such as biases, are the commonest, and convolutions need up to five axes. */
  if (shape.rank == 4 && plan->layout != BROADCAST) shape.rank = between(inventor, 4, 5);
  if (shape.rank != 2 && plan->layout != BROADCAST && chance(inventor, 0.25)) shape.rank = 1;
  for (int32_t axis = 0; axis < shape.rank; axis++) {
    if (plan->layout == BROADCAST)
      shape.sizes[axis] =
          chance(inventor, 0.3) ? 1 : common->sizes[common->rank - shape.rank + axis];
    else
      shape.sizes[axis] = common->sizes[plan->layout == MIXED ? between(inventor, 0, 1) : 0];
  }
  return shape;
}

static int64_t element_count(const shape *shape) {
  int64_t count = 1;
  for (int32_t axis = 0; axis < shape->rank; axis++)
    count *= shape->sizes[axis];
  return count;
}

static json_t *nest(const shape *shape, int32_t axis, const tn_value **next) {
  if (axis == shape->rank) return number_json(*(*next)++);
  json_t *list = json_array();
  for (int64_t i = 0; i < shape->sizes[axis]; i++)
    json_array_append_new(list, nest(shape, axis + 1, next));
  return list;
}

/* Makes each of the square matrices Hermitian, with a diagonal that outweighs the rest. */
static void make_positive_definite(tn_value *elements, int64_t count, int64_t side) {
  double largest = 0;
  for (int64_t at = 0; at < count; at++)
    largest = fmax(largest, hypot(elements[at].real, imaginary_part(elements[at])));
  for (int64_t at = 0; at < count; at++) {
    int64_t above = at % side - at / side % side;
    if (above < 0) elements[at] = elements[at + above * (side - 1)];
    if (above == 0) elements[at].real = rounded(fabs(elements[at].real) + side * largest, 4);
    if (above <= 0) elements[at].parts[1] = above ? -elements[at].parts[1] : 0;
  }
}

static json_t *draw_elements(const plan *plan, shape shape, tn_dtype dtype) {
  inventor *inventor = plan->inventor;
  int among = chance(inventor, 0.7) ? plan->range : draw_range(inventor);
  int64_t count = element_count(&shape);
  tn_value *elements = allocate((size_t)count * sizeof *elements);
  for (int64_t at = 0; at < count; at++) {
    double real = draw_real(inventor, among);
    elements[at] = dtype == TN_BOOL    ? tn_value_bool(chance(inventor, 0.5))
                   : dtype == TN_INT64 ? tn_value_int(between(inventor, 0, 1))
                   : dtype == TN_FLOAT64
                       ? tn_value_float(real)
                       : tn_value_complex(real, uniform(inventor, (range){-1.2, 1.2}));
  }
  int64_t side = shape.rank > 1 ? shape.sizes[shape.rank - 1] : 0;
  if (is_inexact(dtype) && side > 1 && side == shape.sizes[shape.rank - 2] && chance(inventor, 0.2))
    make_positive_definite(elements, count, side);
  json_t *lists = nest(&shape, 0, &(const tn_value *){elements});
  free(elements);
  return json_pack("{soss}", "tensor", lists, "dtype", tn_dtype_name(dtype));
}

static json_t *draw_tensor(const plan *plan, const json_t *param) {
  inventor *inventor = plan->inventor;
  tn_dtype dtype = has_type(param, "Mask")             ? TN_BOOL
                   : !chance(inventor, plan->integers) ? inventor->dtype
                   : chance(inventor, 0.75)            ? TN_INT64
                                                       : TN_BOOL;
  return draw_elements(plan, draw_shape(plan), dtype);
}

static json_t *draw_tensors(const plan *plan, const json_t *param) {
  json_t *list = json_array();
  for (int count = between(plan->inventor, 1, 3); count > 0; count--)
    json_array_append_new(list, draw_tensor(plan, param));
  return list;
}

static json_t *draw_float(const plan *plan, const json_t *param) {
  static const range usual[] = {{0.15, 0.85}, {0.15, 0.85}, {1.2, 3}, {1.2, 3}, {-2.5, -0.2}};
  inventor *inventor = plan->inventor;
  if (chance(inventor, 0.06)) return json_real(0);
  /* A case may be for one value exactly. */
  if (inventor->landmark_count && chance(inventor, 0.2)) return json_real(landmark(inventor));
  double real = rounded(uniform(inventor, usual[between(inventor, 0, COUNT_OF(usual) - 1)]), 3);
  if (inventor->dtype == TN_COMPLEX128 && takes(param, "complex") && chance(inventor, 0.5))
    return number_json(tn_value_complex(real, uniform(inventor, usual[0])));
  return json_real(real);
}

static json_t *draw_int(const plan *plan, const json_t *param) {
  inventor *inventor = plan->inventor;
  int rank = plan->shape.rank ? plan->shape.rank : 1;
  if (has_type(param, "Dim")) return json_integer(between(inventor, -rank, rank - 1));
  return json_integer(chance(inventor, 0.75) ? between(inventor, 1, 3) : between(inventor, -1, 5));
}

static json_t *draw_list(const plan *plan, const json_t *param) {
  inventor *inventor = plan->inventor;
  const shape *shape = &plan->shape;
  json_t *list = json_array();
  if (has_type(param, "Dim") && shape->rank) {
    int first = between(inventor, 0, shape->rank - 1);
    for (int i = between(inventor, 1, shape->rank); i > 0; i--)
      json_array_append_new(list, json_integer((first + i) % shape->rank));
  } else if (has_type(param, "Size") && chance(inventor, 0.4)) {
    for (int32_t axis = between(inventor, 0, shape->rank / 2); axis < shape->rank; axis++)
      json_array_append_new(list, json_integer(shape->sizes[axis]));
  } else {
    for (int count = between(inventor, 1, chance(inventor, 0.7) ? 2 : 4); count > 0; count--)
      json_array_append_new(list, (takes(param, "ints") ? draw_int : draw_float)(plan, param));
  }
  return list;
}

/* NULL leaves the parameter out. */
static json_t *draw_value(const plan *plan, const json_t *param) {
  inventor *inventor = plan->inventor;
  const char *name = text_of(param, "name");
  const json_t *choices = json_object_get(param, "choices");
  bool has_default = json_object_get(param, "default") != NULL;
  bool is_for_dispatch = strcmp(name, "inplace") == 0 || strcmp(name, "requires_grad") == 0;
  if (has_default && (is_for_dispatch || chance(inventor, plan->defaults))) return NULL;
  if (takes(param, "none") && chance(inventor, 0.15)) return json_null();
  bool floats = takes(param, "float");
  if (takes(param, "tensor") && (!floats || chance(inventor, 0.8))) return draw_tensor(plan, param);
  if (takes(param, "tensors")) return draw_tensors(plan, param);
  if (choices && (!(floats || takes(param, "ints")) || chance(inventor, 0.4)))
    return json_incref(json_array_get(choices, between(inventor, 0, json_array_size(choices) - 1)));
  if (floats) return draw_float(plan, param);
  if (takes(param, "int") && (!takes(param, "ints") || chance(inventor, 0.5)))
    return draw_int(plan, param);
  if (takes(param, "ints") || takes(param, "floats")) return draw_list(plan, param);
  if (takes(param, "bool")) return json_boolean(chance(inventor, 0.5));
  if (takes(param, "complex")) return number_json(tn_value_complex(0.6, -1.3));
  if (has_default) return NULL;
  if (takes(param, "dtype")) return json_pack("{ss}", "dtype", tn_dtype_name(inventor->dtype));
  return has_type(param, "Device") ? json_string("cpu") : json_null();
}

static void redraw(const plan *plan, const json_t *param, json_t *arguments) {
  json_t *value = draw_value(plan, param);
  if (value)
    json_object_set_new(arguments, text_of(param, "name"), value);
  else
    json_object_del(arguments, text_of(param, "name"));
}

/* The first plans are plain, so that the first failure is easy to follow. */
static plan draw_plan(inventor *inventor) {
  if (inventor->attempts < 4)
    return (plan){inventor, ALIKE, {1, {3}}, inventor->attempts % 2, inventor->attempts < 2, 0};
  plan plan = {.inventor = inventor};
  plan.layout = (layout)between(inventor, 0, LAYOUT_COUNT - 1);
  plan.range = draw_range(inventor);
  /* While nothing is accepted, defaults are the likeliest to be, and indices may be needed. */
  bool is_stuck = json_array_size(inventor->accepted) == 0 && inventor->attempts > 20;
  plan.defaults = is_stuck || chance(inventor, 0.2) ? 0.85 : 0.2;
  plan.integers = chance(inventor, is_stuck ? 0.5 : 0.1) ? 0.35 : 0;
  plan.shape.rank = chance(inventor, 0.15) ? 4 * between(inventor, 0, 1) : between(inventor, 1, 3);
  for (int32_t axis = 0; axis < 4; axis++)
    plan.shape.sizes[axis] = between(inventor, 2, plan.shape.rank > 2 || !axis ? 3 : 4);
  return plan;
}

static bool is_inexact_tensor(const json_t *json) {
  return is_inexact(tensor_dtype_of(json));
}

static shape shape_of(const json_t *tensor) {
  outline outline = outline_of(json_object_get(tensor, "tensor"));
  shape shape = {outline.rank, {0}};
  memcpy(shape.sizes, outline.sizes, sizeof shape.sizes);
  return shape;
}

/* Gives new elements to the floating tensors in `json`; to all, or to each by chance. */
static void refill(const plan *plan, json_t *json, bool all) {
  for (size_t i = 0; i < json_array_size(json); i++)
    refill(plan, json_array_get(json, i), all);
  if (is_inexact_tensor(json) && (all || chance(plan->inventor, 0.3)))
    json_object_update_new(json, draw_elements(plan, shape_of(json), plan->inventor->dtype));
}

static json_t *vary(plan plan, const json_t *model) {
  inventor *inventor = plan.inventor;
  json_t *arguments = json_deep_copy(model);
  bool all = chance(inventor, 0.7);
  bool has_shape = false;
  const char *name;
  json_t *value;
  json_object_foreach(arguments, name, value) {
    refill(&plan, value, all);
    if (has_shape || !json_object_get(value, "tensor") || shape_of(value).rank < 2) continue;
    plan.shape = shape_of(value);
    has_shape = true;
  }
  int count = (int)json_array_size(inventor->params);
  for (int changes = between(inventor, 0, 2); changes > 0 && count; changes--) {
    const json_t *param = json_array_get(inventor->params, between(inventor, 0, count - 1));
    /* A second draw favours the parameters that are still at their defaults. */
    if (json_object_get(arguments, text_of(param, "name")))
      param = json_array_get(inventor->params, between(inventor, 0, count - 1));
    redraw(&plan, param, arguments);
  }
  return arguments;
}

json_t *invent(inventor *inventor) {
  plan plan = draw_plan(inventor);
  int models = (int)json_array_size(inventor->accepted);
  if (inventor->attempts++ >= 4 && models && chance(inventor, 0.5))
    return vary(plan, json_array_get(inventor->accepted, between(inventor, 0, models - 1)));
  json_t *arguments = json_object();
  for (size_t i = 0; i < json_array_size(inventor->params); i++)
    redraw(&plan, json_array_get(inventor->params, i), arguments);
  return arguments;
}

static void add_landmark(inventor *inventor, double value) {
  for (int i = 0; i < inventor->landmark_count; i++)
    if (inventor->landmarks[i] == value) return;
  if (value >= 2 * SMALLEST && value <= 1000 && inventor->landmark_count < MOST_LANDMARKS)
    inventor->landmarks[inventor->landmark_count++] = value;
}

inventor new_inventor(const json_t *overload, uint64_t seed) {
  inventor inventor = {
      json_object_get(overload, "params"), TN_FLOAT64, seed, 0, json_array(), {0}, 0};
  for (const char *at = text_of(overload, "source"); *at;) {
    char *end = (char *)at + 1;
    if (*at == '#' || strncmp(at, "example", strlen("example")) == 0) {
      end += strcspn(end, "\n");
    } else if (isdigit((unsigned char)*at)) {
      add_landmark(&inventor, strtod(at, &end));
    } else if (isalpha((unsigned char)*at)) {
      while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    }
    at = end;
  }
  return inventor;
}

static void widen(json_t *json) {
  for (size_t i = 0; i < json_array_size(json); i++)
    widen(json_array_get(json, i));
  tn_dtype dtype = text_of(json, "dtype") ? dtype_named(text_of(json, "dtype")) : TN_NO_DTYPE;
  if (is_inexact(dtype))
    json_object_set_new(json, "dtype",
                        json_string(tn_dtype_name(tn_dtype_promote(dtype, TN_FLOAT64))));
}

json_t *in_double_precision(const json_t *arguments) {
  json_t *copy = json_deep_copy(arguments);
  const char *name;
  json_t *value;
  json_object_foreach(copy, name, value) {
    widen(value);
  }
  return copy;
}

static double nudge(inventor *inventor, double value) {
  double step = uniform(inventor, (range){-1, 1});
  return value + (value != 0 ? 1e-3 * value : SMALLEST) * (step + copysign(1, step));
}

/* `dtype` is that of the tensor that `json` is within, if any. */
static json_t *nudged_value(inventor *inventor, const json_t *json, tn_dtype dtype) {
  if (is_inexact_tensor(json))
    return json_pack("{soss}", "tensor",
                     nudged_value(inventor, json_object_get(json, "tensor"), tensor_dtype_of(json)),
                     "dtype", text_of(json, "dtype"));
  if (json_is_array(json)) {
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(json); i++)
      json_array_append_new(list, nudged_value(inventor, json_array_get(json, i), dtype));
    return list;
  }
  if (!dtype) return json_deep_copy(json);
  double real = nudge(inventor, real_part(number_of(json)));
  double imaginary = nudge(inventor, imaginary_part(number_of(json)));
  return number_json(is_complex(dtype) ? tn_value_complex(real, imaginary) : tn_value_float(real));
}

json_t *nudged(inventor *inventor, const json_t *arguments) {
  json_t *copy = json_object();
  const char *name;
  const json_t *value;
  json_object_foreach((json_t *)arguments, name, value) {
    json_object_set_new(copy, name, nudged_value(inventor, value, TN_NO_DTYPE));
  }
  return copy;
}
