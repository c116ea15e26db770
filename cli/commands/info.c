#include <stdlib.h>
#include <tenon/runtime.h>

#include "command.h"
#include "schema.h"

static json_t *info_json(void) {
  json_t *libraries = json_object();
  for (int32_t i = 0; i < tn_library_count(); i++)
    json_object_set_new(libraries, tn_library_name(i), text_json(tn_library_version(i)));
  json_t *devices = json_array();
  for (int32_t i = 0; i < tn_device_count(); i++)
    json_array_append_new(devices, text_json(tn_device_name(i)));
  return json_pack("{ss ss si so so}", "version", tn_version(), "instruction_set", tn_isa(),
                   "threads", (int)tn_get_num_threads(), "libraries", libraries, "devices",
                   devices);
}

static void print_info(void) {
  printf("version          %s\n", tn_version());
  printf("instruction set  %s\n", tn_isa());
  printf("threads          %d\n", (int)tn_get_num_threads());
  for (int32_t i = 0; i < tn_library_count(); i++)
    printf("%-17s%s %s\n", i ? "" : "libraries", tn_library_name(i), tn_library_version(i));
  printf("devices          ");
  for (int32_t i = 0; i < tn_device_count(); i++)
    printf("%s%s", i ? ", " : "", tn_device_name(i));
  putchar('\n');
}

static int run(const invocation *invocation) {
  if (!tn_isa())
    fail(FAILURE, "TENON_ISA is '%s', which is not an instruction set of this processor",
         getenv("TENON_ISA"));
  if (has_option(invocation, OPTION_JSON))
    print_json(info_json());
  else
    print_info();
  return SUCCESS;
}

const command info_command = {
    .name = "info",
    .usage = "",
    .summary = "print the instruction set, threads, libraries and devices",
    .help = "Prints what Tenon runs on here. TENON_ISA and OMP_NUM_THREADS change it.\n",
    .options = TAKES(OPTION_JSON),
    .run = run,
};
