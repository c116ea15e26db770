/* Printing a tensor as PyTorch prints it with its default options. */
#include <inttypes.h>
#include <string.h>
#include <tenon/autograd.h>

#include "tensor/scalar.h"
#include "tensor/sparse.h"

enum {
  LINE_WIDTH = 80,
  MOST_IN_FULL = 1000, /* a tensor of more elements is summarised */
  EDGE = 3,            /* a summary shows this many positions at each end of an axis */
  PREFIX = sizeof "tensor(" - 1,
};

typedef enum notation { WHOLE, FIXED, SCIENTIFIC } notation;

/* How one column of numbers is written: the elements, or one of the parts of complex ones. */
typedef struct style {
  notation notation;
  int width;
  /* Of the magnitudes that are finite and not zero; `largest` is zero while there are none. */
  double smallest, largest;
  bool fractions;
} style;

typedef struct printer {
  const tn_tensor *tensor;
  tni_text text;
  size_t line_start;
  int indent; /* of the tensor, if it is a part of another */
  bool summarised;
  int parts;
  style styles[2];
  tn_error *error;
} printer;

static tn_value element_at(printer *printer, int64_t offset) {
  const tn_tensor *tensor = printer->tensor;
  size_t bytes = (size_t)tni_element_bytes(tensor->spec.dtype);
  tni_element element = {0};
  if (!printer->error)
    printer->error = tni_device_of(tensor)->read(tni_device_of(tensor), tensor->storage->memory,
                                                 (size_t)offset * bytes, element.bytes, bytes);
  return tni_load_scalar(element.bytes, tensor->spec.dtype);
}

static tn_value part_of(tn_value element, int part) {
  return element.tag == TN_TAG_COMPLEX ? tn_value_float(element.parts[part]) : element;
}

/* An axis is printed as a row of items: its positions, or in a summary, those at each end with a
 * gap between them. */
static bool has_gap(const printer *printer, int32_t axis) {
  return printer->summarised && printer->tensor->spec.sizes[axis] > (int64_t)2 * EDGE;
}

static int64_t item_count(const printer *printer, int32_t axis) {
  return has_gap(printer, axis) ? 2 * EDGE + 1 : printer->tensor->spec.sizes[axis];
}

static bool is_gap(const printer *printer, int32_t axis, int64_t item) {
  return item == EDGE && has_gap(printer, axis);
}

static int64_t item_offset(const printer *printer, int32_t axis, int64_t item) {
  int64_t hidden = printer->tensor->spec.sizes[axis] - item_count(printer, axis);
  return (item > EDGE ? item + hidden : item) * printer->tensor->strides[axis];
}

typedef void visitor(style *style, tn_value number);

static void visit_shown(printer *printer, int32_t axis, int64_t offset, visitor *visit) {
  if (axis == printer->tensor->spec.rank) {
    tn_value element = element_at(printer, offset);
    for (int part = 0; part < printer->parts; part++)
      visit(&printer->styles[part], part_of(element, part));
    return;
  }
  for (int64_t item = 0; item < item_count(printer, axis); item++)
    if (!is_gap(printer, axis, item))
      visit_shown(printer, axis + 1, offset + item_offset(printer, axis, item), visit);
}

/* Fixed notation is kept for magnitudes of at most 1e8, so every number is short. */
typedef struct digits {
  char text[32];
} digits;

static digits digits_of(const style *style, tn_value number) {
  digits digits;
  tni_text text = tni_text_in(digits.text, sizeof digits.text);
  if (number.tag == TN_TAG_BOOL)
    tni_text_add(&text, "%s", number.integer ? "True" : "False");
  else if (number.tag == TN_TAG_INT)
    tni_text_add(&text, "%" PRId64, number.integer);
  else if (!isfinite(number.real))
    tni_text_add(&text, "%s", isnan(number.real) ? "nan" : number.real < 0 ? "-inf" : "inf");
  else if (style->notation == WHOLE)
    tni_text_add(&text, "%.0f.", number.real);
  else
    tni_text_add(&text, style->notation == FIXED ? "%.4f" : "%.4e", number.real);
  return digits;
}

/* Zeros, infinities and NaN have no say in the notation or the width, and may stick out. */
static bool is_ordinary(tn_value number) {
  return number.tag != TN_TAG_FLOAT || (isfinite(number.real) && number.real != 0);
}

