/* .npy files, made here byte by byte from the format's description. tests/cli compares with NumPy.
 */
#include <sys/resource.h>
#include <sys/stat.h>

#include "support/folder.h"

#define FILE_NAME "array.npy"

static bytes npy(int version, const char *header, const void *elements, size_t element_bytes) {
  size_t length = strlen(header);
  bytes file = {"\x93NUMPY", version == 1 ? 10 : 12};
  file.data[6] = (char)version;
  file.data[8] = (char)(length % 256);
  file.data[9] = (char)(length / 256);
  memcpy(file.data + file.length, header, length + 1);
  memcpy(file.data + file.length + length, elements, element_bytes);
  file.length += length + element_bytes;
  return file;
}

static tn_tensor *load(bytes contents) {
  put_file(FILE_NAME, contents);
  return tn_load_npy(FILE_NAME);
}

static tn_tensor *load_through_pipe(bytes contents) {
  pipe_end end = pipe_of(contents);
  tn_tensor *tensor = tn_load_npy(end.path);
  close(end.descriptor);
  return tensor;
}

static const char shorts[] = {1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 1};
#define SHORTS "{'descr': '<i2', 'fortran_order': False, 'shape': (2, 3), }\n"

static void reads_headers_as_any_writer_spells_them(void **state) {
  (void)state;
  static const char *const headers[] = {
      SHORTS,
      "{'descr':'<i2','fortran_order':False,'shape':(2,3)}",
      "{\"shape\": [2, 3], \"fortran_order\": false, \"descr\": \"<i2\"}   \r\n",
      "{u'descr': u'<i2', u'fortran_order': False, u'shape': (2L, 3L)}\n",
      " {\n\t'descr' : '<h' , 'fortran_order' : 0 , 'shape' : ( 2 , 3 , ) , }",
  };
  for (size_t i = 0; i < TNI_COUNT_OF(headers); i++) {
    for (int version = 1; version <= 3; version++) {
      tn_tensor *tensor = load(npy(version, headers[i], shorts, sizeof shorts));
      assert_values(tensor, 1, 2, 3, 4, 5, 262);
      assert_int_equal(tn_tensor_dtype(tensor), TN_INT16);
      assert_int_equal(tn_tensor_size(tensor, 1), 3);
    }
  }
  assert_values(load_through_pipe(npy(1, SHORTS, shorts, sizeof shorts)), 1, 2, 3, 4, 5, 262);
}

static void reads_fortran_order_and_big_endian_parts(void **state) {
  (void)state;
  assert_values(load(npy(1, "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3)}", shorts,
                         sizeof shorts)),
                256, 768, 1280, 512, 1024, 1537);
  tn_tensor *number = load(
      npy(1, "{'descr': '>c8', 'fortran_order': False, 'shape': ()}", "\x3f\x80\0\0\xc0\0\0\0", 8));
  assert_int_equal(tn_tensor_rank(number), 0);
  assert_values(tn_view_as_real(number), 1, -2);
}

static void takes_any_nonzero_byte_for_true(void **state) {
  (void)state;
  tn_tensor *mask =
      load(npy(1, "{'descr': '|b1', 'fortran_order': False, 'shape': (3,)}", "\0\2\xff", 3));
  assert_memory_equal(tn_tensor_data(mask), "\0\1\1", 3);
}

static void refuses_a_file_cut_anywhere(void **state) {
  for (int version = 1; version <= 2; version++) {
    bytes file = npy(version, SHORTS, shorts, sizeof shorts);
    while (file.length-- > 0) {
      load(file);
      assert_failed(state, TN_ERROR_FILE, file.length ? FILE_NAME ": is truncated" : "is empty");
      load_through_pipe(file);
      assert_failed(state, TN_ERROR_FILE, file.length ? "is truncated" : "is empty");
    }
  }
}

