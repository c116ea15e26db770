/* Convolution through the calls that cuDNN 8 and 9 share. Only algorithms that are plain sums of
 * products are taken: those of Winograd and Fourier round worse, and spread a NaN further. */
#include "base/memory.h"
#include "gpu/cuda/adapters.h"
#include "gpu/cuda/libraries.h"

enum { IMAGE = TNI_OFFERED_IMAGE, WEIGHT = TNI_OFFERED_WEIGHT, RESPONSE = TNI_OFFERED_RESPONSE };
enum { MOST_RANK = 2 + TNI_OFFERED_AXES, MOST_CANDIDATES = 16 };

/* The alignment is what its kernels for tensor cores read. */
enum { MOST_WORKSPACE_BYTES = 1 << 30, ALIGNMENT = 16 };

static tni_cudnn_functions dnn;
static bool was_tried;
static void *handle;

/* The three directions are alike but for the order of their operands. */
typedef struct direction {
  int first, second;
  int last_plain_algorithm;
  __typeof__(dnn.GetConvolutionForwardAlgorithm_v7) *list;
  __typeof__(dnn.GetConvolutionForwardWorkspaceSize) *measure;
  __typeof__(dnn.ConvolutionForward) *run;
} direction;

static const direction directions[TNI_OFFERED_ROLES] = {
    [RESPONSE] = {IMAGE, WEIGHT, TNI_CUDNN_CONVOLUTION_FWD_ALGO_GEMM,
                  &dnn.GetConvolutionForwardAlgorithm_v7, &dnn.GetConvolutionForwardWorkspaceSize,
                  &dnn.ConvolutionForward},
    [IMAGE] = {WEIGHT, RESPONSE, TNI_CUDNN_CONVOLUTION_BWD_DATA_ALGO_1,
               &dnn.GetConvolutionBackwardDataAlgorithm_v7,
               &dnn.GetConvolutionBackwardDataWorkspaceSize, &dnn.ConvolutionBackwardData},
    [WEIGHT] = {IMAGE, RESPONSE, TNI_CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1,
                &dnn.GetConvolutionBackwardFilterAlgorithm_v7,
                &dnn.GetConvolutionBackwardFilterWorkspaceSize, &dnn.ConvolutionBackwardFilter}};

typedef struct problem {
  const tni_offered_convolution *offer;
  void *convolution, *operands[TNI_OFFERED_ROLES];
} problem;

/* It opens cuBLASLt by its bare name, which finds that of a wheel only if it is already loaded. */
static tn_error *open_cudnn(void) {
  static const tni_symbol_slot slots[] = {
#define FUNCTION(result, name, ...) {"cudnn" #name, &dnn.name},
#include "gpu/cuda/cudnn.def"
#undef FUNCTION
  };
  static const char *const names[] = {"libcudnn.so.9", "libcudnn.so.8", NULL};
  if (was_tried) return NULL;
  bool is_loaded;
  TNI_TRY(tni_cuda_open_cublaslt());
  TNI_TRY(tni_cuda_load_optional("cuDNN", "TENON_CUDNN_LIBRARY", names, slots, TNI_COUNT_OF(slots),
                                 &is_loaded));
  if (is_loaded && (dnn.Create(&handle) || dnn.SetStream(handle, tni_cuda.stream))) handle = NULL;
  was_tried = true;
  return NULL;
}

static int type_of(tn_dtype dtype) {
  switch (dtype) {
  case TN_FLOAT16: return TNI_CUDNN_DATA_HALF;
  case TN_BFLOAT16: return TNI_CUDNN_DATA_BFLOAT16;
  case TN_FLOAT32: return TNI_CUDNN_DATA_FLOAT;
  default: return TNI_CUDNN_DATA_DOUBLE;
  }
}

/* The default would round float32 to TF32. */
static int math_of(tn_dtype dtype) {
  if (dtype == TN_FLOAT32) return TNI_CUDNN_FMA_MATH;
  return dtype == TN_FLOAT64 ? TNI_CUDNN_DEFAULT_MATH : TNI_CUDNN_TENSOR_OP_MATH;
}

