/* The values that operators take and return. */
#ifndef TENON_VALUE_H
#define TENON_VALUE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <tenon/dtype.h>

typedef struct tn_tensor tn_tensor;
typedef struct tn_generator tn_generator;

/* Borrowed lists. */
typedef struct tn_ints {
  const int64_t *data;
  int32_t count;
} tn_ints;

typedef struct tn_floats {
  const double *data;
  int32_t count;
} tn_floats;

typedef struct tn_tensors {
  tn_tensor *const *data;
  int32_t count;
} tn_tensors;

/* What an optional number holds when it is absent. */
#define TN_NO_INT INT64_MIN
#define TN_NO_FLOAT NAN

/* The initialiser of an optional list of `item` that is absent. Its address is not NULL, so that
 * the slip `.dim = 0`, which C takes for a null pointer, can be told from it and refused. */
#define TN_NO_LIST(item)                                                                           \
  { (item const *)(const void *)"", -1 }

typedef enum tn_tag {
  TN_TAG_NONE = 0,
  TN_TAG_TENSOR = 1,
  TN_TAG_BOOL = 2, /* 0 or 1, in `integer` */
  TN_TAG_INT = 3,
  TN_TAG_FLOAT = 4,
  TN_TAG_COMPLEX = 5,
  TN_TAG_STRING = 6, /* also an enum's value and a device's name */
  TN_TAG_DTYPE = 7,  /* a tn_dtype, in `integer` */
  TN_TAG_GENERATOR = 8,
  TN_TAG_INTS = 9, /* an empty list of any of the three tags serves for the others */
  TN_TAG_FLOATS = 10,
  TN_TAG_TENSORS = 11
} tn_tag;

/* Any argument or result: 24 bytes, with the payload at offset 8. All zeros is "none". */
typedef struct tn_value {
  int32_t tag;
  int32_t count; /* of a list */
  union {
    int64_t integer;
    double real;
    double parts[2]; /* real and imaginary */
    const char *string;
    tn_tensor *tensor;
    tn_generator *generator;
    const int64_t *ints;
    const double *floats;
    tn_tensor *const *tensors;
  };
} tn_value;

static inline tn_value tn_value_of_tag(tn_tag tag) {
  tn_value value;
  value.tag = tag;
  value.count = 0;
  value.parts[0] = value.parts[1] = 0;
  return value;
}

/* NULL gives none. */
static inline tn_value tn_value_tensor(tn_tensor *tensor) {
  tn_value value = tn_value_of_tag(tensor ? TN_TAG_TENSOR : TN_TAG_NONE);
  value.tensor = tensor;
  return value;
}

static inline tn_value tn_value_bool(bool truth) {
  tn_value value = tn_value_of_tag(TN_TAG_BOOL);
  value.integer = truth;
  return value;
}

static inline tn_value tn_value_int(int64_t integer) {
  tn_value value = tn_value_of_tag(TN_TAG_INT);
  value.integer = integer;
  return value;
}

static inline tn_value tn_value_float(double real) {
  tn_value value = tn_value_of_tag(TN_TAG_FLOAT);
  value.real = real;
  return value;
}

static inline tn_value tn_value_complex(double real, double imaginary) {
  tn_value value = tn_value_of_tag(TN_TAG_COMPLEX);
  value.parts[0] = real;
  value.parts[1] = imaginary;
  return value;
}

/* NULL gives none. */
static inline tn_value tn_value_string(const char *string) {
  tn_value value = tn_value_of_tag(string ? TN_TAG_STRING : TN_TAG_NONE);
  value.string = string;
  return value;
}

/* TN_NO_DTYPE gives none. */
static inline tn_value tn_value_dtype(tn_dtype dtype) {
  tn_value value = tn_value_of_tag(dtype == TN_NO_DTYPE ? TN_TAG_NONE : TN_TAG_DTYPE);
  value.integer = dtype;
  return value;
}

/* NULL gives none. */
static inline tn_value tn_value_generator(tn_generator *generator) {
  tn_value value = tn_value_of_tag(generator ? TN_TAG_GENERATOR : TN_TAG_NONE);
  value.generator = generator;
  return value;
}

static inline tn_value tn_value_ints(const int64_t *ints, int32_t count) {
  tn_value value = tn_value_of_tag(TN_TAG_INTS);
  value.ints = ints;
  value.count = count;
  return value;
}

