#include "io/json.h"

#include "base/memory.h"

static tn_error *explain(const json_error_t *cause, const char *what, bool ends_file) {
  /* Jansson says nothing of most allocations that fail. */
  if (!cause->text[0] || json_error_code(cause) == json_error_out_of_memory)
    return tni_out_of_memory();
  switch (json_error_code(cause)) {
  case json_error_duplicate_key:
    return tni_fail(TN_ERROR_FILE, "is inconsistent: %s has a %s", what, cause->text);
  case json_error_null_character:
  case json_error_null_byte_in_key:
    return tni_fail(TN_ERROR_FILE, "%s has a null character in a string, which Tenon cannot hold",
                    what);
  case json_error_premature_end_of_input:
    if (ends_file) return tni_fail(TN_ERROR_FILE, "is truncated: %s stops short", what);
    break;
  default: break;
  }
  return tni_fail(TN_ERROR_FILE, "is damaged: %s is not valid JSON: %s, at line %d, column %d",
                  what, cause->text, cause->line, cause->column);
}

tn_error *tni_read_json(const tni_raw_file *raw, const char *what, int64_t offset, uint64_t bytes,
                        json_t **object) {
  if (bytes > TNI_LONGEST_JSON) return tni_too_long(what, bytes, TNI_LONGEST_JSON);
  TNI_TRY(tni_raw_expect(raw, what, offset, (int64_t)bytes));
  char *text = tni_allocate(bytes);
  if (!text) return tni_out_of_memory();
  json_error_t cause;
  tn_error *error = tni_raw_read(raw, offset, text, (int64_t)bytes);
  if (!error && !(*object = json_loadb(text, bytes, JSON_REJECT_DUPLICATES, &cause)))
    error = explain(&cause, what, offset + (int64_t)bytes == raw->size);
  tni_free(text);
  return error;
}

static int add_piece(const char *piece, size_t length, void *text) {
  tni_text_add(text, "%.*s", (int)length, piece);
  return tni_text_is_whole(text) ? 0 : -1;
}

bool tni_text_add_json(tni_text *text, const json_t *value, size_t flags) {
  return json_dump_callback(value, add_piece, text, flags | JSON_ENCODE_ANY) == 0 &&
         tni_text_is_whole(text);
}
