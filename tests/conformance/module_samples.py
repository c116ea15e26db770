"""For modules.py: arguments of the classes, and settings, that PyTorch's module_db leaves out."""

import itertools
from dataclasses import dataclass, field, replace
from functools import partial

import torch


@dataclass(frozen=True)
class Sample:
    settings: tuple  # the arguments of the constructor
    named_settings: dict
    inputs: tuple = ()  # and those of a call
    named_inputs: dict = field(default_factory=dict)
    name: str = ""  # of the class, in a sample that is another's setting

    def on(self, *inputs, **named_inputs):
        """A function of a dtype, which gives a random tensor for each list of sizes."""
        return partial(self.filled, inputs, named_inputs)

    def filled(self, inputs, named_inputs, dtype):
        def fill(value):
            if isinstance(value, list):
                return torch.randn(value, dtype=dtype, requires_grad=True)
            return tuple(map(fill, value)) if isinstance(value, tuple) else value

        named_inputs = {name: fill(value) for name, value in named_inputs.items()}
        return replace(self, inputs=fill(inputs), named_inputs=named_inputs)


def made(*settings, **named_settings):
    return Sample(settings, named_settings)


def layer(name, *settings, **named_settings):
    return Sample(settings, named_settings, name=name)


def images(rank, size=6):
    return [2, 4, *[size] * rank]


def hiding(*sizes):
    """A mask that leaves the first key in sight."""
    mask = torch.arange(torch.Size(sizes).numel()).reshape(sizes) % 3 == 1
    mask[..., 0] = False
    return mask


def convolutions(rank):
    modes = "zeros", "reflect", "replicate", "circular"
    paddings = (2, 1, 0)[:rank], "same", "valid"
    for mode, padding in itertools.product(modes, paddings):
        kernel, gaps = (2, 3, 1)[:rank], (3, 1, 2)[:rank]
        yield made(4, 6, kernel, 1, padding, gaps, 2, padding_mode=mode).on(images(rank))
    yield made(4, 2, 3, stride=2, bias=False).on(images(rank)[1:])


def transposed_convolutions(rank):
    yield made(4, 6, 3, 2, 1, 1, 2, False, 2).on(images(rank, 3))
    yield made(4, 2, 3, 3, 1).on(images(rank, 3), output_size=(9, 8, 7)[:rank])
    yield made(4, 2, 3, 3, 1).on(images(rank, 3), output_size=(2, 2, *[8] * rank))


def unpoolings(rank):
    indices = torch.nn.functional.max_pool3d(
        torch.rand(2, 4, 1, 1, 4), (1, 1, 2), None, 0, 1, False, True
    )[1]
    sizes = [2, 4, *[1] * (rank - 1), 2]
    yield made(2).on(sizes, indices.reshape(sizes))
    yield made(2, 2).on(sizes, indices.reshape(sizes), output_size=(*[2] * (rank - 1), 5))


def channel_norms(rank):
    yield made(4, 0.1, None, True, True).on(images(rank, 3))
    yield made(4, affine=True, bias=False).on(images(rank, 3))


def by_rank(rank):
    samples = {
        "Conv": convolutions(rank),
        "ConvTranspose": transposed_convolutions(rank),
        "MaxUnpool": unpoolings(rank),
        "BatchNorm": channel_norms(rank),
        "InstanceNorm": channel_norms(rank),
        "Dropout": [made(0.25).on(images(rank, 2)), made(1.0, True).on(images(rank, 2))],
        "MaxPool": [made(3, 2, 1, 1, True, True).on(images(rank))],
        "AdaptiveMaxPool": [made(2, True).on(images(rank))],
    }
    return {f"{name}{rank}d": list(items) for name, items in samples.items()}


def attentions():
    query, key = [3, 2, 8], [5, 2, 8]
    masks = [
        {"attn_mask": hiding(3, 5)},
        {"attn_mask": [4, 3, 5], "average_attn_weights": False},
        {"key_padding_mask": hiding(2, 5)},
        {"key_padding_mask": [2, 5], "attn_mask": [3, 5]},
        {"attn_mask": torch.ones(3, 5, dtype=torch.bool).triu(1), "is_causal": True},
    ]
    for mask, extra, weights in itertools.product(masks, (False, True), (False, True)):
        attention = made(8, 2, add_bias_kv=extra, add_zero_attn=extra)
        yield attention.on(query, key, key, need_weights=weights, **mask)
    yield made(8, 4, kdim=3, vdim=5, batch_first=True).on([2, 3, 8], [2, 6, 3], [2, 6, 5])
    yield made(8, 2, 0.5).on(query, key, key)


