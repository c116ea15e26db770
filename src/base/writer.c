#include "base/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system.h"

enum { MOST_LINKS = 40, COPIED_AT_ONCE = 1 << 14 };

static tn_error *unwritable(int code) {
  return tni_cannot_be("written", code);
}

/* Returns an errno, or 0. */
static int write_all(int descriptor, int64_t offset, const char *data, size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    ssize_t count = offset == TNI_NEXT
                        ? write(descriptor, data + done, bytes - done)
                        : pwrite(descriptor, data + done, bytes - done, offset + (int64_t)done);
    if (count < 0 && errno != EINTR) return errno;
    if (count > 0) done += (size_t)count;
  }
  return 0;
}

/* The handlers of signals are the program's. So this thread blocks the two that a write can raise,
 * and takes back the one that it did. */
static tn_error *write_quietly(int descriptor, int64_t offset, const void *data, size_t bytes) {
  sigset_t signals;
  sigset_t before;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, &before);
  int code = write_all(descriptor, offset, data, bytes);
  if (code == EPIPE || code == EFBIG) {
    sigdelset(&signals, code == EPIPE ? SIGXFSZ : SIGPIPE);
    sigtimedwait(&signals, NULL, &(struct timespec){0});
  }
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return code ? unwritable(code) : NULL;
}

static tn_error *copy_rest(const tni_reader *from, int to) {
  char block[COPIED_AT_ONCE];
  for (size_t got = sizeof block; got == sizeof block;) {
    TNI_TRY(tni_reader_read(from, TNI_NEXT, block, sizeof block, &got));
    TNI_TRY(write_quietly(to, TNI_NEXT, block, got));
  }
  return NULL;
}

static tn_error *open_in_memory(int *descriptor) {
  *descriptor = memfd_create("tenon", MFD_CLOEXEC);
  return *descriptor < 0 ? tni_cannot_be("held in memory", errno) : NULL;
}

tn_error *tni_spool(tni_reader *reader, const void *start, size_t bytes) {
  int spool;
  TNI_TRY(open_in_memory(&spool));
  tn_error *error = write_quietly(spool, TNI_NEXT, start, bytes);
  if (!error) error = copy_rest(reader, spool);
  tni_reader_close(reader);
  reader->descriptor = spool;
  return error;
}

/* Replaces the last part of `path`, or all of it if `name` is absolute. */
static tn_error *step_to(char *path, const char *name) {
  const char *slash = name[0] == '/' ? NULL : strrchr(path, '/');
  size_t kept = slash ? (size_t)(slash + 1 - path) : 0;
  if (kept + strlen(name) >= TNI_LONGEST_PATH) return unwritable(ENAMETOOLONG);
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
  return unwritable(ELOOP);
}

static int open_folder(const tni_writer *writer, int flags, mode_t permissions) {
  char folder[TNI_LONGEST_PATH];
  memcpy(folder, writer->draft, sizeof folder);
  tn_error_release(step_to(folder, ".")); /* which is shorter than the draft's name */
  return open(folder, flags | O_CLOEXEC, permissions);
}

/* The one path to a file without a name. */
static tni_phrase path_of(int descriptor) {
  tni_phrase path;
  tni_text text = tni_text_in(path.text, sizeof path.text);
  tni_text_add(&text, "/proc/self/fd/%d", descriptor);
  return path;
}

