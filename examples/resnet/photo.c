#include "photo.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <turbojpeg.h>

static const double MOST_PIXELS = 1 << 28;

static void *complain(const char *path, const char *problem) {
  fprintf(stderr, "%s: %s\n", path, problem);
  return NULL;
}

static unsigned char *read_file(const char *path, size_t *bytes) {
  FILE *file = fopen(path, "rb");
  if (!file) return complain(path, strerror(errno));
  struct stat facts;
  unsigned char *data = NULL;
  if (fstat(fileno(file), &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_size == 0)
    complain(path, "this is empty, or is not a file");
  else if ((data = malloc((size_t)facts.st_size)))
    *bytes = fread(data, 1, (size_t)facts.st_size, file);
  else
    complain(path, strerror(errno));
  fclose(file);
  return data;
}

/* uint8 [1, height, width, 3]. */
static tn_tensor *decode(tjhandle decoder, const char *path, unsigned char *data, size_t bytes) {
  int width = 0;
  int height = 0;
  if (tjDecompressHeader(decoder, data, bytes, &width, &height) != 0)
    return complain(path, tjGetErrorStr2(decoder));
  if ((double)width * height > MOST_PIXELS) return complain(path, "it has over 2^28 pixels");
  tn_tensor *pixels = tn_empty(TN_INTS(1, height, width, 3), .dtype = TN_UINT8);
  if (!tn_tensor_error(pixels) && tjDecompress2(decoder, data, bytes, tn_tensor_data(pixels), width,
                                                0, height, TJPF_RGB, TJFLAG_STOPONWARNING) != 0)
    return complain(path, tjGetErrorStr2(decoder));
  return pixels;
}

static tn_tensor *read_jpeg(const char *path) {
  size_t bytes = 0;
  unsigned char *data = read_file(path, &bytes);
  if (!data) return NULL;
  tjhandle decoder = tjInitDecompress();
  tn_tensor *pixels =
      decoder ? decode(decoder, path, data, bytes) : complain(path, tjGetErrorStr2(NULL));
  tjDestroy(decoder);
  free(data);
  return pixels;
}

static tn_tensor *for_each_channel(const double *values) {
  return tn_to(tn_tensor_copy_of(values, TN_FLOAT64, TN_INTS(3, 1, 1)), TN_FLOAT32);
}

/* The sizes are rounded as timm rounds them. */
tn_tensor *photo_prepare(const char *path, const preparation *how) {
  tn_tensor *image = read_jpeg(path);
  if (!image || tn_tensor_error(image)) return image;
  int64_t height = tn_tensor_size(image, 1);
  int64_t width = tn_tensor_size(image, 2);
  int64_t shorter = height < width ? height : width;
  int64_t wanted = (int64_t)(how->side / how->crop);
  height = height * wanted / shorter;
  width = width * wanted / shorter;
  if ((double)width * (double)height > MOST_PIXELS)
    return complain(path, "it would have over 2^28 pixels once resized");
  image = tn_interpolate(tn_permute(image, TN_INTS(0, 3, 1, 2)), .size = TN_INTS(height, width),
                         .mode = how->interpolation, .antialias = true);
  image = tn_narrow(image, 2, llrint((double)(height - how->side) / 2), how->side);
  image = tn_narrow(image, 3, llrint((double)(width - how->side) / 2), how->side);
  return tn_div(tn_sub(tn_div(image, 255), for_each_channel(how->mean)),
                for_each_channel(how->deviation));
}
