/* Finding the command or option that a misspelt one was meant to be. */
#ifndef TENON_CLI_SPELLING_H
#define TENON_CLI_SPELLING_H

/* Start with only `typed`, and consider each name that could stand there. */
typedef struct guess {
  const char *typed;
  const char *best; /* NULL while nothing is close */
  int edits;
} guess;

void consider(guess *guess, const char *name);

#endif
