/* An IDX file is two zero bytes, a byte for the element type, a byte for the rank, each size as
 * 32 big-endian bits, and then the elements. */
#include "idx.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { UNSIGNED_BYTES = 0x08, MAX_BYTES = 1 << 30 };

typedef struct reader {
  gzFile file;
  char path[PATH_MAX];
} reader;

static bool refuse(const reader *in, const char *problem) {
  fprintf(stderr, "%s: %s\n", in->path, problem);
  return false;
}

/* Why zlib stopped short, or `otherwise` if it merely reached the end. */
static const char *read_problem(const reader *in, const char *otherwise) {
  int code = Z_OK;
  gzerror(in->file, &code);
  switch (code) {
  case Z_OK: return otherwise;
  case Z_ERRNO: return strerror(errno);
  case Z_BUF_ERROR: return "the file is truncated";
  case Z_MEM_ERROR: return "out of memory";
  default: return "the compressed data is damaged";
  }
}

static bool read_exactly(const reader *in, void *buffer, int count) {
  if (gzread(in->file, buffer, (unsigned)count) == count) return true;
  return refuse(in, read_problem(in, "the file is truncated"));
}

/* Reading past the data also makes zlib verify its checksum. */
static bool read_end(const reader *in) {
  if (gzgetc(in->file) >= 0) return refuse(in, "there is more data than the header says");
  const char *problem = read_problem(in, NULL);
  return !problem || refuse(in, problem);
}

static bool read_sizes(const reader *in, tn_ints item_sizes, int64_t *sizes) {
  unsigned char word[4];
  if (!read_exactly(in, word, sizeof word)) return false;
  if (word[0] != 0 || word[1] != 0 || word[2] != UNSIGNED_BYTES) {
    return refuse(in, "not an IDX file of unsigned bytes");
  }
  if (word[3] != item_sizes.count + 1) {
    fprintf(stderr, "%s: expected rank %d, found %d\n", in->path, item_sizes.count + 1, word[3]);
    return false;
  }
  for (int axis = 0; axis <= item_sizes.count; axis++) {
    if (!read_exactly(in, word, sizeof word)) return false;
    sizes[axis] = (int64_t)word[0] << 24 | word[1] << 16 | word[2] << 8 | word[3];
    if (axis > 0 && sizes[axis] != item_sizes.data[axis - 1]) {
      fprintf(stderr, "%s: expected size %lld on axis %d, found %lld\n", in->path,
              (long long)item_sizes.data[axis - 1], axis, (long long)sizes[axis]);
      return false;
    }
  }
  return true;
}

static tn_tensor *read_tensor(const reader *in, tn_ints item_sizes) {
  int64_t sizes[TN_MAX_RANK] = {0};
  if (!read_sizes(in, item_sizes, sizes)) return NULL;
  int64_t bytes = sizes[0];
  for (int axis = 0; axis < item_sizes.count; axis++) {
    bytes *= item_sizes.data[axis];
  }
  if (bytes == 0 || bytes > MAX_BYTES) {
    refuse(in, bytes == 0 ? "there are no items" : "the header claims more than 1 GiB of data");
    return NULL;
  }
  void *data = malloc((size_t)bytes);
  if (!data) refuse(in, "out of memory");
  if (!data || !read_exactly(in, data, (int)bytes) || !read_end(in)) {
    free(data);
    return NULL;
  }
  return tn_tensor_borrow(data, TN_UINT8, (tn_ints){sizes, item_sizes.count + 1}, NULL, free, data);
}

tn_tensor *idx_read(const char *folder, const char *split, const char *kind, tn_ints item_sizes) {
  reader in;
  int length = snprintf(in.path, sizeof in.path, "%s/%s-%s.gz", folder, split, kind);
  if (length < 0 || (size_t)length >= sizeof in.path) {
    fprintf(stderr, "%s: %s\n", folder, strerror(ENAMETOOLONG));
    return NULL;
  }
  bool has_suffix = access(in.path, F_OK) == 0;
  if (!has_suffix) in.path[(size_t)length - strlen(".gz")] = '\0';
  in.file = gzopen(in.path, "rb");
  if (!in.file) {
    fprintf(stderr, "%s%s: %s\n", in.path, has_suffix ? "" : "[.gz]", strerror(errno));
    return NULL;
  }
  tn_tensor *tensor = read_tensor(&in, item_sizes);
  gzclose(in.file);
  return tensor;
}
