/* Reading a Python pickle, of protocol 2 to 5, as data. Nothing that it names is looked up or
 * called: a call becomes a record of what would have been called, and with what. */
#ifndef TENON_IO_PICKLE_H
#define TENON_IO_PICKLE_H

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

typedef enum tni_pickled_kind {
  TNI_PICKLED_NONE,
  TNI_PICKLED_BOOL,
  TNI_PICKLED_INT,
  TNI_PICKLED_FLOAT,
  TNI_PICKLED_CYCLE, /* where an object's parts led back to what holds them */

  /* These have `bytes`. */
  TNI_PICKLED_LONG, /* beyond int64, in little-endian two's complement */
  TNI_PICKLED_TEXT, /* not yet known to be UTF-8 */
  TNI_PICKLED_BYTES,
  TNI_PICKLED_BYTEARRAY,

  /* These have `items`. */
  TNI_PICKLED_COMPLEX,
  TNI_PICKLED_LIST,
  TNI_PICKLED_TUPLE,
  TNI_PICKLED_SIZE,
  TNI_PICKLED_SET,
  TNI_PICKLED_FROZENSET,
  TNI_PICKLED_DICT, /* this and the next two: keys and values in turn */
  TNI_PICKLED_ORDERED_DICT,
  TNI_PICKLED_COUNTER,
  TNI_PICKLED_GLOBAL,     /* the texts of a module and of a name in it */
  TNI_PICKLED_OBJECT,     /* the parts below */
  TNI_PICKLED_PERSISTENT, /* the identifier of something outside the pickle */
} tni_pickled_kind;

/* An object's callee, and the tuple that it would be called with. Then a list of what would be
 * appended to the result, and a dict of what would be set in it, either of which may be NULL. */
enum { TNI_CALLEE, TNI_ARGUMENTS, TNI_APPENDED, TNI_ENTRIES, TNI_OBJECT_PARTS };

typedef struct tni_pickled {
  tni_pickled_kind kind;
  struct {
    uint8_t height; /* 0 until it is known */
    uint8_t opened; /* 0 unless it is being measured */
    uint32_t weight;
  } measure;
  uint32_t count, capacity; /* of the bytes or items */
  union {
    int64_t integer;
    double real;
    const char *bytes; /* not terminated */
    struct tni_pickled **items;
  };
  struct tni_pickled *state; /* of an object or an ordered dict; NULL if it has none */
} tni_pickled;

enum { TNI_LONGEST_PICKLE = 1 << 30, TNI_DEEPEST_PICKLE = 128 };

/* The values live in `arena` and in `data`. They may share parts, but can be walked as a tree: it
 * has no cycle, is at most TNI_DEEPEST_PICKLE deep, and is in proportion to `length`. */
tn_error *tni_unpickle(const char *data, size_t length, tni_arena *arena, tni_pickled **root);

static inline bool tni_pickled_has_items(const tni_pickled *value) {
  return value->kind >= TNI_PICKLED_COMPLEX;
}

static inline bool tni_pickled_is_mapping(const tni_pickled *value) {
  return value->kind >= TNI_PICKLED_DICT && value->kind <= TNI_PICKLED_COUNTER;
}

bool tni_pickled_says(const tni_pickled *value, const char *text);
bool tni_pickled_names(const tni_pickled *value, const char *module, const char *name);

/* The value of a text key; NULL if there is none, or if `mapping` is NULL or no mapping. */
const tni_pickled *tni_pickled_find(const tni_pickled *mapping, const char *key);

/* "module.name", of a global or of an object's callee, in characters that are safe to print. */
tni_phrase tni_pickled_name(const tni_pickled *value);

/* The steps of tni_unpickle. */

/* Turns `call`, a new object, into the value that it makes, if it is one of the calls that spell a
 * container or a plain value. Bytes that it decodes are taken from `*spare`. */
tn_error *tni_pickle_simplify(tni_pickled *call, tni_arena *arena, size_t *spare);

/* Checks the bounds, and cuts the cycles that pass through an object. */
tn_error *tni_pickle_measure(tni_pickled *root, size_t length, tni_arena *arena);

#endif
