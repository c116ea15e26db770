#include "c_types.h"

#include <string.h>

static const c_type c_types[] = {
    {TNI_TYPE_TENSOR, "TENSOR", "tn_tensor *", "tn_value_tensor", "NULL"},
    {TNI_TYPE_INT, "INT", "int64_t ", "tn_value_int", "TN_NO_INT"},
    {TNI_TYPE_FLOAT, "FLOAT", "double ", "tn_value_float", "TN_NO_FLOAT"},
    {TNI_TYPE_STRING, "STRING", "const char *", "tn_value_string", "NULL"},
    {TNI_TYPE_DTYPE, "DTYPE", "tn_dtype ", "tn_value_dtype", "TN_NO_DTYPE"},
    {TNI_TYPE_GENERATOR, "GENERATOR", "tn_generator *", "tn_value_generator", "NULL"},
    {TNI_TYPE_INTS, "INTS", "tn_ints ", "tni_pack_ints", "TN_NO_LIST(int64_t)"},
    {TNI_TYPE_FLOATS, "FLOATS", "tn_floats ", "tni_pack_floats", "TN_NO_LIST(double)"},
    {TNI_TYPE_TENSORS, "TENSORS", "tn_tensors ", "tni_pack_tensors", "TN_NO_LIST(tn_tensor *)"},
};
static const c_type plain_bool = {0, "BOOL", "bool ", "tn_value_bool", NULL};
static const c_type optional_bool = {0, "OPTIONAL_BOOL", "int32_t ", NULL, "-1"};
const c_type c_number = {0, "NUMBER", "double ", NULL, "TN_NO_FLOAT"};
const c_type c_any_value = {0, "VALUE", "tn_value ", "", "{0, 0, {0}}"};

bool is_option(const tni_param *param) {
  bool mixed = param->types & TNI_TYPE_TENSOR && param->types & ~(TNI_TYPE_TENSOR | TNI_TYPE_NONE);
  return param->flags & TNI_HAS_DEFAULT && !mixed;
}

const c_type *c_type_of(const tni_param *param) {
  tni_types types = param->types & ~TNI_TYPE_NONE;
  bool optional = types != param->types;
  if (is_option(param) && types == (TNI_TYPE_INT | TNI_TYPE_INTS)) types = TNI_TYPE_INTS;
  if (is_option(param) && types == (TNI_TYPE_FLOAT | TNI_TYPE_FLOATS)) types = TNI_TYPE_FLOATS;
  if (param->types == TNI_TYPE_BOOL) return &plain_bool;
  if (optional && !is_option(param) && types & TNI_TYPE_NUMBER) return &c_any_value;
  if (types == TNI_TYPE_BOOL) return &optional_bool;
  for (size_t i = 0; i < sizeof c_types / sizeof *c_types; i++)
    if (c_types[i].types == types) return &c_types[i];
  return is_option(param) && types & TNI_TYPE_NUMBER ? &c_number : &c_any_value;
}

bool has_name_field(const tni_param *param) {
  return param->types & TNI_TYPE_STRING && c_type_of(param) == &c_number;
}

const char *c_param_name(tni_compiler *compiler, const tni_param *param) {
  static const char reserved[] = " auto bool case char class complex const default delete double "
                                 "float int long new operator options register return short signed "
                                 "struct switch template this union unsigned void ";
  bool taken = strstr(reserved, tni_make_text(compiler, " %s ", param->name));
  return taken ? tni_make_text(compiler, "%s_", param->name) : param->name;
}

const char *c_result_type(tni_compiler *compiler, const tni_declaration *declaration) {
  if (declaration->entry.result_count > 1)
    return tni_make_text(compiler, "tn_%s_results ", tni_entry_c_name(compiler, declaration));
  tni_types types = declaration->entry.results[0].types;
  return types == TNI_TYPE_TENSOR   ? "tn_tensor *"
         : types & TNI_TYPE_TENSORS ? "tn_tensors "
         : types == TNI_TYPE_INTS   ? "tn_ints "
                                    : "tn_value ";
}
