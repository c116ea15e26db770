/* cuDNN's convolutions as its documentation has them. Its heuristics rank first the algorithms that
 * Tenon must pass over, and running one of those is refused. */
#include <stdlib.h>
#include <string.h>

#include "libraries.h"

#define FUNCTION(result, name, ...) EXPORTED result cudnn##name(__VA_ARGS__);
#include "gpu/cuda/cudnn.def"

#define ALSO(...) ALSO_IN("CUDNN", __VA_ARGS__)

/* For tests to read. */
EXPORTED int stand_in_convolutions, stand_in_convolution_heuristics;

enum { X, W, Y, OPERANDS };
enum { AXES = 3, RANK = 2 + AXES };
enum { RACING, PLAIN, UNSUPPORTED, FOURIER = 4 };

/* Of a tensor or a filter. With two spatial axes, it has a last one of size 1. */
typedef struct tensor {
  void *real;
  bool is_filter;
  tn_dtype dtype;
  int rank;
  int64_t sizes[RANK], strides[RANK], count;
} tensor;

typedef struct convolution {
  void *real;
  int axes, groups, math, sums;
  int padding[AXES], stride[AXES], dilation[AXES];
} convolution;

static struct { void *stream; } the_handle;

const char *cudnnGetErrorString(int status) {
  (void)status;
  return last_refusal();
}

int cudnnCreate(void **handle) {
  *handle = &the_handle;
  return need_context();
}

int cudnnSetStream(void *handle, void *stream) {
  the_handle.stream = stream;
  return handle == &the_handle ? need_context() : refuse("that is no handle of cuDNN");
}

int cudnnCreateTensorDescriptor(void **made) {
  tensor *own = *made = calloc(1, sizeof *own);
  return !own || ALSO(cudnnCreateTensorDescriptor, &own->real);
}

int cudnnCreateFilterDescriptor(void **made) {
  tensor *own = *made = calloc(1, sizeof *own);
  if (own) own->is_filter = true;
  return !own || ALSO(cudnnCreateFilterDescriptor, &own->real);
}

int cudnnCreateConvolutionDescriptor(void **made) {
  convolution *own = *made = calloc(1, sizeof *own);
  if (own) own->groups = 1;
  return !own || ALSO(cudnnCreateConvolutionDescriptor, &own->real);
}

static int destroy(void *object, int status) {
  free(object);
  return status;
}

int cudnnDestroyTensorDescriptor(void *object) {
  return destroy(object, ALSO(cudnnDestroyTensorDescriptor, ((tensor *)object)->real));
}

int cudnnDestroyFilterDescriptor(void *object) {
  return destroy(object, ALSO(cudnnDestroyFilterDescriptor, ((tensor *)object)->real));
}

int cudnnDestroyConvolutionDescriptor(void *object) {
  return destroy(object, ALSO(cudnnDestroyConvolutionDescriptor, ((convolution *)object)->real));
}

static int take_sizes(tensor *own, int type, int rank, const int *sizes) {
  if (rank != 4 && rank != 5) return refuse("a convolution takes 4 or 5 axes, got %d", rank);
  own->dtype = type == TNI_CUDNN_DATA_HALF       ? TN_FLOAT16
               : type == TNI_CUDNN_DATA_BFLOAT16 ? TN_BFLOAT16
               : type == TNI_CUDNN_DATA_FLOAT    ? TN_FLOAT32
                                                 : TN_FLOAT64;
  own->rank = rank;
  own->count = 1;
  for (int axis = 0; axis < RANK; axis++) {
    own->sizes[axis] = axis < rank ? sizes[axis] : 1;
    if (own->sizes[axis] < 1) return refuse("a size is not positive");
    own->count *= own->sizes[axis];
  }
  return 0;
}

static void pack(tensor *own, bool channels_last) {
  static const int orders[2][RANK] = {{4, 3, 2, 1, 0}, {1, 4, 3, 2, 0}};
  int64_t stride = 1;
  for (const int *axis = orders[channels_last]; axis < orders[channels_last] + RANK; axis++) {
    own->strides[*axis] = stride;
    stride *= own->sizes[*axis];
  }
}

int cudnnSetTensorNdDescriptor(void *object, int type, int rank, const int *sizes,
                               const int *strides) {
  tensor *own = object;
  TRY(ALSO(cudnnSetTensorNdDescriptor, own->real, type, rank, sizes, strides));
  TRY(take_sizes(own, type, rank, sizes));
  for (int channels_last = 0; channels_last < 2; channels_last++) {
    pack(own, channels_last);
    int axis = 0;
    while (axis < rank && own->strides[axis] == strides[axis])
      axis++;
    if (axis == rank) return 0;
  }
  return refuse("the tensor is not fully packed");
}

int cudnnSetFilterNdDescriptor(void *object, int type, int format, int rank, const int *sizes) {
  tensor *own = object;
  TRY(ALSO(cudnnSetFilterNdDescriptor, own->real, type, format, rank, sizes));
  TRY(take_sizes(own, type, rank, sizes));
  pack(own, format == TNI_CUDNN_TENSOR_NHWC);
  return 0;
}

