"""What the two references have in common."""

from dataclasses import dataclass

from ..sampling import words

# MindSpore 2.7 has no CPU kernel for these, or no longer has them with the parameters of 2.3.
WITHOUT_CPU_KERNEL = words("""
    AdamW AddLayerNormV2 Addmm ApplyCamePart1 ApplyCamePart2 ApplyCamePart3 ApplyCamePart4
    ApplyRotaryPosEmb Arange ArgMaxExt Atan2Ext AvgPool2D AvgPool2DGrad BatchNormExt
    BatchNormGradExt BatchNormGradWithActivation BatchNormWithActivation
    BatchNormWithAddAndActivation BinaryCrossEntropyWithLogitsBackward BoolNot CholeskyGrad
    Col2ImExt Col2ImGrad ConstantPadND Convolution ConvolutionGrad CumsumExt DCT DecoderKVCache Dot
    DropoutDoMaskExt DropoutExt DropoutGenMaskExt DropoutGradExt DynamicQuantExt EluExt EluGradExt
    Embedding EmbeddingDenseBackward ExtractImagePatches FFNExt FillScalar FillTensor
    FlashAttentionScore FlashAttentionScoreGrad FlattenExt FusedInferAttentionScore GroupedMatmul
    IRFFTGrad Im2ColExt IndexAddExt IndexSelect KVCacheScatterUpdate LayerNormExt LayerNormGradExt
    LayerNormGradV3 LayerNormV3 LeakyReLUExt LeakyReLUGradExt LinSpaceExt ListToTuple
    MatmulBiasSplitOut2 MatmulBiasSplitOut3 MatmulBiasSplitSiluOut2 MatmulSplitOut2 MatmulSplitOut3
    MatmulSplitSiluOut2 MatrixExp MatrixInverseExt MaxPoolGradWithIndices MaxPoolGradWithMask
    MaxPoolWithIndices MaxPoolWithMask MoeFinalizeRouting Mv NPUClearFloatStatusV2
    NPUGetFloatStatusV2 NonZeroExt Norm NormalFloatFloat NormalFloatTensor NormalTensorFloat
    NormalTensorTensor OneHotExt OnesLikeExt PagedAttention PagedAttentionMask PromptKVCache
    QuantBatchMatmul QuantV2 QuantbatchmatmulSplitOut2 QuantbatchmatmulSplitOut3
    QuantbatchmatmulSplitSiluOut2 RFFTGrad RandExt RandLikeExt ReflectionPad1D ReflectionPad1DGrad
    ReflectionPad2D ReflectionPad2DGrad ReflectionPad3D ReflectionPad3DGrad RepeatInterleaveGrad
    RepeatInterleaveInt RepeatInterleaveTensor ReplicationPad1D ReplicationPad1DGrad
    ReplicationPad2D ReplicationPad2DGrad ReplicationPad3D ReplicationPad3DGrad ReshapeAndCache
    ResizeD RmsNorm RmsNormGrad Roll ScatterAddExt SequenceConcat SoftmaxBackward SoftplusExt
    SoftplusGradExt SortExt SplitTensor SplitWithSize StackExt TopKRouter TopkExt TupleToList
    UniformExt Unique2 UniqueDim UnstackExt UpsampleBilinear2D UpsampleBilinear2DGrad
    UpsampleLinear1D UpsampleLinear1DGrad View WeightQuantBatchMatmul ZerosLikeExt
""")


class RefusalError(Exception):
    pass


@dataclass
class Outcome:
    results: object
    arguments: dict  # as the call left them


def mapped(function, value):
    if isinstance(value, list | tuple):
        items = [mapped(function, item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return function(value)


def flattened(results):
    return list(results) if isinstance(results, list | tuple) else [results]
