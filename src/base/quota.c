#include "base/quota.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *open_at(const char *folder, const char *name) {
  char path[PATH_MAX];
  int length = snprintf(path, sizeof path, "%s/%s", folder, name);
  return length < (int)sizeof path ? fopen(path, "re") : NULL;
}

/* The number that is a file's word `index`, or 0. */
static long long number_in(const char *folder, const char *name, int index) {
  FILE *file = open_at(folder, name);
  if (!file) return 0;
  char line[64], *rest = fgets(line, sizeof line, file);
  (void)fclose(file);
  long long number = 0;
  for (int word = 0; rest && word <= index; word++)
    number = strtoll(rest, &rest, 10);
  return number;
}

/* Version 2 writes "max" where there is no quota, and version 1 writes -1. */
static int32_t quota_in(const char *folder, bool is_version_2) {
  long long quota = number_in(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
  long long period =
      is_version_2 ? number_in(folder, "cpu.max", 1) : number_in(folder, "cpu.cfs_period_us", 0);
  if (quota <= 0 || period <= 0 || quota / period > INT32_MAX) return INT32_MAX;
  return quota < period ? 1 : (int32_t)(quota / period);
}

/* A quota binds the groups below it too. And a container may see its own group at the mount point,
 * while `group` is the host's name for it. */
static int32_t quota_along(const char *root, char *group, bool is_version_2) {
  int32_t least = INT32_MAX;
  for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
    *end = '\0';
    char folder[PATH_MAX];
    int length = snprintf(folder, sizeof folder, "%s/sys/fs/cgroup%s%s", root,
                          is_version_2 ? "" : "/cpu", group);
    int32_t quota = length < (int)sizeof folder ? quota_in(folder, is_version_2) : INT32_MAX;
    if (quota < least) least = quota;
  }
  return least;
}

static bool lists_cpu(char *controllers) {
  for (const char *name; (name = strsep(&controllers, ","));)
    if (strcmp(name, "cpu") == 0) return true;
  return false;
}

int32_t tni_processor_quota(const char *root) {
  int32_t least = INT32_MAX;
  FILE *groups = open_at(root, "proc/self/cgroup");
  if (!groups) return least;
  /* A line is "NUMBER:CONTROLLERS:GROUP", and in version 2 it names no controllers. */
  for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
    char *group = line;
    line[strcspn(line, "\n")] = '\0';
    strsep(&group, ":");
    char *controllers = strsep(&group, ":");
    if (!group) continue;
    bool is_version_2 = !*controllers;
    if (!is_version_2 && !lists_cpu(controllers)) continue;
    int32_t quota = quota_along(root, group, is_version_2);
    if (quota < least) least = quota;
  }
  (void)fclose(groups);
  return least;
}

int32_t tni_processors_in_mask(void) {
  cpu_set_t mask;
  return sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : INT32_MAX;
}
