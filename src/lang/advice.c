#include "lang/advice.h"

#include <string.h>

#include "base/memory.h"
#include "base/utf8.h"

typedef struct advice {
  const char *habits; /* with a space after each */
  const char *instead;
} advice;

static const char *look_up(const advice *table, size_t count, const char *word) {
  size_t length = strlen(word);
  for (const advice *row = table; row < table + count; row++)
    for (const char *habit = row->habits; *habit; habit = strchr(habit, ' ') + 1)
      if (strcspn(habit, " ") == length && strncmp(habit, word, length) == 0) return row->instead;
  return NULL;
}

const char *tni_character_advice(int32_t character) {
  static const advice table[] = {
      {"^ ", "write x ** y for a power, or bitwise_xor(x, y)"},
      {"& ", "write '&&', or bitwise_and(x, y)"},
      {"~ ", "write '!', or bitwise_not(x)"},
      {"\\ ", "a clause goes on by itself within brackets, and around an operator"},
      {"` ", "leave out the marks that enclose code on a page"},
      {"“ ” „ ‘ ’ « » ″ ′ ", "write a plain quote, \""},
      {"− – — ‐ ‑ ", "write a plain '-'"},
      {"× · ⋅ ∗ ⊙ ", "write '*'"},
      {"÷ ∕ ", "write '/'"},
      {"→ ⟶ ", "write '->'"},
      {"≤ ", "write '<='"},
      {"≥ ", "write '>='"},
      {"≠ ", "write '!='"},
      {"² ³ ", "write x ** 2 for a power"},
      {"√ ", "write sqrt(x)"},
      {"π ", "write 'pi'"},
      {"∞ ", "write 'inf'"},
  };
  for (size_t i = 0; i < TNI_COUNT_OF(table); i++) {
    const char *end = strchr(table[i].habits, '\0');
    for (const char *at = table[i].habits; at < end; at++)
      if (tni_next_character(&at, end) == character) return table[i].instead;
  }
  return NULL;
}

const char *tni_word_advice(const char *word) {
  static const advice table[] = {
      {"and ", "write '&&'"},
      {"or ", "write '||'"},
      {"| ", "write '||', or bitwise_or(x, y)"},
      {"not ", "write '!', or '!='"},
      {"if elif then ", "a choice is written 'condition ? a : b'"},
      {"for while ", "the only loop is in a list: [f(x) for x in list]"},
      {"return ", "the result follows '=' after the signature, or 'forward' within braces"},
      {"def fn func function lambda operator ",
       "an entry is written 'op name(x: Tensor) -> Tensor = expression'"},
      {"var const auto double ", "a value is named by 'let name = expression'"},
      {"assert raise ", "write 'check condition, \"message\"'"},
      {"import from include ", "every operator can be called without that"},
      {"gradient derivative ", "a gradient is written 'backward name: expression'"},
      {"// ", "'//' divides, and " TNI_COMMENT_ADVICE},
  };
  return look_up(table, TNI_COUNT_OF(table), word);
}

const char *tni_name_advice(const char *name) {
  static const advice table[] = {
      {"NULL null nullptr nil ", "write 'none'"},
      {"e M_E math.e np.e ", "write exp(x) for a power of e"},
      {"M_PI ", "write 'pi'"},
      {"INFINITY infinity ", "write 'inf'"},
      {"grad_output grad_out ", "the gradient of the result is 'grad'"},
      {"output ", "in a backward, the result is 'result'"},
  };
  return look_up(table, TNI_COUNT_OF(table), name);
}

const char *tni_type_advice(const char *name) {
  static const advice table[] = {
      {"Optional None none ", "a type that may be none is written 'Tensor?'"},
      {"List list Sequence ", "a list is written 'int[]' or 'Tensor[]'"},
      {"Tuple tuple ", "write 'int[]' for a list, and '(a: Tensor, b: Tensor)' for results"},
      {"Union ", "write 'Tensor | Scalar'"},
      {"Literal ", "write enum(\"a\", \"b\")"},
      {"double float32 float64 ", "write 'float' for a number, or 'Tensor'"},
      {"long int64_t int32 int64 size_t integer ", "write 'int' for a number, or 'Tensor'"},
      {"Number number ", "write 'Scalar'"},
      {"string String ", "write 'str'"},
      {"boolean ", "write 'bool'"},
      {"ndarray np.ndarray array Array ", "write 'Tensor'"},
  };
  return look_up(table, TNI_COUNT_OF(table), name);
}

const char *tni_function_advice(const char *name) {
  static const advice table[] = {
      {"ln ", "write log(x)"},
      {"power np.power ", "write pow(x, y), or x ** y"},
      {"mod ", "write remainder(x, y), or x % y"},
      {"max ", "for the greater of two, write maximum(x, y)"},
      {"min ", "for the lesser of two, write minimum(x, y)"},
  };
  return look_up(table, TNI_COUNT_OF(table), name);
}

const char *tni_field_advice(const char *name) {
  static const advice table[] = {
      {"size sizes ", "write x.shape, x.shape[axis] or x.numel"},
      {"dim rank ", "write x.ndim"},
      {"float double half long int ", "write to(x, dtype)"},
      {"length ", "write len(list)"},
  };
  return look_up(table, TNI_COUNT_OF(table), name);
}
