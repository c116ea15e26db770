#include "bindings.h"

void generate_python(job *job, tni_compiler *compiler) {
  (void)job;
  (void)compiler;
}
