/* The text of one argument. What it means depends on the parameter that it goes to, so it is read
 * only into JSON as the schema spells values, with two additions: {"word": text} for what has no
 * quotes and is no number, and in a tensor, optional "names" and a word in place of the lists. */
#ifndef TENON_CLI_LITERAL_H
#define TENON_CLI_LITERAL_H

#include <jansson.h>
#include <stdbool.h>

enum { LONGEST_PROBLEM = 200 };

/* NULL if `text` is no literal, with the reason in `problem`. */
json_t *parse_literal(const char *text, char problem[LONGEST_PROBLEM]);

/* Whether `text` starts with a number that no letter follows: "-1,2" and "-inf", but not "-info".
 */
bool starts_with_number(const char *text);

/* The text of a string or a word; otherwise NULL. */
const char *word_of(const json_t *literal);

/* Whether a word is, by its form, a path; or a description such as f32[2,3]. */
bool is_path(const char *word);
bool is_spec(const char *word);

/* Writes a value so that both parse_literal and the table read it back. */
void print_literal(FILE *stream, const json_t *literal);

/* The same as a JSON string. */
json_t *literal_text(const json_t *literal);

#endif
