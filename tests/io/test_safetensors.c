/* safetensors files, made here byte by byte from the format's description. tests/conformance
 * compares with the safetensors package. */
#include <fcntl.h>

#include "base/mapping.h"
#include "support/dicts.h"

#define TENSOR(name, dtype, shape, offsets)                                                        \
  "\"" name "\":{\"dtype\":\"" dtype "\",\"shape\":[" shape "],\"data_offsets\":[" offsets "]}"
#define B TENSOR("b", "I16", "2,2", "4,12")
#define A TENSOR("a", "F32", "", "0,4")
#define PAIR "{\"__metadata__\":{\"format\":\"pt\"}," B "," A "}"

static const char elements[] = {0, 0, (char)0xc0, 0x3f, 1, 0, 2, 0, 3, 0, 4, 1};

enum { LARGE = 1 << 20 }; /* float32 elements */

static bytes with_header(const char *header) {
  bytes file = {0};
  append_number(&file, strlen(header), 8);
  append(&file, header, strlen(header));
  append(&file, elements, sizeof elements);
  return file;
}

static void assert_pair(const tn_dict *dict) {
  assert_names(dict, "b a");
  assert_values(tn_dict_find(dict, "b"), 1, 2, 3, 260);
  assert_values(tn_dict_find(dict, "a"), 1.5);
  assert_int_equal(tn_tensor_dtype(tn_dict_find(dict, "b")), TN_INT16);
  assert_int_equal(tn_tensor_rank(tn_dict_find(dict, "a")), 0);
}

static void reads_headers_as_any_writer_spells_them(void **state) {
  (void)state;
  static const char *const headers[] = {
      PAIR,
      PAIR "       ",
      " \r\n{\r\n\t" B " ,\r\n\t" A "\r\n}\r\n",
      "{" B "," A ",\"__metadata__\":null}",
      "{" B ",\"\\u0061\":{\"data_offsets\":[0,4],\"new\":1.5,\"shape\":[],\"dtype\":\"F32\"}}",
  };
  for (size_t i = 0; i < TNI_COUNT_OF(headers); i++)
    assert_pair(loaded_from(with_header(headers[i])));
  pipe_end end = pipe_of(with_header(PAIR));
  tn_dict *piped = loaded(end.path);
  close(end.descriptor);
  assert_pair(piped);
  assert_string_equal(tn_dict_metadata(piped, "format"), "pt");
}

static void a_length_that_looks_like_another_format_is_only_a_length(void **state) {
  (void)state;
  static const int lengths[] = {'{' + 0x100, 0x280, 0x193, ' ' + 0x100};
  for (size_t i = 0; i < TNI_COUNT_OF(lengths); i++) {
    char header[1024];
    (void)snprintf(header, sizeof header, "%-*s", lengths[i], PAIR);
    assert_pair(loaded_from(with_header(header)));
  }
}

static void reads_empty_tensors_and_any_nonzero_byte_as_true(void **state) {
  (void)state;
  tn_dict *dict = loaded_from(with_header("{" TENSOR("mask", "BOOL", "12", "0,12") "," TENSOR(
      "", "F64", "3,0", "0,0") "," TENSOR("last", "C64", "0", "12,12") "}"));
  assert_names(dict, "mask  last");
  assert_memory_equal(tn_tensor_data(tn_dict_at(dict, 0)), "\0\0\1\1\1\0\1\0\1\0\1\1", 12);
  assert_int_equal(tn_tensor_size(tn_dict_find(dict, ""), 0), 3);
  assert_names(loaded_from(BYTES("\2\0\0\0\0\0\0\0{}")), "");
}

