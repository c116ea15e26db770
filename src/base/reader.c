#include "base/reader.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

tn_error *tni_cannot_be(const char *action, int code) {
  char room[128];
  return tni_fail(TN_ERROR_FILE, "cannot be %s: %s", action, strerror_r(code, room, sizeof room));
}

tn_error *tni_reader_open(tni_reader *reader, const char *path) {
  reader->descriptor = open(path, O_RDONLY | O_CLOEXEC);
  return reader->descriptor < 0 ? tni_cannot_be("read", errno) : NULL;
}

int64_t tni_reader_size(const tni_reader *reader) {
  struct stat facts;
  return fstat(reader->descriptor, &facts) == 0 && S_ISREG(facts.st_mode) ? facts.st_size : -1;
}

tn_error *tni_reader_read(const tni_reader *reader, int64_t offset, void *buffer, size_t bytes,
                          size_t *got) {
  *got = 0;
  while (*got < bytes) {
    char *to = (char *)buffer + *got;
    ssize_t count = offset == TNI_NEXT
                        ? read(reader->descriptor, to, bytes - *got)
                        : pread(reader->descriptor, to, bytes - *got, offset + (int64_t)*got);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return tni_cannot_be("read", errno);
    if (count > 0) *got += (size_t)count;
  }
  return NULL;
}

void tni_reader_close(tni_reader *reader) {
  if (reader->descriptor >= 0) close(reader->descriptor);
}

bool tni_is_folder(const char *path) {
  struct stat facts;
  return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

tn_error *tni_list_folder(const char *path, tni_table *names) {
  DIR *folder = opendir(path);
  if (!folder) return tni_cannot_be("read", errno);
  tn_error *error = NULL;
  for (const struct dirent *entry; !error && (entry = readdir(folder));)
    if (entry->d_name[0] != '.' && !tni_table_add(names, entry->d_name))
      error = tni_out_of_memory();
  closedir(folder);
  return error;
}