static void says_what_is_wrong_with_a_header(void **state) {
  static const char *const cases[][2] = {
      {"{'descr': '<f8', 'fortran_order': False, 'shape': (1000000, 1000000000)}",
       "f64[1000000,1000000000] needs 8000000000000000 bytes, but the file has only 12"},
      {"{'descr': '<f8', 'fortran_order': False, 'shape': (0, 4000000000, 4000000000)}",
       "overflows"},
      {"{'descr': '<i2', 'fortran_order': False, 'shape': (99999999999999999999,)}", "overflows"},
      {"{'descr': '<i2', 'fortran_order': False, 'shape': (5,)}", "goes on after the i16[5]"},
      {"{'descr': '<i2', 'fortran_order': False, 'shape': (-6,)}", "expected a size at \"-6"},
      {"{'descr': '<i2', 'fortran_order': False, 'shape': (2 3)}", "expected a comma"},
      {"{'descr': '<i2', 'fortran_order': False, 'shape': (1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,6)}",
       "more than 16 axes"},
      {"{'descr': '<i2', 'fortran_order': None, 'shape': (6,)}", "expected True or False"},
      {"{'descr': '<i2', 'shape': (6,)}", "lacks 'fortran_order'"},
      {"{'shape': (2,), 'shape': (3,)}", "gives 'shape' twice"},
      {"{'\x1b': 1}", "unknown key '.'"},
      {"{'descr': '<i2", "expected a string"},
      {SHORTS "x", "expected only spaces"},
      {"", "expected a dict at its end"},
      {"{'descr': '|O', 'fortran_order': False, 'shape': (6,)}", "pickled Python objects"},
      {"{'descr': '<u2', 'fortran_order': False, 'shape': (6,)}", "unsigned integers"},
      {"{'descr': '', 'fortran_order': False, 'shape': (6,)}", "of the dtype ''"},
      {"{'descr': [('a', '<i2')], 'fortran_order': False, 'shape': (6,)}", "structured"},
  };
  for (size_t i = 0; i < TNI_COUNT_OF(cases); i++) {
    load(npy(1, cases[i][0], shorts, sizeof shorts));
    assert_failed(state, TN_ERROR_FILE, cases[i][1]);
    load_through_pipe(npy(1, cases[i][0], shorts, sizeof shorts));
    assert_failed(state, TN_ERROR_FILE, cases[i][1]);
  }
}

static void says_what_a_file_is_instead(void **state) {
  load((bytes){"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", 64});
  assert_failed(state, TN_ERROR_FILE, "Git LFS pointer");
  load((bytes){"1.0,2.0\n3.0,4.0\n", 16});
  assert_failed(state, TN_ERROR_FILE, "is not a .npy file");
  load(npy(4, SHORTS, shorts, sizeof shorts));
  assert_failed(state, TN_ERROR_FILE, "version 4.0");
  load((bytes){"\x93NUMPY\2\0\xff\xff\xff\xff", 12});
  assert_failed(state, TN_ERROR_FILE, "claims 4294967295 bytes");
  tn_load_npy("missing.npy");
  assert_failed(state, TN_ERROR_FILE, "missing.npy: cannot be read");
  tn_load_npy(".");
  assert_failed(state, TN_ERROR_FILE, "cannot be read");
  tn_load_npy(NULL);
  assert_failed(state, TN_ERROR_ARGUMENT, "path is NULL");
}

static void survives_any_damaged_byte(void **state) {
  static const char damage[] = {0, '\'', '(', ')', ',', '9', '}', (char)0xff};
  bytes whole = npy(1, SHORTS, shorts, sizeof shorts);
  for (size_t at = 0; at < whole.length; at++) {
    for (size_t i = 0; i < sizeof damage; i++) {
      bytes file = whole;
      file.data[at] = damage[i];
      tn_tensor *tensor = load_through_pipe(file);
      if (tn_tensor_error(tensor))
        assert_failed(state, TN_ERROR_FILE, "");
      else
        assert_int_equal(tn_tensor_numel(tensor), 6);
    }
  }
}

static void saves_the_elements_of_a_view_in_order(void **state) {
  (void)state;
  tn_tensor *matrix = tn_reshape(LEAF(1, 2, 3, 4, 5, 6), TN_INTS(2, 3));
  assert_int_equal(tn_save_npy(tn_t(matrix), FILE_NAME, NULL), TN_OK);
  assert_values(tn_load_npy(FILE_NAME), 1, 4, 2, 5, 3, 6);
  struct stat facts;
  assert_int_equal(stat(FILE_NAME, &facts), 0);
  assert_int_equal(facts.st_size, 128 + 6 * sizeof(double));
}

