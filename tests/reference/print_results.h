/* Prints each kind of result as one line of Python, for the program that test_examples.py writes.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <tenon/tenon.h>

static inline void print_number(tn_value number) {
  if (number.tag == TN_TAG_BOOL || number.tag == TN_TAG_INT)
    printf("%" PRId64 ",", number.integer);
  else if (number.tag == TN_TAG_FLOAT)
    printf("%.17g,", number.real);
  else if (number.tag == TN_TAG_COMPLEX)
    printf("complex(%.17g, %.17g),", number.parts[0], number.parts[1]);
}

static inline void print_tensor(tn_tensor *tensor) {
  if (!tensor || tn_tensor_error(tensor)) return;
  tn_value number;
  if (tn_tensor_rank(tensor) == 0) {
    if (tn_tensor_item(tensor, &number, NULL) == TN_OK) print_number(number);
    return;
  }
  printf("[");
  for (int64_t at = 0; at < tn_tensor_size(tensor, 0); at++)
    print_tensor(tn_select(tn_to_dense(tensor), 0, at));
  printf("],");
}

static inline void print_tensors(tn_tensors list) {
  printf("[");
  for (int32_t i = 0; i < list.count; i++)
    print_tensor(list.data[i]);
  printf("],");
}

static inline void print_ints(tn_ints list) {
  printf("[");
  for (int32_t i = 0; i < list.count; i++)
    print_number(tn_value_int(list.data[i]));
  printf("],");
}

/* A struct of several results holds nothing but tensors. */
static inline void print_several(const void *results, size_t bytes) {
  tn_tensor *tensors[8];
  memcpy((void *)tensors, results, bytes);
  print_tensors((tn_tensors){tensors, (int32_t)(bytes / sizeof(void *))});
}

static inline void run_example(void (*example)(void)) {
  tn_scope *scope = tn_scope_open();
  tn_manual_seed(0);
  example();
  if (tn_scope_error(scope)) printf("failed: %s", tn_error_message(tn_scope_error(scope)));
  printf("\n");
  tn_scope_close(scope);
}
