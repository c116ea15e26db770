/* The outcome of the CPU's shuffle, without its order of steps. Step i moves what is at a random
 * place up to i to position i, and puts i at that place. Sorting the steps by their places tells
 * each which step last wrote there before it. */
#include "cpu/kernels/random.h"
#include "generated/natives.h"
#include "gpu/kernels/random/draws.h"
#include "gpu/kernels/sorting.h"

tn_error *tni_gpu_permutation(tn_tensor *const *results, tn_generator *generator) {
  int64_t count = results[0]->numel;
  if (count == 0) return NULL;
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tn_dtype dtype = tni_position_dtype(count);
  tni_array places = tni_plan_rows(&plan, dtype, 1, count);
  tni_array last = tni_plan_rows(&plan, dtype, 1, count);
  tni_array steps = tni_plan_rows(&plan, dtype, 1, count);
  tni_array earlier = tni_plan_rows(&plan, dtype, 1, count);

  tni_plan_kernel(&plan, "permutation.draw_places", dtype);
  tni_plan_blocks(&plan, tni_reserve_words(generator, count, 2));
  tni_plan_output(&plan, "places", TNI_AS_INDEX, places);
  tni_plan_output(&plan, "last", TNI_AS_INDEX, last);
  tni_plan_for_items(&plan, count);

  tni_plan_sort(&plan, places, false, NULL, steps);

  tni_plan_kernel(&plan, "permutation.link_steps", dtype);
  tni_plan_input(&plan, "places", TNI_AS_INDEX, places);
  tni_plan_input(&plan, "steps", TNI_AS_INDEX, steps);
  tni_plan_output(&plan, "earlier", TNI_AS_INDEX, earlier);
  tni_plan_output(&plan, "last", TNI_AS_INDEX, last);
  tni_plan_for_items(&plan, count);

  tni_plan_kernel(&plan, "permutation.trace_back", dtype);
  tni_plan_input(&plan, "places", TNI_AS_INDEX, places);
  tni_plan_input(&plan, "earlier", TNI_AS_INDEX, earlier);
  tni_plan_input(&plan, "last", TNI_AS_INDEX, last);
  tni_plan_output(&plan, "output", TNI_AS_INDEX, tni_array_of(results[0]));
  tni_plan_for_items(&plan, count);
  return tni_plan_close(&plan);
}
