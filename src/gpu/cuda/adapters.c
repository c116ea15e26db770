#include "gpu/cuda/adapters.h"

#include "base/memory.h"
#include "base/table.h"

/* Then all are forgotten, so that ever new sizes do not fill memory. */
enum { MOST_CHOICES = 1 << 14 };

static tni_table choices;

static void forget_choices(void) {
  for (size_t i = 0; i < choices.count; i++)
    tni_free(choices.rows[i].value);
  tni_table_free(&choices);
  choices = (tni_table){0};
}

tn_error *tni_cuda_choice_for(const int64_t key[TNI_CUDA_LONGEST_KEY], tni_cuda_choice **choice) {
  char name[TNI_CUDA_LONGEST_KEY * 12 + 1], *end = name;
  for (int i = 0; i < TNI_CUDA_LONGEST_KEY; i++) {
    for (uint64_t rest = (uint64_t)key[i]; rest; rest >>= 6)
      *end++ = (char)('0' + (rest & 63));
    *end++ = ',';
  }
  *end = '\0';
  if (choices.count == MOST_CHOICES) forget_choices();
  tni_row *row = tni_table_add(&choices, name);
  if (row && !row->value) row->value = tni_allocate_zeroed(1, sizeof **choice);
  *choice = row ? row->value : NULL;
  return *choice ? NULL : tni_out_of_memory();
}

bool tni_cuda_borrow_workspace(tni_gpu *gpu, size_t bytes, void **workspace) {
  tni_buffer *buffer = NULL;
  tn_error *error = bytes ? tni_buffer_take(gpu, bytes, &buffer) : NULL;
  *workspace = buffer ? buffer->handle : NULL;
  if (buffer) tni_buffer_give(gpu, buffer);
  tn_error_release(error);
  return buffer || !bytes;
}
