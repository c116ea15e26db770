/* The `module` clause, which tells bindings how to offer an entry as a class:
 * `module Name(settings)(inputs)`, where both lists may be left out. */
#include <string.h>

#include "lang/parser.h"

typedef struct reader {
  tni_parser *parser;
  const tni_entry *entry;
  const tni_place *place; /* of the class's name */
  uint32_t taken;         /* the parameters that are accounted for */
} reader;

static tni_layer_param *take(reader *reader, tni_list *list, int32_t index) {
  tni_layer_param *item = tni_make(reader->parser->compiler, 1, sizeof *item);
  item->param = reader->entry->params[index];
  item->name = item->param.name;
  reader->taken |= 1u << index;
  tni_append(reader->parser->compiler, list, item);
  return item;
}

/* Whether an item of `list` before the last has `name`. */
static bool precedes(tni_list list, const char *name) {
  for (int32_t i = 0; i < list.count - 1; i++)
    if (strcmp(((const tni_layer_param *)list.items[i])->name, name) == 0) return true;
  return false;
}

static void parse_item(reader *reader, tni_list *list, bool is_setting) {
  tni_parser *parser = reader->parser;
  const tni_token *first = tni_peek(parser, 0);
  int32_t index = tni_expect_param(parser, reader->entry);
  if (reader->taken >> index & 1)
    tni_reject(parser->compiler, &first->place, "the module already gives '%s' a value",
               first->text);
  tni_layer_param *item = take(reader, list, index);
  if (tni_accept(parser, "as")) item->name = tni_expect_plain_name(parser, "a name")->text;
  if (precedes(*list, item->name))
    tni_reject(parser->compiler, &first->place, "this list already has '%s'", item->name);
  if (tni_accept(parser, "=")) {
    tni_parse_default(parser, &item->param);
  } else if (is_setting && tni_accept(parser, "??")) {
    const tni_token *other = tni_expect_plain_name(parser, "an earlier setting");
    if (!precedes(*list, other->text))
      tni_reject(parser->compiler, &other->place, "'%s' is not an earlier setting", other->text);
    item->otherwise = other->text;
  }
}

/* Reads a list in brackets, if one comes next. */
static bool parse_list(reader *reader, tni_list *list, bool of_settings) {
  if (!tni_accept(reader->parser, "(")) return false;
  for (int32_t i = 0; tni_more_items(reader->parser, ")", i); i++)
    parse_item(reader, list, of_settings);
  return true;
}

static bool is_needed(const reader *reader, int32_t index) {
  return !(reader->taken >> index & 1) && !(reader->entry->params[index].flags & TNI_HAS_DEFAULT);
}

static void take_usual_settings(reader *reader, tni_list *settings) {
  for (int32_t i = 0; i < reader->entry->param_count; i++) {
    bool takes_tensors = reader->entry->params[i].types & (TNI_TYPE_TENSOR | TNI_TYPE_TENSORS);
    bool is_input = takes_tensors && is_needed(reader, i);
    if (!is_input && !(reader->taken >> i & 1)) take(reader, settings, i);
  }
}

static void check_defaults_come_last(const reader *reader, tni_list list) {
  for (int32_t i = 1; i < list.count; i++) {
    const tni_layer_param *before = list.items[i - 1];
    const tni_layer_param *item = list.items[i];
    if (before->param.flags & ~item->param.flags & TNI_HAS_DEFAULT)
      tni_reject(reader->parser->compiler, reader->place,
                 "'%s' has no default, so the module must list it before '%s'", item->name,
                 before->name);
  }
}

void tni_parse_layer(tni_parser *parser, tni_declaration *declaration) {
  const tni_entry *entry = &declaration->entry;
  tni_layer *layer = &declaration->layer;
  const tni_token *name = tni_expect_plain_name(parser, "the name of a class");
  if (entry->is_private)
    tni_reject(parser->compiler, &name->place, "a private entry cannot have a module");
  layer->name = name->text;
  int32_t mode = tni_param_named(entry, "training");
  layer->takes_mode = mode != TNI_NO_PARAM && entry->params[mode].types == TNI_TYPE_BOOL;
  reader reader = {parser, entry, &name->place, layer->takes_mode ? 1u << mode : 0};

  if (!parse_list(&reader, &layer->settings, true)) take_usual_settings(&reader, &layer->settings);
  bool lists_inputs = parse_list(&reader, &layer->inputs, false);
  for (int32_t i = 0; i < entry->param_count; i++) {
    if (!is_needed(&reader, i)) continue;
    if (lists_inputs)
      tni_reject(parser->compiler, &name->place, "'%s' has no default, so the module must list it",
                 entry->params[i].name);
    take(&reader, &layer->inputs, i);
  }
  check_defaults_come_last(&reader, layer->settings);
  check_defaults_come_last(&reader, layer->inputs);
}
