/* One walk over a checkpoint's values, which names its tensors, gathers its plain values as
 * metadata, and writes its structure as docs/files.md specifies. */
#include <string.h>

#include "base/memory.h"
#include "io/json.h"
#include "io/pytorch.h"
#include "io/pytorch_plain.h"

/* Each name repeats the keys above it, so together they can be far longer than the pickle. */
enum { MOST_NAME_BYTES = 256 << 20, STRUCTURE_VERSION = 1 };

typedef struct walk {
  tn_file *file;
  tni_text path;
  size_t name_bytes;
  bool has_subclass;
  tni_table tensors;  /* the pickled value of each name */
  tni_table metadata; /* the text of each key; NULL where two values disagree about it */
} walk;

/* Where a value stands. `walk->path` starts with its name. */
typedef struct place {
  size_t length;
  bool is_root;
  bool is_quiet; /* nothing here becomes metadata */
} place;

static place quietly(place at) {
  at.is_quiet = true;
  return at;
}

static void return_to(walk *w, place at) {
  w->path.length = at.length;
  if (w->path.capacity) w->path.data[at.length] = '\0';
}

static tn_error *enter(walk *w, place at, const char *part, size_t length, place *inner) {
  return_to(w, at);
  tni_text_add(&w->path, "%s%.*s", at.is_root ? "" : ".", (int)length, part);
  *inner = (place){w->path.length, false, at.is_quiet};
  return tni_text_is_whole(&w->path) ? NULL : tni_out_of_memory();
}

static tn_error *enter_word(walk *w, place at, const char *word, place *inner) {
  return enter(w, at, word, strlen(word), inner);
}

static tn_error *enter_number(walk *w, place at, int64_t number, place *inner) {
  char digits[sizeof "-9223372036854775808"];
  tni_text text = tni_text_in(digits, sizeof digits);
  tni_text_add(&text, "%lld", (long long)number);
  return enter_word(w, at, digits, inner);
}

/* A key that is neither text nor an int goes by its position. */
static tn_error *enter_key(walk *w, place at, const tni_pickled *key, int64_t position,
                           place *inner) {
  if (tni_is_clean_text(key)) return enter(w, at, key->bytes, key->count, inner);
  return enter_number(w, at, key->kind == TNI_PICKLED_INT ? key->integer : position, inner);
}

/* `*name` lasts until the walk moves on. */
static tn_error *name_of(walk *w, place at, const char *of_the_root, const char **name) {
  return_to(w, at);
  *name = at.is_root ? of_the_root : tni_text_string(&w->path);
  w->name_bytes += at.length;
  if (w->name_bytes <= MOST_NAME_BYTES) return NULL;
  return tni_fail(TN_ERROR_FILE, "the names of its values would fill over %d MiB",
                  MOST_NAME_BYTES >> 20);
}

static tn_error *note(walk *w, place at, const char *text) {
  const char *key;
  TNI_TRY(name_of(w, at, "value", &key));
  tni_row *row = tni_table_find(&w->metadata, key);
  if (!row) {
    row = tni_table_add(&w->metadata, key);
    return row && (row->value = tni_copy_text(text)) ? NULL : tni_out_of_memory();
  }
  if (row->value && strcmp(row->value, text) != 0) {
    tni_free(row->value);
    row->value = NULL;
  }
  return NULL;
}

static tn_error *note_plain(walk *w, place at, const tni_pickled *value) {
  tni_text text = {0};
  tn_error *error =
      tni_add_plain_text(&text, value) ? note(w, at, tni_text_string(&text)) : tni_out_of_memory();
  tni_text_free(&text);
  return error;
}

/* Where a node goes: under `key` in an object, or else at the end of an array. Nodes join their
 * parents before they are filled, so the root owns all that a failure leaves. */
typedef struct slot {
  json_t *parent;
  const char *key;
} slot;

static tn_error *put(slot to, json_t *node) {
  int status = to.key ? json_object_set_new(to.parent, to.key, node)
                      : json_array_append_new(to.parent, node);
  return status == 0 ? NULL : tni_out_of_memory();
}

static tn_error *visit(walk *w, const tni_pickled *value, place at, slot to);

