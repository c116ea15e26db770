"""How much of its lone speed each of two processes keeps, when both use every core."""

from concurrent.futures import ThreadPoolExecutor
from os import sched_getaffinity
from statistics import median
from tempfile import NamedTemporaryFile

from .processes import Setting, Worker

SECONDS, ROUNDS = 2.0, 3

# Short parallel regions suffer most, and oneDNN and OpenBLAS start theirs out of Tenon's sight.
WORK = {
    "add, 128K floats": "Normal(131072) + Normal(131072)",
    "exp, 1M floats": "exp(Normal())",
    "linear, one row": "F.linear(Normal(1, 768), Normal(3072, 768))",
    "matmul, 1024³": "Normal() @ Normal()",
    "matmul, 256³, f64": "Once(Normal(256, 256).double()) @ Once(Normal(256, 256).double())",
    "conv2d": "conv2d(Normal(1, 64, 56, 56), Weight(64, 64, 3, 3))",
    "svd, 256²": "linalg.svd(Normal(256, 256))",
}


def share_kept(pair: list[Worker]) -> float:
    """By the slower of the two."""

    def rate(worker: Worker) -> float:
        return float(worker.ask("rate", SECONDS))

    with ThreadPoolExecutor(len(pair)) as pool:
        alone = rate(pair[0])
        return median(min(pool.map(rate, pair)) for _ in range(ROUNDS)) / alone


def main() -> None:
    setting = Setting(len(sched_getaffinity(0)))
    print("| work | share of the lone speed |\n| --- | ---: |")
    for name, expression in WORK.items():
        # New processes, which remember no earlier stall.
        with (
            Worker("tenon", setting) as first,
            Worker("tenon", setting) as second,
            NamedTemporaryFile(suffix=".npz") as results,
        ):
            for worker in first, second:
                worker.ask("prepare", expression, False, results.name)
            print(f"| {name} | {share_kept([first, second]):.0%} |", flush=True)


if __name__ == "__main__":
    main()
