/* The tenon program. It knows the table only through the JSON schema, as any binding does. */
#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <tenon/core.h>

enum { SUCCESS, FAILURE, MISUSE };

static const char usage[] = "usage: tenon COMMAND\n"
                            "\n"
                            "  ops [--json]      list the operators, or print their whole schema\n"
                            "  show OP [--json]  describe one operator\n"
                            "  --version\n"
                            "  --help\n";

static const char *text_of(const json_t *object, const char *key) {
  return json_string_value(json_object_get(object, key));
}

static void list_ops(const json_t *schema) {
  size_t index;
  const json_t *op;
  json_array_foreach(json_object_get(schema, "ops"), index, op) {
    size_t at;
    const json_t *overload;
    json_array_foreach(json_object_get(op, "overloads"), at, overload) {
      if (strcmp(text_of(op, "name"), text_of(overload, "name")) == 0)
        printf("%s%s\n", text_of(op, "name"), text_of(overload, "signature"));
    }
  }
}

static void show_op(const json_t *op) {
  size_t index;
  const json_t *overload;
  if (json_is_true(json_object_get(op, "in_place")))
    printf("# %s writes the result to its first argument.\n", text_of(op, "name"));
  json_array_foreach(json_object_get(op, "overloads"), index, overload) {
    printf("%s## %s\n# In C: %s\n%s\n", index ? "\n" : "", text_of(overload, "doc"),
           text_of(overload, "c_name"), text_of(overload, "source"));
  }
}

/* `op` is NULL for the whole table. */
static int print(const tn_op *op, bool as_json) {
  char *text = tn_op_schema(op);
  json_t *schema = text && !as_json ? json_loads(text, 0, NULL) : NULL;
  bool loaded = as_json ? text != NULL : schema != NULL;
  if (!loaded)
    (void)fputs("tenon: out of memory\n", stderr);
  else if (as_json)
    puts(text);
  else
    (op ? show_op : list_ops)(schema);
  json_decref(schema);
  tn_free_text(text);
  return loaded ? SUCCESS : FAILURE;
}

static int run(const char *const *words, int count, bool as_json) {
  if (count == 1 && strcmp(words[0], "ops") == 0) return print(NULL, as_json);
  if (count == 2 && strcmp(words[0], "show") == 0) {
    const tn_op *op = tn_op_find(words[1]);
    if (op) return print(op, as_json);
    (void)fprintf(stderr, "tenon: there is no operator '%s'; 'tenon ops' lists them\n", words[1]);
    return FAILURE;
  }
  if (count == 1 && !as_json && strcmp(words[0], "--version") == 0) {
    printf("tenon %s\n", tn_version());
    return SUCCESS;
  }
  bool asked = count > 0 && strcmp(words[count - 1], "--help") == 0;
  (void)fputs(usage, asked ? stdout : stderr);
  return asked ? SUCCESS : MISUSE;
}

int main(int argc, char **argv) {
  int count = 0;
  bool as_json = false;
  for (int i = 1; i < argc; i++) {
    if (strcmp(argv[i], "--json") == 0)
      as_json = true;
    else
      argv[count++] = argv[i];
  }
  int status = run((const char *const *)argv, count, as_json);
  if (fflush(stdout) == 0 && !ferror(stdout)) return status;
  perror("tenon: cannot write");
  return FAILURE;
}