static inline tn_value tn_value_floats(const double *floats, int32_t count) {
  tn_value value = tn_value_of_tag(TN_TAG_FLOATS);
  value.floats = floats;
  value.count = count;
  return value;
}

static inline tn_value tn_value_tensors(tn_tensor *const *tensors, int32_t count) {
  tn_value value = tn_value_of_tag(TN_TAG_TENSORS);
  value.tensors = tensors;
  value.count = count;
  return value;
}

static inline tn_value tn_value_of_ints(tn_ints list) {
  return tn_value_ints(list.data, list.count);
}

static inline tn_value tn_value_of_floats(tn_floats list) {
  return tn_value_floats(list.data, list.count);
}

static inline tn_value tn_value_of_tensors(tn_tensors list) {
  return tn_value_tensors(list.data, list.count);
}

static inline tn_value tn_value_itself(tn_value value) {
  return value;
}

#ifdef __cplusplus
// clang-format off
static inline tn_value tn_value_of(tn_value x) { return x; }
static inline tn_value tn_value_of(tn_tensor *x) { return tn_value_tensor(x); }
static inline tn_value tn_value_of(tn_ints x) { return tn_value_of_ints(x); }
static inline tn_value tn_value_of(tn_floats x) { return tn_value_of_floats(x); }
static inline tn_value tn_value_of(tn_tensors x) { return tn_value_of_tensors(x); }
static inline tn_value tn_value_of(const char *x) { return tn_value_string(x); }
static inline tn_value tn_value_of(bool x) { return tn_value_bool(x); }
static inline tn_value tn_value_of(int x) { return tn_value_int(x); }
static inline tn_value tn_value_of(long x) { return tn_value_int(x); }
static inline tn_value tn_value_of(long long x) { return tn_value_int(x); }
static inline tn_value tn_value_of(double x) { return tn_value_float(x); }
// clang-format on
#else
static inline tn_value tn_value_of_complex(double _Complex number) {
  union {
    double _Complex number;
    double parts[2];
  } both = {number};
  return tn_value_complex(both.parts[0], both.parts[1]);
}

/* The value of a tensor, number, list or string, by its C type. In C11, `true` is an int. */
// clang-format off
#define tn_value_of(x)                                                                             \
  _Generic((x),                                                                                    \
    tn_value: tn_value_itself,                                                                     \
    tn_tensor *: tn_value_tensor,                                                                  \
    void *: tn_value_tensor,                                                                       \
    tn_ints: tn_value_of_ints,                                                                     \
    tn_floats: tn_value_of_floats,                                                                 \
    tn_tensors: tn_value_of_tensors,                                                               \
    char *: tn_value_string,                                                                       \
    const char *: tn_value_string,                                                                 \
    bool: tn_value_bool,                                                                           \
    float: tn_value_float,                                                                         \
    double: tn_value_float,                                                                        \
    long double: tn_value_float,                                                                   \
    float _Complex: tn_value_of_complex,                                                           \
    double _Complex: tn_value_of_complex,                                                          \
    char: tn_value_int, signed char: tn_value_int, unsigned char: tn_value_int,                    \
    short: tn_value_int, unsigned short: tn_value_int,                                             \
    int: tn_value_int, unsigned: tn_value_int,                                                     \
    long: tn_value_int, unsigned long: tn_value_int,                                               \
    long long: tn_value_int, unsigned long long: tn_value_int)(x)
// clang-format on

/* Lists written in place, which live to the end of the enclosing block: TN_INTS(-1, 784). */
#define TN_LIST_OF(list, item, ...)                                                                \
  ((list){(item[]){__VA_ARGS__}, (int32_t)(sizeof((item[]){__VA_ARGS__}) / sizeof(item))})
#define TN_INTS(...) TN_LIST_OF(tn_ints, int64_t, __VA_ARGS__)
#define TN_FLOATS(...) TN_LIST_OF(tn_floats, double, __VA_ARGS__)
#define TN_TENSORS(...) TN_LIST_OF(tn_tensors, tn_tensor *, __VA_ARGS__)
#define TN_EMPTY_INTS ((tn_ints){(int64_t[]){0}, 0})
#endif

#endif
