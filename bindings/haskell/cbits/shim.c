/* What Haskell's foreign interface cannot say by itself: structs, and handles and gradients that
 * one thread may free while another uses them. Tenon.Internal.Foreign declares these functions. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <tenon/core.h>

_Static_assert(sizeof(tn_value) == 24 && offsetof(tn_value, integer) == 8,
               "Tenon.Internal.Marshal lays out values so");

typedef struct handle {
  pthread_mutex_t lock;
  tn_tensor *tensor; /* NULL once it has been freed */
} handle;

/* A handle with a reference of its own; NULL if there is no memory. */
handle *tnhs_handle_new(tn_tensor *tensor) {
  handle *made = malloc(sizeof *made);
  if (made) *made = (handle){PTHREAD_MUTEX_INITIALIZER, tn_keep(tensor)};
  return made;
}

/* A new reference, or NULL. */
tn_tensor *tnhs_handle_tensor(handle *held) {
  pthread_mutex_lock(&held->lock);
  tn_tensor *tensor = tn_keep(held->tensor);
  pthread_mutex_unlock(&held->lock);
  return tensor;
}

void tnhs_handles_clear(handle *const *handles, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    pthread_mutex_lock(&handles[i]->lock);
    tn_tensor *tensor = handles[i]->tensor;
    handles[i]->tensor = NULL;
    pthread_mutex_unlock(&handles[i]->lock);
    tn_release(tensor);
  }
}

void tnhs_handle_finalize(handle *held) {
  tn_release(held->tensor);
  pthread_mutex_destroy(&held->lock);
  free(held);
}

/* The live bytes of every device that has memory. */
int64_t tnhs_held_bytes(void) {
  int64_t total = 0;
  for (int32_t i = 0; i < tn_device_count(); i++)
    if (strcmp(tn_device_name(i), "meta") != 0) total += tn_device_live_bytes(tn_device_name(i));
  return total;
}

tn_error *tnhs_call(const tn_op *op, const tn_value *args, const char *const *keywords,
                    int32_t count, bool records, tn_generator *generator, tn_value *value) {
  tn_context context = {.field_count = TN_CONTEXT_FIELDS,
                        .grad_mode = records ? TN_GRAD_ON : TN_GRAD_OFF,
                        .generator = generator};
  tn_result result;
  tn_call(op, args, keywords, count, &context, &result);
  *value = result.value;
  return result.error;
}

void tnhs_value_release(const tn_value *value) {
  tn_result_release(&(tn_result){.value = *value});
}

tn_tensor *tnhs_copy_of(const void *data, tn_dtype dtype, const int64_t *sizes, int32_t rank) {
  return tn_tensor_copy_of(data, dtype, (tn_ints){sizes, rank});
}

/* The library orders the passes that accumulate into one leaf, but not reading or replacing its
 * gradient. So those passes share this lock, and the other two hold it alone. */
static pthread_rwlock_t gradients_lock = PTHREAD_RWLOCK_INITIALIZER;

/* With the queue, passes that overlap without end cannot starve the others. */
static void lock_gradients(int (*lock)(pthread_rwlock_t *)) {
  static pthread_mutex_t queue = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&queue);
  lock(&gradients_lock);
  pthread_mutex_unlock(&queue);
}

/* A new reference, or NULL. */
tn_tensor *tnhs_grad(const tn_tensor *tensor) {
  lock_gradients(pthread_rwlock_wrlock);
  tn_tensor *grad = tn_keep(tn_tensor_grad(tensor));
  pthread_rwlock_unlock(&gradients_lock);
  return grad;
}

tn_status tnhs_set_grad(tn_tensor *tensor, tn_tensor *grad, tn_error **error) {
  lock_gradients(pthread_rwlock_wrlock);
  tn_status status = tn_tensor_set_grad(tensor, grad, error);
  pthread_rwlock_unlock(&gradients_lock);
  return status;
}

/* `output_grads` and `inputs` are lists of tensors. */
tn_status tnhs_differentiate(const tn_value *outputs, const tn_value *output_grads,
                             const tn_value *inputs, bool retain_graph, bool create_graph,
                             bool allow_unused, tn_tensor **grads, tn_error **error) {
  tn_backward_options options = {.field_count = TN_BACKWARD_FIELDS,
                                 .output_grads = {output_grads->tensors, output_grads->count},
                                 .inputs = {inputs->tensors, inputs->count},
                                 .retain_graph = retain_graph,
                                 .create_graph = create_graph,
                                 .allow_unused = allow_unused};
  if (!grads) lock_gradients(pthread_rwlock_rdlock);
  tn_status status = tn_differentiate(outputs->tensors, outputs->count, &options, grads, error);
  if (!grads) pthread_rwlock_unlock(&gradients_lock);
  return status;
}
