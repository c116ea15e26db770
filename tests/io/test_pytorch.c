/* Checkpoints whose pickles are spelt here opcode by opcode. tests/conformance has those that
 * torch.save writes. */
#include <jansson.h>
#include <zip.h>

#include "io/pickle.h"
#include "support/dicts.h"

/* Each piece is a literal of its own, so that no escape runs on into the next. An operand of one
 * byte is written as an octal escape. */
#define PICKLE(steps) BYTES("\x80\2" steps ".")
#define TEXT(length, text) "\x8c" length text
#define INT(byte) "K" byte
#define TUPLE(items) "(" items "t"
#define LIST(items) "](" items "e"
#define MAP(entries) "}(" entries "u"
#define GLOBAL(module, name) "c" module "\n" name "\n"
#define CALL(module, name, arguments) GLOBAL(module, name) TUPLE(arguments) "R"
#define YES "\x88"
#define NO "\x89"
#define KEY(letter) TEXT("\1", letter)

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are literals to be joined. */
#define STORAGE_OF(type, key, count)                                                               \
  TUPLE(TEXT("\7", "storage") GLOBAL("torch", type) KEY(key) TEXT("\6", "cuda:0") count) "Q"
/* NOLINTEND(bugprone-macro-parentheses) */
#define STORAGE STORAGE_OF("ShortStorage", "0", INT("\6"))
#define REBUILD(form, arguments) CALL("torch._utils", "_rebuild_" form, arguments)
#define VIEW(offset, sizes, strides) offset TUPLE(sizes) TUPLE(strides)
#define ALL VIEW(INT("\0"), INT("\6"), INT("\1"))
#define TENSOR(storage, view) REBUILD("tensor_v2", storage view NO "}")
#define WHOLE TENSOR(STORAGE, ALL)
#define COLUMN TENSOR(STORAGE, VIEW(INT("\1"), INT("\2"), INT("\3")))
#define HUGE_INT "\x8a\10\377\377\377\377\377\377\377\177"

/* clang-format off */
#define TRAINING                                                                                   \
  PICKLE(MAP(TEXT("\5", "model") CALL("collections", "OrderedDict", "") "(" KEY("w") WHOLE         \
             "q\1u" MAP(TEXT("\11", "_metadata") "}") "b"                                          \
             TEXT("\5", "state") MAP(INT("\7") LIST(COLUMN "h\1"))                                 \
             TEXT("\5", "epoch") INT("\3")                                                         \
             TEXT("\5", "betas") TUPLE("G\77\340\0\0\0\0\0\0" KEY("\"") "N")                       \
             TEXT("\4", "args") GLOBAL("argparse", "Namespace") ")\x81"                            \
             MAP(KEY("n") "\x8a\11\0\0\0\0\0\0\0\0\377"                                            \
                 KEY("b") CALL("_codecs", "encode", TEXT("\2", "\303\251") TEXT("\6", "latin1")))  \
             "b"))
/* clang-format on */

typedef struct record {
  const char *name;
  bytes contents;
} record;

static void put_archive(const record *records) {
  zip_t *archive = zip_open("file", ZIP_CREATE | ZIP_TRUNCATE, NULL);
  assert_non_null(archive);
  for (; records->name; records++) {
    zip_source_t *source =
        zip_source_buffer(archive, records->contents.data, records->contents.length, 0);
    zip_int64_t index = zip_file_add(archive, records->name, source, 0);
    assert_int_equal(zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0), 0);
  }
  (void)remove("file");
  assert_int_equal(zip_close(archive), 0);
}

static void put_with(bytes pickle, const char *name, bytes contents) {
  put_archive((record[]){{"any name/data.pkl", pickle},
                         {"any name/data/0", BYTES("\0\0\1\0\2\0\3\0\4\0\5\0")},
                         {name, contents},
                         {0}});
}

static tn_dict *checkpoint(bytes pickle) {
  put_with(pickle, NULL, (bytes){0});
  return loaded("file");
}

