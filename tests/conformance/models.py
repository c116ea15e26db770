"""Whole models, written as for PyTorch, whose one source is trained in both libraries."""

import copy
import math
from functools import partial

import torch

import tenon as tn

from .judging import judge
from .runner import Job
from .tally import require

STEPS = 5


def residual_network(torch):
    nn, F = torch.nn, torch.nn.functional

    class Block(nn.Module):
        def __init__(self, inputs, outputs, stride):
            super().__init__()
            self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
            self.bn1 = nn.BatchNorm2d(outputs)
            self.act = nn.ReLU(inplace=True)
            self.conv2 = nn.Conv2d(outputs, outputs, 3, padding=1, bias=False)
            self.bn2 = nn.BatchNorm2d(outputs)
            self.shortcut = None
            if stride != 1:
                shrink = nn.Conv2d(inputs, outputs, 1, stride, bias=False)
                self.shortcut = nn.Sequential(shrink, nn.BatchNorm2d(outputs))

        def forward(self, x):
            y = self.bn2(self.conv2(self.act(self.bn1(self.conv1(x)))))
            y += x if self.shortcut is None else self.shortcut(x)
            return F.relu(y)

    model = nn.Sequential(nn.Conv2d(3, 8, 5, padding="same"), nn.MaxPool2d(3, 2, 1))
    model.add_module("blocks", nn.Sequential(Block(8, 8, 1), Block(8, 16, 2)))
    model.extend([nn.AdaptiveAvgPool2d((1, 1)), nn.Flatten(), nn.Linear(16, 10)])
    for module in model.modules():
        if isinstance(module, nn.Conv2d):
            nn.init.kaiming_normal_(module.weight, mode="fan_out", nonlinearity="relu")
    return model


def language_model(torch):
    nn, F = torch.nn, torch.nn.functional

    class Attention(nn.Module):
        def __init__(self, width, heads):
            super().__init__()
            self.heads, self.qkv, self.out = (
                heads,
                nn.Linear(width, 3 * width),
                nn.Linear(width, width),
            )
            self.register_buffer("past", torch.ones(12, 12).tril().bool(), persistent=False)

        def forward(self, x):
            batch, length, width = x.size()
            parts = self.qkv(x).split(width, dim=2)
            q, k, v = (part.view(batch, length, self.heads, -1).transpose(1, 2) for part in parts)
            scores = q @ k.transpose(-2, -1) / math.sqrt(k.size(-1))
            shares = F.softmax(scores.masked_fill(~self.past[:length, :length], -math.inf), dim=-1)
            return self.out((shares @ v).transpose(1, 2).contiguous().view_as(x))

    class Model(nn.Module):
        def __init__(self, width=16):
            super().__init__()
            self.positions = nn.Parameter(torch.zeros(12, width))
            wide = nn.Sequential(nn.Linear(width, 32), nn.GELU("tanh"), nn.Linear(32, width))
            block = nn.ModuleDict(
                {"norm": nn.RMSNorm(width), "mix": Attention(width, 2), "mlp": wide}
            )
            self.tokens = nn.Embedding(10, width)
            self.blocks = nn.ModuleList([copy.deepcopy(block) for _ in range(2)])
            self.last = nn.TransformerEncoderLayer(width, 4, 32, dropout=0.0, batch_first=True)
            self.head = nn.Linear(width, 10, bias=False)
            self.head.weight = self.tokens.weight
            self.apply(self.start)

        @staticmethod
        def start(module):
            if isinstance(module, nn.Linear):
                module.weight.data.normal_(std=0.2)

        def forward(self, tokens):
            x = self.tokens(tokens) + self.positions[: tokens.shape[1]]
            for block in self.blocks:
                x = x + block["mix"](block["norm"](x))
                x = x + block.mlp(x)
            mask = nn.Transformer.generate_square_subsequent_mask(x.shape[1], dtype=x.dtype)
            return self.head(self.last(x, mask, is_causal=True)[:, -1])

    return Model()


MODELS = {
    residual_network: lambda: torch.randn(6, 3, 12, 12, dtype=torch.float64),
    language_model: lambda: torch.randint(10, (6, 9)),
}


def jobs(selection):
    if selection.wants("models"):
        yield Job("models", check_models)


def train(define, state, inputs, labels, side):
    """The loss at each step, and then the outputs outside training and the whole state."""
    model, criterion = define(side.library), side.library.nn.CrossEntropyLoss(label_smoothing=0.1)
    optimiser = side.library.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)
    model.double().load_state_dict(state)
    inputs, labels = side.receive((inputs, labels))
    losses = []
    for _ in range(STEPS):
        model.zero_grad()
        losses.append(criterion(model(inputs), labels))
        losses[-1].backward()
        optimiser.step()
    return losses, model.eval()(inputs), dict(model.state_dict())


def check_repr(define):
    expected = repr(define(torch)).replace("NonDynamicallyQuantizableLinear", "Linear")
    require(repr(define(tn)) == expected, f"is {define(tn)}, expected {expected}")


def check_models(tally):
    for define, draw in MODELS.items():
        program = partial(
            train, define, define(torch).state_dict(), draw(), torch.randint(10, (6,))
        )
        tally.check("training", torch.float64, define.__name__, judge, program)
        tally.check("repr", None, define.__name__, check_repr, define)
