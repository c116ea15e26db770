/* It needs a process that has not yet opened the device. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <sched.h>
#include <sys/wait.h>
#include <tenon/tenon.h>
#include <unistd.h>

#include "gpu/gpu.h"

static atomic_bool has_returned;

static void *open_device(void *status) {
  *(tn_status *)status = tn_device_open("webgpu", NULL);
  has_returned = true;
  return NULL;
}

static void a_fork_while_another_thread_opens_it_gets_an_error(void **state) {
  (void)state;
  tn_status opened;
  pthread_t thread;
  pthread_mutex_t *mutex = &tni_webgpu_device.gpu->mutex;
  assert_int_equal(pthread_create(&thread, NULL, open_device, &opened), 0);
  while (!has_returned && pthread_mutex_trylock(mutex) == 0) {
    pthread_mutex_unlock(mutex);
    sched_yield();
  }
  pid_t child = fork();
  assert_true(child >= 0);
  if (!child) {
    alarm(10); /* which ends a child that waits for the mutex */
    _exit((int)tn_device_open("webgpu", NULL));
  }
  int outcome;
  assert_int_equal(waitpid(child, &outcome, 0), child);
  assert_int_equal(pthread_join(thread, NULL), 0);
  assert_int_equal(opened, TN_OK);
  assert_true(WIFEXITED(outcome));
  assert_int_equal(WEXITSTATUS(outcome), TN_ERROR_DEVICE);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_fork_while_another_thread_opens_it_gets_an_error)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
