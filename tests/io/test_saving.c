/* What holds of saving in every format. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "support/dicts.h"

static const tn_save_options ways[] = {
    {TN_SAVE_FIELDS, "safetensors", false},
    {TN_SAVE_FIELDS, "npz", false},
    {TN_SAVE_FIELDS, "npz", true},
    {TN_SAVE_FIELDS, "npy", false},
};
static const tn_save_options *const ways_end = ways + TNI_COUNT_OF(ways);

/* It has the name that a .npy file gives. */
static tn_dict *alone(tn_tensor *tensor) {
  return DICT({"arr_0", tensor});
}

static void assert_round_trip(const tn_dict *dict, const tn_save_options *way) {
  tn_save_with(dict, "file", way, NULL);
  assert_same_tensors(loaded("file"), dict);
}

static void every_dtype_comes_back_or_is_refused_by_name(void **state) {
  for (const tn_save_options *way = ways; way < ways_end; way++) {
    tn_dtype lacking = way == ways ? TN_COMPLEX128 : TN_BFLOAT16;
    for (tn_dtype dtype = TN_BOOL; dtype <= TN_COMPLEX128; dtype++) {
      tn_dict *dict = alone(tn_to(DOUBLES(0, 1, 100.5), dtype));
      if (dtype != lacking) {
        assert_round_trip(dict, way);
        continue;
      }
      tn_save_with(dict, "file", way, NULL);
      assert_failed(state, TN_ERROR_DTYPE, tn_dtype_name(dtype));
    }
  }
}

static void keeps_order_and_stores_shared_memory_twice(void **state) {
  (void)state;
  tn_tensor *base = tn_reshape(LEAF(1, 2, 3, 4, 5, 6), TN_INTS(2, 3));
  tn_dict *dict =
      DICT({"z", base}, {"tied", base}, {"a/b.npy", tn_t(base)},
           {"", tn_select(tn_select(base, 0, 1), 0, 2)}, {"重み", tn_zeros(TN_INTS(2, 0))},
           {"byte", tn_to(DOUBLES(1), TN_INT8)}, {"repeated", tn_expand(DOUBLES(7), TN_INTS(3))});
  for (int i = 0; i < 3; i++) {
    assert_round_trip(dict, &ways[i]);
    bytes first = get_file("file");
    assert_round_trip(loaded("file"), &ways[i]);
    assert_memory_equal(get_file("file").data, first.data, sizeof first.data);
    assert_round_trip(scoped(tn_dict_new(NULL)), &ways[i]);
  }
}

static void saves_a_large_view_without_a_whole_copy(void **state) {
  (void)state;
  tn_tensor *base = tn_reshape(tn_arange(0, 3 * 1100 * 700), TN_INTS(700, 3, 1100));
  tn_tensor *views[] = {tn_permute(base, TN_INTS(1, 2, 0)), tn_permute(base, TN_INTS(2, 0, 1)),
                        tn_select(tn_reshape(base, TN_INTS(-1, 2)), 1, 1)};
  for (size_t i = 0; i < TNI_COUNT_OF(views); i++) {
    int64_t live = tn_device_reset_peak("cpu");
    tn_save_with(alone(views[i]), "file", &ways[i % 2], NULL);
    assert_in_range(tn_device_peak_bytes("cpu") - live, 1, 4 << 20);
    assert_same_tensors(loaded("file"), alone(views[i]));
  }
}

static void goes_by_the_ending_in_any_case(void **state) {
  (void)state;
  static const char *const cases[][2] = {{"a.npy", "npy"},        {"a.NPZ", "npz"},
                                         {"a.pt", "safetensors"}, {"npz", "safetensors"},
                                         {"a.", "safetensors"},   {"a.npz.old", "safetensors"}};
  for (size_t i = 0; i < TNI_COUNT_OF(cases); i++) {
    tn_save(alone(DOUBLES(1)), cases[i][0], NULL);
    tn_file *file = tn_file_open(cases[i][0], NULL, NULL);
    assert_string_equal(tn_file_format(file), cases[i][1]);
    tn_file_close(file);
  }
}

