#include "options.h"

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof(array)[0])
#define FIELD(name) offsetof(options, name)

static const struct {
  const char *name;
  command command;
  const char *operands;
} COMMANDS[] = {{"generate", GENERATE, "DIR"},
                {"finetune", FINETUNE, "DIR TEXTFILE"},
                {"perplexity", PERPLEXITY, "DIR TEXTFILE"},
                {"tokenize", TOKENIZE, "DIR [TEXTFILE]"}};

typedef struct option {
  const char *name;
  const char *value; /* N is a whole number, X any number, and "" none; all else is text */
  int commands;
  size_t field;
  const char *help;
  double lowest, highest;
} option;

static const option OPTIONS[] = {
    {"--prompt", "TEXT", GENERATE | TOKENIZE, FIELD(prompt), "the text to read", 0, 0},
    {"--tokens", "N", GENERATE, FIELD(tokens), "the most to add (64, if they fit)", 0, 1e9},
    {"--greedy", "", GENERATE, FIELD(greedy), "always take the likeliest token", 0, 0},
    {"--temperature", "X", GENERATE, FIELD(temperature), "divides the logits (1)", 0, 1e9},
    {"--top-k", "N", GENERATE, FIELD(top_k), "draw from the N likeliest; 0 for all (50)", 0, 1e9},
    {"--top-p", "X", GENERATE, FIELD(top_p), "and from the fewest that add up to X (1)", 0, 1},
    {"--weights", "TYPE", GENERATE | PERPLEXITY, FIELD(weights), "f32, bf16, int8 or int4 (f32)", 0,
     0},
    {"--device", "NAME", GENERATE | FINETUNE | PERPLEXITY, FIELD(device),
     "cpu, webgpu or cuda (cpu)", 0, 0},
    {"--trace", "FILE", GENERATE, FIELD(trace), "save the tokens and logits", 0, 0},
    {"--output", "DIR", FINETUNE, FIELD(output), "where to save (gpt2-finetuned)", 0, 0},
    {"--lora", "N", FINETUNE, FIELD(lora), "train only adapters of this rank", 1, 1e4},
    {"--steps", "N", FINETUNE, FIELD(steps), "in all, counting those resumed (100)", 0, 1e9},
    {"--batch", "N", FINETUNE, FIELD(batch), "windows in a step (4)", 1, 1e6},
    {"--length", "N", FINETUNE, FIELD(length), "tokens in a window (128, if they fit)", 1, 1e9},
    {"--length", "N", PERPLEXITY, FIELD(length), "tokens in a window (the context)", 1, 1e9},
    {"--lr", "X", FINETUNE, FIELD(learning_rate), "AdamW's rate (5e-5; 5e-4 with --lora)", 0, 1e9},
    {"--weight-decay", "X", FINETUNE, FIELD(weight_decay), "AdamW's decay (0)", 0, 1e9},
    {"--dropout", "X", FINETUNE, FIELD(dropout), "replaces the rates in config.json", 0, 1},
    {"--clip", "X", FINETUNE, FIELD(clip), "the gradient's largest norm; 0 for any (1)", 0, 1e9},
    {"--seed", "N", GENERATE, FIELD(seed), "makes the draws repeat", 0, 1e18},
    {"--seed", "N", FINETUNE, FIELD(seed), "for dropout and new adapters (0)", 0, 1e18},
    {"--recompute", "", FINETUNE, FIELD(recompute), "save memory: run each block twice", 0, 0},
    {"--checkpoint", "FILE", FINETUNE, FIELD(checkpoint), "save what --resume needs", 0, 0},
    {"--checkpoint-every", "N", FINETUNE, FIELD(checkpoint_every), "in steps (50)", 1, 1e9},
    {"--resume", "FILE", FINETUNE, FIELD(resume), "go on from a checkpoint", 0, 0},
};

static _Noreturn void show_help(FILE *stream, int status) {
  fputs("DIR holds a GPT-2 model as Hugging Face serves it.\n", stream);
  for (size_t c = 0; c < COUNT(COMMANDS); c++) {
    fprintf(stream, "\nusage: gpt2 %s %s\n", COMMANDS[c].name, COMMANDS[c].operands);
    for (const option *o = OPTIONS; o < OPTIONS + COUNT(OPTIONS); o++) {
      if (!(o->commands & COMMANDS[c].command)) continue;
      fprintf(stream, "  %s %-*s %s\n", o->name, 21 - (int)strlen(o->name), o->value, o->help);
    }
  }
  exit(status);
}

__attribute__((format(printf, 1, 2))) static _Noreturn void mistake(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("gpt2: ", stderr);
  vfprintf(stderr, format, arguments);
  fputs("\nTry gpt2 --help.\n", stderr);
  va_end(arguments);
  exit(2);
}

