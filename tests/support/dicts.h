/* Dictionaries that last as long as the test's scope, and assertions on files of tensors. */
#ifndef TENON_TESTS_SUPPORT_DICTS_H
#define TENON_TESTS_SUPPORT_DICTS_H

#include "support/folder.h"

typedef struct named {
  const char *name;
  tn_tensor *tensor;
} named;

#define DICT(...) dict_of((named[]){__VA_ARGS__, {0}})

static inline void free_dict(void *dict) {
  tn_dict_free(dict);
}

/* An empty tensor in the scope frees it. */
static inline tn_dict *scoped(tn_dict *dict) {
  tn_tensor_borrow(NULL, TN_UINT8, TN_INTS(0), NULL, free_dict, dict);
  return dict;
}

static inline tn_dict *dict_of(const named *rows) {
  tn_dict *dict = scoped(tn_dict_new(NULL));
  for (; rows->name; rows++)
    tn_dict_set(dict, rows->name, rows->tensor, NULL);
  return dict;
}

static inline tn_dict *loaded(const char *path) {
  return scoped(tn_load(path, NULL));
}

static inline tn_dict *loaded_from(bytes contents) {
  put_file("file", contents);
  return loaded("file");
}

/* `names` has a space between each two. */
static inline void assert_names(const tn_dict *dict, const char *names) {
  if (!dict) fail_msg("%s", tn_error_message(tn_scope_error(scope)));
  bytes found = {0};
  for (int64_t i = 0; i < tn_dict_count(dict); i++) {
    if (i) append(&found, " ", 1);
    append(&found, tn_dict_name(dict, i), strlen(tn_dict_name(dict, i)));
  }
  assert_string_equal(found.data, names);
}

static inline void assert_same_bits(tn_tensor *found, tn_tensor *expected) {
  assert_non_null(found);
  assert_int_equal(tn_tensor_dtype(found), tn_tensor_dtype(expected));
  assert_int_equal(tn_tensor_rank(found), tn_tensor_rank(expected));
  for (int32_t axis = 0; axis < tn_tensor_rank(found); axis++)
    assert_int_equal(tn_tensor_size(found, axis), tn_tensor_size(expected, axis));
  size_t length = (size_t)tn_tensor_numel(found) * tn_dtype_size(tn_tensor_dtype(found));
  assert_true(!length || memcmp(tn_tensor_data(tn_contiguous(found)),
                                tn_tensor_data(tn_contiguous(expected)), length) == 0);
}

static inline void assert_same_tensors(const tn_dict *found, const tn_dict *expected) {
  if (!found) fail_msg("%s", tn_error_message(tn_scope_error(scope)));
  assert_int_equal(tn_dict_count(found), tn_dict_count(expected));
  for (int64_t i = 0; i < tn_dict_count(expected); i++) {
    assert_string_equal(tn_dict_name(found, i), tn_dict_name(expected, i));
    assert_same_bits(tn_dict_at(found, i), tn_dict_at(expected, i));
  }
}

static inline void assert_refused_when_cut(void **state, bytes whole) {
  while (whole.length-- > 0) {
    assert_null(loaded_from(whole));
    assert_failed(state, TN_ERROR_FILE, whole.length ? "file: is truncated" : "file: is empty");
  }
}

/* Changes one to three bytes, again and again. The file must then be refused, in one line, or load
 * and be shown to `check`. */
static inline void load_mutations(void **state, bytes whole, void (*check)(const tn_dict *dict)) {
  static const char likely[] = "0123456789-,:[]{}\"'()\\\0\xff\x7f";
  unsigned seed = 1;
  int refused = 0;
  for (int round = 0; round < 3000; round++) {
    bytes file = whole;
    for (int changes = 1 + rand_r(&seed) % 3; changes > 0; changes--) {
      int pick = rand_r(&seed);
      file.data[(size_t)rand_r(&seed) % file.length] =
          pick % 2 ? likely[(size_t)pick / 2 % sizeof likely] : (char)(pick / 2);
    }
    put_file("file", file);
    tn_dict *dict = tn_load("file", NULL);
    assert_null(strchr(tn_error_message(tn_scope_error(*state)), '\n'));
    refused += !dict;
    if (dict)
      check(dict);
    else
      assert_failed(state, TN_ERROR_FILE, "file: ");
    tn_dict_free(dict);
  }
  assert_in_range(refused, 1000, 2999);
}

static inline void load_with_each_allocation_failing(void **state, const char *path,
                                                     const tn_dict *expected) {
  for (int64_t allowed = 0;; allowed++) {
    tni_fail_allocations_after(allowed);
    tn_dict *dict = tn_load(path, NULL);
    if (!tni_fail_allocations_after(-1)) {
      assert_same_tensors(scoped(dict), expected);
      return;
    }
    assert_null(dict);
    assert_failed(state, TN_ERROR_MEMORY, "memory");
  }
}

#endif
