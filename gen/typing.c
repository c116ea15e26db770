#include "typing.h"

const tni_typing *typings_of(tni_compiler *compiler, const tni_declaration *declaration) {
  tni_typing *typings = tni_make(compiler, TNI_MAX_RESULTS, sizeof *typings);
  for (int32_t i = 0; i < declaration->entry.result_count; i++)
    typings[i].dtype.override = TNI_NO_PARAM;
  return typings;
}