static void says_what_is_wrong_with_a_header(void **state) {
  static const char *const cases[][2] = {
      {"{" A "," TENSOR("b", "I16", "5", "2,12") "}", "inconsistent: 'b' overlaps 'a'"},
      {"{" A "," B "," TENSOR("c", "I16", "4", "4,12") "}", "inconsistent: 'c' overlaps 'b'"},
      {"{" A "," TENSOR("b", "I16", "3", "6,12") "}", "the 2 bytes before 'b' belong to no tensor"},
      {"{" B "}", "the 4 bytes before 'b'"},
      {"{" A "}", "inconsistent: it goes on for 8 bytes"},
      {"{" A "," TENSOR("b", "I16", "5", "4,12") "}", "'b' is i16[5], of 10 bytes, but is given 8"},
      {"{" TENSOR("a", "U8", "9000000000000", "0,9000000000000") "}",
       "truncated: the data after its header needs 9000000000000 bytes, but the file has only 12"},
      {"{" TENSOR("a", "U8", "12", "0,9223372036854775807") "}", "is truncated"},
      {"{" TENSOR("a", "U8", "12", "0,18446744073709551628") "}", "too big"},
      {"{" TENSOR("a", "I32", "4611686018427387907", "0,12") "}", "overflows"},
      {"{" A "," B "," TENSOR("c", "U8", "0,4294967296,4294967296", "0,0") "}", "overflows"},
      {"{" A "," B "," A "}", "inconsistent: its header has a duplicate object key"},
      {"{" TENSOR("a", "U8", "-12", "0,12") "}", "does not give 'a' a \"shape\""},
      {"{" TENSOR("a", "U8", "12.0", "0,12") "}", "does not give 'a' a \"shape\""},
      {"{" TENSOR("a", "U8", "12", "12,0") "}", "does not give 'a' \"data_offsets\""},
      {"{" TENSOR("a", "U8", "12", "0,12,12") "}", "does not give 'a' \"data_offsets\""},
      {"{\"a\\n\\u001b\":7}", "does not give 'a?\?' a \"dtype\""},
      {"{" TENSOR("a\\u0000", "U8", "12", "0,12") "}", "null character"},
      {"{" TENSOR("\xff", "U8", "12", "0,12") "}", "not valid JSON"},
      {"{" A "," B, "not valid JSON"},
      {"{" A "," B "}x", "not valid JSON"},
      {"{\"__metadata__\":{\"step\":1}," A "," B "}", "metadata 'step' is not a string"},
      {"{\"__metadata__\":[]," A "," B "}", "__metadata__ is not an object"},
      {"{" TENSOR("a", "U16", "6", "0,12") "}", "'a' has the dtype U16, which Tenon lacks"},
      {"{" TENSOR("a", "U8", "1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,12", "0,12") "}", "has 17 axes"},
  };
  for (size_t i = 0; i < TNI_COUNT_OF(cases); i++) {
    assert_null(loaded_from(with_header(cases[i][0])));
    assert_failed(state, TN_ERROR_FILE, cases[i][1]);
  }
  loaded_from(BYTES("\1\xe1\xf5\5\0\0\0\0{}"));
  assert_failed(state, TN_ERROR_FILE, "claims 100000001 bytes, and the limit is 100000000");
}

static void skips_what_it_cannot_hold_only_when_asked(void **state) {
  put_file("file", with_header("{" TENSOR("scale", "F8_E4M3", "8", "4,12") "," A "}"));
  assert_null(tn_file_open("file", NULL, NULL));
  assert_failed(state, TN_ERROR_FILE, "file: its tensor 'scale' has the dtype F8_E4M3");
  tn_file *file =
      tn_file_open("file", &(tn_file_options){TN_FILE_FIELDS, .skip_unreadable = true}, NULL);
  assert_names(tn_file_contents(file), "a");
  assert_string_equal(tn_file_skipped(file, 0), "scale");
  assert_null(tn_file_skipped(file, 1));
  assert_values(tn_file_read(file, "a"), 1.5);
  tn_file_read(file, "scale");
  assert_failed(state, TN_ERROR_FILE, "file: its tensor 'scale' has the dtype F8_E4M3");
  tn_file_close(file);
}

static void an_open_file_describes_its_tensors_and_suggests_names(void **state) {
  tn_save(DICT({"weight", DOUBLES(1, 2)}), "file", NULL);
  tn_file *file = tn_file_open("file", NULL, NULL);
  assert_string_equal(tn_file_format(file), "safetensors");
  assert_string_equal(tn_tensor_device(tn_dict_at(tn_file_contents(file), 0)), "meta");
  assert_int_equal(tn_tensor_numel(tn_dict_at(tn_file_contents(file), 0)), 2);
  assert_int_equal(tn_device_live_bytes("meta"), 0);
  tn_file_read(file, "wieght");
  assert_failed(state, TN_ERROR_VALUE, "file: there is no tensor named 'wieght'; did you mean");
  tn_file_read(file, NULL);
  assert_failed(state, TN_ERROR_ARGUMENT, "NULL");
  tn_file_close(file);

  assert_null(tn_file_open("file", &(tn_file_options){0}, NULL));
  assert_failed(state, TN_ERROR_ARGUMENT, "0 fields");
  assert_null(tn_file_contents(NULL));
  tn_file_read(NULL, "weight");
  assert_failed(state, TN_ERROR_VALUE, "no tensor named 'weight'");
}

