/* Tensors by name, in the order in which they were added, with text by key beside them: what a file
 * of weights holds.
 *
 * A dictionary keeps its tensors whatever scope is open, and lasts until it is freed. Wherever one
 * is read, NULL counts as an empty one, so that a failed load needs no check of its own. Threads
 * may share one that none of them changes. Where a function takes `tn_error **error`, a failure is
 * stored there for the caller to release, or recorded on the scope if `error` is NULL. */
#ifndef TENON_DICT_H
#define TENON_DICT_H

#include <tenon/tensor.h>

typedef struct tn_dict tn_dict;

/* NULL after a failure. */
TN_API tn_dict *tn_dict_new(tn_error **error);
TN_API void tn_dict_free(tn_dict *dict);

/* These borrow, and give NULL past the end. */
TN_API int64_t tn_dict_count(const tn_dict *dict);
TN_API const char *tn_dict_name(const tn_dict *dict, int64_t index);
TN_API tn_tensor *tn_dict_at(const tn_dict *dict, int64_t index);

/* The tensor of that name, borrowed; NULL if there is none. */
TN_API tn_tensor *tn_dict_find(const tn_dict *dict, const char *name);

/* The same as a new reference. A missing name is an error, which suggests one that is there. */
TN_API tn_tensor *tn_dict_get(const tn_dict *dict, const char *name);

/* Adds `tensor` at the end, or puts it in the place of the one that has that name. */
TN_API tn_status tn_dict_set(tn_dict *dict, const char *name, tn_tensor *tensor, tn_error **error);

/* Returns whether there was such a tensor. Later ones move up. */
TN_API bool tn_dict_remove(tn_dict *dict, const char *name);

/* The metadata. The texts are borrowed until the key is set again, and NULL if there is none. */
TN_API int64_t tn_dict_metadata_count(const tn_dict *dict);
TN_API const char *tn_dict_metadata_key(const tn_dict *dict, int64_t index);
TN_API const char *tn_dict_metadata(const tn_dict *dict, const char *key);

/* Keeps a copy of `text`, or removes the key if that is NULL. */
TN_API tn_status tn_dict_set_metadata(tn_dict *dict, const char *key, const char *text,
                                      tn_error **error);

#endif
