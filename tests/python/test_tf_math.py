"""What tenon.tf.math does that TensorFlow cannot judge. `make conformance` compares the results."""

import pickle

import numpy as np
import pytest

import tenon as tn

tf = tn.tf.math


def test_python_values_get_tensorflows_dtypes():
    assert tf.add(1, 2).dtype is tn.int32
    assert tf.add(2**40, 2).tolist() == 2**40 + 2
    assert tf.sqrt(4.0).dtype is tn.float32
    assert tf.conj([1j]).dtype is tn.complex128
    assert tf.reduce_sum(np.ones(3)).dtype is tn.float64
    assert tf.multiply([0.1], tn.ones(1, dtype=tn.float64)).tolist() == [0.1]
    assert tf.add_n([[1, 2], tn.ones(2)]).tolist() == [2.0, 3.0]
    assert tf.segment_sum([1.0, 2.0, 4.0], [0, 0, 1]).tolist() == [3, 4]
    assert tf.reduce_sum([[1, 2], [3, 4]], axis=tn.tensor([0])).tolist() == [4, 6]


def test_the_table_takes_numbers_without_the_binding():
    x = tn.tensor([1, 2], dtype=tn.int8)
    assert tn.call("tf::subtract", 5, x).tolist() == [4, 3]
    assert tn.call("tf::maximum", x, 2).dtype is tn.int8
    with pytest.raises(tn.TenonError, match="x and y must have one dtype"):
        tn.call("tf::add", x, 300)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: tf.add(x, x.double()), r"tf::add: x and y must have one dtype, got f32\[2\]"),
        (lambda x: tf.add(x.int(), 0.5), "tf::add: y cannot be converted to tenon.int32"),
        (lambda x: tf.add(x, tn.ones(3)), r"tf::add: cannot broadcast x f32\[2\] with y f32\[3\]"),
        (lambda x: tf.exp(x.int()), "tf::exp: x must be float16, .* or complex128, got"),
        (lambda x: tf.reduce_sum(x, 1), "out of range for input_tensor"),
        (lambda x: tf.reduce_sum(x, dim=0), "tf::reduce_sum: .*dim"),
        (lambda x: tf.add(x, x, x=x), "tf::add: .*x"),
        (lambda x: tf.segment_sum(x), "tf::segment_sum: .*segment_ids"),
        (lambda x: tf.top_k(x, "2"), "tf::top_k: k must be"),
        (lambda x: tf.bincount([1], axis=1), "axis must be 0 or -1"),
        (lambda x: tf.sobol_sample(1112, 1), "from 1 to 1111 dimensions"),
    ],
)
def test_mistakes_are_named_in_tensorflows_words(call, message):
    with pytest.raises(tn.TenonError, match=message):
        call(tn.ones(2))


def test_axis_names_pass_through():
    x = tn.rand(4, 3, 2).named("batch", "time", "width")
    ids = tn.tensor([0, 0, 1, 1]).named("batch")
    for result in (
        *(tf.erfcinv(x), tf.xdivy(x, 2), tf.maximum(0, x), tf.betainc(2, 3, x), tf.imag(x)),
        *(tf.cumsum(x, "time", True, True), tf.softmax(x, "time"), tf.l2_normalize(x, "time")),
        *(tf.reduce_prod(x, ["batch", "time"], True), tf.reduce_max(x, []), tf.polyval([1, 2], x)),
        *tf.top_k(x),
    ):
        assert result.names == x.names
    assert tf.reduce_prod(x, ["batch", "width"]).names == ("time",)
    assert tf.argmax(x, "time").names == ("batch", "width")
    assert tf.lbeta(x).names == ("batch", "time")
    assert tf.segment_max(x, ids).names == (None, "time", "width")
    assert tf.unsorted_segment_mean(x, ids, 3).names == (None, "time", "width")
    with pytest.raises(tn.TenonError, match=r"batch.*other|other.*batch"):
        tf.segment_sum(x, ids.unnamed().named("other"))


def test_shapes_are_inferred_without_data():
    assert str(tn.infer("tf::reduce_mean", "i32[batch,d=8]", [1])) == "i32[batch]"
    assert str(tn.infer("tf::divide", "i32[batch,1]", "i32[d=8]")) == "f64[batch,d=8]"
    assert str(tn.infer("tf::unsorted_segment_sum", "f32[n,d=8]", "i32[n]", 5)) == "f32[5,d=8]"
    assert str(tn.infer("tf::segment_sum", "f32[n,d=8]", "i32[n]")) == "f32[?,d=8]"


def test_functions_are_ordinary_ones():
    assert pickle.loads(pickle.dumps(tf.reduce_sum)) is tf.reduce_sum
    assert "keepdims" in tf.reduce_sum.__doc__
    assert len(tf.__all__) == 131