static void store(options *all, const option *o, const char *word) {
  void *field = (char *)all + o->field;
  bool whole = strcmp(o->value, "N") == 0;
  if (!whole && strcmp(o->value, "X") != 0) {
    if (!*word && field != &all->prompt) mistake("%s is empty", o->name);
    *(const char **)field = word;
    return;
  }
  char *end;
  double number = whole ? (double)(*(int64_t *)field = strtoll(word, &end, 10))
                        : (*(double *)field = strtod(word, &end));
  if (end == word || *end || !(number >= o->lowest && number <= o->highest)) {
    mistake("%s takes a %snumber from %g to %g, not '%s'", o->name, whole ? "whole " : "",
            o->lowest, o->highest, word);
  }
}

/* Reads "--name", "--name=value" or "--name value", and returns how many words that was. */
static int read_option(options *all, const char *command_name, char **words) {
  size_t length = strcspn(words[0], "=");
  const char *attached = words[0][length] ? words[0] + length + 1 : NULL;
  for (const option *o = OPTIONS; o < OPTIONS + COUNT(OPTIONS); o++) {
    if (!(o->commands & all->command)) continue;
    if (strlen(o->name) != length || strncmp(o->name, words[0], length) != 0) continue;
    if (!*o->value) {
      if (attached) mistake("%s takes no value", o->name);
      *(bool *)((char *)all + o->field) = true;
      return 1;
    }
    if (!attached && !words[1]) mistake("%s needs a value", o->name);
    store(all, o, attached ? attached : words[1]);
    return attached ? 1 : 2;
  }
  mistake("%s has no option %.*s", command_name, (int)length, words[0]);
}

/* Refuses what would have no effect, and fills in the defaults that this check would mistake. */
static void settle(options *o) {
  bool draws = o->temperature >= 0 || o->top_k >= 0 || o->top_p >= 0 || o->seed >= 0;
  if (o->greedy && draws) mistake("--greedy excludes --temperature, --top-k, --top-p and --seed");
  if (o->checkpoint_every >= 0 && !o->checkpoint) mistake("--checkpoint-every needs --checkpoint");
  if (o->command == TOKENIZE && !o->prompt == !o->text_file) {
    mistake("tokenize takes either TEXTFILE or --prompt");
  }
  if (strcmp(o->weights, "f32") != 0 && strcmp(o->weights, "bf16") != 0 &&
      strcmp(o->weights, "int8") != 0 && strcmp(o->weights, "int4") != 0) {
    mistake("--weights takes f32, bf16, int8 or int4, not '%s'", o->weights);
  }
  if (strcmp(o->device, "cpu") != 0 && strcmp(o->weights, "f32") != 0) {
    mistake("--weights %s needs --device cpu", o->weights);
  }
  if (o->temperature < 0) o->temperature = o->greedy ? 0 : 1;
  if (o->top_k < 0) o->top_k = 50;
  if (o->top_p < 0) o->top_p = 1;
  if (o->checkpoint_every < 0) o->checkpoint_every = 50;
  if (o->learning_rate < 0) o->learning_rate = o->lora ? 5e-4 : 5e-5;
}

static bool asks_for_help(const char *word) {
  return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

options parse_options(int argc, char **argv) {
  if (argc < 2) show_help(stderr, 2);
  if (asks_for_help(argv[1])) show_help(stdout, EXIT_SUCCESS);
  size_t c = 0;
  while (c < COUNT(COMMANDS) && strcmp(argv[1], COMMANDS[c].name) != 0)
    c++;
  if (c == COUNT(COMMANDS)) mistake("there is no command '%s'", argv[1]);

  options o = {.command = COMMANDS[c].command,
               .weights = "f32",
               .device = "cpu",
               .steps = 100,
               .batch = 4,
               .clip = 1};
  o.length = o.seed = o.tokens = o.top_k = o.checkpoint_every = -1;
  o.temperature = o.top_p = o.learning_rate = o.dropout = -1;
  for (char **word = argv + 2; *word;) {
    if (asks_for_help(*word)) show_help(stdout, EXIT_SUCCESS);
    if (**word == '-') {
      word += read_option(&o, argv[1], word);
    } else if (!o.folder) {
      o.folder = *word++;
    } else if (!o.text_file && o.command != GENERATE) {
      o.text_file = *word++;
    } else {
      mistake("'%s' is one word too many; a prompt goes in quotes, after --prompt", *word);
    }
  }
  if (!o.folder || !*o.folder || (!o.text_file && o.command & (FINETUNE | PERPLEXITY))) {
    mistake("%s needs %s", argv[1], COMMANDS[c].operands);
  }
  settle(&o);
  return o;
}
