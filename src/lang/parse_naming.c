/* The clauses about axis names. */
#include <string.h>

#include "lang/parser.h"

static const tni_expr *parse_match(tni_parser *parser, const tni_place *place) {
  tni_list items = {0};
  do {
    tni_append(parser->compiler, &items, tni_parse_expr(parser));
  } while (tni_accept(parser, ","));
  if (items.count < 2 || items.count > tni_builtins[TNI_BUILTIN_broadcast_names].most)
    tni_reject(parser->compiler, place, "'match' takes from 2 to %d tensors or lists of names",
               tni_builtins[TNI_BUILTIN_broadcast_names].most);
  return tni_make_expr(parser->compiler, (tni_expr){TNI_CALL, .count = (uint16_t)items.count,
                                                    .items = (const tni_expr *const *)items.items,
                                                    .name = "broadcast_names", .place = place});
}

int32_t tni_parse_result_label(tni_parser *parser) {
  if (!tni_token_is(tni_peek(parser, 1), ":")) return TNI_NO_PARAM;
  const tni_token *label = tni_expect_kind(parser, TNI_TOKEN_NAME, "a result");
  tni_expect(parser, ":");
  for (int32_t i = 0; i < parser->entry->result_count; i++)
    if (strcmp(parser->entry->results[i].name, label->text) == 0) return i;
  tni_reject(parser->compiler, &label->place, "there is no result '%s'", label->text);
}

static int32_t parse_dim_label(tni_parser *parser) {
  const tni_token *label = tni_expect_kind(parser, TNI_TOKEN_NAME, "a parameter");
  int32_t param = tni_param_named(parser->entry, label->text);
  if (param == TNI_NO_PARAM || !(parser->entry->params[param].flags & TNI_IS_DIM))
    tni_reject(parser->compiler, &label->place, "'%s' is not a Dim parameter", label->text);
  tni_expect(parser, ":");
  return param;
}

bool tni_parse_naming(tni_parser *parser, tni_naming *naming) {
  const tni_place *place = &tni_peek(parser, 0)->place;
  if (tni_accept(parser, "match")) {
    *naming = (tni_naming){parse_match(parser, place), TNI_MATCH, TNI_NO_PARAM};
    return true;
  }
  if (tni_accept(parser, "names"))
    *naming = (tni_naming){.role = TNI_NAMES, .slot = tni_parse_result_label(parser)};
  else if (tni_accept(parser, "lookup"))
    *naming = (tni_naming){.role = TNI_LOOKUP, .slot = parse_dim_label(parser)};
  else
    return false;
  naming->expr = tni_parse_expr(parser);
  return true;
}
