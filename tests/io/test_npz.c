/* .npz files, made here byte by byte from the description of zip archives. tests/conformance
 * compares with NumPy. */
#include "io/archive.h"
#include "support/dicts.h"

typedef struct member {
  const char *name;
  bytes contents;
  bool deflated;
  /* If these are not zero, the archive says so instead of the truth. */
  uint32_t size, packed_size;
  uint16_t method, flags;
} member;

#define ARCHIVE(...) archive_of((member[]){__VA_ARGS__, {0}})

static bytes array(const char *descr, const char *shape) {
  bytes file = BYTES("\x93NUMPY\1\0\x46\0");
  file.length +=
      (size_t)snprintf(file.data + file.length, 80,
                       "{'descr': '%3s', 'fortran_order': True, 'shape': (%-18s)}", descr, shape);
  append(&file, "\0\1\0\2\0\3\1\4", 8);
  return file;
}

#define SHORTS array(">i2", "2, 2")

static uint32_t checksum(const bytes *contents) {
  uint32_t sum = UINT32_MAX;
  for (size_t bit = 0; bit < 8 * contents->length; bit++)
    sum = sum >> 1 ^ ((sum ^ (uint8_t)contents->data[bit / 8] >> bit % 8) & 1 ? 0xedb88320 : 0);
  return ~sum;
}

/* Deflate allows a block that is not compressed. */
static bytes pack(const member *one) {
  if (!one->deflated) return one->contents;
  bytes packed = BYTES("\1");
  append_number(&packed, one->contents.length, 2);
  append_number(&packed, ~one->contents.length, 2);
  append(&packed, one->contents.data, one->contents.length);
  return packed;
}

/* The fields that come both before a member and in the list at the end. */
static void append_fields(bytes *to, const member *one) {
  append_number(to, 20, 2);
  append_number(to, one->flags, 2);
  append_number(to, one->method ? one->method : 8 * one->deflated, 2);
  append_number(to, 0, 4);
  append_number(to, checksum(&one->contents), 4);
  append_number(to, one->packed_size ? one->packed_size : pack(one).length, 4);
  append_number(to, one->size ? one->size : one->contents.length, 4);
  append_number(to, strlen(one->name), 4);
}

static bytes archive_of(const member *members) {
  bytes file = {0};
  bytes list = {0};
  uint64_t count = 0;
  for (const member *one = members; one->name; one++, count++) {
    append(&list, "PK\1\2\24\3", 6);
    append_fields(&list, one);
    append(&list, (char[10]){0}, 10);
    append_number(&list, file.length, 4);
    append(&list, one->name, strlen(one->name));
    append(&file, "PK\3\4", 4);
    append_fields(&file, one);
    append(&file, one->name, strlen(one->name));
    bytes packed = pack(one);
    append(&file, packed.data, packed.length);
  }
  size_t list_at = file.length;
  append(&file, list.data, list.length);
  append(&file, "PK\5\6\0\0\0\0", 8);
  append_number(&file, count << 16 | count, 4);
  append_number(&file, list.length, 4);
  append_number(&file, list_at, 6);
  return file;
}

static bytes pair(void) {
  return ARCHIVE({.name = "z.npy", .contents = SHORTS},
                 {.name = "layer/é.npy", .contents = SHORTS, .deflated = true});
}

static void has_the_shorts(const tn_dict *dict) {
  for (int64_t i = 0; i < tn_dict_count(dict); i++)
    assert_values(tn_dict_at(dict, i), 1, 3, 2, 260);
}

static void reads_stored_and_deflated_arrays(void **state) {
  (void)state;
  pipe_end end = pipe_of(pair());
  tn_dict *dicts[] = {loaded_from(pair()), loaded(end.path)};
  close(end.descriptor);
  for (size_t i = 0; i < TNI_COUNT_OF(dicts); i++) {
    assert_names(dicts[i], "z layer/é");
    has_the_shorts(dicts[i]);
  }
  assert_names(loaded_from(archive_of(&(member){0})), "");
}

static void gives_the_bytes_of_what_is_no_array(void **state) {
  (void)state;
  tn_dict *dict =
      loaded_from(ARCHIVE({.name = "folder/"}, {.name = "A.NPY", .contents = SHORTS},
                          {.name = "__MACOSX/._A.NPY", .contents = BYTES("\0\5\26\7")},
                          {.name = "bare", .contents = SHORTS},
                          {.name = "notes.txt", .contents = BYTES("ab")}, {.name = "nothing"}));
  assert_names(dict, "A bare notes.txt nothing");
  assert_values(tn_dict_find(dict, "bare"), 1, 3, 2, 260);
  assert_values(tn_dict_find(dict, "notes.txt"), 'a', 'b');
  assert_int_equal(tn_tensor_numel(tn_dict_find(dict, "nothing")), 0);
}

