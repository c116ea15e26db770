/* WGSL has only arrays of 32-bit words. A narrower element is written by two atomic operations,
 * since another thread may own the rest of its word. */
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

/* A subscript of 64 bits is valid WGSL, but what wgpu-native makes of it crashes the driver. */
static void write_item(tni_text *out, tni_item item) {
  const char *copied = item.text, *end = item.text + item.length;
  for (const char *at = item.text; at < end; at = tni_token_end(at)) {
    if (*at != '[' && *at != ']') continue;
    OUT(out, "%.*s%s", (int)(at - copied), copied, *at == '[' ? "[i32(" : ")]");
    copied = at + 1;
  }
  OUT(out, "%.*s", (int)(end - copied), copied);
}

static void write_items(tni_text *out, const tni_item *items, size_t count, const char *suffix) {
  (void)suffix;
  for (size_t i = 0; i < count; i++)
    write_item(out, items[i]);
}

const tni_dialect tni_wgsl_dialect = {.name = "wgsl",
                                      .folder = "webgpu/",
                                      .ending = "wgsl",
                                      .dtypes = TNI_DTYPES_FROM(TN_BOOL, TN_FLOAT32),
                                      .items_per_lane = 1,
                                      .declare = declare,
                                      .write = write_items};