/* The functions that give a bool do so for success. cuDNN tells a layout by the strides, even of
 * axes with one element, so they are worked out anew. */
static bool describe_operand(const tni_offered_convolution *offer, int role, void **made) {
  int rank = 2 + offer->axes, type = type_of(offer->dtype), sizes[MOST_RANK], strides[MOST_RANK];
  for (int place = rank, stride = 1; place-- > 0;) {
    int axis = !offer->channels_last || !place ? place : place + 1 == rank ? 1 : place + 1;
    sizes[axis] = (int)offer->operands[role].sizes[axis];
    strides[axis] = stride;
    stride *= sizes[axis];
  }
  if (role != WEIGHT)
    return !dnn.CreateTensorDescriptor(made) &&
           !dnn.SetTensorNdDescriptor(*made, type, rank, sizes, strides);
  int format = offer->channels_last ? TNI_CUDNN_TENSOR_NHWC : TNI_CUDNN_TENSOR_NCHW;
  return !dnn.CreateFilterDescriptor(made) &&
         !dnn.SetFilterNdDescriptor(*made, type, format, rank, sizes);
}

static bool describe(problem *problem) {
  const tni_offered_convolution *offer = problem->offer;
  int padding[TNI_OFFERED_AXES], stride[TNI_OFFERED_AXES], dilation[TNI_OFFERED_AXES];
  for (int axis = 0; axis < offer->axes; axis++) {
    padding[axis] = (int)offer->padding[axis];
    stride[axis] = (int)offer->stride[axis];
    dilation[axis] = (int)offer->dilation[axis];
  }
  for (int role = 0; role < TNI_OFFERED_ROLES; role++)
    if (!describe_operand(offer, role, &problem->operands[role])) return false;
  int sums = offer->dtype == TN_FLOAT64 ? TNI_CUDNN_DATA_DOUBLE : TNI_CUDNN_DATA_FLOAT;
  return !dnn.CreateConvolutionDescriptor(&problem->convolution) &&
         !dnn.SetConvolutionNdDescriptor(problem->convolution, offer->axes, padding, stride,
                                         dilation, TNI_CUDNN_CROSS_CORRELATION, sums) &&
         !dnn.SetConvolutionGroupCount(problem->convolution, (int)offer->groups) &&
         !dnn.SetConvolutionMathType(problem->convolution, math_of(offer->dtype));
}

/* The candidates come best first. One of 16 bits says whether it is meant for tensor cores. */
static void choose(const problem *problem, tni_cuda_choice *choice) {
  const tni_offered_convolution *offer = problem->offer;
  const direction *way = &directions[offer->wanted];
  void *first = problem->operands[way->first], *second = problem->operands[way->second];
  void *wanted = problem->operands[offer->wanted], *convolution = problem->convolution;
  tni_cudnn_candidate candidates[MOST_CANDIDATES];
  int count = 0;
  choice->is_made = true;
  if ((*way->list)(handle, first, second, convolution, wanted, MOST_CANDIDATES, &count, candidates))
    return;
  for (int i = 0; i < count && !choice->is_possible; i++) {
    tni_cudnn_candidate found = candidates[i];
    if (tni_element_bytes(offer->dtype) > 2) found.math = math_of(offer->dtype);
    choice->convolution = found;
    choice->is_possible = !found.status && found.determinism == TNI_CUDNN_DETERMINISTIC &&
                          found.algorithm <= way->last_plain_algorithm &&
                          !dnn.SetConvolutionMathType(convolution, found.math) &&
                          !(*way->measure)(handle, first, second, convolution, wanted,
                                           found.algorithm, &choice->workspace_bytes) &&
                          choice->workspace_bytes <= MOST_WORKSPACE_BYTES;
  }
}

