"""ctc_loss on long sequences. PyTorch's gradient is right only after a log_softmax, so that is
where the two are compared; finite differences check it alone, in the tests of the table."""

import itertools
from functools import partial

import torch

from .crossing import describe_call
from .gradients import differentiated
from .judging import judge
from .runner import Job

# Steps, sequences, classes and the most labels; with few steps, some targets cannot be aligned.
SIZES = (1, 1, 2, 0), (7, 5, 3, 6), (40, 9, 4, 17), (300, 6, 29, 70)


def jobs(selection):
    if selection.wants("nn.functional.ctc_loss"):
        yield Job("ctc_loss of logits", partial(check_alignment, selection.dtypes))


def loss_of_logits(logits, rest, options, side):
    log_probs = side.receive(logits).log_softmax(-1)
    return side.library.nn.functional.ctc_loss(log_probs, *side.receive(rest), **options)


def check_alignment(dtypes, tally):
    dtypes = [dtype for dtype in dtypes if dtype in (torch.float32, torch.float64)]
    reductions = "none", "mean", "sum"
    for dtype, sizes, reduction, padded in itertools.product(dtypes, SIZES, reductions, (0, 1)):
        steps, batch, classes, most = sizes
        logits = (3 * torch.randn(steps, batch, classes, dtype=dtype)).requires_grad_()
        counts = torch.randint(0, most + 1, (batch,))
        labels = torch.randint(0, classes - 1, (batch, most + 1) if padded else (counts.sum(),))
        lengths = torch.randint(steps // 2, steps + 1, (batch,))
        rest = (labels, lengths, counts) if padded else (labels, lengths.tolist(), counts.tolist())
        options = {"blank": classes - 1, "reduction": reduction, "zero_infinity": True}
        program = partial(loss_of_logits, logits, rest, options)
        case = describe_call([logits, *rest], options)
        tally.check("value", dtype, case, judge, program)
        tally.check("gradient", dtype, case, judge, differentiated(program, 1))
