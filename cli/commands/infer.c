#include <limits.h>
#include <stdlib.h>
#include <tenon/infer.h>

#include "arguments.h"
#include "results.h"
#include "schema.h"

static int run(const invocation *invocation) {
  words operands = invocation->operands;
  const tn_op *op = find_operator(operands.items[0]);
  arguments given = read_arguments(op, (words){operands.items + 1, operands.count - 1}, true);
  tn_result returned;
  if (tn_infer(op, given.values, given.keywords, given.count, NULL, &returned) != TN_OK)
    fail(FAILURE, "%s", tn_error_message(returned.error));
  results results = results_of(op, &returned);
  print_results(results, has_option(invocation, OPTION_JSON), false);
  free(results.items);
  tn_result_release(&returned);
  free_arguments(&given);
  return SUCCESS;
}

const command infer_command = {
    .name = "infer",
    .usage = "OP [SPEC...] [KEY=VALUE...]",
    .summary = "tell an operator's dtypes, shapes and axis names, without data",
    .help =
        "Prints the spec of each result of OP, and computes nothing. A spec is a dtype and the\n"
        "axes, each a size, a name that is also a symbol for its size, or name=size. Other\n"
        "arguments are those of 'tenon call', and a size may be a symbol.\n"
        "\n"
        "  tenon infer matmul 'f32[batch,seq=128,d=64]' 'f32[d=64,h=256]'\n"
        "  tenon infer sum 'f32[batch,time,8]' dim=time\n"
        "  tenon infer reshape 'f32[b,t,64]' '[b*t,64]'\n",
    .options = TAKES(OPTION_OPS) | TAKES(OPTION_JSON),
    .fewest = 1,
    .most = INT_MAX,
    .run = run,
};