static tn_error *visit_items(walk *w, const tni_pickled *sequence, place at, slot to) {
  json_t *list = json_array();
  TNI_TRY(put(to, list));
  for (uint32_t i = 0; i < sequence->count; i++) {
    place inner;
    TNI_TRY(enter_number(w, at, i, &inner));
    TNI_TRY(visit(w, sequence->items[i], inner, (slot){list, NULL}));
  }
  return NULL;
}

static tn_error *visit_entries(walk *w, const tni_pickled *mapping, place at, slot to) {
  json_t *list = json_array();
  TNI_TRY(put(to, list));
  for (uint32_t i = 0; i < mapping->count; i += 2) {
    slot pair = {json_array(), NULL};
    TNI_TRY(put((slot){list, NULL}, pair.parent));
    place inner;
    place of_key;
    TNI_TRY(enter_key(w, at, mapping->items[i], i / 2, &inner));
    TNI_TRY(enter_word(w, quietly(inner), "key", &of_key));
    TNI_TRY(visit(w, mapping->items[i], of_key, pair));
    TNI_TRY(visit(w, mapping->items[i + 1], inner, pair));
  }
  return NULL;
}

/* An object's attributes are named as if it were the dict of them. */
static tn_error *visit_state(walk *w, const tni_pickled *state, place at, json_t *node) {
  if (!state || state->kind == TNI_PICKLED_NONE) return NULL;
  return visit(w, state, tni_pickled_is_mapping(state) ? at : quietly(at), (slot){node, "state"});
}

static tn_error *start_object(const tni_pickled *named, slot to, json_t **node) {
  *node = json_pack("{ss}", "object", tni_pickled_name(named).text);
  return put(to, *node);
}

static tn_error *visit_object(walk *w, const tni_pickled *object, place at, slot to) {
  json_t *node;
  TNI_TRY(start_object(object, to, &node));
  if (!at.is_quiet) {
    char label[sizeof(tni_phrase) + 2];
    tni_text text = tni_text_in(label, sizeof label);
    tni_text_add(&text, "<%s>", tni_pickled_name(object).text);
    TNI_TRY(note(w, at, label));
  }
  if (object->kind != TNI_PICKLED_OBJECT) return NULL;
  const tni_pickled *appended = object->items[TNI_APPENDED];
  const tni_pickled *entries = object->items[TNI_ENTRIES];
  place arguments;
  TNI_TRY(enter_word(w, quietly(at), "args", &arguments));
  TNI_TRY(visit_items(w, object->items[TNI_ARGUMENTS], arguments, (slot){node, "args"}));
  TNI_TRY(visit_state(w, object->state, at, node));
  if (appended) TNI_TRY(visit_items(w, appended, at, (slot){node, "items"}));
  return entries ? visit_entries(w, entries, at, (slot){node, "entries"}) : NULL;
}

/* A dict that also keeps its entries as attributes reaches one tensor twice by one name. */
static tn_error *claim_name(walk *w, const char *name, const tni_pickled *value, bool *is_new) {
  tni_row *row = tni_table_add(&w->tensors, name);
  if (!row) return tni_out_of_memory();
  *is_new = !row->value;
  if (*is_new) row->value = (void *)value;
  if (row->value == value) return NULL;
  return tni_fail(TN_ERROR_FILE, "two tensors would both be named '%s'; rename a key of either",
                  name);
}

static tn_error *put_tensor(const char *name, const tni_pickled_tensor *tensor, slot to) {
  return put(to, json_pack("{ss so* so*}", "tensor", name, "requires_grad",
                           tensor->requires_grad ? json_true() : NULL, "parameter",
                           tensor->is_parameter ? json_true() : NULL));
}

static tn_error *visit_tensor(walk *w, const tni_pickled *value, place at, slot to) {
  const char *name;
  bool is_new;
  tni_pickled_tensor tensor;
  json_t *node;
  TNI_TRY(name_of(w, at, "tensor", &name));
  TNI_TRY(claim_name(w, name, value, &is_new));
  TNI_TRY(tni_read_pickled_tensor(value, name, &tensor));
  if (tensor.refusal) {
    if (is_new) TNI_TRY(tni_file_refuse(w->file, name, tensor.refusal));
    if (!is_new) tn_error_release(tensor.refusal);
    return start_object(value, to, &node);
  }
  if (is_new) TNI_TRY(tni_list_pickled_tensor(w->file, name, &tensor));
  if (!tensor.subclass) return put_tensor(name, &tensor, to);
  /* What its elements mean is for the subclass to say, so it does not pass for a tensor. */
  w->has_subclass = true;
  TNI_TRY(start_object(tensor.subclass, to, &node));
  slot arguments = {json_array(), NULL};
  TNI_TRY(put((slot){node, "args"}, arguments.parent));
  TNI_TRY(put_tensor(name, &tensor, arguments));
  return visit_state(w, tensor.attributes, at, node);
}