int cudnnSetConvolutionNdDescriptor(void *object, int axes, const int *padding, const int *stride,
                                    const int *dilation, int mode, int sums) {
  convolution *own = object;
  TRY(ALSO(cudnnSetConvolutionNdDescriptor, own->real, axes, padding, stride, dilation, mode,
           sums));
  if (mode != TNI_CUDNN_CROSS_CORRELATION) return refuse("the filter would be flipped");
  own->axes = axes;
  own->sums = sums;
  for (int axis = 0; axis < AXES; axis++) {
    own->padding[axis] = axis < axes ? padding[axis] : 0;
    own->stride[axis] = axis < axes ? stride[axis] : 1;
    own->dilation[axis] = axis < axes ? dilation[axis] : 1;
    if (own->padding[axis] < 0 || own->stride[axis] < 1 || own->dilation[axis] < 1)
      return refuse("a padding is negative, or a stride or dilation is not positive");
  }
  return 0;
}

int cudnnSetConvolutionGroupCount(void *object, int groups) {
  ((convolution *)object)->groups = groups;
  return ALSO(cudnnSetConvolutionGroupCount, ((convolution *)object)->real, groups);
}

int cudnnSetConvolutionMathType(void *object, int math) {
  ((convolution *)object)->math = math;
  return ALSO(cudnnSetConvolutionMathType, ((convolution *)object)->real, math);
}

typedef struct job {
  const void *handle;
  const convolution *how;
  const tensor *of[OPERANDS];
} job;

static int check(job job) {
  const tensor *x = job.of[X], *w = job.of[W], *y = job.of[Y];
  const convolution *how = job.how;
  if (job.handle != &the_handle) return refuse("that is no handle of cuDNN");
  for (int i = 0; i < OPERANDS; i++)
    if (job.of[i]->is_filter != (i == W) || job.of[i]->dtype != x->dtype ||
        job.of[i]->rank != 2 + how->axes)
      return refuse("a descriptor is of the wrong kind, type or rank");
  if (how->sums != (x->dtype == TN_FLOAT64 ? TNI_CUDNN_DATA_DOUBLE : TNI_CUDNN_DATA_FLOAT) ||
      (x->dtype == TN_FLOAT32 && how->math != TNI_CUDNN_FMA_MATH))
    return refuse("the sums would not be in full precision");
  bool fits = x->sizes[0] == y->sizes[0] && x->sizes[1] == w->sizes[1] * how->groups &&
              y->sizes[1] == w->sizes[0] && w->sizes[0] % how->groups == 0;
  for (int axis = 0; axis < AXES; axis++) {
    int64_t room = x->sizes[2 + axis] + 2 * how->padding[axis] -
                   ((w->sizes[2 + axis] - 1) * how->dilation[axis] + 1);
    fits &= room >= 0 && y->sizes[2 + axis] == room / how->stride[axis] + 1;
  }
  return fits ? need_context() : refuse("the sizes of the convolution do not fit");
}

static int list(job job, int most, int *count, tni_cudnn_candidate *candidates) {
  static const int ranking[] = {FOURIER, RACING, UNSUPPORTED, PLAIN};
  TRY(check(job));
  stand_in_convolution_heuristics++;
  for (*count = 0; *count < most && *count < 4 - (setting("DECLINES", 0) == 1); ++*count) {
    int algorithm = ranking[*count];
    candidates[*count] = (tni_cudnn_candidate){
        algorithm, algorithm == UNSUPPORTED ? TNI_CUDNN_STATUS_NOT_SUPPORTED : 0,
        .determinism = algorithm != RACING, .math = TNI_CUDNN_TENSOR_OP_MATH};
  }
  return 0;
}

static int measure(job job, size_t *bytes) {
  *bytes = WORKSPACE_BYTES;
  return check(job);
}

/* The place of the element that is `number`th in row-major order, and its indices. */
static int64_t locate(const tensor *of, int64_t number, int64_t *indices) {
  int64_t place = 0;
  for (int axis = RANK; axis-- > 0; number /= of->sizes[axis]) {
    indices[axis] = number % of->sizes[axis];
    place += indices[axis] * of->strides[axis];
  }
  return place;
}

/* Each term of y is a product of an x and a w, and each gradient sums over the same triples. */
static void add_terms(job job, int wanted, double *const *values, int64_t number) {
  const tensor *x = job.of[X], *w = job.of[W];
  int64_t at[OPERANDS], in_y[RANK], in_w[RANK], taps = w->count / w->sizes[0];
  at[Y] = locate(job.of[Y], number, in_y);
  int64_t first_channel = in_y[1] / (w->sizes[0] / job.how->groups) * w->sizes[1];
  for (int64_t tap = 0; tap < taps; tap++) {
    at[W] = locate(w, in_y[1] * taps + tap, in_w);
    at[X] = in_y[0] * x->strides[0] + (first_channel + in_w[1]) * x->strides[1];
    bool is_inside = true;
    for (int axis = 0; axis < AXES; axis++) {
      int64_t index = in_y[2 + axis] * job.how->stride[axis] - job.how->padding[axis] +
                      in_w[2 + axis] * job.how->dilation[axis];
      is_inside &= index >= 0 && index < x->sizes[2 + axis];
      at[X] += index * x->strides[2 + axis];
    }
    int one = (wanted + 1) % OPERANDS, other = (wanted + 2) % OPERANDS;
    if (is_inside) values[wanted][at[wanted]] += values[one][at[one]] * values[other][at[other]];
  }
}