static void a_failed_save_leaves_the_old_file_and_nothing_else(void **state) {
  tn_save_npy(DOUBLES(1, 2), FILE_NAME, NULL);
  tn_tensor *large = tn_zeros(TN_INTS(10000));
  struct rlimit old;
  assert_int_equal(getrlimit(RLIMIT_FSIZE, &old), 0);
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, old.rlim_max}), 0);
  tn_save_npy(large, FILE_NAME, NULL);
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &old), 0);
  assert_int_equal(tn_save_npy(large, FILE_NAME, NULL), TN_ERROR_FILE); /* the scope has failed */
  assert_failed(state, TN_ERROR_FILE, FILE_NAME ": cannot be written");

  tn_save_npy(tn_to(large, TN_BFLOAT16), FILE_NAME, NULL);
  assert_failed(state, TN_ERROR_DTYPE, "cannot hold bfloat16");
  tn_save_npy(tn_zeros(TN_INTS(2), .device = "meta"), FILE_NAME, NULL);
  assert_failed(state, TN_ERROR_DEVICE, "is on meta");
  tn_save_npy(NULL, FILE_NAME, NULL);
  assert_failed(state, TN_ERROR_ARGUMENT, "tensor");
  tn_save_npy(large, "missing/" FILE_NAME, NULL);
  assert_failed(state, TN_ERROR_FILE, "cannot be written");
  tn_save_npy(large, ".", NULL);
  assert_failed(state, TN_ERROR_FILE, "cannot be written");
  assert_values(tn_load_npy(FILE_NAME), 1, 2);
  assert_int_equal(count_files("."), 1);
}

static void saving_follows_links_and_keeps_permissions(void **state) {
  assert_int_equal(symlink(FILE_NAME, "link.npy"), 0);
  tn_save_npy(DOUBLES(1), "link.npy", NULL);
  assert_int_equal(chmod(FILE_NAME, 0606), 0);
  tn_save_npy(DOUBLES(2), "./link.npy", NULL);
  assert_values(tn_load_npy(FILE_NAME), 2);
  struct stat facts;
  assert_int_equal(lstat(FILE_NAME, &facts), 0);
  assert_int_equal(facts.st_mode & 0777, 0606);

  assert_int_equal(symlink("loop.npy", "loop.npy"), 0);
  tn_save_npy(DOUBLES(1), "loop.npy", NULL);
  assert_failed(state, TN_ERROR_FILE, "cannot be written");
}

static void survives_each_allocation_failing(void **state) {
  tn_tensor *view = tn_t(tn_reshape(DOUBLES(1, 2, 3, 4), TN_INTS(2, 2)));
  bytes piped = npy(1, SHORTS, shorts, sizeof shorts);
  for (int64_t allowed = 0;; allowed++) {
    tni_fail_allocations_after(allowed);
    bool saved = tn_save_npy(view, FILE_NAME, NULL) == TN_OK;
    tn_tensor *loaded = saved ? tn_load_npy(FILE_NAME) : NULL;
    load_through_pipe(piped);
    if (!tni_fail_allocations_after(-1)) {
      assert_values(loaded, 1, 3, 2, 4);
      break;
    }
    assert_failed(state, TN_ERROR_MEMORY, "memory");
    assert_int_equal(count_files("."), saved);
    (void)remove(FILE_NAME);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_FOLDER(reads_headers_as_any_writer_spells_them),
      IN_FOLDER(reads_fortran_order_and_big_endian_parts),
      IN_FOLDER(takes_any_nonzero_byte_for_true),
      IN_FOLDER(refuses_a_file_cut_anywhere),
      IN_FOLDER(says_what_is_wrong_with_a_header),
      IN_FOLDER(says_what_a_file_is_instead),
      IN_FOLDER(survives_any_damaged_byte),
      IN_FOLDER(saves_the_elements_of_a_view_in_order),
      IN_FOLDER(a_failed_save_leaves_the_old_file_and_nothing_else),
      IN_FOLDER(saving_follows_links_and_keeps_permissions),
      IN_FOLDER(survives_each_allocation_failing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