static void note_magnitude(style *style, tn_value number) {
  if (number.tag != TN_TAG_FLOAT || !is_ordinary(number)) return;
  style->smallest = fmin(style->smallest, fabs(number.real));
  style->largest = fmax(style->largest, fabs(number.real));
  style->fractions |= number.real != trunc(number.real);
}

static void note_width(style *style, tn_value number) {
  int width = is_ordinary(number) ? (int)strlen(digits_of(style, number).text) : 0;
  if (width > style->width) style->width = width;
}

static void choose_styles(printer *printer) {
  for (int part = 0; part < printer->parts; part++)
    printer->styles[part] = (style){.width = 1, .smallest = INFINITY};
  visit_shown(printer, 0, printer->tensor->offset, note_magnitude);
  for (int part = 0; part < printer->parts; part++) {
    style *style = &printer->styles[part];
    bool spread =
        style->largest / style->smallest > 1000 || style->largest > 1e8 || style->smallest < 1e-4;
    style->notation = spread ? SCIENTIFIC : style->fractions ? FIXED : WHOLE;
  }
  visit_shown(printer, 0, printer->tensor->offset, note_width);
}

static void print_element(printer *printer, int64_t offset) {
  tn_value element = element_at(printer, offset);
  tni_text_add(&printer->text, "%*s", printer->styles[0].width,
               digits_of(&printer->styles[0], part_of(element, 0)).text);
  if (printer->parts == 1) return;
  digits imaginary = digits_of(&printer->styles[1], part_of(element, 1));
  tni_text_add(&printer->text, "%s%sj", imaginary.text[0] == '-' ? "" : "+", imaginary.text);
}

/* Ends the line with a comma, and starts the one that is `lines` further down. */
static void break_line(printer *printer, int lines, int indent) {
  tni_text_add(&printer->text, ",");
  for (int i = 0; i < lines; i++)
    tni_text_add(&printer->text, "\n");
  printer->line_start = printer->text.length;
  tni_text_add(&printer->text, "%*s", indent, "");
}

static void print_axis(printer *printer, int32_t axis, int64_t offset) {
  int inner_axes = printer->tensor->spec.rank - 1 - axis;
  if (inner_axes < 0) {
    print_element(printer, offset);
    return;
  }
  int item_width =
      printer->styles[0].width + 2 + (printer->parts > 1 ? printer->styles[1].width + 1 : 0);
  int per_line = inner_axes ? 1 : (LINE_WIDTH - printer->indent - PREFIX - axis) / item_width;
  if (per_line < 1) per_line = 1;
  tni_text_add(&printer->text, "[");
  for (int64_t item = 0; item < item_count(printer, axis); item++) {
    if (item > 0 && item % per_line == 0)
      break_line(printer, inner_axes ? inner_axes : 1, printer->indent + PREFIX + axis + 1);
    else if (item > 0)
      tni_text_add(&printer->text, ", ");
    if (is_gap(printer, axis, item))
      tni_text_add(&printer->text, inner_axes ? "..." : " ...");
    else
      print_axis(printer, axis + 1, offset + item_offset(printer, axis, item));
  }
  tni_text_add(&printer->text, "]");
}

enum { LONGEST_NOTE = TN_MAX_RANK * (TN_MAX_NAME_BYTES + 8) }; /* that of the names */

/* Adds ", note", on a new line if need be. `*column` is where the line is reckoned to end. */
TNI_PRINTF(3) static void add_note(printer *printer, size_t *column, const char *format, ...) {
  char note[LONGEST_NOTE];
  tni_text text = tni_text_in(note, sizeof note);
  va_list arguments;
  va_start(arguments, format);
  tni_text_add_list(&text, format, arguments);
  va_end(arguments);
  *column += text.length + 2;
  if (*column > LINE_WIDTH) {
    break_line(printer, 1, PREFIX);
    *column = PREFIX + text.length;
  } else {
    tni_text_add(&printer->text, ", ");
  }
  tni_text_add(&printer->text, "%s", note);
}

static void add_names(printer *printer, size_t *column) {
  const tni_spec *spec = &printer->tensor->spec;
  char names[LONGEST_NOTE];
  tni_text text = tni_text_in(names, sizeof names);
  for (int32_t axis = 0; axis < spec->rank; axis++) {
    tni_text_add(&text, "%s", axis ? ", " : "");
    if (spec->names[axis])
      tni_text_add(&text, "'%s'", tni_name_text(spec->names[axis]));
    else
      tni_text_add(&text, "None");
  }
  add_note(printer, column, "names=(%s%s)", names, spec->rank == 1 ? "," : "");
}

