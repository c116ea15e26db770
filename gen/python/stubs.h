/* The stubs of the Python package. A name of the table is offered in some forms (a function, a
 * method, a layer's call), and each form is typed by a list of variants, which become overloads.
 * The names that they use are declared in bindings/python/tenon/_stubs/vocabulary.pyi. */
#ifndef TENON_GEN_PYTHON_STUBS_H
#define TENON_GEN_PYTHON_STUBS_H

#include "emit/c_text.h"
#include "typing.h"
#include "words.h"

typedef enum dialect { CORE, TENSORFLOW, MXNET, OTHER_DIALECT } dialect;

/* A parameter of the entry, under the name and with the default that the form gives it. */
typedef struct slot {
  const char *name;
  const tni_param *param;
  int32_t index;
} slot;

typedef struct form {
  tni_compiler *compiler;
  const tni_declaration *declaration;
  const char *name;
  dialect dialect;
  slot slots[TNI_MAX_PARAMS];
  int32_t slot_count;
  int32_t receiver;     /* the parameter that is `self`, and the first slot; or TNI_NO_PARAM */
  bool is_member;       /* of a class whose instances are not tensors */
  bool is_constructor;  /* which gives nothing */
  bool is_positional;   /* an operator of the language */
  bool in_place;        /* the form whose name ends in an underscore */
  bool takes_out;       /* if the entry does */
  uint32_t strict;      /* numbers that cannot be tensors, since another overload would take that */
  const char *trailing; /* parameters after the entry's own, or NULL */
} form;

/* What a form gives for some of its calls. All zeros is every call, with a result of any type. */
typedef struct variant {
  const char *axes[TNI_MAX_PARAMS];  /* of a parameter that must be a tensor, or as below */
  const char *types[TNI_MAX_PARAMS]; /* in place of its usual annotation */
  uint32_t required;                 /* parameters whose default is not of that type */
  uint32_t no_axis;                  /* dims that cannot be a lone axis class */
  uint32_t or_plain;                 /* those with axes that may still be numbers or none */
  const char *tie;         /* the dtype of the operands, in terms of _R, which is the result's */
  const char *number;      /* the widest number among those operands */
  const char *result_axes; /* NULL if unknown */
  const char *spread;      /* the parameters that replace a list when it is given spread out */
  bool is_bare;            /* the call is untyped, and so is its result */
  bool is_wrong;           /* the result is not of the type that its context wants: see plan.h */
  bool is_typed;           /* an earlier variant has taken the untyped calls */
} variant;

#define BIT(index) ((uint32_t)1 << (index))

/* forms.c */
dialect dialect_of(const char *name);

bool has_text(tni_list texts, const char *text);

/* With all the entry's parameters, in order. */
form form_of(tni_compiler *compiler, const tni_declaration *declaration, const char *name);

/* Makes a method of a function. */
void take_receiver(form *form, int32_t receiver);

/* NULL if the form leaves that parameter out. */
const slot *slot_of(const form *form, int32_t index);

/* The forms of the public overloads of binding `first`, as a function or as a method. */
tni_list forms_of_name(tni_compiler *compiler, int32_t first, bool as_method);

/* The name whose definitions serve for binding `first` too, or NULL. */
const char *original_of(tni_compiler *compiler, int32_t first);

/* annotations.c */
const char *usual_annotation(const form *form, const slot *slot, const char *tensor,
                             const char *number);
const char *spread_annotation(const form *form, const slot *slot);
const char *default_text(const form *form, const tni_param *param);
const char *quoted(tni_compiler *compiler, const char *text);
void emit_docstring(tni_text *out, const char *indent, const char *text);

/* variants.c */
tni_list variants_of(const form *form);

/* results.c */
bool has_typed_result(const form *form); /* one tensor, or a named tuple of them */
const char *tensor_type(tni_compiler *compiler, const char *dtype, const char *axes);
const char *operand_dtype(const form *form, const variant *variant, int32_t index);
const char *result_annotation(const form *form, const variant *variant);

/* NULL if the form has no `out`. */
const char *out_annotation(const form *form, const variant *variant);

/* The parameter that a call returns, or TNI_NO_PARAM; and whether it may get other axes. */
int32_t returned_param(const form *form);
bool changes_axes(const form *form);

void emit_result_classes(tni_text *out, tni_compiler *compiler);

/* definitions.c: all the overloads of one name. */
void emit_definitions(tni_text *out, const char *indent, tni_list forms);

/* classes.c. The last two list their classes in `names`. */
void emit_methods(tni_text *out, tni_compiler *compiler);
void emit_layers(tni_text *out, tni_compiler *compiler, tni_list *names);
void emit_primitives(tni_text *out, tni_compiler *compiler, tni_list *names);

#endif
