/* The kernel language as CUDA C++. Their expressions and statements are alike, so only declarations
 * and literals change. The functions become members of a struct that holds `given`, and that struct
 * is the kernel's parameter. */
#include <string.h>

#include "emit/c_text.h"
#include "gpu/source.h"

static void declare(tni_text *out, const tni_signature *signature) {
  for (const tni_port *port = signature->ports; port < signature->ports + signature->port_count;
       port++) {
    if (!tni_is_tensor_port(port)) continue;
    int64_t bytes = tni_element_bytes(port->dtype);
    const char *bits = tni_bits_type(port->dtype);
    const char *stored = bytes == 1 ? "unsigned char" : bytes == 2 ? "unsigned short" : bits;
    OUT(out, "fn fetch_%s(at: index) -> %s {\n  return global_array<%s>(given.address%d)[at];\n}\n",
        port->name, bits, stored, port->slot);
    OUT(out, "fn put_%s(at: index, x: %s) {\n  global_array<%s>(given.address%d)[at] = x;\n}\n",
        port->name, bits, stored, port->slot);
  }
  OUT(out,
      "fn main() {\n"
      "  start(index(blockIdx.y) * index(gridDim.x) + index(blockIdx.x), index(threadIdx.x));\n"
      "}\n");
}

typedef struct span {
  const char *start, *end;
} span;

#define SPAN(text) (int)((text).end - (text).start), (text).start

static const char *skip_blanks(const char *at) {
  while (*at == ' ' || *at == '\n' || strncmp(at, "//", 2) == 0)
    at = tni_token_end(at);
  return at;
}

static bool is_word(const char *at, const char *word) {
  return (size_t)(tni_token_end(at) - at) == strlen(word) && strncmp(at, word, strlen(word)) == 0;
}

/* Each of these reads what is at `*at`, and leaves that after it. */
static span take_name(const char **at) {
  span name = {skip_blanks(*at), NULL};
  *at = name.end = tni_token_end(name.start);
  return name;
}

/* After a ':' or a '->'. */
static span take_type(const char **at) {
  span type = take_name(at);
  for (int depth = 0; depth || **at == '<'; type.end = ++*at)
    depth += (**at == '<') - (**at == '>');
  return type;
}

/* `name: type`, as `type name`. */
static void translate_typed(tni_text *out, const char **at) {
  span name = take_name(at);
  ++*at;
  span type = take_type(at);
  OUT(out, "%.*s %.*s", SPAN(type), SPAN(name));
}

/* A float without a suffix takes the type of what it meets in WGSL, but is a double in C++. */
static void translate_number(tni_text *out, span number) {
  size_t length = (size_t)(number.end - number.start);
  bool is_hexadecimal = length > 1 && number.start[1] == 'x';
  bool is_float =
      memchr(number.start, '.', length) || memchr(number.start, is_hexadecimal ? 'p' : 'e', length);
  if (length > 2 && number.end[-2] == 'l')
    OUT(out, "%.*s%s", (int)length - 2, number.start, number.end[-1] == 'u' ? "ULL" : "LL");
  else if (number.end[-1] == 'i')
    OUT(out, "%.*s", (int)length - 1, number.start);
  else
    OUT(out, is_float && number.end[-1] != 'f' ? "real(%.*s)" : "%.*s", SPAN(number));
}

/* After `let`, `var` or `const`. A variable starts at zero. */
static void translate_variable(tni_text *out, const char **at, const char *qualifier) {
  OUT(out, "%s", qualifier);
  if (*tni_token_end(skip_blanks(*at)) != ':') {
    OUT(out, "auto");
    return;
  }
  translate_typed(out, at);
  if (**at == ';') OUT(out, "{}");
}

static void translate_code(tni_text *out, const char *at, const char *end) {
  while (at < end) {
    span token = {at, tni_token_end(at)};
    at = token.end;
    if (*token.start >= '0' && *token.start <= '9')
      translate_number(out, token);
    else if (is_word(token.start, "let"))
      translate_variable(out, &at, "const ");
    else if (is_word(token.start, "var"))
      translate_variable(out, &at, "");
    else if (is_word(token.start, "const"))
      translate_variable(out, &at, "constexpr ");
    else
      OUT(out, "%.*s", SPAN(token));
  }
}

static void translate_function(tni_text *out, const char *at, const char *end) {
  span name = take_name(&at);
  const char *body = strchr(at, ')') + 1;
  static const char nothing[] = "void";
  span result = {nothing, nothing + strlen(nothing)};
  if (*skip_blanks(body) == '-') {
    body = skip_blanks(body) + 2;
    result = take_type(&body);
  }
  OUT(out, "__device__ %.*s %.*s(", SPAN(result), SPAN(name));
  for (const char *joint = ""; *at != ')' && *skip_blanks(at + 1) != ')'; joint = ", ") {
    OUT(out, "%s", joint);
    at++;
    translate_typed(out, &at);
    at = skip_blanks(at);
  }
  OUT(out, ") const");
  translate_code(out, body, end);
}

static void translate_struct(tni_text *out, const char *at) {
  span name = take_name(&at);
  OUT(out, "struct %.*s {\n", SPAN(name));
  for (at = skip_blanks(strchr(at, '{') + 1); *at != '}'; at = skip_blanks(at + (*at == ','))) {
    OUT(out, "%s", *at == '@' ? "  alignas(8) " : "  ");
    if (*at == '@') at = strchr(at, ' ');
    translate_typed(out, &at);
    OUT(out, ";\n");
    at = skip_blanks(at);
  }
  OUT(out, "};\n");
}

/* All but functions and `given`. */
static void translate_outer(tni_text *out, tni_item item) {
  const char *at = tni_token_end(item.text), *end = item.text + item.length;
  if (is_word(item.text, "struct")) {
    translate_struct(out, at);
  } else if (is_word(item.text, "alias")) {
    OUT(out, "using%.*s", (int)(end - at), at);
  } else if (is_word(item.text, "const")) {
    OUT(out, "__device__ ");
    translate_code(out, item.text, end);
  } else if (is_word(item.text, "var")) {
    at = strchr(at, '>') + 1;
    OUT(out, "__shared__ ");
    translate_typed(out, &at);
    OUT(out, ";\n");
  }
}

static void write_items(tni_text *out, const tni_item *items, size_t count, const char *suffix) {
  OUT(out, "namespace tenon::kernel%s {\n", suffix);
  for (size_t i = 0; i < count; i++)
    translate_outer(out, items[i]);
  OUT(out, "struct Kernel {\nGiven given;\n");
  for (size_t i = 0; i < count; i++)
    if (is_word(items[i].text, "fn"))
      translate_function(out, items[i].text + 2, items[i].text + items[i].length);
  OUT(out,
      "};\nextern \"C\" __global__ void __launch_bounds__(%d)\n"
      "tenon_main%s(const __grid_constant__ Kernel kernel) {\n  kernel.main();\n}\n}\n",
      TNI_GROUP_LANES, suffix);
}

const tni_dialect tni_cuda_dialect = {.name = "cuda",
                                      .folder = "cuda/",
                                      .ending = "cu",
                                      .prelude = "cuda/prelude.cuh",
                                      .has_namespaces = true,
                                      .dtypes = TNI_DTYPES_FROM(TN_BOOL, TN_FLOAT64),
                                      .items_per_lane = 4,
                                      .declare = declare,
                                      .write = write_items};
