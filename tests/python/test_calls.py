"""How arguments, results and errors cross between Python and the table."""

import sys
import threading

import numpy as np
import pytest

import tenon as tn

pytestmark = pytest.mark.usefixtures("no_leak")


def test_every_way_of_calling_agrees():
    a, b = tn.tensor([1, 2]), tn.tensor([10, 20])
    bound = a.add
    results = [
        tn.add(a, b, alpha=2),
        tn.add(other=b, alpha=2, input=a),
        tn.add.__call__(a, b, alpha=2),
        a.add(b, alpha=2),
        bound(b, alpha=2),
        tn.Tensor.add(a, b, alpha=2),
        tn.call("add", a, b, alpha=2),
    ]
    assert [result.tolist() for result in results] == [[21, 42]] * len(results)


def test_a_method_puts_its_tensor_where_the_function_wants_it():
    x, y = tn.tensor([1, 2]), tn.tensor([3, 4])
    assert x.where(tn.tensor([True, False]), y).tolist() == [1, 4]


def test_a_method_needs_a_tensor():
    for arguments in [(), (1, 2)]:
        with pytest.raises(TypeError, match="called on a tensor"):
            tn.Tensor.add(*arguments)


@pytest.mark.parametrize(
    ("number", "dtype"),
    [
        (True, tn.bool),
        (np.True_, tn.bool),
        (2**63 - 1, tn.int64),
        (np.uint32(7), tn.int64),
        (np.int8(-1), tn.int64),
        (-1.0, tn.float32),
        (np.float16(0.5), tn.float32),
        (np.float64(0.5), tn.float32),
        (1 + 2j, tn.complex64),
        (np.complex64(1 + 2j), tn.complex64),
    ],
)
def test_a_number_keeps_its_kind_and_value(number, dtype):
    result = tn.add(tn.tensor(False), number)
    assert (result.dtype, result.item()) == (dtype, number)


@pytest.mark.parametrize("number", [2**63, -(2**63) - 1, np.uint64(2**63), 10**5000], ids=range(4))
def test_an_integer_past_64_bits_is_refused(number):
    with pytest.raises(OverflowError, match="add: an integer overflows int64"):
        tn.add(tn.tensor(1), number)
    with pytest.raises(OverflowError, match="zeros: an integer overflows int64"):
        tn.zeros([number])


def test_sizes_may_be_written_in_many_ways():
    two, three = tn.tensor(2), tn.tensor([3])
    for size in [(2, 3), [2, 3], tn.Size([2, 3]), [np.int32(2), 3], [two, 3], [two, three]]:
        assert tn.zeros(size).shape == (2, 3)
    assert tn.zeros(2, 3).shape == (2, 3)
    assert tn.zeros(()).shape == ()


def test_one_element_tensors_stay_tensors_where_tensors_are_wanted():
    assert tn.cat([tn.tensor([2]), tn.tensor([3])]).tolist() == [2, 3]


def test_a_long_list_is_passed_whole():
    assert tn.cat([tn.tensor([i]) for i in range(500)]).tolist() == list(range(500))


def test_dtypes_devices_and_formats_are_arguments():
    assert tn.zeros(1, dtype=tn.int8).dtype is tn.int8
    assert tn.zeros(1, dtype=float).dtype is tn.float64
    assert tn.zeros(1, device=tn.device("meta")).device == tn.device("meta")
    assert tn.zeros(1, layout=tn.strided).layout is tn.strided
    assert tn.zeros(1, requires_grad=True).requires_grad
    image = tn.zeros(2, 3, 4, 5).contiguous(memory_format=tn.channels_last)
    assert image.stride() == (60, 1, 15, 3)
    assert image.is_contiguous(memory_format=tn.channels_last)
    assert not image.is_contiguous()


def test_several_results_are_a_named_tuple():
    result = tn.max(tn.tensor([[1, 5], [7, 2]]), 1)
    values, indices = result
    assert result.values is values and result.indices is indices
    assert (values.tolist(), indices.tolist()) == ([5, 7], [1, 0])


def test_only_the_optional_results_that_were_asked_for_come():
    x = tn.tensor([3, 1, 3])
    assert x.unique().tolist() == [1, 3]
    assert [part.tolist() for part in x.unique(return_counts=True)] == [[1, 3], [1, 2]]
    assert x.unique(return_inverse=True, return_counts=True).inverse_indices.tolist() == [1, 0, 1]
    with pytest.raises(TypeError, match="takes no out"):
        tn.unique(x, out=(x, x, x))


