#include "gpu/cuda/libraries.h"

#include <stdlib.h>
#include <string.h>
#include <tenon/device.h>

#include "base/memory.h"
#include "base/system.h"
#include "base/table.h"
#include "tensor/scope.h"

static tni_table folders;

tn_status tn_add_cuda_folder(const char *folder, tn_error **error) {
  if (!folder || !*folder)
    return tni_report(tni_fail(TN_ERROR_ARGUMENT, "tn_add_cuda_folder: the folder has no name"),
                      error);
  tni_lock(TNI_LOCK_SHADERS);
  bool is_added = tni_table_add(&folders, folder);
  tni_unlock(TNI_LOCK_SHADERS);
  return tni_report(is_added ? NULL : tni_out_of_memory(), error);
}

/* Those of one name come together, so the order of the names decides. */
static bool list_paths(const char *const *names, tni_table *paths) {
  bool is_whole = true;
  for (; *names && is_whole; names++) {
    for (size_t i = 0; i < folders.count && is_whole; i++) {
      tni_text path = {0};
      tni_text_add(&path, "%s/%s", folders.rows[i].name, *names);
      is_whole = tni_text_is_whole(&path) &&
                 (tni_is_missing(path.data) || tni_table_add(paths, path.data));
      tni_text_free(&path);
    }
    is_whole = is_whole && tni_table_add(paths, *names);
  }
  return is_whole;
}

tn_error *tni_cuda_load(const char *title, const char *variable, const char *const *names,
                        void **library) {
  tni_table paths = {0};
  tni_lock(TNI_LOCK_SHADERS);
  bool is_whole = list_paths(names, &paths);
  tni_unlock(TNI_LOCK_SHADERS);
  const char **list = is_whole ? tni_allocate_zeroed(paths.count + 1, sizeof *list) : NULL;
  for (size_t i = 0; list && i < paths.count; i++)
    list[i] = paths.rows[i].name;
  tn_error *error = list ? tni_load_library(title, variable, list, library) : tni_out_of_memory();
  tni_free(list);
  tni_table_free(&paths);
  return error;
}

tn_error *tni_cuda_load_optional(const char *title, const char *variable, const char *const *names,
                                 const tni_symbol_slot *slots, size_t count, bool *is_loaded) {
  const char *chosen = getenv(variable);
  *is_loaded = false;
  if (chosen && strcmp(chosen, "none") == 0) return NULL;
  void *library;
  tn_error *error = tni_cuda_load(title, variable, names, &library);
  if (!error) error = tni_load_symbols(title, library, slots, count);
  *is_loaded = !error;
  if ((chosen && *chosen) || tn_error_status(error) == TN_ERROR_MEMORY) return error;
  tn_error_release(error);
  return NULL;
}