static void compresses_only_when_asked(void **state) {
  (void)state;
  struct stat facts[2];
  for (int i = 0; i < 2; i++) {
    assert_round_trip(alone(tn_zeros(TN_INTS(1 << 20))), &ways[1 + i]);
    assert_int_equal(stat("file", &facts[i]), 0);
  }
  assert_in_range(facts[0].st_size, 4 << 20, 5 << 20);
  assert_in_range(facts[1].st_size, 1, 5000);
}

static void refuses_by_name_what_it_would_lose(void **state) {
  tn_dict *noted = alone(DOUBLES(1));
  tn_dict_set_metadata(noted, "note", "\xc3", NULL);
  const struct {
    const tn_dict *dict;
    const char *path;
    tn_status status;
    const char *words;
  } cases[] = {
      {noted, "a.npz", TN_ERROR_VALUE, "a.npz: a .npz file cannot hold the metadata 'note'"},
      {noted, "a.npy", TN_ERROR_VALUE, "cannot hold the metadata 'note'"},
      {noted, "a", TN_ERROR_VALUE, "the metadata 'note' is not valid UTF-8"},
      {DICT({"\xff", DOUBLES(1)}), "a", TN_ERROR_VALUE, "the name '?' is not valid UTF-8"},
      {DICT({"__metadata__", DOUBLES(1)}), "a", TN_ERROR_VALUE, "reserves the name"},
      {DICT({"__MACOSX/._a", DOUBLES(1)}), "a.npz", TN_ERROR_VALUE, "is reserved"},
      {DICT({"a", DOUBLES(1)}, {"b", DOUBLES(1)}), "a.npy", TN_ERROR_VALUE,
       "one tensor, and not 2"},
      {DICT({"w", tn_zeros(TN_INTS(2), .device = "meta")}), "a", TN_ERROR_DEVICE, "'w' is on meta"},
      {DICT({"w", tn_pack_weight(tn_ones(TN_INTS(4, 4)), "float32")}), "a", TN_ERROR_VALUE,
       "'w' is packed"},
      {NULL, "a", TN_ERROR_ARGUMENT, "tensors is NULL"},
      {noted, NULL, TN_ERROR_ARGUMENT, "path is NULL"},
  };
  for (size_t i = 0; i < TNI_COUNT_OF(cases); i++) {
    tn_save(cases[i].dict, cases[i].path, NULL);
    assert_failed(state, cases[i].status, cases[i].words);
  }
  tn_save_with(alone(DOUBLES(1)), "a", &(tn_save_options){TN_SAVE_FIELDS, .compress = true}, NULL);
  assert_failed(state, TN_ERROR_VALUE, "a .safetensors file cannot be compressed");
  tn_save_with(noted, "a", &(tn_save_options){TN_SAVE_FIELDS, .format = "pytorch"}, NULL);
  assert_failed(state, TN_ERROR_VALUE, "and not 'pytorch'");
  tn_save_with(noted, "a", &(tn_save_options){0}, NULL);
  assert_failed(state, TN_ERROR_ARGUMENT, "0 fields");
  assert_int_equal(count_files("."), 0);
}

static void saves_over_the_file_whose_tensors_it_maps(void **state) {
  (void)state;
  tn_dict *original = alone(tn_randn(TN_INTS(300, 300)));
  for (const tn_save_options *way = ways; way < ways_end; way++) {
    tn_save(original, "file", NULL);
    tn_dict *mapped = loaded("file");
    assert_round_trip(alone(tn_t(tn_dict_at(mapped, 0))), way);
    assert_same_tensors(mapped, original);
  }
}

static void writes_to_a_pipe_and_outlives_its_reader(void **state) {
  tn_dict *dict = alone(DOUBLES(1, 2));
  for (const tn_save_options *way = ways; way < ways_end; way++) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    tn_save_with(dict, end_of_pipe(ends[1]).path, way, NULL);
    close(ends[1]);
    assert_same_tensors(loaded(end_of_pipe(ends[0]).path), dict);
    close(ends[0]);

    assert_int_equal(pipe(ends), 0);
    pid_t reader = fork();
    if (reader == 0) _exit(read(ends[0], &(char){0}, 1) != 1);
    close(ends[0]);
    tn_save_with(alone(tn_randn(TN_INTS(1 << 19))), end_of_pipe(ends[1]).path, way, NULL);
    close(ends[1]);
    assert_int_equal(waitpid(reader, NULL, 0), reader);
    assert_failed(state, TN_ERROR_FILE, "cannot be written: Broken pipe");
  }
}

