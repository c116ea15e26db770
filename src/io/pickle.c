/* The pickle's stack machine, after the descriptions in Python's pickletools. */
#include "io/pickle.h"

#include <string.h>

#include "base/memory.h"
#include "io/raw_file.h"

enum { MOST_STEPS = 20 * 1000 * 1000, LOWEST_PROTOCOL = 2, HIGHEST_PROTOCOL = 5 };

enum opcode {
  MARK = '(',
  EMPTY_TUPLE = ')',
  STOP = '.',
  POP = '0',
  POP_MARK = '1',
  DUP = '2',
  BINBYTES = 'B',
  SHORT_BINBYTES = 'C',
  BINFLOAT = 'G',
  BININT = 'J',
  BININT1 = 'K',
  BININT2 = 'M',
  NONE = 'N',
  BINPERSID = 'Q',
  REDUCE = 'R',
  BINSTRING = 'T',
  SHORT_BINSTRING = 'U',
  BINUNICODE = 'X',
  EMPTY_LIST = ']',
  APPEND = 'a',
  BUILD = 'b',
  GLOBAL = 'c',
  APPENDS = 'e',
  BINGET = 'h',
  LONG_BINGET = 'j',
  BINPUT = 'q',
  LONG_BINPUT = 'r',
  SETITEM = 's',
  TUPLE = 't',
  SETITEMS = 'u',
  EMPTY_DICT = '}',
  PROTO = 0x80,
  NEWOBJ = 0x81,
  TUPLE1 = 0x85,
  TUPLE2 = 0x86,
  TUPLE3 = 0x87,
  NEWTRUE = 0x88,
  NEWFALSE = 0x89,
  LONG1 = 0x8a,
  LONG4 = 0x8b,
  SHORT_BINUNICODE = 0x8c,
  BINUNICODE8 = 0x8d,
  BINBYTES8 = 0x8e,
  EMPTY_SET = 0x8f,
  ADDITEMS = 0x90,
  FROZENSET = 0x91,
  NEWOBJ_EX = 0x92,
  STACK_GLOBAL = 0x93,
  MEMOIZE = 0x94,
  FRAME = 0x95,
  BYTEARRAY8 = 0x96,
};

/* The bytes of the number that follows an opcode. */
static const uint8_t operand_bytes[256] = {
    [BINBYTES] = 4,
    [SHORT_BINBYTES] = 1,
    [BINFLOAT] = 8,
    [BININT] = 4,
    [BININT1] = 1,
    [BININT2] = 2,
    [BINSTRING] = 4,
    [SHORT_BINSTRING] = 1,
    [BINUNICODE] = 4,
    [BINGET] = 1,
    [LONG_BINGET] = 4,
    [BINPUT] = 1,
    [LONG_BINPUT] = 4,
    [PROTO] = 1,
    [LONG1] = 1,
    [LONG4] = 4,
    [BINUNICODE8] = 8,
    [BINBYTES8] = 8,
    [SHORT_BINUNICODE] = 1,
    [FRAME] = 8,
    [BYTEARRAY8] = 8,
};

typedef struct pile {
  tni_pickled **values;
  size_t count, capacity;
} pile;

typedef struct machine {
  const char *start, *at, *end;
  const char *step; /* where the current one began */
  tni_arena *arena;
  pile stack; /* NULL is a mark */
  pile memo;  /* NULL where nothing was put */
  size_t memoised, spare;
} machine;

static tn_error *damaged(const machine *m, const char *problem) {
  return tni_fail(TN_ERROR_FILE, "its pickle is damaged at byte %td: %s", m->step - m->start,
                  problem);
}

static tn_error *too_few(const machine *m) {
  return damaged(m, "a step needs more values than there are, or a mark");
}

static tn_error *take(machine *m, uint64_t count, const char **bytes) {
  *bytes = m->at;
  if (count > (uint64_t)(m->end - m->at))
    return tni_fail(TN_ERROR_FILE, "its pickle is truncated, after %td bytes", m->end - m->start);
  m->at += count;
  return NULL;
}

static tn_error *add(pile *pile, tni_pickled *value) {
  if (!tni_reserve(&pile->values, &pile->capacity, pile->count + 1, sizeof(tni_pickled *)))
    return tni_out_of_memory();
  pile->values[pile->count++] = value;
  return NULL;
}

static tni_pickled *make(machine *m, tni_pickled value) {
  tni_pickled *made = tni_arena_take(m->arena, sizeof value);
  if (made) *made = value;
  return made;
}