static void print_notes(printer *printer, bool shows_elements) {
  const tn_tensor *tensor = printer->tensor;
  const tni_device *device = tni_device_of(tensor);
  tn_dtype dtype = tensor->spec.dtype;
  /* PyTorch leaves two more columns free on the last line of elements than on later ones. */
  size_t column = printer->text.length - printer->line_start + 2;
  if (device != &tni_cpu_device) add_note(printer, &column, "device='%s'", device->name);
  if (device == &tni_meta_device || tni_is_sparse(tensor) ||
      (!shows_elements && tensor->spec.rank != 1)) {
    tni_phrase sizes = tni_sizes_phrase(tni_spec_sizes(&tensor->spec));
    add_note(printer, &column, "size=(%.*s%s)", (int)strlen(sizes.text) - 2, sizes.text + 1,
             tensor->spec.rank == 1 ? "," : "");
  }
  if (tni_is_sparse(tensor) && shows_elements)
    add_note(printer, &column, "nnz=%" PRId64, tni_sparse_parts(tensor)[TNI_INDICES]->numel);
  bool evident = shows_elements && (dtype == TN_BOOL || dtype == TN_INT64 || dtype == TN_COMPLEX64);
  if (dtype != TN_FLOAT32 && !evident)
    add_note(printer, &column, "dtype=tenon.%s", tn_dtype_name(dtype));
  if (tensor->layout != TNI_STRIDED)
    add_note(printer, &column, "layout=tenon.%s", tn_tensor_layout(tensor));
  const char *grad_fn = tn_tensor_grad_fn(tensor);
  if (grad_fn)
    add_note(printer, &column, "grad_fn=<%s>", grad_fn);
  else if (tn_tensor_requires_grad(tensor))
    add_note(printer, &column, "requires_grad=True");
  if (tni_spec_has_names(&tensor->spec)) add_names(printer, &column);
}

static void print_elements(printer *printer) {
  const tn_tensor *tensor = printer->tensor;
  if (tensor->numel == 0) {
    tni_text_add(&printer->text, "[]");
    return;
  }
  printer->summarised = tensor->numel > MOST_IN_FULL;
  printer->parts = tni_category_of(tensor->spec.dtype) == TNI_COMPLEX ? 2 : 1;
  choose_styles(printer);
  print_axis(printer, 0, tensor->offset);
}

static void print_parts(printer *printer) {
  const tn_tensor *sparse = printer->tensor;
  tn_tensor *const *parts = tni_sparse_parts(sparse);
  const char *names[] = {"crow_indices", parts[TNI_OFFSETS] ? "col_indices" : "row_indices",
                         "values"};
  for (int part = parts[TNI_OFFSETS] ? TNI_OFFSETS : TNI_INDICES; part < TNI_PART_COUNT; part++) {
    printer->tensor = parts[part];
    printer->indent = PREFIX + (int)strlen(names[part]) + 1;
    tni_text_add(&printer->text, "%s=tensor(", names[part]);
    print_elements(printer);
    tni_text_add(&printer->text, ")");
    if (part != TNI_STORED) break_line(printer, 1, PREFIX);
  }
  printer->tensor = sparse;
}

static void print_tensor(printer *printer) {
  const tn_tensor *tensor = printer->tensor;
  bool has_data = tni_device_of(tensor) != &tni_meta_device && tensor->layout != TNI_PACKED;
  tni_text_add(&printer->text, "tensor(");
  if (!has_data)
    tni_text_add(&printer->text, "...");
  else if (tni_is_sparse(tensor))
    print_parts(printer);
  else
    print_elements(printer);
  print_notes(printer, has_data && tensor->numel > 0);
  tni_text_add(&printer->text, ")");
}

size_t tn_tensor_format(const tn_tensor *tensor, char *buffer, size_t capacity) {
  if (!buffer) capacity = 0;
  printer printer = {.tensor = tensor,
                     .text = tni_text_in(buffer, capacity),
                     .error = tni_check_given(tensor, "format", "tensor")};
  if (!printer.error) print_tensor(&printer);
  if (printer.error) {
    printer.text = tni_text_in(buffer, capacity);
    tni_text_add(&printer.text, "tensor(<error: %s>)", tn_error_message(printer.error));
    tn_error_release(printer.error);
  }
  return printer.text.length;
}
