#include "io/shards.h"

#include <string.h>

#include "base/memory.h"
#include "io/file.h"
#include "io/json.h"

/* The state is a table of the open shards by name, and a listing's place is a row of it. */
static tn_file *shard_at(const tn_file *index, int64_t place) {
  const tni_table *shards = index->state;
  return shards->rows[place].value;
}

static bool recognises(const tn_file *file) {
  return *tni_raw_text(&file->raw) == '{';
}

/* Only the name is judged. In Hugging Face's cache, every file is a link to another folder. */
static bool stays_inside(const char *name) {
  if (!*name || *name == '/') return false;
  for (const char *part = name; *part; part += *part == '/') {
    size_t length = strcspn(part, "/");
    if (length == 2 && strncmp(part, "..", 2) == 0) return false;
    part += length;
  }
  return true;
}

static tn_error *open_shard(const tn_file *index, const char *name, tn_file **shard) {
  if (!stays_inside(name))
    return tni_fail(TN_ERROR_FILE, "its shard '%s' is not inside its folder", name);
  const char *slash = strrchr(index->path, '/');
  tni_text path = {0};
  tni_text_add(&path, "%.*s%s", slash ? (int)(slash + 1 - index->path) : 0, index->path, name);
  tn_error *error = tni_text_is_whole(&path) ? tni_file_open_shard(path.data, index->options, shard)
                                             : tni_out_of_memory();
  tni_text_free(&path);
  return error ? tni_error_about("in a shard", error) : NULL;
}

static tn_error *find_shard(tn_file *index, const char *name, int64_t *place) {
  tni_table *shards = index->state;
  tni_row *row = tni_table_add(shards, name);
  if (!row) return tni_out_of_memory();
  *place = row - shards->rows;
  if (row->value) return NULL;
  tn_file *shard = NULL;
  TNI_TRY(open_shard(index, name, &shard));
  row->value = shard;
  return NULL;
}

static tn_error *adopt(tn_file *index, const tni_listing *listing, int64_t place) {
  if (listing->refusal)
    return tni_file_refuse(index, listing->name, tni_error_retain(listing->refusal));
  return tni_file_add(index, listing->name, &listing->view, place);
}

static tn_error *list_mapped(tn_file *index, const char *name, const char *shard) {
  if (!shard)
    return tni_fail(TN_ERROR_FILE, "is damaged: the shard of '%s' is not a file's name", name);
  int64_t place = 0;
  TNI_TRY(find_shard(index, shard, &place));
  const tni_row *row = tni_table_find(&shard_at(index, place)->listings, name);
  if (row) return adopt(index, row->value, place);
  return tni_fail(TN_ERROR_FILE, "is inconsistent: its shard '%s' has no tensor '%s'", shard, name);
}

/* The first text for a key holds. */
static tn_error *add_metadata(tn_file *index, const char *key, const char *text) {
  tn_error *error = NULL;
  if (!tn_dict_metadata(index->contents, key))
    tn_dict_set_metadata(index->contents, key, text, &error);
  return error;
}

/* A shard's metadata, and any of its tensors that the index leaves out. */
static tn_error *list_rest(tn_file *index, const json_t *map, int64_t place) {
  const tn_file *shard = shard_at(index, place);
  for (size_t i = 0; i < shard->listings.count; i++)
    if (!json_object_get(map, shard->listings.rows[i].name))
      TNI_TRY(adopt(index, shard->listings.rows[i].value, place));
  for (int64_t i = 0; i < tn_dict_metadata_count(shard->contents); i++) {
    const char *key = tn_dict_metadata_key(shard->contents, i);
    if (strcmp(key, TN_STRUCTURE_KEY) == 0) continue; /* which tells of this shard alone */
    TNI_TRY(add_metadata(index, key, tn_dict_metadata(shard->contents, key)));
  }
  return NULL;
}

/* What is not a string, such as "total_size", is given as JSON. */
static tn_error *add_value(tn_file *index, const char *key, const json_t *value) {
  if (json_is_string(value)) return add_metadata(index, key, json_string_value(value));
  tni_text text = {0};
  tn_error *error = tni_text_add_json(&text, value, 0)
                        ? add_metadata(index, key, tni_text_string(&text))
                        : tni_out_of_memory();
  tni_text_free(&text);
  return error;
}

static tn_error *take_index(tn_file *index, const json_t *object) {
  json_t *map = json_object_get(object, "weight_map");
  if (!json_is_object(map))
    return tni_fail(TN_ERROR_FILE,
                    "is JSON, but not the index of a sharded model: it has no \"weight_map\"");
  const char *key;
  json_t *value;
  json_object_foreach(map, key, value) TNI_TRY(list_mapped(index, key, json_string_value(value)));
  json_t *metadata = json_object_get(object, "metadata");
  json_object_foreach(metadata, key, value) TNI_TRY(add_value(index, key, value));
  const tni_table *shards = index->state;
  for (size_t place = 0; place < shards->count; place++)
    TNI_TRY(list_rest(index, map, (int64_t)place));
  index->format_name = shards->count ? shard_at(index, 0)->format_name : index->format_name;
  return NULL;
}

static tn_error *list_tensors(tn_file *index) {
  if (index->is_shard) return tni_fail(TN_ERROR_FILE, "is JSON, and holds no tensors itself");
  if (!(index->state = tni_allocate_zeroed(1, sizeof(tni_table)))) return tni_out_of_memory();
  int64_t offset = tni_raw_mark_bytes(&index->raw);
  json_t *object;
  TNI_TRY(tni_read_json(&index->raw, "the index", offset, (uint64_t)(index->raw.size - offset),
                        &object));
  tn_error *error = take_index(index, object);
  json_decref(object);
  return error;
}

static tn_error *read_tensor(tn_file *index, const tni_listing *listing, tn_tensor **tensor) {
  tn_file *shard = shard_at(index, listing->place);
  shard->sharing = index->sharing;
  return tni_file_read(shard, listing->name, tensor);
}

static void close_shards(void *state) {
  tni_table *shards = state;
  for (size_t i = 0; i < shards->count; i++)
    tn_file_close(shards->rows[i].value);
  tni_table_free(shards);
  tni_free(shards);
}

const tni_format tni_shards_format = {
    .name = "safetensors", /* until the first shard says */
    .recognises = recognises,
    .open = list_tensors,
    .read = read_tensor,
    .close = close_shards,
};