static void names_are_flat_and_plain_values_are_metadata(void **state) {
  (void)state;
  tn_dict *dict = checkpoint(TRAINING);
  assert_names(dict, "model.w state.7.0 state.7.1");
  assert_values(tn_dict_find(dict, "model.w"), 0, 1, 2, 3, 4, 5);
  assert_values(tn_dict_find(dict, "state.7.0"), 1, 4);
  assert_int_equal(tn_dict_metadata_count(dict), 5);
  assert_string_equal(tn_dict_metadata(dict, "epoch"), "3");
  assert_string_equal(tn_dict_metadata(dict, "betas"), "[0.5, \"\\\"\", null]");
  assert_string_equal(tn_dict_metadata(dict, "args"), "<argparse.Namespace>");
  assert_string_equal(tn_dict_metadata(dict, "args.n"), "-0x10000000000000000");
  assert_string_equal(
      tn_dict_metadata(dict, TN_STRUCTURE_KEY),
      "{\"version\":1,\"value\":{\"dict\":["
      "[\"model\",{\"ordered_dict\":[[\"w\",{\"tensor\":\"model.w\"}]],"
      "\"state\":{\"dict\":[[\"_metadata\",{\"dict\":[]}]]}}],"
      "[\"state\",{\"dict\":[[7,[{\"tensor\":\"state.7.0\"},{\"tensor\":\"state.7.1\"}]]]}],"
      "[\"epoch\",3],[\"betas\",{\"tuple\":[0.5,\"\\\"\",null]}],"
      "[\"args\",{\"object\":\"argparse.Namespace\",\"args\":[],\"state\":{\"dict\":["
      "[\"n\",{\"int\":\"-0x10000000000000000\"}],[\"b\",{\"bytes\":\"e9\"}]]}}]]}}");
}

static void a_flat_checkpoint_has_a_structure_but_no_metadata(void **state) {
  (void)state;
  assert_int_equal(tn_dict_metadata_count(checkpoint(PICKLE(MAP(KEY("w") WHOLE)))), 0);
  tn_file *file = tn_file_open("file", NULL, NULL);
  assert_string_equal(tn_file_format(file), "pytorch");
  assert_string_equal(tn_file_structure(file),
                      "{\"version\":1,\"value\":{\"dict\":[[\"w\",{\"tensor\":\"w\"}]]}}");
  tn_file_close(file);
  assert_null(tn_file_structure(NULL));
}

static void a_key_that_two_values_disagree_about_is_no_metadata(void **state) {
  (void)state;
  tn_dict *dict = checkpoint(PICKLE(MAP(INT("\1") YES KEY("1") NO INT("\2") YES KEY("2") YES)));
  assert_null(tn_dict_metadata(dict, "1"));
  assert_string_equal(tn_dict_metadata(dict, "2"), "true");
}

static const int16_t *data_of(const tn_dict *dict, const char *name) {
  return tn_tensor_data(tn_dict_find(dict, name));
}

static void a_storage_is_shared_within_one_reading_only(void **state) {
  (void)state;
  put_with(TRAINING, NULL, (bytes){0});
  tn_file *file = tn_file_open("file", NULL, NULL);
  tn_dict *first = scoped(tn_file_read_all(file, NULL));
  assert_int_equal(tn_live_bytes(), 12);
  assert_ptr_equal(data_of(first, "model.w") + 1, data_of(first, "state.7.0"));
  tn_zero_(tn_dict_find(first, "model.w"));
  tn_zero_(tn_file_read(file, "state.7.1"));
  assert_values(tn_file_read(file, "state.7.0"), 1, 4);
  assert_values(tn_dict_find(scoped(tn_file_read_all(file, NULL)), "state.7.0"), 1, 4);
  tn_file_close(file);
}

static void shards_share_in_any_order(void **state) {
  (void)state;
  put_with(PICKLE(MAP(KEY("a") WHOLE KEY("b") WHOLE KEY("c") COLUMN)), NULL, (bytes){0});
  put_text("index", "{\"weight_map\": {\"c\": \"file\", \"a\": \"file\", \"b\": \"file\"}}");
  tn_dict *dict = loaded("index");
  assert_names(dict, "c a b");
  assert_ptr_equal(data_of(dict, "a") + 1, data_of(dict, "c"));
  assert_int_equal(tn_live_bytes(), 12);
}

