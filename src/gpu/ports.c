/* The declarations through which a kernel sees what it was given. */
#include <string.h>

#include "emit/c_text.h"
#include "gpu/source.h"

static const char *name_of_dtype(tn_dtype dtype) {
  return dtype == TN_BOOL ? "bool" : tni_dtype_short_name(dtype);
}

const char *tni_bits_type(tn_dtype dtype) {
  return tni_element_bytes(dtype) == 8 ? "u64" : "u32";
}

static tn_dtype held_dtype(const tni_signature *signature, const tni_port *port) {
  if (port->type == TNI_AS_INDEX) return signature->wide ? TN_INT64 : TN_INT32;
  return tni_port_dtype(port->type, signature->dtype);
}

static const char *type_of(const tni_signature *signature, const tni_port *port) {
  if (port->type == TNI_AS_BITS) return tni_bits_type(port->dtype);
  return port->type == TNI_AS_INDEX ? "index" : name_of_dtype(held_dtype(signature, port));
}

/* What decode_DTYPE gives, and encode_DTYPE takes. */
static tn_dtype natural_dtype(tn_dtype dtype) {
  return dtype == TN_BOOL ? dtype : tni_port_dtype(TNI_AS_VALUE, dtype);
}

static void add_cast(tni_text *out, tn_dtype to, tn_dtype from, const char *operand) {
  if (to == from)
    OUT(out, "%s", operand);
  else if (to == TN_BOOL)
    OUT(out, from == TN_FLOAT32 ? "f32_is_nonzero(%s)" : "(%s != 0)", operand);
  else if (from == TN_BOOL)
    OUT(out, "%s(select(0, 1, %s))", name_of_dtype(to), operand);
  else if (tni_is_inexact(from) && to == TN_INT32)
    OUT(out, "i32(i64(%s))", operand); /* which wraps, as on the CPU */
  else
    OUT(out, "%s(%s)", name_of_dtype(to), operand);
}

static void declare_words(tni_text *out, const tni_signature *signature, const tni_port *port) {
  const char *name = port->name;
  if (port->role == TNI_PORT_CONSTANT) return;
  if (!tni_is_tensor_port(port)) {
    OUT(out, "  @align(8) %s: %s,\n", name,
        port->type == TNI_AS_BOOL ? "u32" : type_of(signature, port));
    if (port->role == TNI_PORT_DIVISOR) OUT(out, "  @align(8) %s_reciprocal: u64,\n", name);
    return;
  }
  OUT(out, "  @align(8) %s_offset: index,\n", name);
  for (int32_t axis = 0; axis < port->number; axis++) {
    OUT(out, "  @align(8) %s_stride%d: index,\n", name, axis);
    if (axis + 1 < port->number)
      OUT(out, "  @align(8) %s_size%d: index,\n  @align(8) %s_size%d_reciprocal: u64,\n", name,
          axis, name, axis);
  }
}

static void add_quotient(tni_text *out, const tni_signature *signature, const char *dividend,
                         const char *divisor) {
  if (signature->wide)
    OUT(out, "%s / given.%s", dividend, divisor);
  else
    OUT(out, "times_reciprocal(%s, given.%s_reciprocal)", dividend, divisor);
}

static void declare_place(tni_text *out, const tni_signature *signature, const tni_port *port) {
  const char *name = port->name;
  OUT(out, "fn place_in_%s(i0: index) -> index {\n", name);
  for (int32_t axis = 0; axis + 1 < port->number; axis++) {
    tni_phrase dividend, divisor;
    tni_text first = tni_text_in(dividend.text, sizeof dividend.text);
    tni_text second = tni_text_in(divisor.text, sizeof divisor.text);
    OUT(&first, "i%d", axis);
    OUT(&second, "%s_size%d", name, axis);
    OUT(out, "  let i%d = ", axis + 1);
    add_quotient(out, signature, dividend.text, divisor.text);
    OUT(out, ";\n");
  }
  OUT(out, "  return given.%s_offset%s", name, port->number == TNI_BY_OFFSET ? " + i0" : "");
  for (int32_t axis = 0; axis + 1 < port->number; axis++)
    OUT(out, "\n    + (i%d - i%d * given.%s_size%d) * given.%s_stride%d", axis, axis + 1, name,
        axis, name, axis);
  if (port->number > 0)
    OUT(out, "\n    + i%d * given.%s_stride%d", port->number - 1, name, port->number - 1);
  OUT(out, ";\n}\n");
}

