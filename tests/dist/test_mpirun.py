"""The Fashion-MNIST example under mpirun, on a part of its data."""

import fcntl
import os
import re
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("BUILD", ROOT / "build")).resolve()
SECONDS = 300
SETTINGS = {
    "MPIEXEC_TIMEOUT": str(SECONDS),
    "OMPI_MCA_odls_base_sigkill_timeout": "0",  # mpirun would pause before it ends the other rank
    "OMP_NUM_THREADS": "1",
}
# A rank leaves its process id in a file, and prints to the pipe `held` if there is one.
WRAPPER = 'echo $$ >"rank$OMPI_COMM_WORLD_RANK"; [[ ! -p held ]] || exec >held; exec "$@"'


@contextmanager
def two_ranks(folder, *arguments):
    program = ["bash", "-c", WRAPPER, "rank", BUILD / "examples/fashion_mnist_mpi", *arguments]
    with subprocess.Popen(
        [ROOT / "scripts/mpirun-local.sh", "2", *program],
        cwd=folder,
        env={**os.environ, **SETTINGS},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as job:
        try:
            yield job
        finally:
            job.terminate()


@contextmanager
def room_for_one_line(path):
    """A pipe that stops the job as it reports its second epoch, however slow this test is."""
    os.mkfifo(path)
    pipe = os.open(path, os.O_RDWR)
    try:
        os.write(pipe, bytes(fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ) - 50))
        yield
    finally:
        os.close(pipe)
        path.unlink()


def finish(job):
    return job.communicate(timeout=SECONDS + 30)[0]


def train(folder, fashion_mnist):
    with two_ranks(folder, "--checkpoint", "run.safetensors", fashion_mnist) as job:
        output = finish(job)
    assert job.returncode == 0, output
    return output


def figures(name, output):
    return [float(figure) for figure in re.findall(rf"{name} (\S+)", output)]


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory, fashion_mnist):
    folder = tmp_path_factory.mktemp("unbroken")
    return train(folder, fashion_mnist), (folder / "run.safetensors").read_bytes()


def test_two_ranks_learn_as_one_process_does(unbroken, fashion_mnist):
    program = BUILD / "examples/fashion_mnist"
    alone = subprocess.check_output([program, fashion_mnist], text=True, timeout=SECONDS)
    assert len(figures("loss", alone)) == 6
    # Each may differ by one in the last place that is printed.
    for name, place in ("loss", 1e-4), ("accuracy", 1e-3):
        assert figures(name, unbroken[0]) == pytest.approx(figures(name, alone), abs=1.1 * place)


@pytest.mark.parametrize("victim", [0, 1])
def test_a_dead_rank_ends_the_job_and_the_checkpoint_resumes_it(unbroken, fashion_mnist, tmp_path, victim):
    checkpoint = tmp_path / "run.safetensors"
    with (
        room_for_one_line(tmp_path / "held"),
        two_ranks(tmp_path, "--checkpoint", checkpoint, fashion_mnist) as job,
    ):
        while not checkpoint.exists():
            assert job.poll() is None, finish(job)
            time.sleep(0.005)
        ranks = [int((tmp_path / f"rank{rank}").read_text()) for rank in range(2)]
        os.kill(ranks[victim], signal.SIGKILL)
        output = finish(job)
    assert job.returncode == 128 + signal.SIGKILL
    assert re.search(rf"rank {victim} .* exited on signal 9", " ".join(output.split()))
    deadline = time.monotonic() + 30  # mpirun signals the other rank, but does not wait for it
    while any(map(is_running, ranks)):
        assert time.monotonic() < deadline
        time.sleep(0.005)

    assert figures("loss", train(tmp_path, fashion_mnist)) == figures("loss", unbroken[0])[1:]
    assert checkpoint.read_bytes() == unbroken[1]


def test_one_rank_that_cannot_save_ends_the_job(fashion_mnist, tmp_path):
    with two_ranks(tmp_path, "--checkpoint", "no/such/folder", fashion_mnist) as job:
        output = finish(job)
    assert job.returncode == 1
    assert "no/such/folder" in output


def test_only_the_optional_library_links_mpi():
    def needs(path):
        return subprocess.check_output(["readelf", "--dynamic", BUILD / path], text=True)

    assert "libmpi" in needs("libtenon_mpi.so")
    assert "libmpi" not in needs("libtenon.so") + needs("examples/fashion_mnist")
