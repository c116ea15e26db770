#include "text.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "failure.h"

#define LARGEST_TEXT ((size_t)1 << 30)

static text read_bytes(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file) fail("%s: %s", path, strerror(errno));
  text all = {NULL, 0};
  for (size_t capacity = 1 << 16; !feof(file); capacity *= 2) {
    if (capacity > LARGEST_TEXT) fail("%s: a text must be smaller than 1 GiB", path);
    all.bytes = resize(all.bytes, capacity, 1);
    all.length += fread(all.bytes + all.length, 1, capacity - all.length, file);
    if (ferror(file)) fail("%s: %s", path, strerror(errno));
  }
  fclose(file);
  return all;
}

static bool has_at(text t, size_t at, const char *part) {
  return t.length - at >= strlen(part) && memcmp(t.bytes + at, part, strlen(part)) == 0;
}

text read_text(const char *path) {
  text all = read_bytes(path);
  if (has_at(all, 0, "\xFF\xFE") || has_at(all, 0, "\xFE\xFF")) {
    fail("%s: this is UTF-16; save it as UTF-8", path);
  }
  if (has_at(all, 0, "version https://git-lfs")) {
    fail("%s: this is a Git LFS pointer; `git lfs pull` fetches the file", path);
  }
  size_t kept = 0;
  for (size_t at = has_at(all, 0, "\xEF\xBB\xBF") ? 3 : 0; at < all.length; at++) {
    if (has_at(all, at, "\r\n")) continue;
    all.bytes[kept++] = (char)(all.bytes[at] == '\r' ? '\n' : all.bytes[at]);
  }
  return (text){all.bytes, kept};
}

json_t *read_json(const char *path) {
  text source = read_text(path);
  if (!source.length) fail("%s is empty", path);
  json_error_t error;
  json_t *json = json_loadb(source.bytes, source.length, 0, &error);
  free(source.bytes);
  if (!json) fail("%s:%d: cannot be read as JSON: %s", path, error.line, error.text);
  if (!json_is_object(json)) fail("%s: expected a JSON object", path);
  return json;
}

void write_text(text t, const char *path) {
  char *draft = formatted("%s.%ld.part", path, (long)getpid());
  FILE *file = fopen(draft, "wb");
  if (!file || fwrite(t.bytes, 1, t.length, file) < t.length || fflush(file) ||
      fsync(fileno(file)) || fclose(file) || rename(draft, path)) {
    int cause = errno;
    remove(draft);
    fail("%s: %s", path, strerror(cause));
  }
  free(draft);
}

json_t *member(const json_t *object, const char *path) {
  size_t length = strcspn(path, ".");
  json_t *found = json_object_getn(object, path, length);
  if (path[length]) return member(found, path + length + 1);
  return json_is_null(found) ? NULL : found;
}

void refuse_member(const char *file, const char *name, const json_t *value,
                   const char *expectation) {
  char shown[100] = "";
  size_t length = json_dumpb(value, shown, sizeof shown - 1, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
  fail("%s: %s is %s%s, but %s", file, name, value ? shown : "missing",
       length < sizeof shown ? "" : "...", expectation);
}
