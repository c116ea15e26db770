#include "progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

static const char FULL_BAR[] = "########################################";
enum { CELLS = sizeof FULL_BAR - 1 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

progress progress_start(int epoch, int epochs) {
  return (progress){epoch, epochs, now(), isatty(STDOUT_FILENO) == 1, -1};
}

void progress_show(progress *bar, double done) {
  int filled = (int)(done * CELLS);
  if (!bar->on_terminal || filled == bar->filled) return;
  bar->filled = filled;
  printf("\repoch %d/%d  [%-*.*s]", bar->epoch, bar->epochs, CELLS, filled, FULL_BAR);
  fflush(stdout);
}

void progress_finish(const progress *bar, double loss) {
  double seconds = now() - bar->started;
  const char *erase_line = bar->on_terminal ? "\r\033[K" : "";
  printf("%sepoch %d/%d  loss %.4f  %.3f s\n", erase_line, bar->epoch, bar->epochs, loss, seconds);
  fflush(stdout);
}
