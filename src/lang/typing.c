#include "lang/typing.h"

const char *const tni_shape_rule_names[TNI_SHAPE_RULE_COUNT] = {
    "any",       "scalar",           "identity",  "broadcast", "matmul",    "linear",
    "reduction", "strict_reduction", "creation",  "reshape",   "transpose", "permute",
    "reverse",   "adjoint",          "unsqueeze", "loss"};

const char *tni_dtype_rule_name(uint8_t rule) {
  switch (rule & ~(TNI_RULE_UNROUNDED | TNI_RULE_NUMBERS)) {
  case TNI_RULE_SAME: return "same";
  case TNI_RULE_FLOAT: return "float";
  case TNI_RULE_WIDEN: return "widen";
  case TNI_RULE_BOOL: return "bool";
  case TNI_RULE_REAL: return "real";
  case TNI_RULE_FLOAT | TNI_RULE_REAL: return "float real";
  default: return "promote";
  }
}