static tn_error *push(machine *m, tni_pickled value) {
  tni_pickled *made = make(m, value);
  return made ? add(&m->stack, made) : tni_out_of_memory();
}

/* The top `count` values; NULL unless there are that many above the last mark. */
static tni_pickled **top(const machine *m, size_t count) {
  if (!m->stack.values || count > m->stack.count) return NULL;
  tni_pickled **values = m->stack.values + m->stack.count - count;
  for (size_t i = 0; i < count; i++)
    if (!values[i]) return NULL;
  return values;
}

/* Values that have left the stack, and last until the next push. */
typedef struct popped {
  tni_pickled **values; /* NULL if they were not there */
  size_t count;
} popped;

enum { TO_THE_MARK = 0 };

static popped pop(machine *m, size_t count) {
  if (count != TO_THE_MARK) {
    popped taken = {top(m, count), count};
    if (taken.values) m->stack.count -= count;
    return taken;
  }
  size_t first = m->stack.values ? m->stack.count : 0;
  while (first && m->stack.values[first - 1])
    first--;
  if (!first) return (popped){0};
  popped taken = {m->stack.values + first, m->stack.count - first};
  m->stack.count = first - 1;
  return taken;
}

static tn_error *extend(machine *m, tni_pickled *container, popped more) {
  if (!more.count) return NULL;
  size_t count = container->count + more.count;
  if (count > container->capacity) {
    size_t capacity = count + container->count;
    tni_pickled **items = tni_arena_take(m->arena, capacity * sizeof(tni_pickled *));
    if (!items) return tni_out_of_memory();
    if (container->count) memcpy(items, container->items, container->count * sizeof(tni_pickled *));
    container->items = items;
    container->capacity = (uint32_t)capacity;
  }
  memcpy(container->items + container->count, more.values, more.count * sizeof(tni_pickled *));
  container->count = (uint32_t)count;
  return NULL;
}

/* Replaces the top values with one that holds them. */
static tn_error *collect(machine *m, tni_pickled_kind kind, size_t count) {
  popped items = pop(m, count);
  if (!items.values) return too_few(m);
  tni_pickled container = {.kind = kind};
  TNI_TRY(extend(m, &container, items));
  return push(m, container);
}

/* Moves the top values into the list, dict or set below them. */
static tn_error *fill(machine *m, tni_pickled_kind kind, size_t count) {
  popped items = pop(m, count);
  tni_pickled **below = top(m, 1);
  if (!items.values || !below) return too_few(m);
  tni_pickled *container = *below;
  if (container->kind == TNI_PICKLED_OBJECT && kind != TNI_PICKLED_SET) {
    tni_pickled **part = &container->items[kind == TNI_PICKLED_LIST ? TNI_APPENDED : TNI_ENTRIES];
    if (!*part) *part = make(m, (tni_pickled){.kind = kind});
    if (!(container = *part)) return tni_out_of_memory();
  }
  bool fits = kind == TNI_PICKLED_DICT ? tni_pickled_is_mapping(container) && items.count % 2 == 0
                                       : container->kind == kind;
  return fits ? extend(m, container, items) : damaged(m, "items do not suit their container");
}

static tn_error *push_bytes(machine *m, tni_pickled_kind kind, uint64_t count) {
  const char *bytes;
  TNI_TRY(take(m, count, &bytes));
  return push(m, (tni_pickled){.kind = kind, .count = (uint32_t)count, .bytes = bytes});
}

static tn_error *push_integer(machine *m, tni_pickled_kind kind, int64_t integer) {
  return push(m, (tni_pickled){.kind = kind, .integer = integer});
}

static tn_error *push_long(machine *m, uint64_t count) {
  if (count > sizeof(int64_t)) return push_bytes(m, TNI_PICKLED_LONG, count);
  const char *bytes;
  TNI_TRY(take(m, count, &bytes));
  uint64_t sign = count ? UINT64_C(1) << (8 * count - 1) : 0;
  return push_integer(m, TNI_PICKLED_INT,
                      (int64_t)((tni_little_endian(bytes, (int)count) ^ sign) - sign));
}

static tn_error *push_float(machine *m, uint64_t reversed) {
  uint64_t bits = __builtin_bswap64(reversed);
  tni_pickled value = {.kind = TNI_PICKLED_FLOAT};
  memcpy(&value.real, &bits, sizeof bits);
  return push(m, value);
}