static const char *const container_tags[TNI_PICKLED_PERSISTENT + 1] = {
    [TNI_PICKLED_TUPLE] = "tuple",     [TNI_PICKLED_SIZE] = "size",
    [TNI_PICKLED_SET] = "set",         [TNI_PICKLED_FROZENSET] = "frozenset",
    [TNI_PICKLED_DICT] = "dict",       [TNI_PICKLED_ORDERED_DICT] = "ordered_dict",
    [TNI_PICKLED_COUNTER] = "counter",
};

static tn_error *visit(walk *w, const tni_pickled *value, place at, slot to) {
  if (!at.is_quiet && tni_has_plain_text(value)) {
    TNI_TRY(note_plain(w, at, value));
    at = quietly(at);
  }
  if (tni_is_plain(value)) return put(to, tni_plain_node(value));
  if (tni_is_pickled_tensor(value)) return visit_tensor(w, value, at, to);
  if (value->kind == TNI_PICKLED_LIST) return visit_items(w, value, at, to);
  if (!container_tags[value->kind]) return visit_object(w, value, at, to);
  slot content = {json_object(), container_tags[value->kind]};
  TNI_TRY(put(to, content.parent));
  if (!tni_pickled_is_mapping(value)) return visit_items(w, value, at, content);
  TNI_TRY(visit_entries(w, value, at, content));
  return visit_state(w, value->state, quietly(at), content.parent);
}

/* Whether the names of the tensors say all that the structure does. */
static bool is_flat(const walk *w, const tni_pickled *root) {
  if (root->kind != TNI_PICKLED_DICT && root->kind != TNI_PICKLED_ORDERED_DICT) return false;
  for (uint32_t i = 0; i < root->count; i += 2)
    if (!tni_is_clean_text(root->items[i]) || !tni_is_pickled_tensor(root->items[i + 1]))
      return false;
  return w->tensors.count == root->count / 2 && !w->has_subclass;
}

static tn_error *hand_over(walk *w, const tni_pickled *root, const json_t *document) {
  tni_text structure = {0};
  bool whole = tni_text_add_json(&structure, document, JSON_COMPACT);
  w->file->structure = structure.data;
  if (!whole) return tni_out_of_memory();
  tn_error *error = NULL;
  for (size_t i = 0; !error && i < w->metadata.count; i++) {
    const tni_row *row = &w->metadata.rows[i];
    tn_dict_set_metadata(w->file->contents, row->name, row->value, &error);
  }
  if (!error && !is_flat(w, root))
    tn_dict_set_metadata(w->file->contents, TN_STRUCTURE_KEY, structure.data, &error);
  return error;
}

static tn_error *refuse_whole_model(const tni_pickled *root) {
  if (root->kind != TNI_PICKLED_OBJECT || !tni_pickled_find(root->state, "_parameters") ||
      !tni_pickled_find(root->state, "_modules"))
    return NULL;
  return tni_fail(TN_ERROR_FILE,
                  "holds a whole pickled model, of the class %s, which only its own code can "
                  "rebuild; in PyTorch, save model.state_dict() instead",
                  tni_pickled_name(root).text);
}

tn_error *tni_flatten_checkpoint(tn_file *file, const tni_pickled *root) {
  TNI_TRY(refuse_whole_model(root));
  json_t *document = json_pack("{si}", "version", STRUCTURE_VERSION);
  if (!document) return tni_out_of_memory();
  walk w = {.file = file};
  tn_error *error = visit(&w, root, (place){.is_root = true}, (slot){document, "value"});
  if (!error) error = hand_over(&w, root, document);
  json_decref(document);
  for (size_t i = 0; i < w.metadata.count; i++)
    tni_free(w.metadata.rows[i].value);
  tni_table_free(&w.metadata);
  tni_table_free(&w.tensors);
  tni_text_free(&w.path);
  return error;
}
