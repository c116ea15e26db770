/* The generated halves of the bindings. Each has its emitters in a folder of its own, and writes
 * under the job's folder. */
#ifndef TENON_GEN_BINDINGS_H
#define TENON_GEN_BINDINGS_H

#include "files.h"

void generate_python(job *job, tni_compiler *compiler);
void generate_typescript(job *job, tni_compiler *compiler);
void generate_haskell(job *job, tni_compiler *compiler);

#endif
