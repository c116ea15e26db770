/* Writes each module as NAME.hs, and their names in modules.txt. bindings/haskell/package.cmake
 * puts them in their places. */
#include <string.h>

#include "bindings.h"
#include "haskell.h"

typedef struct module {
  const char *name;
  tni_list bindings, functions; /* the Haskell name of each */
} module;

static module *module_named(tni_compiler *compiler, tni_list *modules, const char *name) {
  for (int32_t i = 0; i < modules->count; i++)
    if (strcmp(((module *)modules->items[i])->name, name) == 0) return modules->items[i];
  module *made = tni_make(compiler, 1, sizeof *made);
  made->name = name;
  tni_append(compiler, modules, made);
  return made;
}

static void add_function(tni_compiler *compiler, module *module, const tni_binding *binding) {
  const char *function = haskell_function_of(compiler, binding);
  for (int32_t i = 0; i < module->functions.count; i++) {
    const tni_binding *other = module->bindings.items[i];
    if (strcmp(module->functions.items[i], function) == 0)
      tni_reject(compiler, binding->declaration->place, "'%s' and '%s' are both %s.%s in Haskell",
                 binding->name, other->name, module->name, function);
  }
  tni_append(compiler, &module->bindings, binding);
  tni_append(compiler, &module->functions, function);
}

static void emit_module(tni_text *out, tni_compiler *compiler, const module *module) {
  OUT(out,
      "-- Generated from the table of operators.\n"
      "{-# LANGUAGE DataKinds, FlexibleContexts, MagicHash, MonoLocalBinds, NoImplicitPrelude #-}\n"
      "{-# OPTIONS_GHC -O0 #-}\n\n"
      "-- | Operators, to be imported qualified. A name with a prime also takes keywords.\n"
      "module %s where\n\n"
      "import qualified Tenon.Internal.Arities as Call\n"
      "import Tenon.Internal.Signatures\n",
      module->name);
  for (int32_t i = 0; i < module->bindings.count; i++)
    emit_haskell_functions(out, compiler, module->bindings.items[i]);
}

/* The body that all functions of one arity share. */
static void emit_caller(tni_text *out, int32_t arity, bool keyed) {
  const char *name = keyed ? "keyed" : "plain";
  OUT(out, "\n%s%d ::\n", name, arity);
  for (int32_t i = 1; i <= arity; i++)
    OUT(out, "  Argument a%d =>\n", i);
  OUT(out, "%s  Result r =>\n  Addr# -> ", keyed ? "  KeywordList keywords =>\n" : "");
  for (int32_t i = 1; i <= arity; i++)
    OUT(out, "a%d -> ", i);
  OUT(out, "%sTenon r\n%s%d name", keyed ? "keywords -> " : "", name, arity);
  for (int32_t i = 1; i <= arity; i++)
    OUT(out, " a%d", i);
  OUT(out, "%s = invoke name [", keyed ? " keywords" : "");
  for (int32_t i = 1; i <= arity; i++)
    OUT(out, "%stoValue a%d", i > 1 ? ", " : "", i);
  OUT(out, "] %s\n", keyed ? "(keywordList keywords)" : "[]");
}

static void emit_arities(tni_text *out, int32_t greatest) {
  OUT(out, "-- Generated from the table of operators.\n"
           "{-# LANGUAGE MagicHash #-}\n\n"
           "module Tenon.Internal.Arities where\n\n"
           "import GHC.Exts (Addr#)\n"
           "import Tenon.Internal.Call\n"
           "import Tenon.Internal.Keywords\n"
           "import Tenon.Internal.Monad\n"
           "import Tenon.Internal.Value\n");
  for (int32_t arity = 0; arity <= greatest; arity++) {
    emit_caller(out, arity, false);
    emit_caller(out, arity, true);
  }
}

void generate_haskell(job *job, tni_compiler *compiler) {
  tni_list modules = {0};
  int32_t greatest = 0;
  for (int32_t i = 0; i < compiler->bindings.count; i++) {
    const tni_binding *binding = compiler->bindings.items[i];
    const tni_entry *entry = &binding->declaration->entry;
    if (entry->is_private) continue;
    const char *name = haskell_module_of(compiler, binding->name);
    add_function(compiler, module_named(compiler, &modules, name), binding);
    if (haskell_arity_of(entry) > greatest) greatest = haskell_arity_of(entry);
  }
  tni_text names = {0};
  for (int32_t i = 0; i < modules.count; i++) {
    const module *module = modules.items[i];
    tni_text text = {0};
    emit_module(&text, compiler, module);
    save(job, compiler, tni_make_text(compiler, "%s.hs", module->name), &text);
    OUT(&names, "%s\n", module->name);
  }
  tni_text arities = {0};
  emit_arities(&arities, greatest);
  save(job, compiler, "Tenon.Internal.Arities.hs", &arities);
  OUT(&names, "Tenon.Internal.Arities\n");
  save(job, compiler, "modules.txt", &names);
}
