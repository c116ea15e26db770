/* Control groups, as made-up trees of /proc and /sys. */
#include <sys/stat.h>

#include "base/quota.h"
#include "support/folder.h"

static void put(const char *path, const char *text) {
  char folder[256];
  for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
    (void)snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
    (void)mkdir(folder, 0700);
  }
  bytes contents = {.length = 0};
  append(&contents, text, strlen(text));
  put_file(path, contents);
}

static void the_tightest_quota_above_a_process_binds_it(void **state) {
  (void)state;
  put("proc/self/cgroup", "0::/pods/one/job\n");
  put("sys/fs/cgroup/pods/one/job/cpu.max", "max 100000\n");
  assert_int_equal(tni_processor_quota("."), INT32_MAX);
  put("sys/fs/cgroup/pods/one/cpu.max", "800000 100000\n");
  put("sys/fs/cgroup/pods/cpu.max", "175000 50000\n");
  put("sys/fs/cgroup/other/cpu.max", "100000 100000\n");
  assert_int_equal(tni_processor_quota("."), 3);
  put("sys/fs/cgroup/pods/one/job/cpu.max", "20000 100000\n");
  assert_int_equal(tni_processor_quota("."), 1);
}

static void version_1_is_read_where_a_container_mounts_it(void **state) {
  (void)state;
  put("proc/self/cgroup", "5:cpuset:/small\n4:cpuacct,cpu:/docker/0123\n0::/\n");
  put("sys/fs/cgroup/cpu/small/cpu.cfs_quota_us", "100000\n");
  put("sys/fs/cgroup/cpu/small/cpu.cfs_period_us", "100000\n");
  put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  assert_int_equal(tni_processor_quota("."), INT32_MAX);
  put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
  assert_int_equal(tni_processor_quota("."), 4);
}

static void what_cannot_be_read_is_no_quota(void **state) {
  (void)state;
  assert_int_equal(tni_processor_quota("."), INT32_MAX);
  put("proc/self/cgroup", "\nnonsense\n0:\n0::/");
  const char *const texts[] = {"", "100000", "100000 0", "99999999999999999999999 1"};
  for (size_t i = 0; i < TNI_COUNT_OF(texts); i++) {
    put("sys/fs/cgroup/cpu.max", texts[i]);
    assert_int_equal(tni_processor_quota("."), INT32_MAX);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_FOLDER(the_tightest_quota_above_a_process_binds_it),
      IN_FOLDER(version_1_is_read_where_a_container_mounts_it),
      IN_FOLDER(what_cannot_be_read_is_no_quota),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