static void no_room_at_any_point_leaves_the_old_file(void **state) {
  tn_dict *old = alone(DOUBLES(1));
  tn_dict *new = alone(tn_randn(TN_INTS(50)));
  struct rlimit usual;
  assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
  for (const tn_save_options *way = ways; way < ways_end; way++) {
    tn_save(old, "file", NULL);
    for (rlim_t room = 0;; room++) {
      assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, usual.rlim_max}), 0);
      tn_status status = tn_save_with(new, "file", way, NULL);
      assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
      assert_int_equal(count_files("."), 1);
      if (status == TN_OK) break;
      assert_failed(state, TN_ERROR_FILE, "file: cannot be written: File too large");
      assert_same_tensors(loaded("file"), old);
    }
    assert_same_tensors(loaded("file"), new);
  }
}

static void kill_self(int signal) {
  (void)signal;
  (void)raise(SIGKILL);
}

static bool has_files_without_names(void) {
  int descriptor = open(".", O_TMPFILE | O_WRONLY, 0600);
  return descriptor >= 0 && close(descriptor) == 0;
}

/* The last of the tensor is memory that may not be read, and to touch it kills the child. As the
 * tensor is strided, its first pieces have been written by then. */
static void a_kill_in_mid_write_leaves_the_old_file(void **state) {
  (void)state;
  enum { LENGTH = 24 << 20, GUARD = 1 << 20 };
  char *memory = mmap(NULL, LENGTH, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert_int_equal(mprotect(memory + LENGTH - GUARD, GUARD, PROT_NONE), 0);
  tn_dict *fatal =
      alone(tn_tensor_borrow(memory, TN_INT64, TN_INTS(LENGTH / 16), (int64_t[]){2}, NULL, NULL));
  tn_dict *old = alone(DOUBLES(1));
  tn_save(old, "file", NULL);
  for (const tn_save_options *way = ways; way < ways_end; way++) {
    pid_t child = fork();
    if (child == 0) {
      (void)signal(SIGSEGV, kill_self);
      _exit(tn_save_with(fatal, "file", way, NULL));
    }
    int outcome;
    assert_int_equal(waitpid(child, &outcome, 0), child);
    assert_true(WIFSIGNALED(outcome) && WTERMSIG(outcome) == SIGKILL);
    assert_same_tensors(loaded("file"), old);
    assert_int_equal(count_files("."), has_files_without_names() ? 1 : 2 + way - ways);
  }
  munmap(memory, LENGTH);
}

static void survives_each_allocation_failing(void **state) {
  tn_dict *dict = alone(tn_t(tn_reshape(DOUBLES(1, 2, 3, 4), TN_INTS(2, 2))));
  for (const tn_save_options *way = ways; way < ways_end; way++) {
    for (int64_t allowed = 0;; allowed++) {
      tni_fail_allocations_after(allowed);
      tn_save_with(dict, "file", way, NULL);
      if (!tni_fail_allocations_after(-1)) break;
      assert_failed(state, TN_ERROR_MEMORY, "memory");
      assert_int_equal(count_files("."), 0);
    }
    assert_same_tensors(loaded("file"), dict);
    assert_int_equal(remove("file"), 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_FOLDER(every_dtype_comes_back_or_is_refused_by_name),
      IN_FOLDER(keeps_order_and_stores_shared_memory_twice),
      IN_FOLDER(saves_a_large_view_without_a_whole_copy),
      IN_FOLDER(goes_by_the_ending_in_any_case),
      IN_FOLDER(compresses_only_when_asked),
      IN_FOLDER(refuses_by_name_what_it_would_lose),
      IN_FOLDER(saves_over_the_file_whose_tensors_it_maps),
      IN_FOLDER(writes_to_a_pipe_and_outlives_its_reader),
      IN_FOLDER(no_room_at_any_point_leaves_the_old_file),
      IN_FOLDER(a_kill_in_mid_write_leaves_the_old_file),
      IN_FOLDER(survives_each_allocation_failing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