static int run(job job, int wanted, const void *const *pointers, const void *alpha,
               const void *beta, int algorithm, void *workspace, size_t workspace_bytes) {
  TRY(check(job) || queue_on(the_handle.stream) || use_workspace(workspace, workspace_bytes));
  if (setting("DECLINES", 0) == 2) return TNI_CUDNN_STATUS_NOT_SUPPORTED + 1;
  if (algorithm != PLAIN) return refuse("algorithm %d is not to be trusted", algorithm);
  tn_dtype dtype = job.of[X]->dtype, scale = dtype == TN_FLOAT64 ? dtype : TN_FLOAT32;
  if (load_element(alpha, scale, 0) != 1 || load_element(beta, scale, 0) != 0)
    return refuse("alpha must be 1 and beta 0");
  char *elements[OPERANDS];
  for (int i = 0; i < OPERANDS; i++)
    TRY(!(elements[i] = device_elements(pointers[i], dtype, job.of[i]->count)));
  int64_t count = job.of[X]->count + job.of[W]->count + job.of[Y]->count;
  double *room = calloc((size_t)count, sizeof *room);
  if (!room) return refuse("out of memory");
  double *const values[] = {room, room + job.of[X]->count, room + count - job.of[Y]->count};
  for (int i = 0; i < OPERANDS; i++)
    for (int64_t at = 0; i != wanted && at < job.of[i]->count; at++)
      values[i][at] = load_element(elements[i], dtype, at);
  for (int64_t number = 0; number < job.of[Y]->count; number++)
    add_terms(job, wanted, values, number);
  for (int64_t at = 0; at < job.of[wanted]->count; at++)
    store_element(elements[wanted], dtype, at, values[wanted][at]);
  free(room);
  stand_in_convolutions++;
  return 0;
}

int cudnnGetConvolutionForwardAlgorithm_v7(void *handle, void *x, void *w, void *how, void *y,
                                           int most, int *count, tni_cudnn_candidate *candidates) {
  return list((job){handle, how, {x, w, y}}, most, count, candidates);
}

int cudnnGetConvolutionForwardWorkspaceSize(void *handle, void *x, void *w, void *how, void *y,
                                            int algorithm, size_t *bytes) {
  (void)algorithm;
  return measure((job){handle, how, {x, w, y}}, bytes);
}

int cudnnConvolutionForward(void *handle, const void *alpha, void *x, const void *x_data, void *w,
                            const void *w_data, void *how, int algorithm, void *workspace,
                            size_t bytes, const void *beta, void *y, void *y_data) {
  return run((job){handle, how, {x, w, y}}, Y, (const void *[]){x_data, w_data, y_data}, alpha,
             beta, algorithm, workspace, bytes);
}

int cudnnGetConvolutionBackwardDataAlgorithm_v7(void *handle, void *w, void *y, void *how, void *x,
                                                int most, int *count,
                                                tni_cudnn_candidate *candidates) {
  return list((job){handle, how, {x, w, y}}, most, count, candidates);
}

int cudnnGetConvolutionBackwardDataWorkspaceSize(void *handle, void *w, void *y, void *how, void *x,
                                                 int algorithm, size_t *bytes) {
  (void)algorithm;
  return measure((job){handle, how, {x, w, y}}, bytes);
}

int cudnnConvolutionBackwardData(void *handle, const void *alpha, void *w, const void *w_data,
                                 void *y, const void *y_data, void *how, int algorithm,
                                 void *workspace, size_t bytes, const void *beta, void *x,
                                 void *x_data) {
  return run((job){handle, how, {x, w, y}}, X, (const void *[]){x_data, w_data, y_data}, alpha,
             beta, algorithm, workspace, bytes);
}

int cudnnGetConvolutionBackwardFilterAlgorithm_v7(void *handle, void *x, void *y, void *how,
                                                  void *w, int most, int *count,
                                                  tni_cudnn_candidate *candidates) {
  return list((job){handle, how, {x, w, y}}, most, count, candidates);
}

int cudnnGetConvolutionBackwardFilterWorkspaceSize(void *handle, void *x, void *y, void *how,
                                                   void *w, int algorithm, size_t *bytes) {
  (void)algorithm;
  return measure((job){handle, how, {x, w, y}}, bytes);
}

int cudnnConvolutionBackwardFilter(void *handle, const void *alpha, void *x, const void *x_data,
                                   void *y, const void *y_data, void *how, int algorithm,
                                   void *workspace, size_t bytes, const void *beta, void *w,
                                   void *w_data) {
  return run((job){handle, how, {x, w, y}}, W, (const void *[]){x_data, w_data, y_data}, alpha,
             beta, algorithm, workspace, bytes);
}
