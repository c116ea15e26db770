/* From a JPEG file to what a classifier takes. */
#ifndef RESNET_PHOTO_H
#define RESNET_PHOTO_H

#include <tenon/tenon.h>

typedef struct preparation {
  int side;                  /* of the square in the middle that is kept */
  double crop;               /* the share of the shorter side that the square covers */
  const char *interpolation; /* a mode of tn_interpolate */
  double mean[3], deviation[3];
} preparation;

/* float32 [1, 3, side, side]. If the file cannot be used, says why and returns NULL. */
tn_tensor *photo_prepare(const char *path, const preparation *how);

#endif
