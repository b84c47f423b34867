"""Fuzz the readers, writers and rule parser: `python tests/formats/fuzz.py -max_total_time=60`.

Needs `pip install atheris`. Any input must either be refused with a `LifeError`, or be read as
something that can be written and read back unchanged. Turn each finding into a test.
"""

import os
import sys
import tempfile
import warnings
from pathlib import Path

import atheris

os.environ["LIFEPLANE_BOUNDSCHECK"] = "1"
sys.path[0] = str(Path(__file__).parents[1])

# Numba can't compile instrumented code; the kernels are watched by their bounds checks instead.
KERNELS = ["lifeplane.formats.runs", "lifeplane.formats.spelling", "lifeplane.jit"]

with atheris.instrument_imports(include=["lifeplane"], exclude=KERNELS):
    from formats.properties import check_pattern_text, check_rule_text
    from formats.samples import CLEAN, written

    from lifeplane import formats
    from lifeplane.formats import grid, life, macrocell, mcell, npy, plaintext, rle  # noqa: F401


def try_one(data):
    if data.startswith(b"rule="):
        check_rule_text(data[5:].decode(errors="replace"))
    else:
        check_pattern_text(data)


def seeds():
    yield from (path.read_bytes() for path in Path(__file__).with_name("cases").glob("*_*"))
    for text in CLEAN.values():
        yield from (text.encode(), f"<pre>{text}</pre>".encode())
        yield f"rule={formats.read(text).rule}".encode()
    yield written(formats.read(CLEAN["grid"]), "npy")
    for rule in ("B2-a/S12:K4*+1,6", "345/2/4V", "R2,C2,S5-9,B6-8,NN", "W30:S9", "MAP" + 22 * "A"):
        yield f"rule={rule}".encode()


if __name__ == "__main__":
    warnings.simplefilter("error")
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds()):
            Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup([sys.argv[0], "-max_len=400", "-timeout=10", *sys.argv[1:], corpus], try_one)
        atheris.Fuzz()
