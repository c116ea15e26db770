#include "base/dynamic.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

tn_error *tni_load_library(const char *title, const char *variable, const char *const *names,
                           void **library) {
  const char *chosen[] = {getenv(variable), NULL};
  bool is_chosen = chosen[0] && *chosen[0];
  tni_phrase cause;
  tni_text text = tni_text_in(cause.text, sizeof cause.text);
  for (names = is_chosen ? chosen : names; *names; names++) {
    if ((*library = dlopen(*names, RTLD_NOW | RTLD_LOCAL))) return NULL;
    const char *reason = dlerror();
    if (!text.length) tni_text_add(&text, "%s", reason);
  }
  return tni_fail(TN_ERROR_DEVICE, "cannot load %s (%s); %s %s its file", title, cause.text,
                  variable, is_chosen ? "must name" : "can name");
}

tn_error *tni_load_symbols(const char *title, void *library, const tni_symbol_slot *slots,
                           size_t count) {
  for (size_t i = 0; i < count; i++) {
    void *symbol = dlsym(library, slots[i].name);
    if (!symbol)
      return tni_fail(TN_ERROR_DEVICE, "the library that was loaded as %s has no function %s",
                      title, slots[i].name);
    memcpy(slots[i].pointer, &symbol, sizeof symbol);
  }
  return NULL;
}

long tni_process_id(void) {
  return getpid();
}
