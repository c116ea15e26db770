#include "dispatch/laws.h"

#include "cpu/interpreter/interpreter.h"
#include "tensor/scalar.h"

typedef struct law {
  tni_compiler *compiler;
  const tni_case *form;
  tni_compute type;
} law;

static tn_value combine_values(const tni_case *form, tni_compute type, tn_value a, tn_value b) {
  _Alignas(64) char rounds[3][TNI_ROUND_BYTES];
  tn_dtype dtype = tni_compute_dtype(type);
  int64_t lanes = tni_lanes(type);
  for (int64_t lane = 0; lane < lanes; lane++) {
    tni_store_scalar(rounds[1] + lane * tni_element_bytes(dtype), dtype, a);
    tni_store_scalar(rounds[2] + lane * tni_element_bytes(dtype), dtype, b);
  }
  tni_runner runner = tni_runner_of(form->combine_kernel, type);
  tni_run_loop(&runner, (char *[]){rounds[0], rounds[1], rounds[2]}, 0, lanes);
  return tni_load_scalar(rounds[0], dtype);
}

static double combine(const law *law, double a, double b) {
  return tni_real_part(combine_values(law->form, law->type, tn_value_float(a), tn_value_float(b)));
}

/* A NaN is outside the combine's domain, and proves nothing. */
static bool differ(double a, double b) {
  return a != b && fabs(a - b) > 1e-4 * (1 + fmin(fabs(a), fabs(b)));
}

static void check_at(const law *law, double x, double y, double z) {
  const tni_case *form = law->form;
  const tni_place *place = form->combine->place;
  double pair = combine(law, x, y);
  double from_left = combine(law, pair, z);
  double from_right = combine(law, x, combine(law, y, z));
  if (differ(from_left, from_right))
    tni_reject(law->compiler, place,
               "combine must be associative, but %g, %g and %g give %g from the left and %g from "
               "the right; what applies to each element belongs in 'map'",
               x, y, z, from_left, from_right);
  if (form->kind == TNI_REDUCTION && differ(pair, combine(law, y, x)))
    tni_reject(
        law->compiler, place,
        "a reduction's combine must be commutative, but %g and %g give %g, and %g if swapped", x, y,
        pair, combine(law, y, x));
  double init = tni_real_part(form->init->value);
  if (form->init->kind != TNI_LITERAL || (law->type > TNI_F64 && !(fabs(init) < INT32_MAX))) return;
  if (differ(combine(law, init, pair), pair))
    tni_reject(law->compiler, form->init->place,
               "init must be the identity of combine, but with %g it gives %g", pair,
               combine(law, init, pair));
}

void tni_check_laws(tni_compiler *compiler, const tni_declaration *declaration) {
  const tni_entry *entry = &declaration->entry;
  for (const tni_case *form = entry->cases; form < entry->cases + entry->case_count; form++) {
    law law = {compiler, form, TNI_F32};
    if (!form->combine_kernel || declaration->owner) continue;
    while (law.type < TNI_B8 && (law.type == TNI_C128 || !form->combine_kernel->scripts[law.type]))
      law.type++;
    if (law.type <= TNI_F64)
      check_at(&law, 0.25, 0.625, 0.125);
    else if (law.type < TNI_B8)
      check_at(&law, 6, 9, 4);
  }
}

tn_error *tni_check_init(const tni_case *form, tni_compute type, tn_value init) {
  tn_value once = tni_cast_scalar(init, tni_compute_dtype(type));
  tn_value twice = combine_values(form, type, init, init);
  if (!differ(tni_real_part(once), tni_real_part(twice)) &&
      !differ(tni_imaginary_part(once), tni_imaginary_part(twice)))
    return NULL;
  return tni_fail(TN_ERROR_VALUE,
                  "init must be the identity of combine, but %g with itself gives %g; a starting "
                  "value belongs in 'finish'",
                  tni_real_part(once), tni_real_part(twice));
}