static tn_error *open_draft(tni_writer *writer, mode_t permissions) {
  char name[32];
  tni_text text = tni_text_in(name, sizeof name);
  tni_text_add(&text, ".tenon-%016" PRIx64, tni_entropy());
  memcpy(writer->draft, writer->target, sizeof writer->draft);
  TNI_TRY(step_to(writer->draft, name));
  writer->descriptor = open_folder(writer, O_TMPFILE | O_WRONLY, permissions);
  if (writer->descriptor >= 0) {
    if (access(path_of(writer->descriptor).text, F_OK) == 0) return NULL;
    close(writer->descriptor);
  }
  writer->named = true;
  writer->descriptor = open(writer->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
  return writer->descriptor < 0 ? unwritable(errno) : NULL;
}

/* As far as the user and the file system allow. The same permissions would shut out the old owner,
 * or let in another group, if those changed. */
static void inherit_access(int descriptor, const struct stat *old) {
  (void)fchmod(descriptor, old->st_mode & 0777); /* which undoes the umask */
  if (fchown(descriptor, old->st_uid, old->st_gid) != 0)
    (void)!fchown(descriptor, (uid_t)-1, old->st_gid);
}

tn_error *tni_writer_open(tni_writer *writer, const char *path) {
  *writer = (tni_writer){.descriptor = -1, .sink = -1};
  struct stat old;
  bool exists = stat(path, &old) == 0;
  if (!exists && errno == ENAMETOOLONG) return unwritable(errno);
  /* Whoever sent standard output to a file has it open, and may have written to it already. */
  if (exists && S_ISREG(old.st_mode) && strcmp(path, "/dev/stdout") == 0) {
    writer->descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    return writer->descriptor < 0 ? unwritable(errno) : NULL;
  }
  /* A pipe or device cannot be replaced, nor a deleted file, which /dev/fd may lead to. */
  if (exists && (!S_ISREG(old.st_mode) || old.st_nlink == 0)) {
    writer->descriptor = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    return writer->descriptor < 0 ? unwritable(errno) : NULL;
  }
  /* Renaming would replace even a file that is protected from writing. */
  if (exists && access(path, W_OK) != 0) return unwritable(errno);
  TNI_TRY(step_to(writer->target, path));
  TNI_TRY(follow_links(writer->target));
  TNI_TRY(open_draft(writer, exists ? old.st_mode & 0777 : 0666));
  if (exists) inherit_access(writer->descriptor, &old);
  return NULL;
}

tn_error *tni_writer_allow_offsets(tni_writer *writer) {
  if (writer->draft[0]) return NULL;
  int spool;
  TNI_TRY(open_in_memory(&spool));
  writer->sink = writer->descriptor;
  writer->descriptor = spool;
  return NULL;
}

tn_error *tni_writer_write(tni_writer *writer, int64_t offset, const void *data, size_t bytes) {
  return write_quietly(writer->descriptor, offset, data, bytes);
}

static tn_error *close_stream(tni_writer *writer, tn_error *error) {
  if (writer->sink >= 0) {
    tni_reader spool = {writer->descriptor};
    if (!error && lseek(spool.descriptor, 0, SEEK_SET) != 0) error = unwritable(errno);
    if (!error) error = copy_rest(&spool, writer->sink);
    tni_reader_close(&spool);
    writer->descriptor = writer->sink;
  }
  return close(writer->descriptor) != 0 && !error ? unwritable(errno) : error;
}

/* A link cannot replace a file, so the draft takes its own name first. */
static tn_error *settle_draft(tni_writer *writer) {
  if (fsync(writer->descriptor) != 0) return unwritable(errno);
  if (!writer->named && linkat(AT_FDCWD, path_of(writer->descriptor).text, AT_FDCWD, writer->draft,
                               AT_SYMLINK_FOLLOW) != 0)
    return unwritable(errno);
  writer->named = true;
  return NULL;
}

/* Makes the new name outlast a power cut. The old file is gone by now, so this may not fail. */
static void settle_folder(const tni_writer *writer) {
  int folder = open_folder(writer, O_RDONLY | O_DIRECTORY, 0);
  if (folder < 0) return;
  (void)fsync(folder);
  close(folder);
}

tn_error *tni_writer_close(tni_writer *writer, tn_error *error) {
  if (!writer->draft[0]) return close_stream(writer, error);
  if (!error) error = settle_draft(writer);
  if (close(writer->descriptor) != 0 && !error) error = unwritable(errno);
  if (!error && rename(writer->draft, writer->target) != 0) error = unwritable(errno);
  if (!error) settle_folder(writer);
  if (error && writer->named) unlink(writer->draft);
  return error;
}