static void every_form_of_a_plain_tensor_is_read(void **state) {
  (void)state;
#define UNTYPED                                                                                    \
  TUPLE(TEXT("\7", "storage") GLOBAL("torch.storage", "UntypedStorage") KEY("0") "N" INT("\14")) "Q"
#define INT16 GLOBAL("torch", "int16")
  const bytes pickles[] = {
      PICKLE(STORAGE),
      PICKLE(REBUILD("tensor", STORAGE ALL)),
      PICKLE(REBUILD("tensor_v2", STORAGE ALL NO "}N")),
      PICKLE(REBUILD("tensor_v3", UNTYPED ALL NO "}" INT16)),
      PICKLE(REBUILD("parameter", WHOLE NO "}")),
      PICKLE(REBUILD("parameter_with_state", WHOLE NO "}}")),
      PICKLE(REBUILD("device_tensor_from_cpu_tensor", WHOLE INT16 TEXT("\3", "xla") NO)),
      PICKLE(CALL("torch._tensor", "_rebuild_from_type_v2",
                  GLOBAL("torch._utils", "_rebuild_tensor") GLOBAL("torch", "Tensor")
                      TUPLE(STORAGE ALL) "}")),
      PICKLE("N0(NN1(0" WHOLE "20"),
  };
  for (size_t i = 0; i < TNI_COUNT_OF(pickles); i++)
    assert_values(tn_dict_get(checkpoint(pickles[i]), "tensor"), 0, 1, 2, 3, 4, 5);
  tn_dict *negated =
      checkpoint(PICKLE(REBUILD("tensor_v3", UNTYPED ALL NO "}" INT16 MAP(TEXT("\3", "neg") YES))));
  assert_values(tn_dict_get(negated, "tensor"), 0, -1, -2, -3, -4, -5);
}

static void other_records_are_heeded(void **state) {
  put_with(PICKLE(COLUMN), "any name/byteorder", BYTES("big"));
  assert_values(tn_dict_get(loaded("file"), "tensor"), 256, 1024);
  put_with(PICKLE(COLUMN), "any name/byteorder", BYTES("middling"));
  assert_null(loaded("file"));
  assert_failed(state, TN_ERROR_FILE, "neither little nor big");
  put_with(PICKLE(COLUMN), "any name/constants.pkl", PICKLE(")"));
  assert_null(loaded("file"));
  assert_failed(state, TN_ERROR_FILE, "is a TorchScript archive");
}

typedef struct refusal {
  bytes pickle;
  const char *words;
} refusal;

static void assert_refused(void **state, const refusal *cases, size_t count) {
  for (size_t i = 0; i < count; i++) {
    assert_null(checkpoint(cases[i].pickle));
    assert_failed(state, TN_ERROR_FILE, cases[i].words);
  }
}

static void damaged_pickles_are_refused(void **state) {
  const refusal cases[] = {
      {BYTES("}q\0."), "protocol 0 or 1"},
      {BYTES("\x80\6N."), "has protocol 6"},
      {PICKLE("\xff"), "at byte 2: torch.save writes no such opcode"},
      {PICKLE("NN"), "does not end with one value"},
      {PICKLE("N."), "does not end with one value"},
      {PICKLE("N(\x85"), "more values than there are"},
      {PICKLE("Nt"), "or a mark"},
      {PICKLE("Nq\3h\2"), "has not made"},
      {PICKLE("Nr\377\377\377\177"), "numbers more values"},
      {PICKLE("\x8d\377\377\377\377\377\377\377\377"), "truncated"},
      {PICKLE(")Na"), "do not suit"},
      {PICKLE(MAP("N")), "do not suit"},
      {PICKLE("NN\x93"), "is not text"},
      {PICKLE("N)R"), "no class or function"},
      {PICKLE(GLOBAL("a", "b") "NR"), "no tuple"},
      {PICKLE("]Nb"), "can take none"},
      {PICKLE("]q\0h\0a"), "contains itself"},
      {PICKLE(CALL("collections", "OrderedDict", "") "q\0Nh\0s"), "contains itself"},
  };
  assert_refused(state, cases, TNI_COUNT_OF(cases));
}

static void inconsistent_tensors_are_refused(void **state) {
  const refusal cases[] = {
      {PICKLE(MAP(KEY("w") TENSOR(STORAGE, VIEW(INT("\1"), INT("\6"), INT("\1"))))),
       "'w' reaches past the end of its storage"},
      {PICKLE(TENSOR(STORAGE, VIEW(INT("\0"), INT("\3"), HUGE_INT))), "strides that overflow"},
      {PICKLE(TENSOR(STORAGE, VIEW(INT("\0"), HUGE_INT INT("\3"), INT("\0") INT("\0")))),
       "overflow"},
      {PICKLE(TENSOR(STORAGE, VIEW(INT("\5"), INT("\2"), "J\377\377\377\377"))), "proper sizes"},
      {PICKLE(TENSOR(STORAGE, VIEW(INT("\0"), INT("\2"), ""))), "proper sizes"},
      {PICKLE(TENSOR(STORAGE, VIEW("N", "", ""))), "proper offset"},
      {PICKLE(TENSOR("N", ALL)), "proper storage"},
      {PICKLE(STORAGE_OF("ShortStorage", "1", INT("\6"))), "is not in the archive"},
      {PICKLE(STORAGE_OF("ShortStorage", "0", INT("\7"))), "should have 14 bytes, but has 12"},
      {PICKLE(STORAGE_OF("ShortStorage", "0", HUGE_INT)), "size overflows"},
      {PICKLE(LIST(WHOLE STORAGE_OF("BoolStorage", "0", INT("\14")))), "of int16 as bool"},
      {PICKLE(REBUILD("tensor_v2", STORAGE ALL)), "too few or too many"},
      {PICKLE(REBUILD("parameter", WHOLE YES "}")), "requires gradients"},
      {PICKLE(REBUILD("parameter", "N" NO "}")), "wraps what is no tensor"},
      {PICKLE(WHOLE ")b"), "changed after it is rebuilt"},
      {PICKLE(MAP(TEXT("\3", "a.b") WHOLE KEY("a") MAP(KEY("b") WHOLE))), "both be named 'a.b'"},
  };
  assert_refused(state, cases, TNI_COUNT_OF(cases));
}

