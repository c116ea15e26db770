/* What the code that tenon_add_operators generates is made of. Programs call that code, and have no
 * need of anything here.
 *
 * A module is the text of some operators, with their loops already compiled. The library compiles
 * the text on first use, against the built-in operators alone, and takes each loop whose
 * fingerprint is the one that it expects. Any other formula is interpreted, so a module keeps
 * working with a later library. A module must stay in memory from then on. */
#ifndef TENON_MODULE_H
#define TENON_MODULE_H

#include <stddef.h>
#include <tenon/call.h>

typedef struct tn_module_file {
  const char *name;
  const char *text;
  size_t length;
} tn_module_file;

/* The fingerprint stands for all that the two functions assume, as well as what they compute. */
typedef struct tn_module_loop {
  uint64_t fingerprint;
  bool (*loop)(char *const *data, uint32_t repeated, int64_t count);
  void (*sweep)(char *output, const char *input, int64_t count); /* for a scan, or NULL */
} tn_module_loop;

typedef struct tn_module_loops {
  const char *isa; /* as tn_isa names it */
  int32_t count;
  const tn_module_loop *loops;
} tn_module_loops;

/* How a field of an options struct holds its argument. */
typedef enum tn_option_kind {
  TN_OPTION_TENSOR = 0,
  TN_OPTION_BOOL = 1,
  TN_OPTION_OPTIONAL_BOOL = 2,
  TN_OPTION_INT = 3,
  TN_OPTION_FLOAT = 4,
  TN_OPTION_NUMBER = 5, /* a double, which counts as an int if it is whole */
  TN_OPTION_STRING = 6,
  TN_OPTION_NAME = 7, /* a word that, unless NULL, replaces a later option for the same parameter */
  TN_OPTION_DTYPE = 8,
  TN_OPTION_GENERATOR = 9,
  TN_OPTION_INTS = 10,
  TN_OPTION_FLOATS = 11,
  TN_OPTION_TENSORS = 12,
  TN_OPTION_VALUE = 13
} tn_option_kind;

typedef struct tn_option {
  uint16_t offset;
  int8_t param; /* -1 for `out` */
  uint8_t kind;
} tn_option;

/* A typed function. */
typedef struct tn_module_function {
  const char *name;           /* for messages */
  const char *entry, *suffix; /* the operator's own name, and "" or that of its overload */
  bool in_place;
  int32_t
      result_tag; /* TN_TAG_TENSOR, TN_TAG_TENSORS, TN_TAG_INTS, or TN_TAG_NONE for a tn_value */
  int32_t result_count;
  uint32_t option_count;
  const tn_option *options;
} tn_module_function;

typedef struct tn_module {
  uint32_t field_count; /* TN_MODULE_FIELDS */
  void *state;          /* NULL at first, and then the library's */
  int32_t file_count;
  const tn_module_file *files;
  int32_t isa_count;
  const tn_module_loops *const *loops; /* for each instruction set */
  int32_t function_count;
  const tn_module_function *functions;
} tn_module;
#define TN_MODULE_FIELDS 7

/* Calls function `index` as the built-in typed functions call theirs. `args` has room for every
 * parameter, and holds those that are not options. `results` has room for what the function gives.
 */
TN_API void tn_module_call(tn_module *module, int32_t index, tn_value *args, const void *options,
                           void *results);

/* As tn_define, for the operators of `module`. It may be called again, to take back names that have
 * since passed to other operators. */
TN_API const tn_op *tn_module_define(tn_module *module, tn_error **error);

/* How many of the module's loops this library could not take, and so interprets; -1 after a
 * failure, which is recorded on the scope. */
TN_API int32_t tn_module_interpreted(tn_module *module);

/* A list as an argument: with a negative count, it is absent. */
static inline tn_value tn_value_optional_list(tn_value list) {
  return list.count < 0 ? tn_value_of_tag(TN_TAG_NONE) : list;
}

#endif