static void says_what_is_wrong_with_a_member(void **state) {
  const struct {
    member member;
    const char *words;
  } cases[] = {
      {{"a.npy", .contents = SHORTS, .deflated = true, .size = 4000000000},
       "claims 4000000000 bytes"},
      {{"a.npy", .contents = SHORTS, .size = 9000, .packed_size = 9000},
       "which the file cannot hold"},
      {{"a.npy", .contents = SHORTS, .size = 9000}, "which the file cannot hold"},
      {{"a.npy", .contents = array("<i2", "9"), .deflated = true, .size = 98}, "member 'a.npy'"},
      {{"a.npy", .contents = array("<i2", "3"), .deflated = true, .size = 86}, "member 'a.npy'"},
      {{"a.npy", .contents = array("<f8", "1000000000000")},
       "a.npy: is truncated: f64[1000000000000] needs"},
      {{"a.npy", .contents = array("<i2", "3")},
       "a.npy: is inconsistent: it goes on after the i16[3]"},
      {{"a.npy", .contents = BYTES("1, 2, 3")}, "a.npy: is not a .npy file"},
      {{"a.npy", .contents = array("|O8", "1")}, "a.npy: holds pickled Python objects"},
      {{"a.npy", .contents = SHORTS, .flags = 1}, "'a.npy' is encrypted"},
      {{"a.npy", .contents = SHORTS, .method = 12}, "'a.npy' is compressed by method 12"},
      {{"first.npy", .contents = SHORTS}, "two members named 'first.npy'"},
      {{"first", .contents = SHORTS}, "two tensors named 'first'"},
  };
  for (size_t i = 0; i < TNI_COUNT_OF(cases); i++) {
    assert_null(loaded_from(ARCHIVE({.name = "first.npy", .contents = SHORTS}, cases[i].member)));
    assert_failed(state, TN_ERROR_FILE, cases[i].words);
  }
  loaded_from(ARCHIVE({.name = "photo.jpg"}));
  assert_failed(state, TN_ERROR_FILE, "is a zip archive, but has neither");
}

static void a_changed_element_fails_the_checksum(void **state) {
  bytes file = pair();
  file.data[30 + strlen("z.npy") + SHORTS.length - 1]++;
  loaded_from(file);
  assert_failed(state, TN_ERROR_FILE, "'z.npy' cannot be unpacked (the checksum is wrong)");
}

static void skips_other_dtypes_when_asked_but_not_damage(void **state) {
  const tn_file_options options = {TN_FILE_FIELDS, .skip_unreadable = true};
  put_file("file", ARCHIVE({.name = "labels.npy", .contents = array("<U2", "1")},
                           {.name = "x.npy", .contents = SHORTS}));
  tn_file *file = tn_file_open("file", &options, NULL);
  assert_string_equal(tn_file_format(file), "npz");
  assert_names(tn_file_contents(file), "x");
  assert_string_equal(tn_file_skipped(file, 0), "labels");
  tn_file_read(file, "labels");
  assert_failed(state, TN_ERROR_FILE, "file: labels.npy: holds strings");
  tn_file_close(file);
  put_file("file", ARCHIVE({.name = "x.npy", .contents = array("<i2", "x")}));
  assert_null(tn_file_open("file", &options, NULL));
  assert_failed(state, TN_ERROR_FILE, "its header is damaged");
}

static void finds_where_a_stored_member_starts(void **state) {
  (void)state;
  put_file("file", ARCHIVE({.name = "a", .contents = BYTES("one"), .deflated = true},
                           {.name = "b", .contents = BYTES("two")}, {.name = "c"}));
  tni_raw_file raw;
  tni_archive *archive;
  assert_null(tni_raw_open(&raw, "file"));
  assert_null(tni_archive_open(&raw, &archive));
  const int64_t expected[] = {-1, 31 + 8 + 31, -1};
  for (int64_t index = 0; index < 3; index++) {
    int64_t offset;
    assert_null(tni_archive_offset(archive, index, &offset));
    assert_int_equal(offset, expected[index]);
  }
  tni_archive_close(archive);
  tni_raw_close(&raw);
}

static void refuses_a_file_cut_anywhere(void **state) {
  assert_refused_when_cut(state, pair());
}

/* Only a name can change unnoticed; without its ending, a member is still read as an array. */
static void survives_damaged_bytes(void **state) {
  load_mutations(state, pair(), has_the_shorts);
}

static void survives_each_allocation_failing(void **state) {
  load_with_each_allocation_failing(state, "file", loaded_from(pair()));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_FOLDER(reads_stored_and_deflated_arrays),
      IN_FOLDER(gives_the_bytes_of_what_is_no_array),
      IN_FOLDER(says_what_is_wrong_with_a_member),
      IN_FOLDER(a_changed_element_fails_the_checksum),
      IN_FOLDER(skips_other_dtypes_when_asked_but_not_damage),
      IN_FOLDER(finds_where_a_stored_member_starts),
      IN_FOLDER(refuses_a_file_cut_anywhere),
      IN_FOLDER(survives_damaged_bytes),
      IN_FOLDER(survives_each_allocation_failing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
