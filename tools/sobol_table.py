"""Writes the starting numbers of Sobol's sequence as a header. It needs SciPy, which carries them.

Run `python -m tools.sobol_table` after changing the degree; the build never runs it.
"""

import subprocess
from importlib.resources import files
from pathlib import Path

import numpy as np

HEADER = Path(__file__).resolve().parents[1] / "src/cpu/kernels/sobol_table.h"
HIGHEST_DEGREE = 13
TEXT = """\
/* The numbers that Joe and Kuo found for Sobol's sequence (2008, criterion 6), as written out by
 * tools/sobol_table.py. Each dimension after the first has the bits of a primitive polynomial, and
 * then as many starting numbers as its degree. */
#ifndef TENON_CPU_KERNELS_SOBOL_TABLE_H
#define TENON_CPU_KERNELS_SOBOL_TABLE_H

#include <stdint.h>

enum {{ SOBOL_DIMENSIONS = {dimensions} }};

static const uint16_t sobol_starts[] = {{{numbers}}};

#endif
"""


def main() -> None:
    with np.load(str(files("scipy.stats") / "_sobol_direction_numbers.npz")) as table:
        rows = [
            [polynomial, *starts[: polynomial.bit_length() - 1]]
            for polynomial, starts in zip(
                table["poly"].tolist(), table["vinit"].tolist(), strict=True
            )
            if 0 < polynomial.bit_length() - 1 <= HIGHEST_DEGREE
        ]
    numbers = ", ".join(str(number) for row in rows for number in row)
    HEADER.write_text(TEXT.format(dimensions=len(rows) + 1, numbers=numbers))
    subprocess.run(["clang-format", "-i", HEADER], check=True)


if __name__ == "__main__":
    main()
