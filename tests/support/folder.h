/* Runs a test in a scope and in an empty folder of its own, with ways to make files there. The test
 * fails if it leaves a file open. */
#ifndef TENON_TESTS_SUPPORT_FOLDER_H
#define TENON_TESTS_SUPPORT_FOLDER_H

#include <dirent.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "support/checks.h"

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)

static char own_folder[64];
static int descriptors_before;

static inline int count_files(const char *folder) {
  int count = 0;
  DIR *listing = opendir(folder);
  for (struct dirent *entry; listing && (entry = readdir(listing));)
    count += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
  if (listing) closedir(listing);
  return count;
}

static inline int enter_folder(void **state) {
  (void)snprintf(own_folder, sizeof own_folder, "files-XXXXXX");
  descriptors_before = count_files("/proc/self/fd");
  return !mkdtemp(own_folder) || chdir(own_folder) || open_scope(state);
}

static inline int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *at) {
  (void)facts, (void)kind, (void)at;
  return remove(path);
}

static inline int leave_folder(void **state) {
  return close_scope(state) | chdir("..") | nftw(own_folder, remove_one, 8, FTW_DEPTH | FTW_PHYS) |
         (count_files("/proc/self/fd") != descriptors_before);
}

/* The contents of a small file. */
typedef struct bytes {
  char data[2048];
  size_t length;
} bytes;

/* From a literal, which may hold zeros. */
#define BYTES(literal) ((bytes){literal, sizeof(literal) - 1})

static inline void append(bytes *to, const void *data, size_t length) {
  assert_true(length <= sizeof to->data - to->length);
  memcpy(to->data + to->length, data, length);
  to->length += length;
}

static inline void append_number(bytes *to, uint64_t number, size_t length) {
  append(to, &number, length);
}

/* Removing the old file first spares the wait for the disk that rewriting one brings. */
static inline void put_file(const char *path, bytes contents) {
  (void)remove(path);
  FILE *file = fopen(path, "wb");
  assert_non_null(file);
  assert_int_equal(fwrite(contents.data, 1, contents.length, file), contents.length);
  assert_int_equal(fclose(file), 0);
}

static inline void put_text(const char *path, const char *text) {
  bytes contents = {0};
  append(&contents, text, strlen(text));
  put_file(path, contents);
}

/* As much of the file as fits. */
static inline bytes get_file(const char *path) {
  bytes contents = {0};
  FILE *file = fopen(path, "rb");
  assert_non_null(file);
  contents.length = fread(contents.data, 1, sizeof contents.data, file);
  assert_int_equal(fclose(file), 0);
  return contents;
}

typedef struct pipe_end {
  int descriptor;
  char path[32];
} pipe_end;

static inline pipe_end end_of_pipe(int descriptor) {
  pipe_end end = {.descriptor = descriptor};
  (void)snprintf(end.path, sizeof end.path, "/dev/fd/%d", descriptor);
  return end;
}

/* The caller closes it. */
static inline pipe_end pipe_of(bytes contents) {
  int ends[2];
  assert_int_equal(pipe(ends), 0);
  assert_int_equal(write(ends[1], contents.data, contents.length), contents.length);
  close(ends[1]);
  return end_of_pipe(ends[0]);
}

#endif
