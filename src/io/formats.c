/* The list of formats. */
#include "base/memory.h"
#include "io/format.h"

/* The first that recognises a file reads it. */
static const tni_format *const formats[] = {
    NULL,
};

tn_error *tni_recognise(tn_file *file) {
  if (tni_is_archive(&file->raw)) {
    TNI_TRY(tni_raw_settle(&file->raw));
    TNI_TRY(tni_archive_open(&file->raw, &file->archive));
  }
  for (size_t i = 0; i < TNI_COUNT_OF(formats); i++) {
    if (!formats[i] || !formats[i]->recognises(file)) continue;
    file->format = formats[i];
    return tni_raw_settle(&file->raw);
  }
  return tni_fail(TN_ERROR_FILE, "is not a file of tensors");
}
