#include "bindings.h"

void generate_haskell(job *job, tni_compiler *compiler) {
  (void)job;
  (void)compiler;
}
