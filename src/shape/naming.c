/* Views that change the names of axes. */
#include "shape/naming.h"

#include "generated/natives.h"

tni_phrase tni_handles_phrase(tn_ints names) {
  tni_phrase phrase;
  tni_text text = tni_text_in(phrase.text, sizeof phrase.text);
  tni_text_add(&text, "[");
  for (int32_t i = 0; i < names.count && tni_text_is_whole(&text); i++)
    tni_text_add(&text, "%s%s", i ? ", " : "", tni_handle_text(names.data[i]));
  tni_text_add(&text, "]");
  return phrase;
}

tn_error *tni_find_ellipsis(tn_ints names, int32_t *position) {
  *position = -1;
  for (int32_t i = 0; i < names.count; i++) {
    if (names.data[i] != TNI_OTHER_AXES) continue;
    if (*position >= 0)
      return tni_fail(TN_ERROR_VALUE, "names may hold \"...\" only once, got %s",
                      tni_handles_phrase(names).text);
    *position = i;
  }
  return NULL;
}

tn_error *tni_set_names(tni_spec *spec, tn_ints names) {
  int32_t ellipsis;
  TNI_TRY(tni_find_ellipsis(names, &ellipsis));
  if (ellipsis < 0 ? names.count != spec->rank : names.count - 1 > spec->rank)
    return tni_fail(TN_ERROR_SHAPE, "expected a name or none for each of the %d axes of %s, got %s",
                    spec->rank, tni_spec_phrase(spec).text, tni_handles_phrase(names).text);
  for (int32_t i = 0; i < names.count; i++)
    if (i != ellipsis)
      spec->names[i < ellipsis ? i : i + spec->rank - names.count] = tni_name_of(names.data[i]);
  return NULL;
}

tn_error *tni_view_named(tni_view *view, tn_ints names) {
  return tni_set_names(&view->spec, names);
}

tn_error *tni_view_refined(tni_view *view, tn_ints names) {
  tni_spec input = view->spec;
  TNI_TRY(tni_set_names(&view->spec, names));
  for (int32_t axis = 0; axis < input.rank; axis++) {
    tni_name name = input.names[axis];
    tn_error *reason = tni_merge_name(&name, view->spec.names[axis]);
    view->spec.names[axis] = name;
    if (!reason) continue;
    tn_error *error = tni_fail(TN_ERROR_SHAPE, "cannot give input %s the names %s: %s",
                               tni_spec_phrase(&input).text, tni_handles_phrase(names).text,
                               tn_error_message(reason));
    tn_error_release(reason);
    return error;
  }
  return NULL;
}