ENCODING, DECODING = (layer(f"Transformer{x}Layer", 8, 2, 16, 0.0) for x in ("Encoder", "Decoder"))
NORM, LINEAR, RELU = layer("LayerNorm", 8), layer("Linear", 8, 8), layer("ReLU", True)
CAUSAL = torch.ones(3, 3, dtype=torch.bool).triu(1)
VECTORS = torch.arange(12.0).reshape(4, 3)
INDICES = torch.tensor([[0, 3, 1], [3, 3, 2]])

EXTRA_SAMPLES = {
    **by_rank(1),
    **by_rank(2),
    **by_rank(3),
    "AlphaDropout": [made(0.25).on([9, 9])],
    "ChannelShuffle": [made(2).on(images(2))],
    "CosineSimilarity": [made().on([3, 4], [3, 4]), made(0, 2.0).on([3, 4], [3, 4])],
    "Dropout": [made().on([9, 9]), made(0.25, inplace=True).on([9, 9])],
    "Embedding": [
        made(4, 3, -1, 1.0, 1.0, True).on(INDICES),
        made(4, 3, _weight=VECTORS, _freeze=True).on(INDICES),
    ],
    "EmbeddingBag": [
        made(4, 3).on(INDICES),
        made(4, 3, 1.0, mode="max", padding_idx=1).on(INDICES),
        made(4, 3, mode="sum", include_last_offset=True).on(
            INDICES.flatten(), torch.tensor([0, 2, 6]), [6]
        ),
    ],
    "FeatureAlphaDropout": [made(0.25).on(images(2, 2))],
    "Flatten": [made().on(images(2)), made(0, 2).on(images(2))],
    "Fold": [made((4, 5), 2).on([2, 8, 12]), made(4, 2, 2, 1, 2).on([4, 4])],
    "GRU": [made(3, 4, 2, dropout=0.5).on([5, 2, 3])],
    "Hardsigmoid": [made().on([9]), made(True).on([9])],
    "Identity": [made(3, bias=False).on([2])],
    "L1Loss": [made(reduce=False).on([3], [3]), made(size_average=False).on([3], [3])],
    "ModuleDict": [made().on()],
    "ModuleList": [made().on()],
    "MultiheadAttention": list(attentions()),
    "PairwiseDistance": [made().on([3, 4], [3, 4]), made(1, 0.5, True).on([3, 4], [3, 4])],
    "ParameterDict": [made({"b": VECTORS, "a": VECTORS[0]}).on()],
    "ParameterList": [made([VECTORS, VECTORS[0]]).on()],
    "PixelShuffle": [made(2).on(images(2))],
    "PixelUnshuffle": [made(2).on(images(2))],
    "RNNBase": [made("GRU", 3, 4).on()],
    "RReLU": [made().on([9, 9]), made(0.5, 0.75, True).on([9, 9])],
    "Sequential": [made(LINEAR, RELU, layer("Sequential", NORM, LINEAR)).on([3, 8])],
    "Transformer": [
        made(8, 2, 1, 2, 16, 0.0, "gelu", batch_first=True, norm_first=True).on(
            [2, 5, 8], [2, 3, 8], tgt_mask=CAUSAL, memory_key_padding_mask=hiding(2, 5)
        )
    ],
    "TransformerDecoder": [
        made(DECODING, 2, NORM).on([3, 2, 8], [5, 2, 8], CAUSAL, hiding(3, 5), hiding(2, 3)),
        made(DECODING, 1).on([3, 8], [5, 8], CAUSAL, tgt_is_causal=True),
    ],
    "TransformerEncoder": [made(ENCODING, 2, NORM, False).on([3, 2, 8], CAUSAL, hiding(2, 3))],
    "TripletMarginLoss": [
        made().on([3, 4], [3, 4], [3, 4]),
        made(2.0, 1.0, 0.5, True, reduction="none").on([3, 4], [3, 4], [3, 4]),
    ],
    "Unflatten": [made(1, (2, -1)).on(images(1))],
    "Unfold": [made(2).on(images(2)), made((2, 3), 2, 1, 2).on(images(2))],
    "Upsample": [
        made(scale_factor=2).on(images(2)),
        made((5, 9), None, "bilinear", True).on(images(2)),
    ],
    "UpsamplingBilinear2d": [made(scale_factor=1.5).on(images(2))],
    "UpsamplingNearest2d": [made(9).on(images(2))],
}

