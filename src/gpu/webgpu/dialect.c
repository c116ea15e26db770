/* WGSL has only arrays of 32-bit words. A narrower element is written by two atomic operations,
 * since another thread may own the rest of its word. */
#include <string.h>

#include "emit/c_text.h"
#include "gpu/source.h"

enum { READ, WRITE, MERGE };

static void add_access(tni_text *out, const tni_slot *slot, int access, int binding,
                       const char *place) {
  if (access == MERGE)
    OUT(out, "atomicAnd(&memory%d[%s], ~mask); atomicOr(&memory%d[%s], x & mask);", binding, place,
        binding, place);
  else if (access == WRITE)
    OUT(out, slot->narrow ? "atomicStore(&memory%d[%s], x);" : "memory%d[%s] = x;", binding, place);
  else
    OUT(out, slot->narrow ? "return atomicLoad(&memory%d[%s]);" : "return memory%d[%s];", binding,
        place);
}

static void declare_access(tni_text *out, const tni_signature *signature, int32_t number,
                           int first_binding, int access) {
  static const char *const heads[] = {"fn word%d(at: index) -> u32 {\n",
                                      "fn set_word%d(at: index, x: u32) {\n",
                                      "fn merge_word%d(at: index, x: u32, mask: u32) {\n"};
  const tni_slot *slot = &signature->slots[number];
  OUT(out, heads[access], number);
  if (slot->windows > 1)
    OUT(out, "  let window = at >> %du;\n  let place = u32(at) & %uu;\n",
        signature->window_bits - 2, (1u << (signature->window_bits - 2)) - 1);
  OUT(out, "  ");
  for (int window = 0; window < slot->windows; window++) {
    if (window + 1 < slot->windows) OUT(out, "if (window == %d) ", window);
    OUT(out, "%s", slot->windows > 1 ? "{ " : "");
    add_access(out, slot, access, first_binding + window, slot->windows > 1 ? "place" : "at");
    OUT(out, "%s", window + 1 < slot->windows ? " }\n  else " : window ? " }" : "");
  }
  OUT(out, "\n}\n");
}

static void declare_element(tni_text *out, const tni_port *port) {
  const char *name = port->name, *bits = tni_bits_type(port->dtype);
  int bytes = (int)tni_element_bytes(port->dtype), slot = port->slot;
  int to_word = bytes == 1 ? 2 : 1, last = 4 / bytes - 1;
  unsigned mask = bytes == 1 ? 0xFF : 0xFFFF;
  OUT(out, "fn fetch_%s(at: index) -> %s {\n", name, bits);
  if (bytes == 8)
    OUT(out, "  return u64(word%d(2 * at)) | (u64(word%d(2 * at + 1)) << 32u);\n", slot, slot);
  else if (bytes == 4)
    OUT(out, "  return word%d(at);\n", slot);
  else
    OUT(out, "  return (word%d(at >> %du) >> (u32(at & %d) * %du)) & %uu;\n", slot, to_word, last,
        8 * bytes, mask);
  OUT(out, "}\nfn put_%s(at: index, x: %s) {\n", name, bits);
  if (bytes == 8)
    OUT(out, "  set_word%d(2 * at, u32(x));\n  set_word%d(2 * at + 1, u32(x >> 32u));\n", slot,
        slot);
  else if (bytes == 4)
    OUT(out, "  set_word%d(at, x);\n", slot);
  else
    OUT(out,
        "  let shift = u32(at & %d) * %du;\n  merge_word%d(at >> %du, x << shift, %uu << shift);\n",
        last, 8 * bytes, slot, to_word, mask);
  OUT(out, "}\n");
}