static void what_tenon_cannot_hold_is_named_or_skipped(void **state) {
  const refusal cases[] = {
      {PICKLE(CALL("my", "Net", "")
                  MAP(TEXT("\10", "_modules") "}" TEXT("\13", "_parameters") "}") "b"),
       "whole pickled model, of the class my.Net"},
      {PICKLE(REBUILD("qtensor", "")), "is quantized"},
      {PICKLE(REBUILD("later\33", "")), "torch._utils._rebuild_later? makes"},
      {PICKLE(REBUILD("tensor_v2", STORAGE ALL NO "}" MAP(KEY("x") YES))), "special device"},
      {PICKLE(
           MAP(KEY("s") REBUILD("parameter", REBUILD("sparse_tensor", "") YES "}") KEY("w") WHOLE)),
       "'s' is sparse"},
  };
  assert_refused(state, cases, TNI_COUNT_OF(cases));
  tn_file_options skipping = {TN_FILE_FIELDS, .skip_unreadable = true};
  tn_file *file = tn_file_open("file", &skipping, NULL);
  assert_names(tn_file_contents(file), "w");
  assert_string_equal(tn_file_skipped(file, 0), "s");
  tn_file_close(file);
}

static void an_object_may_lead_back_to_its_holder(void **state) {
  (void)state;
  tn_dict *dict = checkpoint(
      PICKLE("}q\0(" KEY("w") WHOLE KEY("o") CALL("my", "Node", "") MAP(KEY("p") "h\0") "bu"));
  assert_names(dict, "w");
  assert_string_equal(tn_dict_metadata(dict, "o.p"), "<cycle>");
}

/* The pickle `start`, then `step` so many times, then `end`. It is too long for a `bytes`. */
static tn_error *unpickle_repeating(bytes start, bytes step, size_t times, const char *end) {
  size_t length = start.length + times * step.length + strlen(end);
  char *data = malloc(length + 1);
  assert_non_null(data);
  memcpy(data, start.data, start.length);
  for (size_t i = 0; i < times; i++)
    memcpy(data + start.length + i * step.length, step.data, step.length);
  memcpy(data + length - strlen(end), end, strlen(end) + 1);
  tni_arena arena = {0};
  tni_pickled *root;
  tn_error *error = tni_unpickle(data, length, &arena, &root);
  tni_arena_free(&arena);
  free(data);
  return error;
}

static void assert_says(tn_error *error, const char *words) {
  if (!strstr(tn_error_message(error), words)) fail_msg("got \"%s\"", tn_error_message(error));
  tn_error_release(error);
}

static void depth_and_sharing_have_limits(void **state) {
  (void)state;
  bytes none = BYTES("\x80\2N");
  assert_null(unpickle_repeating(none, BYTES("\x85"), 127, "."));
  assert_says(unpickle_repeating(none, BYTES("\x85"), 128, "."), "more than 128 deep");
  assert_says(unpickle_repeating(none, BYTES("\x85"), 1000000, "."), "more than 128 deep");
  /* Each item of the list wraps the one before, so no first visit goes deep. */
  assert_says(unpickle_repeating(BYTES("\x80\2](N"), BYTES("2\x85"), 200, "e."), "128 deep");
  assert_says(unpickle_repeating(none, BYTES("2\x86"), 100, "."), "repeats values so often");
  assert_says(unpickle_repeating(none, BYTES("q\0"), 20000000, "."), "20000000 steps");
  bytes encoding = BYTES("\x80\2" GLOBAL("_codecs", "encode") "q\0" TEXT(
      "\32", "abcdefghijklmnopqrstuvwxyz") TEXT("\6", "latin1") "\x86q\1");
  assert_says(unpickle_repeating(encoding, BYTES("h\0h\1R"), 100, "."), "over and over");
}

