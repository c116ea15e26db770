#include "bindings.h"

void generate_typescript(job *job, tni_compiler *compiler) {
  (void)job;
  (void)compiler;
}