static int count_mappings(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  assert_non_null(maps);
  int count = 0;
  for (char line[4096]; fgets(line, sizeof line, maps);)
    count += strstr(line, own_folder) != NULL;
  assert_int_equal(fclose(maps), 0);
  return count;
}

static tn_dict *save_large(void) {
  tn_dict *dict = DICT({"first", tn_randn(TN_INTS(LARGE))}, {"second", tn_randn(TN_INTS(LARGE))});
  tn_save(dict, "file", NULL);
  return dict;
}

static void each_read_maps_afresh_and_a_write_goes_nowhere_else(void **state) {
  (void)state;
  tn_dict *saved = save_large();
  tn_file *file = tn_file_open("file", NULL, NULL);
  int64_t live = tn_live_bytes();
  tn_tensor *written = tn_file_read(file, "first");
  tn_tensor *earlier = tn_file_read(file, "first");
  tn_tensor *neighbour = tn_file_read(file, "second");
  assert_int_equal(tn_live_bytes(), live);
  assert_int_equal((uintptr_t)tn_tensor_data(neighbour) % 64, 0);
  tn_drop(tn_zero_(written));
  tn_tensor *later = tn_file_read(file, "first");
  tn_file_close(file);
  assert_values(tn_count_nonzero(written), 0);
  assert_true(memcmp(tn_tensor_data(earlier), tn_tensor_data(later), 4 * LARGE) == 0);
  assert_same_bits(later, tn_dict_at(saved, 0));
  assert_same_bits(neighbour, tn_dict_at(saved, 1));
  assert_same_tensors(loaded("file"), saved);
}

static void a_mapping_goes_with_its_tensor(void **state) {
  (void)state;
  save_large();
  tn_dict *dict = tn_load("file", NULL);
  assert_int_equal(count_mappings(), 2);
  tn_dict_remove(dict, "first");
  assert_int_equal(count_mappings(), 1);
  tn_dict_free(dict);
  assert_int_equal(count_mappings(), 0);
}

static void maps_nothing_that_is_unaligned_or_to_be_copied(void **state) {
  (void)state;
  tn_dict *saved = save_large();
  tn_file *file =
      tn_file_open("file", &(tn_file_options){TN_FILE_FIELDS, .mapping = TN_MAP_NOTHING}, NULL);
  assert_same_bits(tn_file_read(file, "second"), tn_dict_at(saved, 1));
  tn_file_close(file);

  bytes start = with_header("{" TENSOR("w", "F32", "65536", "0,262144") "}  ");
  assert_int_not_equal(start.length % 4, 0);
  put_file("file", start);
  assert_int_equal(truncate("file", (off_t)(start.length - sizeof elements + 262144)), 0);
  tn_tensor *weight = tn_dict_at(loaded("file"), 0);
  assert_values(tn_select(weight, 0, 0), 1.5);
  assert_int_equal((uintptr_t)tn_tensor_data(weight) % 4, 0);
  assert_int_equal(count_mappings(), 0);
}

static void maps_other_formats_only_on_request(void **state) {
  tn_tensor *saved = tn_randn(TN_INTS(LARGE));
  tn_save_npy(saved, "file", NULL);
  tn_file_options options = {TN_FILE_FIELDS, .mapping = TN_MAP_ALL};
  tn_file *file = tn_file_open("file", &options, NULL);
  tn_tensor *mapped = tn_file_read(file, "arr_0");
  tn_file_close(file);
  assert_int_equal(count_mappings(), 1);
  assert_same_bits(mapped, saved);

  tn_tensor *copied = tn_dict_at(loaded("file"), 0);
  assert_int_equal(truncate("file", 0), 0); /* as numpy.save does first */
  assert_same_bits(copied, saved);

  memset(&options.mapping, 1, sizeof options.mapping);
  assert_null(tn_file_open("file", &options, NULL));
  assert_failed(state, TN_ERROR_ARGUMENT, "mapping must be");
}

static void copies_once_the_process_is_short_of_mappings(void **state) {
  (void)state;
  enum { TRIES = 40000 };
  static tni_mapping *taken[TRIES];
  tn_dict *saved = save_large();
  int descriptor = open("file", O_RDONLY);
  int count = 0;
  while (count < TRIES && (taken[count] = tni_map(descriptor, 0, 1)))
    count++;
  close(descriptor);
  tn_dict *dict = loaded("file");
  for (int i = 0; i < count; i++)
    tni_unmap(taken[i]);
  assert_in_range(count, 1, 32768);
  assert_int_equal(count_mappings(), 0);
  assert_same_tensors(dict, saved);
}

