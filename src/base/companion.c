#include "base/companion.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "base/text.h"

void tni_load_companion(void *library, const char *name) {
  struct link_map *map;
  const char *slash = dlinfo(library, RTLD_DI_LINKMAP, &map) ? NULL : strrchr(map->l_name, '/');
  if (!slash) return;
  tni_text path = {0};
  tni_text_add(&path, "%.*s/%s", (int)(slash - map->l_name), map->l_name, name);
  if (tni_text_is_whole(&path)) dlopen(path.data, RTLD_NOW | RTLD_LOCAL);
  tni_text_free(&path);
}