MISTAKES = {
    name: [x(torch.float32) if callable(x) else x for x in samples]
    for name, samples in {
        "BatchNorm1d": [made(3).on([1, 3]), made(3).on([2, 3, 4, 4])],
        "BatchNorm2d": [made(3).on([2, 3, 4]), made(3).on([2, 4, 4, 4])],
        "Conv2d": [
            made(3, 4, 1, groups=2),
            made(2, 2, 1, groups=0),
            made(2, 2, 3, 2, "same"),
            made(2, 2, 3, padding="full"),
            made(2, 2, 3, padding_mode="mirror"),
        ],
        "ConvTranspose1d": [
            made(2, 2, 3, padding_mode="reflect"),
            made(2, 2, 3, 2).on([1, 2, 4], (11,)),
            made(2, 2, 3, 2).on([1, 2, 4], (9, 9)),
        ],
        "Dropout": [made(1.5).on([3])],
        "Embedding": [made(4, 3, 4), made(4, 2, _weight=VECTORS)],
        "GRU": [made(3, 4, proj_size=2), made(3, 4).on([5, 2, 3], [1, 4]), made(3, 4).on([3])],
        "GRUCell": [made(3, 4).on([2, 3], [3, 4]), made(3, 4).on([2, 2, 3])],
        "GroupNorm": [made(3, 4)],
        "InstanceNorm1d": [made(3, affine=True).on([2, 4, 5]), made(3).on([3])],
        "LSTM": [
            made(3, 0),
            made(3, 4, 0),
            made(3, 4, dropout=2),
            made(3, 4, proj_size=4),
            made(3, 4).on([5, 2, 2]),
            made(3, 4).on([5, 2, 3], ([1, 2, 4], [1, 2, 3])),
        ],
        "MultiheadAttention": [
            made(8, 3),
            made(8, 2).on([3, 2, 8], [5, 2, 8], [4, 2, 8]),
            made(8, 2).on([3, 2, 8], [5, 1, 8], [5, 1, 8]),
            made(8, 2).on([3, 2, 8], [5, 2, 8], [5, 2, 8], attn_mask=[1, 5]),
            made(8, 2).on([3, 2, 8], [5, 2, 8], [5, 2, 8], key_padding_mask=[5, 2]),
            made(8, 2).on([3, 8], [3, 8], [3, 8], attn_mask=CAUSAL.long()),
            made(8, 2).on([3, 8], [3, 8], [3, 8], is_causal=True),
        ],
        "RNN": [made(3, 4, nonlinearity="gelu")],
        "Sequential": [made(3)],
        "TransformerEncoderLayer": [made(8, 2, activation="tanh")],
    }.items()
}

# The name, the sizes of the weight, and the other arguments.
INITIALISERS = [
    ("constant_", (3,), 1.5),
    ("zeros_", (3,)),
    ("ones_", (3,)),
    ("eye_", (3, 5)),
    ("eye_", (3,)),
    ("dirac_", (4, 3, 4)),
    ("dirac_", (6, 2, 3, 2), 2),
    ("dirac_", (4, 3, 3, 3, 3), 2),
    ("dirac_", (3, 3, 3), 2),
    ("uniform_", (90, 90), -1, 3),
    ("normal_", (90, 90), 1, 3),
    ("trunc_normal_", (90, 90)),
    ("trunc_normal_", (90, 90), 0, 0.02),
    ("trunc_normal_", (90, 90), 1, 2, 2, 4),
    ("trunc_normal_", (90, 90), 0, 1, 9, 10),
    ("xavier_uniform_", (40, 20, 9), 2),
    ("xavier_normal_", (40, 20, 9), 2),
    ("xavier_normal_", (9,)),
    ("kaiming_uniform_", (40, 20, 9), 2),
    ("kaiming_uniform_", (40, 20, 9), 0, "fan_out", "tanh"),
    ("kaiming_uniform_", (4, 2), 0, "fan_avg"),
    ("kaiming_normal_", (40, 20, 9), 0, "fan_out", "relu"),
    ("kaiming_normal_", (40, 20, 9), 0, "fan_in", "selu"),
    ("kaiming_normal_", (4, 2), 0, "fan_in", "gelu"),
    ("orthogonal_", (60, 30, 4), 2),
    ("orthogonal_", (2, 2)),
    ("sparse_", (90, 90), 0.25, 2),
]
