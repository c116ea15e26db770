/* tn_define_native: joining callbacks to the entry that the front end has checked. */
#include <string.h>

#include "dispatch/callbacks.h"
#include "dispatch/define.h"
#include "tensor/scope.h"

enum { TENSORS = TNI_TYPE_TENSOR | TNI_TYPE_TENSORS };

static const tni_uses everything = TNI_USES_GRAD(0) - 1;

static tni_uses use_named(tni_compiler *compiler, const tni_declaration *declaration,
                          const char *name) {
  const tni_entry *entry = &declaration->entry;
  int32_t param = tni_param_named(entry, name);
  if (param != TNI_NO_PARAM && entry->params[param].types & TENSORS) return TNI_USES_PARAM(param);
  for (int32_t i = 0; i < entry->result_count; i++)
    if (strcmp(entry->results[i].name, name) == 0) return TNI_USES_RESULT(i);
  tni_reject(compiler, declaration->place,
             "saves has '%.64s', which is neither a tensor parameter nor a result", name);
}

static tni_uses parse_saves(tni_compiler *compiler, const tni_declaration *declaration,
                            const char *saves) {
  static const char separators[] = ", \t\r\n";
  tni_uses uses = 0;
  for (saves += strspn(saves, separators); *saves; saves += strspn(saves, separators)) {
    size_t length = strcspn(saves, separators);
    char *name = memcpy(tni_make(compiler, length + 1, 1), saves, length);
    uses |= use_named(compiler, declaration, name);
    saves += length;
  }
  return uses;
}

/* Leaves to the callbacks each gradient that the text does not give. Says whether there is one. */
static bool claim_gradients(tni_compiler *compiler, const tni_entry *entry, tni_case *form,
                            tni_uses saved) {
  if (form->kind != TNI_NATIVE || form->constant) return false;
  if (!form->gradients) form->gradients = tni_make(compiler, TNI_MAX_PARAMS, sizeof(tni_gradient));
  bool any = false;
  for (int32_t i = 0; i < entry->param_count; i++) {
    const tni_param *param = &entry->params[i];
    if (!(param->types & TENSORS) || param->flags & TNI_IS_MASK || form->gradients[i].expr)
      continue;
    ((tni_gradient *)form->gradients)[i] =
        (tni_gradient){.elements = saved, .mentions = everything};
    any = true;
  }
  return any;
}

static void check_shape(tni_compiler *compiler, const tni_declaration *declaration,
                        const tn_native *native) {
  const tni_entry *entry = &declaration->entry;
  bool has_tensor = false;
  for (int32_t i = 0; i < entry->param_count; i++)
    has_tensor |= (entry->params[i].types & TENSORS) != 0;
  if (native->shape ? entry->writes : !has_tensor)
    tni_reject(compiler, declaration->place,
               native->shape ? "its results are its mut parameters, so it takes no shape callback"
                             : "without a tensor parameter, it needs a shape callback");
}

static void attach(tni_compiler *compiler, void *context) {
  const tn_native *native = context;
  tni_declaration *declaration = compiler->served;
  tni_entry *entry = &declaration->entry;
  check_shape(compiler, declaration, native);
  tni_callbacks *kept = tni_make(compiler, 1, sizeof *kept);
  kept->native = *native;
  kept->native.saves = NULL;
  entry->callbacks = kept;
  if (!native->backward && !native->backward_kernel) {
    if (native->saves)
      tni_reject(compiler, declaration->place, "saves is given without a backward callback");
    return;
  }
  tni_uses saved = native->saves ? parse_saves(compiler, declaration, native->saves) : everything;
  bool any = false;
  for (int32_t i = 0; i < entry->case_count; i++)
    any |= claim_gradients(compiler, entry, (tni_case *)&entry->cases[i], saved);
  if (!any)
    tni_reject(compiler, declaration->place,
               "the text leaves no gradient for the backward callback to compute");
}

static tn_error *define_native(const char *text, const tn_native *native, const tn_op **op) {
  if (native && native->field_count != TN_NATIVE_FIELDS)
    return tni_fail(TN_ERROR_ARGUMENT,
                    "define_native: the callbacks have %u fields, but this library knows %d",
                    native->field_count, TN_NATIVE_FIELDS);
  if (!text || !native || !native->forward)
    return tni_fail(TN_ERROR_ARGUMENT, "define_native: %s must not be NULL",
                    text ? "the forward callback" : "text");
  tni_source source = {.file = "<text>", .text = text, .length = strlen(text)};
  return tni_define(source, attach, (void *)native, op);
}

const tn_op *tn_define_native(const char *text, const tn_native *native, tn_error **error) {
  const tn_op *op = NULL;
  tni_report(define_native(text, native, &op), error);
  return op;
}
