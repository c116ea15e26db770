"""A step of training changes the weights and statistics as it does in MXNet."""

import mxnet as mx
import numpy as np
from mxnet.gluon.model_zoo import vision

import tenon as tn

from .comparing import FILES, bound, check_close, export_block, export_symbol, in_mxnet, normal
from .networks import LanguageModel, small_classifier

TUNED = "tuned-symbol.json", "tuned-0000.params"


def check_changes(model, before, after):
    """The changes are compared, since the weights would hide them. A weight that cannot matter,
    such as a bias before a normalisation, changes only by rounding."""
    changes = {name: after[name] - before[name] for name in before}
    largest = max(abs(change).max() for change in changes.values())
    ours = {**model.arg_params, **model.aux_params}
    assert ours.keys() == before.keys()
    found = [ours[name].detach().numpy() - before[name] for name in before]
    names = [name for name in before if abs(changes[name]).max() > 1e-3 * largest]
    assert len(names) > len(before) / 2
    for name, change in zip(before, found, strict=True):
        assert name in names or abs(change).max() < 2e-3 * largest, name
    wanted = [change for name, change in zip(before, found, strict=True) if name in names]
    return check_close(wanted, [changes[name] for name in names], "the changes")


def gluon_step(network, inputs, labels, rate):
    export_block(network, inputs)
    model = tn.mxnet.load(*FILES)
    data, array = tn.tensor(inputs), mx.nd.array(inputs, dtype=inputs.dtype)
    model(data)  # so that there are folded weights to go stale
    parameters = network.collect_params()
    before = {name: each.data().asnumpy() for name, each in parameters.items()}
    trainer = mx.gluon.Trainer(parameters, "sgd", {"learning_rate": rate, "momentum": 0.9})
    with mx.autograd.record():
        scores = network(array).reshape((labels.size, -1))
        expected = mx.gluon.loss.SoftmaxCrossEntropyLoss()(
            scores, mx.nd.array(labels, dtype=inputs.dtype)
        ).mean()
    expected.backward()
    trainer.step(1)

    optimizer = tn.optim.SGD(model.parameters(), lr=rate, momentum=0.9)
    scores = model.train()(data=data)[0].reshape(labels.size, -1)
    loss = tn.nn.functional.cross_entropy(scores, tn.tensor(labels))
    loss.backward()
    optimizer.step()
    check_close([loss.reshape(1)], [expected.asnumpy()], "the loss")
    after = {name: each.data().asnumpy() for name, each in parameters.items()}
    remark = check_changes(model, before, after)

    outputs = [network(array).asnumpy()]
    check_close(model.eval()(data), outputs, "the output after the step")
    model.save(*TUNED)
    again = mx.gluon.SymbolBlock.imports(TUNED[0], ["data"], TUNED[1])
    check_close([again(array).asnumpy()], outputs, "the output of the saved model")
    return remark


def resnet18_step():
    """In float32, rounding puts some input of a ReLU on the other side of 0, which changes the
    gradients of all earlier layers by about 5e-4."""
    network = vision.get_model("resnet18_v1", classes=10)
    return gluon_step(network, normal(4, 3, 64, 64).astype(np.float64), np.array([1, 7, 3, 0]), 0.1)


def lstm_step():
    tokens = np.random.randint(0, 50, (3, 7))
    return gluon_step(LanguageModel(), tokens.astype(np.float32), tokens[:, ::-1].flatten(), 5.0)


def loss_layer_step():
    inputs = {"data": normal(6, 3, 8, 8), "softmax_label": np.float32([0, 4, 2, 2, 1, 3])}
    export_symbol(small_classifier(), data=inputs["data"].shape)
    executor = bound(inputs, grad_req="write")
    arrays = {k: x for k, x in (executor.arg_dict | executor.aux_dict).items() if k not in inputs}
    before = {name: x.asnumpy() for name, x in arrays.items()}
    executor.forward(is_train=True)
    executor.backward()
    for name in "first_bn_gamma", "second_bn_gamma":  # MXNet overwrites a fixed one with ones
        arrays[name][:] = before[name]
    for name in arrays.keys() & executor.grad_dict.keys():
        arrays[name] -= 0.1 * executor.grad_dict[name]

    model = tn.mxnet.load(*FILES)
    optimizer = tn.optim.SGD(model.parameters(), lr=0.1)
    with tn.mxnet.autograd.record():
        model(**inputs)[0].sum().backward()
    optimizer.step()
    remark = check_changes(model, before, {name: x.asnumpy() for name, x in arrays.items()})
    model.save(*TUNED)
    check_close(model(inputs["data"]), in_mxnet(inputs, TUNED))
    return remark


def multiplied_step():
    """A Module's step with weight decay, where some weights have multipliers."""
    weight = mx.sym.var("first_weight", lr_mult=0.3, wd_mult=4)
    bias = mx.sym.var("last_bias", lr_mult=2, wd_mult=0.5)
    hidden = mx.sym.FullyConnected(mx.sym.var("data"), weight, num_hidden=5, name="first").tanh()
    scores = mx.sym.FullyConnected(hidden, bias=bias, num_hidden=3, name="last")
    data, labels = normal(4, 6), np.float32([0, 2, 2, 1])
    export_symbol(mx.sym.SoftmaxOutput(scores, name="softmax"), data=data.shape)
    module = mx.mod.Module.load("net", 0)
    module.bind([("data", data.shape)], [("softmax_label", labels.shape)])
    before = {name: x.asnumpy() for name, x in module.get_params()[0].items()}
    module.init_optimizer(optimizer_params={"learning_rate": 0.1, "wd": 0.2, "rescale_grad": 1})
    module.forward_backward(mx.io.DataBatch([mx.nd.array(data)], [mx.nd.array(labels)]))
    module.update()

    model = tn.mxnet.load(*FILES).train()
    model(data, labels)[0].sum().backward()
    tn.optim.SGD(model.param_groups(lr=0.1, weight_decay=0.2)).step()
    return check_changes(model, before, {k: x.asnumpy() for k, x in module.get_params()[0].items()})


CHECKS = {
    check.__name__: check for check in (resnet18_step, lstm_step, loss_layer_step, multiplied_step)
}