static tn_error *push_line(machine *m) {
  const char *end = memchr(m->at, '\n', (size_t)(m->end - m->at));
  TNI_TRY(push_bytes(m, TNI_PICKLED_TEXT, end ? (uint64_t)(end - m->at) : UINT64_MAX));
  m->at++;
  return NULL;
}

static tn_error *global(machine *m, bool in_lines) {
  for (int line = 0; in_lines && line < 2; line++)
    TNI_TRY(push_line(m));
  tni_pickled **texts = top(m, 2);
  if (!texts) return too_few(m);
  if (texts[0]->kind != TNI_PICKLED_TEXT || texts[1]->kind != TNI_PICKLED_TEXT)
    return damaged(m, "the name of a class or function is not text");
  return collect(m, TNI_PICKLED_GLOBAL, 2);
}

static tn_error *call(machine *m) {
  popped given = pop(m, 2);
  if (!given.values) return too_few(m);
  tni_pickled *parts[TNI_OBJECT_PARTS] = {given.values[0], given.values[1]};
  tni_pickled_kind callee = parts[TNI_CALLEE]->kind;
  if (callee != TNI_PICKLED_GLOBAL && callee != TNI_PICKLED_OBJECT)
    return damaged(m, "it calls what is no class or function");
  if (parts[TNI_ARGUMENTS]->kind != TNI_PICKLED_TUPLE)
    return damaged(m, "the arguments of a call are no tuple");
  tni_pickled object = {.kind = TNI_PICKLED_OBJECT};
  TNI_TRY(extend(m, &object, (popped){parts, TNI_OBJECT_PARTS}));
  TNI_TRY(tni_pickle_simplify(&object, m->arena, &m->spare));
  return push(m, object);
}

/* The record has two arguments: the tuple of the positional ones, and the dict of the others. */
static tn_error *call_with_keywords(machine *m) {
  TNI_TRY(collect(m, TNI_PICKLED_TUPLE, 2));
  return call(m);
}

static tn_error *build(machine *m) {
  tni_pickled **pair = top(m, 2);
  if (!pair) return too_few(m);
  bool has_state = pair[0]->kind == TNI_PICKLED_OBJECT || pair[0]->kind == TNI_PICKLED_ORDERED_DICT;
  if (!has_state || pair[0]->state) return damaged(m, "a state is given to what can take none");
  pair[0]->state = pair[1];
  m->stack.count--;
  return NULL;
}

static tn_error *put(machine *m, uint64_t index) {
  tni_pickled **value = top(m, 1);
  if (!value) return too_few(m);
  if (index > (uint64_t)(m->end - m->start) || index > MOST_STEPS)
    return damaged(m, "it numbers more values than it has");
  while (m->memo.count <= index)
    TNI_TRY(add(&m->memo, NULL));
  m->memoised += !m->memo.values[index];
  m->memo.values[index] = *value;
  return NULL;
}

static tn_error *get(machine *m, uint64_t index) {
  if (index >= m->memo.count || !m->memo.values[index])
    return damaged(m, "it refers to a value that it has not made");
  return add(&m->stack, m->memo.values[index]);
}

static tn_error *duplicate(machine *m) {
  tni_pickled **value = top(m, 1);
  if (!value) return too_few(m);
  return add(&m->stack, *value);
}

static tn_error *discard(machine *m, bool to_the_mark) {
  bool at_a_mark = m->stack.count && !m->stack.values[m->stack.count - 1];
  return pop(m, to_the_mark || at_a_mark ? TO_THE_MARK : 1).values ? NULL : too_few(m);
}

static tn_error *check_protocol(uint64_t protocol) {
  if (protocol >= LOWEST_PROTOCOL && protocol <= HIGHEST_PROTOCOL) return NULL;
  return tni_fail(TN_ERROR_FILE, "its pickle has protocol %d, and only %d to %d can be read",
                  (int)protocol, LOWEST_PROTOCOL, HIGHEST_PROTOCOL);
}

