/* The command line is built with this file too, so it calls nothing else of the library. */
#include "base/spelling.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST = 64, MOST_EDITS = 3 };

/* Each slip costs about one EDIT, and the likelier ones a little less. */
enum {
  EDIT = 256,
  CHANGE = EDIT + 24,
  GAP = EDIT + 16,
  SWAP = EDIT + 8,
  CASE = 1,
  FOREIGN = CHANGE + 7, /* more than one slip and the case of a few letters */
  FAR = 2 * LONGEST * EDIT
};

static char lower(char c) {
  return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

bool tni_same_letters(const char *first, const char *second) {
  for (; *first && lower(*first) == lower(*second); second++)
    first++;
  return !*first && !*second;
}

static int least(int a, int b) {
  return a < b ? a : b;
}

/* The optimal string alignment distance, or FAR if it is surely more than `edits`. */
static int distance(const char *a, const char *b, int edits) {
  int rows = (int)strnlen(a, LONGEST + 1);
  int columns = (int)strnlen(b, LONGEST + 1);
  if (rows > LONGEST || columns > LONGEST || abs(rows - columns) > edits) return FAR;
  int costs[3][LONGEST + 1];
  for (int i = 0; i <= rows; i++) {
    int *row = costs[i % 3];
    const int *above = costs[(i + 2) % 3];
    const int *two_above = costs[(i + 1) % 3];
    for (int j = 0; j <= columns; j++) {
      row[j] = (i + j) * GAP;
      if (!i || !j) continue;
      int change = a[i - 1] == b[j - 1] ? 0 : lower(a[i - 1]) == lower(b[j - 1]) ? CASE : CHANGE;
      row[j] = least(above[j - 1] + change, least(above[j], row[j - 1]) + GAP);
      if (i > 1 && j > 1 && lower(a[i - 1]) == lower(b[j - 2]) &&
          lower(a[i - 2]) == lower(b[j - 1]))
        row[j] = least(row[j], two_above[j - 2] + SWAP);
    }
  }
  return costs[rows % 3][columns];
}

static const char *last_word(const char *name) {
  for (size_t length; name[length = strcspn(name, ".:")];)
    name += length + 1;
  return name;
}

static bool is_in_another_dialect(const char *name, const char *typed) {
  const char *end = strstr(name, "::");
  return end && strncmp(name, typed, (size_t)(end - name)) != 0;
}

void tni_consider(tni_guess *guess, const char *name) {
  const char *word = last_word(guess->typed);
  int edits = (int)strnlen(word, 3 * MOST_EDITS) / 3;
  int cost = least(distance(word, last_word(name), edits), distance(guess->typed, name, edits));
  if (!*word || cost / EDIT > edits || strcmp(name, guess->typed) == 0) return;
  bool is_foreign = is_in_another_dialect(name, guess->typed);
  int score = is_foreign ? (cost + FOREIGN) * (FAR + 1) + FAR
                         : cost * (FAR + 1) + distance(guess->typed, name, LONGEST);
  if (guess->best && score >= guess->score) return;
  guess->best = name;
  guess->score = score;
}

tni_phrase tni_did_you_mean(const tni_guess *guess) {
  tni_phrase phrase = {""};
  if (guess->best)
    (void)snprintf(phrase.text, sizeof phrase.text, "; did you mean '%.200s'?", guess->best);
  return phrase;
}