def test_a_result_that_is_an_argument_is_the_same_object():
    x, out = tn.ones(2), tn.empty(2)
    assert x.add_(1) is x
    assert x.contiguous() is x
    assert x.float() is x
    assert tn.add(x, x, out=out) is out
    assert out.tolist() == [4, 4]
    values, indices = tn.empty(()), tn.empty((), dtype=tn.int64)
    result = tn.max(x, 0, out=(values, indices))
    assert result.values is values and result.indices is indices


def test_calls_leave_reference_counts_alone():
    x = tn.ones(2)
    tensors, size = [x, x], [2]

    def counts():
        return [sys.getrefcount(each) for each in (x, tensors, size, tn.Tensor, tn.float32)]

    before = counts()
    for _ in range(10):
        tn.cat(tensors).reshape(2, 2).max(0)
        x.add_(0).reshape(size).to(tn.float32)
        with pytest.raises(TypeError):
            tn.cat(tensors, dim=object())
    assert counts() == before


@pytest.mark.parametrize(
    ("call", "exceptions", "message"),
    [
        (lambda x: tn.add(x), [TypeError], "add.*other"),
        (lambda x: tn.add(x, x, beta=1), [TypeError], "add.*beta"),
        (lambda x: tn.add(x, {}), [TypeError], "add: argument 2.*dict"),
        (lambda x: tn.add(x, x, alpha=np.ones(2)), [TypeError], "add: argument 'alpha'.*ndarray"),
        (lambda x: tn.cat([x, "a"]), [TypeError], "cat: argument 1"),
        (lambda x: tn.zeros([2, None]), [TypeError], "zeros: item 1 of size .* got none"),
        (lambda x: tn.zeros([2.5, None]), [TypeError], "zeros: argument 1.*NoneType"),
        (lambda x: tn.div(x, x, rounding_mode="floor\0"), [ValueError], "null character"),
        (lambda x: x.sum(3), [IndexError], "sum"),
        (lambda x: x + tn.ones(3), [RuntimeError], "add"),
        (lambda x: tn.bitwise_not(x), [RuntimeError, TypeError], "bitwise_not"),
        (lambda x: x.long() // 0, [RuntimeError, ZeroDivisionError], "zero"),
        (lambda x: tn.linalg.inv(x.outer(x)), [RuntimeError, tn.linalg.LinAlgError], "singular"),
        (lambda x: tn.empty(2**57), [RuntimeError, MemoryError], "memory"),
        (lambda x: x.to("abacus"), [RuntimeError], "abacus"),
        (lambda x: x.sum().backward(), [RuntimeError], "grad"),
    ],
)
def test_a_failure_is_the_exception_that_pytorch_code_catches(call, exceptions, message):
    with pytest.raises(tn.TenonError, match=message) as caught:
        call(tn.ones(2))
    assert all(isinstance(caught.value, exception) for exception in exceptions)


def other_thread_runs_during(work):
    """With switching put off for ever, another thread runs only if `work` gives up the GIL."""
    go, ran = threading.Event(), []
    thread = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread.start()
        go.set()
        for _ in range(2000):
            work()
            if ran:
                break
        return bool(ran)
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_only_long_work_releases_the_gil():
    small, large = tn.ones(8), tn.ones(1 << 21)
    assert not other_thread_runs_during(small.exp)
    assert other_thread_runs_during(large.exp)


def test_a_backward_pass_releases_the_gil():
    loss = tn.ones(1 << 21, requires_grad=True).exp().sum()
    assert other_thread_runs_during(lambda: loss.backward(retain_graph=True))


def pointwise_calls():
    for entry in tn.schema()["ops"]:
        overload = entry["overloads"][0]
        needed = [param for param in overload["params"] if "default" not in param]
        takes_tensors = all("tensor" in each["tags"] and not each["written"] for each in needed)
        if overload["kind"] == "pointwise" and not entry["in_place"] and needed and takes_tensors:
            yield entry["name"], len(needed)


def outcome(name, operands):
    try:
        result = tn.call(name, *operands)
    except tn.TenonError as error:
        return type(error)
    return result.dtype, str(result.tolist())


@pytest.mark.parametrize("dtype", [tn.float32, tn.float64, tn.int64, tn.bool])
@pytest.mark.parametrize("count", [5, 32])
def test_a_repeated_pointwise_call_agrees_with_one_on_strided_tensors(dtype, count):
    tn.manual_seed(count)
    calls = list(pointwise_calls())
    assert len(calls) > 100
    for name, arity in calls:
        for _ in range(2):
            strided = [(tn.rand(2 * count) * 3).to(dtype)[::2] for _ in range(arity)]
            dense = [each.contiguous() for each in strided]
            assert outcome(name, dense) == outcome(name, strided), name
