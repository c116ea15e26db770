"""Random generators and the settings of the process."""

import copy

import pytest

import tenon as tn


def draw(generator=None):
    return tn.rand(4, generator=generator).tolist()


def test_a_seed_repeats_the_stream():
    assert tn.manual_seed(7) is tn.default_generator
    first, second = draw(), draw()
    tn.manual_seed(7)
    assert draw(tn.default_generator) == first != second


def test_a_generator_has_a_stream_of_its_own():
    tn.manual_seed(7)
    own = draw(tn.Generator().manual_seed(7))
    assert own == draw() != draw(tn.Generator().manual_seed(8))


def test_a_state_can_be_restored_or_copied():
    generator = tn.Generator().manual_seed(2**64 - 2)
    draw(generator)
    state, twin = generator.get_state(), copy.deepcopy(generator)
    expected = draw(generator)
    assert draw(generator.set_state(state)) == draw(twin) == expected
    with pytest.raises(ValueError, match="get_state"):
        generator.set_state(state[1:])


def test_the_range_of_seeds():
    assert tn.Generator().manual_seed(-1).initial_seed() == 2**64 - 1
    for seed in (2**64, -(2**63) - 1):
        with pytest.raises(ValueError, match="seed"):
            tn.manual_seed(seed)
    with pytest.raises(RuntimeError, match="meta"):
        tn.Generator("meta")


def test_the_number_of_threads():
    before = tn.get_num_threads()
    tn.set_num_threads(before + 1)
    assert tn.get_num_threads() == before + 1
    tn.set_num_threads(before)
    with pytest.raises(ValueError, match="positive"):
        tn.set_num_threads(0)


def test_threads_follow_the_affinity_mask_and_leave_it_alone(run_python, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    program = """if True:
        import os, time, tenon as tn
        allowed, x = os.sched_getaffinity(0), tn.ones(512, 512).double()
        (x @ x).float().exp().sum()
        masks = [os.sched_getaffinity(int(thread)) for thread in os.listdir("/proc/self/task")]
        os.sched_setaffinity(0, [min(allowed)])
        time.sleep(0.1)
        print(all(mask == allowed for mask in masks), tn.get_num_threads())
    """
    assert run_python(program) == "True 1"
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert run_python(program) == "True 3"


def test_live_bytes_follows_tensors():
    before = tn.live_bytes()
    x = tn.empty(1 << 20, dtype=tn.uint8)
    assert tn.live_bytes() - before == 1 << 20
    del x
    tn.empty_cache()
    assert (tn.live_bytes(), tn.cached_bytes()) == (before, 0)
