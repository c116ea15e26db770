#include "base/system.h"

#include <errno.h>
#include <pthread.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t locks[TNI_LOCK_COUNT];
static bool forked;

void tni_lock(tni_lock_name name) {
  pthread_mutex_lock(&locks[name]);
}

void tni_unlock(tni_lock_name name) {
  pthread_mutex_unlock(&locks[name]);
}

static void lock_all(void) {
  for (int name = 0; name < TNI_LOCK_COUNT; name++)
    tni_lock((tni_lock_name)name);
}

static void unlock_all(void) {
  for (int name = 0; name < TNI_LOCK_COUNT; name++)
    tni_unlock((tni_lock_name)name);
}

static void start_child(void) {
  forked = true;
  unlock_all();
}

__attribute__((constructor(101))) static void prepare_locks(void) {
  for (int name = 0; name < TNI_LOCK_COUNT; name++)
    pthread_mutex_init(&locks[name], NULL);
  pthread_atfork(lock_all, unlock_all, start_child);
}

bool tni_was_forked(void) {
  return forked;
}

bool tni_is_missing(const char *path) {
  return access(path, F_OK) != 0 && errno == ENOENT;
}

static int64_t read_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

int64_t tni_nanoseconds(void) {
  return read_clock(CLOCK_MONOTONIC);
}

int64_t tni_thread_nanoseconds(void) {
  return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t tni_entropy(void) {
  uint64_t bits;
  if (getentropy(&bits, sizeof bits) == 0) return bits;
  return (uint64_t)tni_nanoseconds() ^ (uint64_t)getpid() << 32;
}
