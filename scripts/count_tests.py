"""Prints `N passed, N failed` for JUnit files from CTest and pytest.

CTest knows only whole programs, so cmocka's cases are counted from what they printed.
"""

import sys
from pathlib import Path
from xml.etree import ElementTree


def count_case(case: ElementTree.Element) -> tuple[int, int]:
    output = case.findtext("system-out", "")
    started, passed = output.count("[ RUN      ]"), output.count("[       OK ]")
    could_not_start = case.get("status") == "notrun"
    if could_not_start or case.find("failure") is not None or case.find("error") is not None:
        # A program can fail after its last case, as it does for a leak.
        return passed, max(started - passed, 1)
    if case.find("skipped") is not None:
        return 0, 0
    return passed if started else 1, 0


def count_file(path: Path) -> list[tuple[int, int]]:
    cases = list(ElementTree.parse(path).iter("testcase")) if path.exists() else []
    if not cases:
        print(f"{path.stem}: the tests left no results")
        return [(0, 1)]
    return [count_case(case) for case in cases]


def main() -> int:
    counts = [count for name in sys.argv[1:] for count in count_file(Path(name))]
    passed, failed = map(sum, zip(*counts, strict=True))
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