static void declare_tensor(tni_text *out, const tni_signature *signature, const tni_port *port) {
  const char *name = port->name, *type = type_of(signature, port);
  const char *stored = name_of_dtype(port->dtype);
  tn_dtype held = held_dtype(signature, port), natural = natural_dtype(port->dtype);
  declare_place(out, signature, port);
  if (port->role & TNI_PORT_INPUT) {
    OUT(out, "fn load_%s(i: index) -> %s {\n  let x = ", name, type);
    if (held) OUT(out, "decode_%s(", stored);
    OUT(out, "fetch_%s(place_in_%s(i))%s;\n  return ", name, name, held ? ")" : "");
    add_cast(out, held ? held : natural, natural, "x");
    OUT(out, ";\n}\n");
  }
  if (port->role & TNI_PORT_OUTPUT) {
    OUT(out, "fn store_%s(i: index, x: %s) {\n  put_%s(place_in_%s(i), ", name, type, name, name);
    if (held) OUT(out, "encode_%s(", stored);
    add_cast(out, natural, held ? held : natural, "x");
    OUT(out, "%s);\n}\n", held ? ")" : "");
  }
}

static void declare_port(tni_text *out, const tni_signature *signature, const tni_port *port) {
  const char *name = port->name;
  if (tni_is_tensor_port(port)) {
    declare_tensor(out, signature, port);
  } else if (port->role == TNI_PORT_REPEATED) {
    OUT(out, "fn load_%s(i: index) -> %s {\n  return given.%s%s;\n}\n", name,
        type_of(signature, port), name, port->type == TNI_AS_BOOL ? " != 0u" : "");
  } else if (port->role == TNI_PORT_DIVISOR) {
    OUT(out, "fn over_%s(i: index) -> index {\n  return ", name);
    add_quotient(out, signature, "i", name);
    OUT(out, ";\n}\n");
  } else if (port->role == TNI_PORT_CONSTANT && port->type == TNI_AS_BOOL) {
    OUT(out, "const %s = %s;\n", name, port->number ? "true" : "false");
  } else if (port->role == TNI_PORT_CONSTANT) {
    OUT(out, "const %s = %d;\n", name, port->number);
  }
}

static void declare_types(tni_text *out, const tni_signature *signature) {
  int whole = signature->dtype == TN_INT64 ? 64 : 32;
  OUT(out, "alias real = f%d;\n", signature->dtype == TN_FLOAT64 ? 64 : 32);
  OUT(out, "alias whole = i%d;\nalias natural = u%d;\n", whole, whole);
  OUT(out, "alias value = %s;\n", tni_is_inexact(signature->dtype) ? "real" : "whole");
  OUT(out, "alias index = i%d;\n", signature->wide ? 64 : 32);
  OUT(out, "const WHOLE_BITS = %d;\nconst REAL_BITS = %d;\nconst LANES = %d;\n", whole,
      signature->dtype == TN_FLOAT64 ? 64 : 32, TNI_GROUP_LANES);
}

void tni_declare_ports(tni_text *out, const tni_signature *signature) {
  declare_types(out, signature);
  OUT(out, "struct Given {\n  @align(8) groups: index,\n  @align(8) items: index,\n"
           "  @align(8) zero: u32,\n");
  for (int32_t i = 0; i < signature->port_count; i++)
    declare_words(out, signature, &signature->ports[i]);
  for (int32_t slot = 0; slot < signature->slot_count; slot++)
    OUT(out, "  @align(8) address%d: u64,\n", slot);
  OUT(out, "}\n@group(0) @binding(0) var<uniform> given: Given;\n");
  for (int32_t i = 0; i < signature->port_count; i++)
    declare_port(out, signature, &signature->ports[i]);

  const char *function = strchr(signature->kernel, '.') + 1;
  OUT(out, "fn start(group: index, lane: index) {\n  if (group >= given.groups) { return; }\n");
  if (signature->by_item)
    OUT(out, "  let item = group * LANES + lane;\n  if (item < given.items) { %s(item); }\n",
        function);
  else
    OUT(out, "  %s(group, lane);\n", function);
  OUT(out, "%s}\n", signature->watches_loops ? "  check_loops();\n" : "");
}
