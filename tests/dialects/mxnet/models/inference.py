"""Models that MXNet exports give the same outputs here."""

from functools import partial

import mxnet as mx
import numpy as np
from mxnet.gluon.model_zoo import vision

import tenon as tn

from ..samples import custom  # noqa: F401  defines the operator on both sides
from .comparing import FILES, check_close, export_block, export_symbol, in_mxnet, normal
from .networks import LanguageModel, small_classifier, small_ssd, unrolled_lstm

CLASSIFIERS = {
    "resnet18_v1": 224,
    "resnet18_v2": 224,
    "mobilenetv2_1.0": 224,
    "squeezenet1.1": 224,
    "densenet121": 224,
    "inceptionv3": 299,
}


def classifier(name, side):
    images = normal(2, 3, side, side) * np.float32([1, 4]).reshape(2, 1, 1, 1)
    expected = export_block(vision.get_model(name), images)
    model = tn.mxnet.load(*FILES)
    found = model(data=images)
    # What tells two images apart must be well above the tolerance, or a match would say little.
    contrast = abs(expected[0][0] - expected[0][1]).max() / abs(expected[0]).max()
    assert contrast > 1e-3, f"the two images' outputs differ by only {contrast}"
    with tn.mxnet.autograd.record(train_mode=False):
        check_close(model(data=images[:1]), [expected[0][:1]], "the unfolded output")
    return check_close(found, expected)


def every_layer():
    images = normal(1, 3, 64, 64)
    export_block(vision.get_model("resnet18_v2", classes=7), images)
    internals = mx.sym.load(FILES[0]).get_internals()
    model = tn.mxnet.load(*FILES)
    shapes = dict(
        zip(internals.list_outputs(), internals.infer_shape(data=images.shape)[1], strict=True)
    )
    for each in model, tn.mxnet.load(FILES[0]):
        inferred = each.infer(data=images.shape)
        assert {name: tuple(x.shape) for name, x in inferred.items()} == shapes
    names = [name for name in shapes if name.endswith("_output")]
    expected = in_mxnet({"data": images}, symbol=mx.sym.Group([internals[n] for n in names]))
    for name, value in list(zip(names, expected, strict=True))[::5]:
        check_close(model.select(name)(images), [value], name)
    return check_close(model.select(*names)(images), expected)


def lstm():
    tokens = np.random.randint(0, 50, (3, 7)).astype(np.float32)
    network = LanguageModel()
    expected = export_block(network, tokens)
    model = tn.mxnet.load(*FILES)
    check_close(model(data=tokens[:2, :5]), [network(mx.nd.array(tokens[:2, :5])).asnumpy()])
    return check_close(model(data=tokens), expected)


def lstm_of_cells():
    export_symbol(unrolled_lstm(5), data=(4, 5), softmax_label=(4, 5))
    tokens = np.random.randint(0, 30, (4, 5)).astype(np.float32)
    model = tn.mxnet.load(*FILES)
    assert (model.inputs, model.labels) == (["data"], ["softmax_label"])
    return check_close(model(data=tokens), in_mxnet({"data": tokens, "softmax_label": tokens}))


def ssd():
    images = normal(2, 3, 64, 64)
    export_symbol(small_ssd(), data=images.shape)
    found, expected = tn.mxnet.load(*FILES)(data=images), in_mxnet({"data": images})
    kept = expected[0][..., 0] >= 0
    assert 5 < kept.sum() < 80, "suppression must keep some boxes, and drop some"
    assert np.array_equal(found[0].numpy()[..., 0], expected[0][..., 0])
    return check_close([found[0].numpy()[kept], *found[1:]], [expected[0][kept], *expected[1:]])


def missing_labels():
    data = normal(3, 4, 2)
    for layer, options in [
        (mx.sym.SoftmaxOutput, {}),
        (mx.sym.SoftmaxOutput, {"multi_output": True, "use_ignore": True}),
        (mx.sym.SoftmaxOutput, {"preserve_shape": True}),
        (mx.sym.LinearRegressionOutput, {}),
        (mx.sym.LogisticRegressionOutput, {}),
        (mx.sym.MAERegressionOutput, {}),
    ]:
        layer(mx.sym.var("data"), name="loss", **options).save(FILES[0])
        expected = in_mxnet({"data": data}, (FILES[0], None))
        check_close(tn.mxnet.load(FILES[0])(data=data), expected, f"{layer.__name__} {options}")


def fused_for_mkldnn():
    images = normal(1, 3, 64, 64)
    expected = export_block(vision.get_model("resnet18_v1", classes=7), images)
    fused = mx.sym.load(FILES[0]).get_backend_symbol("MKLDNN")
    assert "with_sum" in fused.tojson()
    fused.save(FILES[0])
    return check_close(tn.mxnet.load(*FILES)(data=images), expected)


def custom_node():
    inputs = {"x": normal(2, 3), "y": normal(2, 3)}
    both = mx.sym.Custom(mx.sym.var("x"), mx.sym.var("y"), op_type="blend", share=0.2)
    mx.sym.Group([both[1].tanh(), both[0]]).save(FILES[0])
    return check_close(tn.mxnet.load(FILES[0])(**inputs), in_mxnet(inputs, (FILES[0], None)))


def inferred_positions():
    """As GluonNLP's BERT counts its tokens."""
    inputs = {"x": normal(2, 5)}
    x = mx.sym.var("x")
    steps = mx.sym.arange(1, step=2, repeat=2, infer_range=True) + x.sum(axis=0).zeros_like()
    mx.sym.broadcast_mul(x + mx.sym.ones((0, 0)), steps).save(FILES[0])
    expected, model = in_mxnet(inputs, (FILES[0], None)), tn.mxnet.load(FILES[0])
    model.save(FILES[0], None)
    check_close(in_mxnet(inputs, (FILES[0], None)), expected, "the output of the saved model")
    return check_close(model(**inputs), expected)


def rectified_norm():
    images, network = normal(2, 3, 8, 8), mx.gluon.nn.HybridSequential()
    network.add(mx.gluon.nn.Conv2D(8, 3), mx.gluon.nn.BatchNormReLU())
    expected = export_block(network, images)
    return check_close(tn.mxnet.load(*FILES)(images), expected)


def other_dtypes():
    images = normal(2, 3, 8, 8)
    export_symbol(small_classifier(), data=images.shape)
    expected = in_mxnet({"data": images})
    tn.save({k: x.double() for k, x in tn.load(FILES[1]).items()}, "wide.safetensors")
    found = tn.mxnet.load(FILES[0], "wide.safetensors")(tn.tensor(images).double())
    return check_close(found, [expected[0].astype(np.float64)])


CHECKS = {name: partial(classifier, name, side) for name, side in CLASSIFIERS.items()} | {
    check.__name__: check
    for check in (
        *(lstm, lstm_of_cells, ssd, every_layer, missing_labels),
        *(fused_for_mkldnn, custom_node, inferred_positions, rectified_norm, other_dtypes),
    )
}
