/* The command line. */
#ifndef GPT2_OPTIONS_H
#define GPT2_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum command { GENERATE = 1, FINETUNE = 2, PERPLEXITY = 4, TOKENIZE = 8 } command;

/* What was not given, and has no fixed default, is NULL, or -1 for a number. */
typedef struct options {
  command command;
  const char *folder;
  const char *text_file;
  const char *prompt;
  const char *weights;
  const char *device;
  int64_t length;
  int64_t seed;

  int64_t tokens;
  bool greedy;
  double temperature;
  int64_t top_k;
  double top_p;
  const char *trace;

  const char *output;
  int64_t lora;
  int64_t steps;
  int64_t batch;
  double learning_rate;
  double weight_decay;
  double dropout;
  double clip;
  bool recompute;
  const char *checkpoint;
  int64_t checkpoint_every;
  const char *resume;
} options;

/* Ends the program after --help, and with status 2 after a mistake. */
options parse_options(int argc, char **argv);

#endif