static tn_error *recall(const tni_offered_convolution *offer, tni_cuda_choice **choice) {
  int64_t key[TNI_CUDA_LONGEST_KEY] = {'c',         offer->dtype,         offer->wanted,
                                       offer->axes, offer->channels_last, offer->groups};
  int at = 6;
  for (int axis = 0; axis < offer->axes; axis++) {
    key[at++] = offer->stride[axis];
    key[at++] = offer->padding[axis];
    key[at++] = offer->dilation[axis];
  }
  for (int axis = 0; axis < 2 + offer->axes; axis++) {
    key[at++] = offer->operands[IMAGE].sizes[axis];
    key[at++] = offer->operands[WEIGHT].sizes[axis];
  }
  return tni_cuda_choice_for(key, choice);
}

/* Whether it turned the call down, as against failing in it. Version 9 counts in thousands. */
static bool is_refusal(int status) {
  enum { BAD_PARAM_8 = 3, ARCH_MISMATCH_8 = 6, NOT_SUPPORTED_8 = 9 };
  int kind = status - status % 1000;
  return status == BAD_PARAM_8 || status == ARCH_MISMATCH_8 || status == NOT_SUPPORTED_8 ||
         kind == TNI_CUDNN_STATUS_BAD_PARAM || kind == TNI_CUDNN_STATUS_NOT_SUPPORTED;
}

static tn_error *run(tni_gpu *gpu, problem *problem, bool *taken) {
  const tni_offered_convolution *offer = problem->offer;
  const direction *way = &directions[offer->wanted];
  tni_cuda_choice *choice;
  TNI_TRY(recall(offer, &choice));
  if ((choice->is_made && !choice->is_possible) || !describe(problem)) return NULL;
  if (!choice->is_made) choose(problem, choice);
  void *workspace, *at[TNI_OFFERED_ROLES], *const *operands = problem->operands;
  if (!choice->is_possible ||
      dnn.SetConvolutionMathType(problem->convolution, choice->convolution.math) ||
      !tni_cuda_borrow_workspace(gpu, choice->workspace_bytes, &workspace))
    return NULL;
  for (int role = 0; role < TNI_OFFERED_ROLES; role++)
    at[role] = tni_cuda_pointer(offer->operands[role].start);
  tni_cuda_scale one = tni_cuda_scale_of(1, offer->dtype),
                 zero = tni_cuda_scale_of(0, offer->dtype);
  int status =
      (*way->run)(handle, &one, operands[way->first], at[way->first], operands[way->second],
                  at[way->second], problem->convolution, choice->convolution.algorithm, workspace,
                  choice->workspace_bytes, &zero, operands[offer->wanted], at[offer->wanted]);
  *taken = !status;
  if (is_refusal(status))
    choice->is_possible = false;
  else if (status)
    return tni_fail(TN_ERROR_DEVICE, "cuDNN failed: %s", dnn.GetErrorString(status));
  return NULL;
}

/* It counts in ints, padded images too. */
static bool fits(const tni_offered_convolution *offer) {
  int64_t bits = 0;
  for (int axis = 0; axis < offer->axes; axis++)
    bits |= offer->stride[axis] | offer->padding[axis] | offer->dilation[axis];
  for (int role = 0; role < TNI_OFFERED_ROLES; role++) {
    int64_t count = 1;
    for (int axis = 0; axis < 2 + offer->axes; axis++)
      count *= offer->operands[role].sizes[axis];
    if (count > INT32_MAX || tni_cuda_alignment(offer->operands[role].start) < ALIGNMENT)
      return false;
  }
  return bits <= INT16_MAX;
}

tn_error *tni_cuda_convolve(tni_gpu *gpu, const tni_offered_convolution *convolution, bool *taken) {
  problem problem = {.offer = convolution};
  *taken = false;
  TNI_TRY(tni_cuda_enter());
  tn_error *error = open_cudnn();
  if (!error && handle && fits(convolution)) error = run(gpu, &problem, taken);
  for (int role = 0; role < TNI_OFFERED_ROLES; role++)
    if (problem.operands[role])
      (role == WEIGHT ? dnn.DestroyFilterDescriptor
                      : dnn.DestroyTensorDescriptor)(problem.operands[role]);
  if (problem.convolution) dnn.DestroyConvolutionDescriptor(problem.convolution);
  return tni_cuda_leave(error);
}
