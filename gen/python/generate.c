/* The files of the Python stubs. They go in the package's `_stubs`, from which its modules import
 * them while types are checked. */
#include <string.h>

#include "bindings.h"
#include "python/stubs.h"

/* The namespaces for which the package has a module. Their stubs are written even if empty. */
static const char *const homes[] = {"",     "linalg.",     "nn.functional.",
                                    "tf::", "mindspore::", "mxnet::"};

/* As in mxnet/nd.py: `_contrib_box_nms` is also `contrib.box_nms`. The package's own come first. */
static const struct {
  const char *name, *own;
} mxnet_groups[] = {{"contrib", ""},
                    {"image", ""},
                    {"linalg", ""},
                    {"random", "from ..mxnet._distributions import *\n"},
                    {"sparse",
                     "from ..mxnet._sparse_arrays import csr_matrix as csr_matrix\n"
                     "from ..mxnet._sparse_arrays import row_sparse_array as row_sparse_array\n"
                     "from ..mxnet._sparse_arrays import zeros as zeros\n"}};

/* Overloads overlap by design, and dtypes are matched by protocols outside their bound. To look for
 * such faults would also make a check four times as long, wherever the package is not installed. */
static const char heading[] = "# Generated from the table of operators.\n# mypy: ignore-errors\n\n";

static tni_text start_stub(const char *imports) {
  tni_text text = {0};
  OUT(&text, "%sfrom .vocabulary import *\n%s\n", heading, imports);
  return text;
}

static void finish_stub(job *job, tni_compiler *compiler, const char *module, tni_text *text,
                        tni_list names) {
  OUT(text, "\n__all__ = [\n");
  for (int32_t i = 0; i < names.count; i++)
    OUT(text, "    \"%s\",\n", (const char *)names.items[i]);
  OUT(text, "]\n");
  save(job, compiler, tni_make_text(compiler, "_stubs/%s.pyi", module), text);
}

static const char *namespace_of(tni_compiler *compiler, const char *name) {
  return tni_make_copy(compiler, name, (size_t)(last_name(name) - name));
}

/* "nn.functional." gives "nn_functional". */
static const char *module_of(tni_compiler *compiler, const char *namespace) {
  int length = (int)strlen(namespace);
  while (length && strchr(".:", namespace[length - 1]))
    length--;
  if (!length) return "functions";
  return tni_to_identifier((char *)tni_make_text(compiler, "%.*s", length, namespace));
}

/* Says whether binding `first` is a function to export, which one that the package wraps is not. */
static bool emit_function(tni_text *out, tni_compiler *compiler, int32_t first) {
  const tni_binding *binding = compiler->bindings.items[first];
  tni_list forms = forms_of_name(compiler, first, false);
  if (!forms.count) return false;
  const char *original = original_of(compiler, first);
  if (original)
    OUT(out, "from .%s import %s as %s\n", module_of(compiler, namespace_of(compiler, original)),
        last_name(original), last_name(binding->name));
  else
    emit_definitions(out, "", forms);
  return !binding->declaration->is_wrapped;
}

/* Returns the names of its functions. */
static tni_list generate_namespace(job *job, tni_compiler *compiler, const char *namespace) {
  tni_text text = start_stub("");
  tni_list names = {0};
  for (int32_t i = 0; i < compiler->bindings.count; i += tni_overload_count(compiler, i)) {
    const tni_binding *binding = compiler->bindings.items[i];
    if (strcmp(namespace_of(compiler, binding->name), namespace) != 0) continue;
    if (emit_function(&text, compiler, i)) tni_append(compiler, &names, last_name(binding->name));
  }
  finish_stub(job, compiler, module_of(compiler, namespace), &text, names);
  return names;
}

static void generate_mxnet_groups(job *job, tni_compiler *compiler, tni_list functions) {
  for (size_t group = 0; group < sizeof mxnet_groups / sizeof *mxnet_groups; group++) {
    const char *prefix = tni_make_text(compiler, "_%s_", mxnet_groups[group].name);
    tni_text text = {0};
    tni_list names = {0};
    OUT(&text, "%s%s", heading, mxnet_groups[group].own);
    for (int32_t i = 0; i < functions.count; i++) {
      const char *name = functions.items[i];
      if (strncmp(name, prefix, strlen(prefix)) != 0) continue;
      OUT(&text, "from .mxnet import %s as %s\n", name, name + strlen(prefix));
      tni_append(compiler, &names, name + strlen(prefix));
    }
    finish_stub(job, compiler, tni_make_text(compiler, "mxnet_%s", mxnet_groups[group].name), &text,
                names);
  }
}

/* The package makes the modules of other namespaces as it is imported, so those need a stub in
 * their place, and one that lists them. */
static void generate_other_namespaces(job *job, tni_compiler *compiler) {
  tni_list seen = {0};
  for (size_t i = 0; i < sizeof homes / sizeof *homes; i++)
    tni_append(compiler, &seen, homes[i]);
  tni_text index = start_stub("");
  tni_list modules = {0};
  for (int32_t i = 0; i < compiler->bindings.count; i++) {
    const tni_binding *binding = compiler->bindings.items[i];
    const char *namespace = namespace_of(compiler, binding->name);
    if (binding->declaration->entry.is_private || has_text(seen, namespace)) continue;
    tni_append(compiler, &seen, namespace);
    const char *module = module_of(compiler, namespace);
    generate_namespace(job, compiler, namespace);
    tni_text text = {0};
    OUT(&text, "%sfrom ._stubs.%s import *\n", heading, module);
    save(job, compiler, tni_make_text(compiler, "%s.pyi", module), &text);
    OUT(&index, "from .. import %s\n", module);
    tni_append(compiler, &modules, module);
  }
  finish_stub(job, compiler, "namespaces", &index, modules);
}

static void generate_classes(job *job, tni_compiler *compiler) {
  tni_list none = {0};
  tni_text results = start_stub("from typing import Generic, NamedTuple, TypeVar\n");
  emit_result_classes(&results, compiler);
  finish_stub(job, compiler, "results", &results, none);

  tni_text methods = start_stub("");
  emit_methods(&methods, compiler);
  finish_stub(job, compiler, "methods", &methods, none);

  tni_list layer_names = {0};
  tni_text layers = start_stub("from ..nn._module import Module as _Module\n");
  emit_layers(&layers, compiler, &layer_names);
  finish_stub(job, compiler, "layers", &layers, layer_names);

  tni_list primitive_names = {0};
  tni_text primitives = start_stub("from ..mindspore.ops import Primitive as _Primitive\n");
  emit_primitives(&primitives, compiler, &primitive_names);
  finish_stub(job, compiler, "primitives", &primitives, primitive_names);
}

void generate_python(job *job, tni_compiler *compiler) {
  for (size_t i = 0; i < sizeof homes / sizeof *homes; i++) {
    tni_list functions = generate_namespace(job, compiler, homes[i]);
    if (dialect_of(homes[i]) == MXNET) generate_mxnet_groups(job, compiler, functions);
  }
  generate_other_namespaces(job, compiler);
  generate_classes(job, compiler);
}
