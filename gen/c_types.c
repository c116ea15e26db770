#include "c_types.h"

#include <ctype.h>
#include <string.h>

#include "words.h"

static const c_type c_types[] = {
    {TNI_TYPE_TENSOR, "TENSOR", "tn_tensor *", "tn_value_tensor", "NULL"},
    {TNI_TYPE_INT, "INT", "int64_t ", "tn_value_int", "TN_NO_INT"},
    {TNI_TYPE_FLOAT, "FLOAT", "double ", "tn_value_float", "TN_NO_FLOAT"},
    {TNI_TYPE_STRING, "STRING", "const char *", "tn_value_string", "NULL"},
    {TNI_TYPE_DTYPE, "DTYPE", "tn_dtype ", "tn_value_dtype", "TN_NO_DTYPE"},
    {TNI_TYPE_GENERATOR, "GENERATOR", "tn_generator *", "tn_value_generator", "NULL"},
    {TNI_TYPE_INTS, "INTS", "tn_ints ", "tn_value_of_ints", "TN_NO_LIST(int64_t)"},
    {TNI_TYPE_FLOATS, "FLOATS", "tn_floats ", "tn_value_of_floats", "TN_NO_LIST(double)"},
    {TNI_TYPE_TENSORS, "TENSORS", "tn_tensors ", "tn_value_of_tensors", "TN_NO_LIST(tn_tensor *)"},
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

bool is_reserved_in_c(const char *name) {
  static const char reserved[] =
      /* The keywords of C and C++. */
      " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t "
      "char32_t char8_t class co_await co_return co_yield compl concept const const_cast consteval "
      "constexpr constinit continue decltype default delete do double dynamic_cast else enum "
      "explicit export extern false float for friend goto if inline int long mutable namespace new "
      "noexcept not not_eq nullptr operator or or_eq private protected public register "
      "reinterpret_cast requires restrict return short signed sizeof static static_assert "
      "static_cast struct switch template this thread_local throw true try typedef typeid typename "
      "typeof typeof_unqual union unsigned using virtual void volatile wchar_t while xor xor_eq "
      /* Macros of the standard headers and of compilers, and names that the interface uses. */
      "I L_tmpnam P_tmpdir complex errno i386 imaginary linux math_errhandling noreturn stderr "
      "stdin stdout unix int32_t int64_t size_t uint32_t options ";
  return is_among(reserved, name);
}

/* A user's name in capitals, as NAN or M_PI, may be a macro of some header that the program has. */
static bool may_be_macro(const char *name) {
  return strncmp(name, "M_", 2) == 0 ||
         (strlen(name) > 2 && !strpbrk(name, "abcdefghijklmnopqrstuvwxyz"));
}

const char *c_safe_name(tni_compiler *compiler, const char *name) {
  const char *lead = name[0] == '_' && !islower((unsigned char)name[1]) ? "arg" : "";
  name = tni_to_identifier((char *)tni_make_text(compiler, "%s%s", lead, name));
  bool taken = is_reserved_in_c(name) || strncmp(name, "tn_", 3) == 0 ||
               (compiler->known && may_be_macro(name));
  return taken ? tni_make_text(compiler, "%s_", name) : name;
}

const char *c_result_type(tni_compiler *compiler, const char *prefix,
                          const tni_declaration *declaration) {
  if (declaration->entry.result_count > 1) {
    const char *name = tni_entry_c_name(compiler, declaration);
    return tni_make_text(compiler, "%s%s_results ", prefix, tni_to_identifier((char *)name));
  }
  tni_types types = declaration->entry.results[0].types;
  return types == TNI_TYPE_TENSOR   ? "tn_tensor *"
         : types & TNI_TYPE_TENSORS ? "tn_tensors "
         : types == TNI_TYPE_INTS   ? "tn_ints "
                                    : "tn_value ";
}
