"""Fuzz one parser: `python tests/fuzzing/fuzz.py TARGET CORPUS [SEEDS ...] [-FLAG=VALUE ...]`.

It needs `pip install atheris`. The targets are in `properties.py`, the folder CORPUS keeps what
has been found, SEEDS are folders of more examples, and the flags are libFuzzer's, such as
`-max_total_time=60`. Set `LIFEPLANE_BOUNDSCHECK=1` to check the kernels' indices too.
"""

import random
import re
import sys
import warnings
import zlib
from importlib import import_module
from pathlib import Path

import atheris

import lifeplane

PACKAGE = Path(lifeplane.__file__).parent
PARSERS = r"formats|rules(?!/synthesis)|core/(counts|text)|rings/ring"
PARSERS += r"|view/studio/[cefm]|soup_search/(state_f|results)"
ONE_RUN_IN = 4  # Stepping is far slower than parsing.
LONG_RUN = re.compile(rb"(?:\d\s*){6}[p-y]?[oA-X]")  # It may rightly fill a gigabyte, slowly.


def parser_sources():
    """Kernels run as machine code, so they are watched by their bounds checks instead."""
    for path in sorted(PACKAGE.rglob("*.py")):
        name, text = path.relative_to(PACKAGE).as_posix(), path.read_text(encoding="utf-8")
        if re.match(PARSERS, name) and "@kernel" not in text:
            yield f"lifeplane.{name[:-3].replace('/', '.')}", text


def instrument(module):
    for value in vars(module).values():
        if getattr(value, "__module__", None) == module.__name__:
            for member in vars(value).values() if isinstance(value, type) else [value]:
                if hasattr(member := getattr(member, "__func__", member), "__code__"):
                    atheris.instrument_func(member)


def mutate(data, most, seed):
    """Half of the time, change a whole number or word, which keeps the rest well formed."""
    dice, tokens = random.Random(seed), re.split(rb"(-?\d+|[A-Za-z_]+)", data)
    if len(tokens) < 3 or dice.random() < 0.5:
        return atheris.Mutate(data, most)
    place = dice.randrange(1, len(tokens), 2)
    if tokens[place][-1:].isdigit():
        number = dice.choice([0, 2 ** dice.randrange(10), 2 ** dice.randrange(66), 10**18])
        tokens[place] = b"%d" % (dice.choice([1, 1, 1, -1]) * number + dice.randint(-1, 1))
    else:
        tokens[place] = dice.choice(tokens[1::2])
    return b"".join(tokens)[:most]


def main(target, corpus, *rest):
    from fuzzing.properties import TARGETS

    check, examples = TARGETS[target]
    words = set()
    for name, text in parser_sources():
        instrument(import_module(name))
        words.update(re.findall(r'"([^"\\\n{} ]{1,16})"', text))
    # Coverage can't see into a regular expression, so the parsers' own strings are offered.
    words |= {"9" * 9, "9" * 18, str(2**31), str(2**63), "\u0661", "\u00b2", "\u0130", "\u2028"}
    escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in sorted(words))
    Path(corpus).mkdir(exist_ok=True)
    Path(corpus, "words").write_text("".join(f'"{word}"\n' for word in escaped))
    for number, example in enumerate(examples):
        Path(corpus, f"example-{number}").write_bytes(example.encode())

    warnings.simplefilter("error")
    warnings.simplefilter("ignore", lifeplane.LossWarning)
    warnings.filterwarnings("ignore", "Implicitly cleaning up")
    flags = [f"-dict={corpus}/words", f"-artifact_prefix={corpus}-", "-max_len=800", "-timeout=60"]
    atheris.Setup(
        [sys.argv[0], *flags, corpus, *rest],
        lambda data: LONG_RUN.search(data) or check(data, run=zlib.adler32(data) % ONE_RUN_IN == 0),
        custom_mutator=mutate,
    )
    atheris.Fuzz()


if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[1])
    main(*sys.argv[1:])