static void truncations_are_refused(void **state) {
  for (bytes pickle = TRAINING; pickle.length-- > 0;) {
    assert_null(checkpoint(pickle));
    assert_failed(state, TN_ERROR_FILE, "file: its pickle is truncated");
  }
  put_with(PICKLE(COLUMN), NULL, (bytes){0});
  assert_refused_when_cut(state, get_file("file"));
}

static void read_every_element(const tn_dict *dict) {
  for (int64_t i = 0; i < tn_dict_count(dict); i++)
    if (tn_tensor_numel(tn_dict_at(dict, i)) < 1000000) tn_drop(tn_clone(tn_dict_at(dict, i)));
}

/* The checksum would refuse a change to the archive's pickle, so these are made before it. */
static void mutated_pickles_load_or_are_refused(void **state) {
  static const char likely[] = "(t)]}euasbRQNq\0\1h2K\x81\x85\x86\x90\x91\x92\x93\x94";
  unsigned seed = 1;
  int refused = 0;
  for (int round = 0; round < 3000; round++) {
    bytes pickle = TRAINING;
    for (int changes = 1 + rand_r(&seed) % 2; changes > 0; changes--) {
      int pick = rand_r(&seed);
      pickle.data[(size_t)rand_r(&seed) % pickle.length] =
          pick % 4 ? likely[(size_t)pick / 4 % sizeof likely] : (char)(pick / 4);
    }
    tn_dict *dict = checkpoint(pickle);
    refused += !dict;
    if (!dict) assert_failed(state, TN_ERROR_FILE, "file: ");
    read_every_element(dict);
  }
  assert_in_range(refused, 1000, 2900);
  put_with(TRAINING, NULL, (bytes){0});
  load_mutations(state, get_file("file"), read_every_element);
}

static int jansson_allowance;

static void *allocate_for_jansson(size_t bytes) {
  return jansson_allowance-- == 0 ? NULL : malloc(bytes);
}

/* Only one fails at a time, so that a failure which goes unseen shows as a different result. */
static void each_of_janssons_allocations_may_fail(void **state) {
  tn_dict *expected = checkpoint(TRAINING);
  json_set_alloc_funcs(allocate_for_jansson, free);
  int failing = 0;
  do {
    jansson_allowance = failing++;
    tn_dict *dict = loaded("file");
    if (!dict) assert_failed(state, TN_ERROR_MEMORY, "memory");
    for (int64_t i = 0; dict && i < tn_dict_metadata_count(expected); i++) {
      const char *key = tn_dict_metadata_key(expected, i);
      assert_string_equal(tn_dict_metadata(dict, key), tn_dict_metadata(expected, key));
    }
  } while (jansson_allowance < 0);
  json_set_alloc_funcs(malloc, free);
  assert_true(failing > 50);
}

static void each_allocation_may_fail(void **state) {
  load_with_each_allocation_failing(state, "file", checkpoint(TRAINING));
  bytes negated = PICKLE(REBUILD("tensor_v2", STORAGE ALL NO "}" MAP(TEXT("\3", "neg") YES)));
  load_with_each_allocation_failing(state, "file", checkpoint(negated));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_FOLDER(names_are_flat_and_plain_values_are_metadata),
      IN_FOLDER(a_flat_checkpoint_has_a_structure_but_no_metadata),
      IN_FOLDER(a_key_that_two_values_disagree_about_is_no_metadata),
      IN_FOLDER(a_storage_is_shared_within_one_reading_only),
      IN_FOLDER(shards_share_in_any_order),
      IN_FOLDER(every_form_of_a_plain_tensor_is_read),
      IN_FOLDER(other_records_are_heeded),
      IN_FOLDER(damaged_pickles_are_refused),
      IN_FOLDER(inconsistent_tensors_are_refused),
      IN_FOLDER(what_tenon_cannot_hold_is_named_or_skipped),
      IN_FOLDER(an_object_may_lead_back_to_its_holder),
      IN_FOLDER(depth_and_sharing_have_limits),
      IN_FOLDER(truncations_are_refused),
      IN_FOLDER(mutated_pickles_load_or_are_refused),
      IN_FOLDER(each_allocation_may_fail),
      IN_FOLDER(each_of_janssons_allocations_may_fail),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
