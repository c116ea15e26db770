/* Numbers and tensors in JSON, spelt as the schema spells them. */
#ifndef TENON_CLI_NUMBERS_H
#define TENON_CLI_NUMBERS_H

#include <jansson.h>
#include <tenon/tensor.h>

/* A bool, int, float or complex value; none for any other JSON. */
tn_value number_of(const json_t *json);
json_t *number_json(tn_value number);

static inline bool is_number(const json_t *json) {
  return number_of(json).tag != TN_TAG_NONE;
}

static inline double real_part(tn_value number) {
  return number.tag <= TN_TAG_INT ? (double)number.integer : number.real;
}

static inline double imaginary_part(tn_value number) {
  return number.tag == TN_TAG_COMPLEX ? number.parts[1] : 0;
}

static inline bool is_inexact(tn_dtype dtype) {
  return dtype >= TN_FLOAT16;
}

static inline bool is_complex(tn_dtype dtype) {
  return dtype >= TN_COMPLEX64;
}

/* By its name or a usual short one: "float32", "f32", "float", "torch.float32". Or TN_NO_DTYPE. */
tn_dtype dtype_named(const char *name);

/* That of {"tensor": lists, "dtype": name}; TN_NO_DTYPE for any other JSON. */
tn_dtype tensor_dtype_of(const json_t *json);

/* What a number, or nested lists of them, make. */
typedef struct outline {
  int32_t rank;
  int64_t sizes[TN_MAX_RANK];
  int64_t count;
  tn_dtype dtype;      /* as torch.tensor would choose it */
  const char *problem; /* why they make no tensor, or NULL */
} outline;

outline outline_of(const json_t *lists);

/* `lists` must have no problem. TN_NO_DTYPE stands for their own. */
tn_tensor *tensor_of(const json_t *lists, tn_dtype dtype);

/* The elements in a contiguous, untracked tensor of bool, int64, float64 or complex128. */
tn_tensor *widened(tn_tensor *tensor);

/* Of a widened tensor. */
tn_value element_of(const tn_tensor *wide, int64_t position);

/* Nested lists of the elements. */
json_t *elements_json(tn_tensor *tensor);

/* The index along each axis of a row-major position. */
json_t *index_json(tn_ints sizes, int64_t position);

#endif
