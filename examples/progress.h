/* A line for each epoch. On a terminal, a bar fills it until the epoch ends. */
#ifndef EXAMPLES_PROGRESS_H
#define EXAMPLES_PROGRESS_H

#include <stdbool.h>

typedef struct progress {
  int epoch;
  int epochs;
  double started; /* seconds */
  bool on_terminal;
  int filled; /* cells of the bar as last drawn */
} progress;

progress progress_start(int epoch, int epochs);

/* `done` goes from 0 to 1. */
void progress_show(progress *bar, double done);

/* Replaces the bar with the loss and the time taken. */
void progress_finish(const progress *bar, double loss);

#endif
