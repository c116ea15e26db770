#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/system.h"

enum { MOST_LINKS = 40, FIRST_BLOCK = 1 << 16 };

static tn_error *cannot(const char *action, int code) {
  char room[128];
  return tni_fail(TN_ERROR_FILE, "cannot be %s: %s", action, strerror_r(code, room, sizeof room));
}

tn_error *tni_reader_open(tni_reader *reader, const char *path) {
  *reader = (tni_reader){open(path, O_RDONLY | O_CLOEXEC), -1, -1};
  if (reader->descriptor < 0) return cannot("read", errno);
  struct stat facts;
  if (fstat(reader->descriptor, &facts) == 0 && S_ISREG(facts.st_mode))
    reader->left = reader->size = facts.st_size;
  return NULL;
}

tn_error *tni_reader_read(tni_reader *reader, void *buffer, size_t bytes, size_t *got) {
  *got = 0;
  while (*got < bytes) {
    ssize_t count = read(reader->descriptor, (char *)buffer + *got, bytes - *got);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return cannot("read", errno);
    if (count > 0) *got += (size_t)count;
  }
  reader->left = reader->left >= (int64_t)*got ? reader->left - (int64_t)*got : -1;
  return NULL;
}

tn_error *tni_reader_gather(tni_reader *reader, size_t bytes, char **block, size_t *got) {
  size_t capacity = 0;
  size_t wanted;
  size_t arrived;
  *block = NULL;
  *got = 0;
  do {
    wanted = *got > FIRST_BLOCK ? *got : FIRST_BLOCK;
    if (wanted > bytes - *got) wanted = bytes - *got;
    if (!tni_reserve(block, &capacity, *got + wanted + 1, 1)) return tni_out_of_memory();
    TNI_TRY(tni_reader_read(reader, *block + *got, wanted, &arrived));
    *got += arrived;
  } while (arrived == wanted && *got < bytes);
  (*block)[*got] = '\0';
  return NULL;
}

tn_error *tni_reader_read_at(const tni_reader *reader, int64_t offset, void *buffer, size_t bytes,
                             size_t *got) {
  *got = 0;
  while (*got < bytes) {
    ssize_t count =
        pread(reader->descriptor, (char *)buffer + *got, bytes - *got, offset + (int64_t)*got);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return cannot("read", errno);
    if (count > 0) *got += (size_t)count;
  }
  return NULL;
}

tn_error *tni_reader_spool(tni_reader *reader, const void *start, size_t bytes) {
  tni_writer spool = {.descriptor = memfd_create("tenon", MFD_CLOEXEC)};
  if (spool.descriptor < 0) return cannot("read", errno);
  char block[FIRST_BLOCK];
  size_t got = sizeof block;
  tn_error *error = tni_writer_write(&spool, start, bytes);
  while (!error && got == sizeof block) {
    error = tni_reader_read(reader, block, sizeof block, &got);
    if (!error) error = tni_writer_write(&spool, block, got);
  }
  close(reader->descriptor);
  reader->descriptor = spool.descriptor;
  reader->size = tni_reader_size_now(reader);
  return error;
}

int64_t tni_reader_size_now(const tni_reader *reader) {
  struct stat facts;
  return fstat(reader->descriptor, &facts) == 0 && S_ISREG(facts.st_mode) ? facts.st_size : -1;
}

void tni_reader_close(tni_reader *reader) {
  if (reader->descriptor >= 0) close(reader->descriptor);
}

/* Replaces the last part of `path`, or all of it if `name` is absolute. */
static tn_error *step_to(char *path, const char *name) {
  const char *slash = name[0] == '/' ? NULL : strrchr(path, '/');
  size_t kept = slash ? (size_t)(slash + 1 - path) : 0;
  if (kept + strlen(name) >= TNI_LONGEST_PATH) return cannot("written", ENAMETOOLONG);
  memcpy(path + kept, name, strlen(name) + 1);
  return NULL;
}

/* Unlike realpath, this follows a link to a file that does not exist yet. */
static tn_error *follow_links(char *path) {
  for (int links = 0; links < MOST_LINKS; links++) {
    char next[TNI_LONGEST_PATH];
    ssize_t length = readlink(path, next, sizeof next - 1);
    if (length < 0) return NULL;
    next[length] = '\0';
    TNI_TRY(step_to(path, next));
  }
  return cannot("written", ELOOP);
}

static tn_error *open_draft(tni_writer *writer, mode_t permissions) {
  char name[32];
  tni_text text = tni_text_in(name, sizeof name);
  tni_text_add(&text, ".tenon-%016" PRIx64, tni_entropy());
  memcpy(writer->draft, writer->target, sizeof writer->draft);
  TNI_TRY(step_to(writer->draft, name));
  writer->descriptor = open(writer->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
  return writer->descriptor < 0 ? cannot("written", errno) : NULL;
}

tn_error *tni_writer_open(tni_writer *writer, const char *path) {
  *writer = (tni_writer){.descriptor = -1};
  struct stat old;
  bool exists = stat(path, &old) == 0;
  /* A pipe or device cannot be replaced, nor a deleted file, which /dev/stdout may lead to. */
  if (exists && (!S_ISREG(old.st_mode) || old.st_nlink == 0)) {
    writer->descriptor = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    return writer->descriptor < 0 ? cannot("written", errno) : NULL;
  }
  /* Renaming would replace even a file that is protected from writing. */
  if (exists && access(path, W_OK) != 0) return cannot("written", errno);
  TNI_TRY(step_to(writer->target, path));
  TNI_TRY(follow_links(writer->target));
  TNI_TRY(open_draft(writer, exists ? old.st_mode & 0777 : 0666));
  /* This undoes the umask. Some file systems have no permissions, so it may fail. */
  if (exists) (void)fchmod(writer->descriptor, old.st_mode & 0777);
  return NULL;
}

tn_error *tni_writer_write(tni_writer *writer, const void *data, size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    ssize_t count = write(writer->descriptor, (const char *)data + done, bytes - done);
    if (count < 0 && errno != EINTR) return cannot("written", errno);
    if (count > 0) done += (size_t)count;
  }
  return NULL;
}

tn_error *tni_writer_close(tni_writer *writer, tn_error *error) {
  bool drafted = writer->draft[0] != '\0';
  if (!error && drafted && fsync(writer->descriptor) != 0) error = cannot("written", errno);
  if (close(writer->descriptor) != 0 && !error) error = cannot("written", errno);
  if (!error && drafted && rename(writer->draft, writer->target) != 0)
    error = cannot("written", errno);
  if (error && drafted) unlink(writer->draft);
  return error;
}
