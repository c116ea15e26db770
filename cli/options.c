#include "options.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/spelling.h"
#include "literal.h"

static const struct {
  const char *name;
  const char *brief;
  const char *value; /* NULL for a flag */
  bool repeats;
  const char *help;
} known[OPTION_COUNT] = {
    [OPTION_OPS] = {"--ops", NULL, "FILE", true, "first define the operators in FILE; repeatable"},
    [OPTION_JSON] = {"--json", NULL, NULL, true, "print JSON"},
    [OPTION_OUTPUT] = {"--output", "-o", "FILE", true,
                       "save a result as .npy, or all as .npz or .safetensors"},
    [OPTION_SEED] = {"--seed", NULL, "N", false, "the seed of random numbers"},
    [OPTION_TARGET] = {"--target", NULL, "NAME", false, "c (the default), wgsl or cuda"},
    [OPTION_DTYPE] = {"--dtype", NULL, "NAME", false, "convert the floating tensors to this dtype"},
    [OPTION_COMPRESS] = {"--compress", NULL, NULL, true, "deflate the arrays of a .npz file"},
    [OPTION_DROP_METADATA] = {"--drop-metadata", NULL, NULL, true,
                              "keep only the tensors and their flat names"},
    [OPTION_SKIP_UNREADABLE] = {"--skip-unreadable", NULL, NULL, true,
                                "leave out tensors that Tenon cannot hold"},
    [OPTION_LAYER] = {"--layer", NULL, "NAME", true, "give this layer of a model; repeatable"},
    [OPTION_HELP] = {"--help", "-h", NULL, true, "print this help"},
    [OPTION_VERSION] = {"--version", NULL, NULL, true, "print the version"},
};

static bool is_option(const char *word) {
  if (word[0] != '-' || (word[1] != '-' && !isalpha((unsigned char)word[1]))) return false;
  return !starts_with_number(word);
}

/* `*attached` is the value in "--seed=1" or "-ofile", or else NULL. */
static option find_option(const char *word, const char **attached) {
  size_t length = strcspn(word, "=");
  char name[32];
  (void)snprintf(name, sizeof name, "%.*s", (int)length, word);
  tni_guess guess = {.typed = name};
  for (option i = 0; i < OPTION_COUNT; i++) {
    bool is_long = strcmp(name, known[i].name) == 0;
    bool is_brief = known[i].brief && strncmp(word, known[i].brief, 2) == 0 &&
                    strcmp(name, known[OPTION_OPS].name + 1) != 0; /* "-ops" is not "-o ps" */
    const char *rest = word + (is_long ? length : 2);
    *attached = *rest ? rest + (*rest == '=') : NULL;
    if (is_long || (is_brief && (known[i].value || !*rest))) return i;
    tni_consider(&guess, known[i].name);
  }
  if (guess.best) fail(MISUSE, "there is no option '%s'; did you mean '%s'?", word, guess.best);
  fail(MISUSE, "there is no option '%s'; 'tenon --help' lists them", word);
}

static void add_word(words *list, const char *word) {
  list->items[list->count++] = word;
}

/* Leaves `*at` at the last word that it used. */
static void read_option(invocation *invocation, int argc, char **argv, int *at) {
  const char *value;
  option found = find_option(argv[*at], &value);
  if (!known[found].value && value) fail(MISUSE, "%s takes no value", known[found].name);
  if (known[found].value && !value && *at + 1 < argc && !is_option(argv[*at + 1]))
    value = argv[++*at];
  if (known[found].value && (!value || !*value))
    fail(MISUSE, "%s must be followed by its %s", known[found].name, known[found].value);
  if (has_option(invocation, found) && !known[found].repeats)
    fail(MISUSE, "%s is given twice", known[found].name);
  add_word(&invocation->options[found], value ? value : known[found].name);
}

invocation read_command_line(int argc, char **argv) {
  size_t room = (size_t)argc * sizeof(const char *);
  invocation invocation = {.operands = {allocate(room), 0}};
  for (option i = 0; i < OPTION_COUNT; i++)
    invocation.options[i].items = allocate(room);
  bool ended = false;
  for (int at = 1; at < argc; at++) {
    if (ended || !is_option(argv[at]))
      add_word(&invocation.operands, argv[at]);
    else if (strcmp(argv[at], "--") == 0)
      ended = true;
    else
      read_option(&invocation, argc, argv, &at);
  }
  return invocation;
}

void free_invocation(invocation *invocation) {
  free(invocation->operands.items);
  for (option i = 0; i < OPTION_COUNT; i++)
    free(invocation->options[i].items);
}

void refuse_foreign_options(const command *command, const invocation *invocation) {
  for (option i = 0; i < OPTION_COUNT; i++)
    if (has_option(invocation, i) && !(command->options & TAKES(i)))
      fail(MISUSE, "%s does not take %s; see 'tenon %s --help'", command->name, known[i].name,
           command->name);
}

void print_options(unsigned set) {
  for (option i = 0; i < OPTION_COUNT; i++) {
    if (!(set & TAKES(i))) continue;
    int width =
        printf("  %-2s%c %s %s", known[i].brief ? known[i].brief : "", known[i].brief ? ',' : ' ',
               known[i].name, known[i].value ? known[i].value : "");
    printf("%*s%s\n", 26 - width, "", known[i].help);
  }
}

uint64_t seed_of(const invocation *invocation, uint64_t otherwise) {
  if (!has_option(invocation, OPTION_SEED)) return otherwise;
  const char *text = invocation->options[OPTION_SEED].items[0];
  char *end;
  errno = 0;
  uint64_t seed = strtoull(text, &end, 10);
  if (!isdigit((unsigned char)text[0]) || *end || errno)
    fail(MISUSE, "--seed must be a whole number from 0 to 2^64 - 1, got '%s'", text);
  return seed;
}
