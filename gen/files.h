/* A run of a generator: reading the table's files, and writing what it makes of them. */
#ifndef TENON_GEN_FILES_H
#define TENON_GEN_FILES_H

#include "lang/compiler.h"

typedef struct job {
  const char *program;    /* for messages */
  const tni_known *known; /* NULL for the built-in table */
  const char *folder;     /* to write in */
  tni_source *sources;
  int32_t count;
  bool failed;
} job;

/* Compiles the job's `count` files, and runs `task` with the job as its context. Prints any
 * failure, and returns the exit status. */
int run_job(job *job, char **paths, tni_compiler_task *task);

/* The text of a file, in the arena. Gives up if it cannot be read, or holds a zero byte. */
const char *load_text(tni_compiler *compiler, const char *path);

/* Writes and frees `text`. A file that has not changed is left alone, so that nothing is compiled
 * again for it. */
void save(job *job, tni_compiler *compiler, const char *name, tni_text *text);

#endif
