/* The parts of the reader of torch.save's checkpoints. Such a file is a zip archive of one folder,
 * with a pickle in data.pkl and the bytes of each storage in data/KEY. */
#ifndef TENON_IO_PYTORCH_H
#define TENON_IO_PYTORCH_H

#include "io/format.h"
#include "io/pickle.h"

extern const tni_format tni_pytorch_format;

typedef struct tni_pickled_tensor {
  tni_view view;
  const tni_pickled *key; /* the text that names its storage; NULL on the meta device */
  int64_t storage_bytes;
  bool conjugated, negated; /* PyTorch does these only when the elements are used */
  bool requires_grad, is_parameter;
  const tni_pickled *subclass, *attributes; /* NULL for a Tensor or Parameter */
  tn_error *refusal; /* for the caller to take over: why Tenon cannot hold the tensor */
} tni_pickled_tensor;

/* Whether `value` stands for a tensor of any kind, or for a storage. */
bool tni_is_pickled_tensor(const tni_pickled *value);

/* Checks that the tensor lies within the storage that the pickle claims. */
tn_error *tni_read_pickled_tensor(const tni_pickled *value, const char *name,
                                  tni_pickled_tensor *tensor);

/* TN_NO_DTYPE unless `value` is torch.float32 or another of the dtypes that Tenon has. */
tn_dtype tni_pickled_dtype(const tni_pickled *value);

/* Lists a tensor that has no refusal, if its storage is in the archive. */
tn_error *tni_list_pickled_tensor(tn_file *file, const char *name,
                                  const tni_pickled_tensor *tensor);

/* Gives `file` the tensors, metadata and structure of `root`. */
tn_error *tni_flatten_checkpoint(tn_file *file, const tni_pickled *root);

#endif