static void declare(tni_text *out, const tni_signature *signature) {
  int binding = 1;
  for (int32_t number = 0; number < signature->slot_count; number++) {
    const tni_slot *slot = &signature->slots[number];
    for (int access = READ; access <= MERGE; access++)
      declare_access(out, signature, number, binding, access);
    for (int window = 0; window < slot->windows; window++, binding++)
      OUT(out, "@group(0) @binding(%d) var<storage,%s> memory%d: array<%s>;\n", binding,
          slot->written ? "read_write" : "read", binding, slot->narrow ? "atomic<u32>" : "u32");
  }
  for (int32_t i = 0; i < signature->port_count; i++)
    if (tni_is_tensor_port(&signature->ports[i])) declare_element(out, &signature->ports[i]);
  OUT(out,
      "@compute @workgroup_size(LANES) fn main(\n"
      "  @builtin(workgroup_id) where_in_grid: vec3<u32>,\n"
      "  @builtin(num_workgroups) grid: vec3<u32>,\n"
      "  @builtin(local_invocation_index) lane: u32,\n"
      ") {\n"
      "  start(index(where_in_grid.y) * index(grid.x) + index(where_in_grid.x), index(lane));\n"
      "}\n");
}

static bool starts(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Whether the token at `name` is i64, or an alias of it among the first `count` items. */
static bool means_i64(const char *name, const tni_item *items, size_t count) {
  size_t length = (size_t)(tni_token_end(name) - name);
  for (size_t i = 0; i < count; i++) {
    if (!starts(items[i].text, "alias ")) continue;
    const char *alias = items[i].text + strlen("alias ");
    if (strncmp(alias, name, length) == 0 && starts(alias + length, " = "))
      return means_i64(alias + length + strlen(" = "), items, i);
  }
  return length == strlen("i64") && starts(name, "i64");
}

static bool converts_to_i64(const char *at, const tni_item *items, size_t count) {
  const char *open = tni_token_end(at);
  if (!tni_starts_name(*at) || *open != '(') return false;
  bool of_literal = open[1] >= '0' && open[1] <= '9' && *tni_token_end(open + 1) == ')';
  return !of_literal && means_i64(at, items, count);
}

/* Two things that are valid WGSL go wrong further down. What wgpu-native makes of a subscript of 64
 * bits crashes the driver, so each is narrowed. Mesa 22 gives the wrong answer when it compares a
 * constant with an i64 that it can see was widened, so a zero that it cannot see is added. */
static void write_item(tni_text *out, const tni_item *items, size_t which, const char *suffix) {
  const char *copied = items[which].text, *end = copied + items[which].length;
  uint64_t conversions = 0; /* a bit for each open parenthesis, the innermost lowest */
  bool converts = false, is_constant = false;
  for (const char *at = copied; at < end; at = tni_token_end(at)) {
    is_constant = (is_constant && *at != ';') || starts(at, "const ");
    if (*at == '[' || *at == ']') {
      OUT(out, "%.*s%s", (int)(at - copied), copied, *at == '[' ? "[i32(" : ")]");
      copied = at + 1;
    } else if (*at == '(') {
      conversions = conversions << 1 | converts;
    } else if (*at == ')') {
      if (conversions & 1) {
        OUT(out, "%.*s) + i64(given%s.zero))", (int)(at - copied), copied, suffix);
        copied = at + 1;
      }
      conversions >>= 1;
    }
    converts = !is_constant && converts_to_i64(at, items, which);
    if (!converts) continue;
    OUT(out, "%.*s(", (int)(at - copied), copied);
    copied = at;
  }
  OUT(out, "%.*s", (int)(end - copied), copied);
}

static void write_items(tni_text *out, const tni_item *items, size_t count, const char *suffix) {
  for (size_t i = 0; i < count; i++)
    write_item(out, items, i, suffix);
}

const tni_dialect tni_wgsl_dialect = {.name = "wgsl",
                                      .folder = "webgpu/",
                                      .ending = "wgsl",
                                      .dtypes = TNI_DTYPES_FROM(TN_BOOL, TN_FLOAT32),
                                      .items_per_lane = 1,
                                      .declare = declare,
                                      .write = write_items};