static void a_file_that_shrinks_while_open_is_an_error_and_no_signal(void **state) {
  save_large();
  tn_file *file = tn_file_open("file", NULL, NULL);
  assert_int_equal(truncate("file", 5 * LARGE), 0);
  tn_file_read(file, "second");
  assert_failed(state, TN_ERROR_FILE, "file: is truncated");
  tn_file_close(file);
}

/* The file is a hole, which takes no room. */
static void reads_beyond_32_bits(void **state) {
  (void)state;
  bytes start = with_header("{" TENSOR("vast", "U8", "5000000000", "0,5000000000") "," TENSOR(
      "a", "F32", "", "5000000000,5000000004") "}");
  start.length -= sizeof elements;
  put_file("file", start);
  int descriptor = open("file", O_WRONLY);
  assert_int_equal(pwrite(descriptor, "\7\0\0\xc0\x3f", 5, (off_t)start.length + 4999999999), 5);
  close(descriptor);
  tn_dict *dict = loaded("file");
  assert_values(tn_select(tn_dict_find(dict, "vast"), 0, -1), 7);
  assert_values(tn_dict_find(dict, "a"), 1.5);
}

static void writes_the_header_in_order_and_the_data_by_alignment(void **state) {
  (void)state;
  tn_dict *dict =
      DICT({"odd", tn_to(DOUBLES(1, 2, 3), TN_UINT8)}, {"é\"", tn_to(DOUBLES(1.5), TN_FLOAT32)});
  tn_dict_set_metadata(dict, "note", "one\ntwo", NULL);
  tn_save(dict, "file", NULL);
  char header[256];
  (void)snprintf(header, sizeof header, "%-184s",
                 "{\"__metadata__\":{\"note\":\"one\\ntwo\"}," TENSOR(
                     "odd", "U8", "3", "4,7") "," TENSOR("é\\\"", "F32", "1", "0,4") "}");
  bytes expected = with_header(header);
  expected.length -= 8;
  append(&expected, "\1\2\3", 3);
  bytes found = get_file("file");
  assert_int_equal(found.length, expected.length);
  assert_memory_equal(found.data, expected.data, expected.length);
}

static void refuses_a_file_cut_anywhere(void **state) {
  assert_refused_when_cut(state, with_header(PAIR));
}

static void has_twelve_bytes(const tn_dict *dict) {
  int64_t total = 0;
  for (int64_t i = 0; i < tn_dict_count(dict); i++)
    total += tn_tensor_numel(tn_dict_at(dict, i)) *
             (int64_t)tn_dtype_size(tn_tensor_dtype(tn_dict_at(dict, i)));
  assert_int_equal(total, sizeof elements);
}

static void survives_damaged_bytes(void **state) {
  load_mutations(state, with_header(PAIR), has_twelve_bytes);
}

static void survives_each_allocation_failing(void **state) {
  tn_dict *saved = DICT({"mapped", tn_randn(TN_INTS(20000))}, {"copied", DOUBLES(1)});
  tn_dict_set_metadata(saved, "format", "pt", NULL);
  tn_save(saved, "file", NULL);
  load_with_each_allocation_failing(state, "file", saved);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_FOLDER(reads_headers_as_any_writer_spells_them),
      IN_FOLDER(a_length_that_looks_like_another_format_is_only_a_length),
      IN_FOLDER(reads_empty_tensors_and_any_nonzero_byte_as_true),
      IN_FOLDER(says_what_is_wrong_with_a_header),
      IN_FOLDER(skips_what_it_cannot_hold_only_when_asked),
      IN_FOLDER(an_open_file_describes_its_tensors_and_suggests_names),
      IN_FOLDER(each_read_maps_afresh_and_a_write_goes_nowhere_else),
      IN_FOLDER(a_mapping_goes_with_its_tensor),
      IN_FOLDER(maps_nothing_that_is_unaligned_or_to_be_copied),
      IN_FOLDER(maps_other_formats_only_on_request),
      IN_FOLDER(copies_once_the_process_is_short_of_mappings),
      IN_FOLDER(a_file_that_shrinks_while_open_is_an_error_and_no_signal),
      IN_FOLDER(reads_beyond_32_bits),
      IN_FOLDER(writes_the_header_in_order_and_the_data_by_alignment),
      IN_FOLDER(refuses_a_file_cut_anywhere),
      IN_FOLDER(survives_damaged_bytes),
      IN_FOLDER(survives_each_allocation_failing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