static tn_error *step(machine *m, uint8_t opcode, uint64_t operand) {
  switch (opcode) {
  case PROTO: return check_protocol(operand);
  case FRAME: return NULL;
  case MARK: return add(&m->stack, NULL);
  case POP:
  case POP_MARK: return discard(m, opcode == POP_MARK);
  case DUP: return duplicate(m);
  case BINPUT:
  case LONG_BINPUT: return put(m, operand);
  case MEMOIZE: return put(m, m->memoised);
  case BINGET:
  case LONG_BINGET: return get(m, operand);
  case NONE: return push(m, (tni_pickled){.kind = TNI_PICKLED_NONE});
  case NEWTRUE:
  case NEWFALSE: return push_integer(m, TNI_PICKLED_BOOL, opcode == NEWTRUE);
  case BININT: return push_integer(m, TNI_PICKLED_INT, (int32_t)operand);
  case BININT1:
  case BININT2: return push_integer(m, TNI_PICKLED_INT, (int64_t)operand);
  case LONG1:
  case LONG4: return push_long(m, operand);
  case BINFLOAT: return push_float(m, operand);
  case SHORT_BINSTRING:
  case BINSTRING:
  case SHORT_BINUNICODE:
  case BINUNICODE:
  case BINUNICODE8: return push_bytes(m, TNI_PICKLED_TEXT, operand);
  case SHORT_BINBYTES:
  case BINBYTES:
  case BINBYTES8: return push_bytes(m, TNI_PICKLED_BYTES, operand);
  case BYTEARRAY8: return push_bytes(m, TNI_PICKLED_BYTEARRAY, operand);
  case EMPTY_LIST: return push(m, (tni_pickled){.kind = TNI_PICKLED_LIST});
  case EMPTY_TUPLE: return push(m, (tni_pickled){.kind = TNI_PICKLED_TUPLE});
  case EMPTY_DICT: return push(m, (tni_pickled){.kind = TNI_PICKLED_DICT});
  case EMPTY_SET: return push(m, (tni_pickled){.kind = TNI_PICKLED_SET});
  case TUPLE1:
  case TUPLE2:
  case TUPLE3: return collect(m, TNI_PICKLED_TUPLE, (size_t)opcode - TUPLE1 + 1);
  case TUPLE: return collect(m, TNI_PICKLED_TUPLE, TO_THE_MARK);
  case FROZENSET: return collect(m, TNI_PICKLED_FROZENSET, TO_THE_MARK);
  case APPEND: return fill(m, TNI_PICKLED_LIST, 1);
  case APPENDS: return fill(m, TNI_PICKLED_LIST, TO_THE_MARK);
  case SETITEM: return fill(m, TNI_PICKLED_DICT, 2);
  case SETITEMS: return fill(m, TNI_PICKLED_DICT, TO_THE_MARK);
  case ADDITEMS: return fill(m, TNI_PICKLED_SET, TO_THE_MARK);
  case GLOBAL:
  case STACK_GLOBAL: return global(m, opcode == GLOBAL);
  case REDUCE:
  case NEWOBJ: return call(m);
  case NEWOBJ_EX: return call_with_keywords(m);
  case BUILD: return build(m);
  case BINPERSID: return collect(m, TNI_PICKLED_PERSISTENT, 1);
  default: return damaged(m, "torch.save writes no such opcode");
  }
}

static tn_error *finish(machine *m, tni_pickled **root) {
  if (m->stack.count != 1 || !m->stack.values[0] || m->at != m->end)
    return damaged(m, "it does not end with one value");
  *root = m->stack.values[0];
  return tni_pickle_measure(*root, (size_t)(m->end - m->start), m->arena);
}

static tn_error *run(machine *m, tni_pickled **root) {
  if (m->at != m->end && (uint8_t)*m->at != PROTO)
    return tni_fail(TN_ERROR_FILE, "its pickle is damaged, or has protocol 0 or 1; save it again "
                                   "without pickle_protocol");
  for (int steps = 0; steps < MOST_STEPS; steps++) {
    const char *operand;
    TNI_TRY(take(m, 1, &m->step));
    uint8_t opcode = (uint8_t)*m->step;
    if (opcode == STOP) return finish(m, root);
    TNI_TRY(take(m, operand_bytes[opcode], &operand));
    TNI_TRY(step(m, opcode, tni_little_endian(operand, operand_bytes[opcode])));
  }
  return tni_fail(TN_ERROR_FILE, "its pickle has more than %d steps; save long lists as tensors",
                  MOST_STEPS);
}

tn_error *tni_unpickle(const char *data, size_t length, tni_arena *arena, tni_pickled **root) {
  if (length > TNI_LONGEST_PICKLE) return tni_fail(TN_ERROR_FILE, "its pickle is over 1 GiB");
  machine m = {.start = data, .at = data, .end = data + length, .arena = arena, .spare = length};
  tn_error *error = run(&m, root);
  tni_free(m.stack.values);
  tni_free(m.memo.values);
  return error;
}
