"""Run lifeplane from this folder with nothing but Python: it sets up `.venv` by itself.

python3 go.py run acorn -g 5206    any lifeplane command
python3 go.py test [ARGUMENTS]     the tests; the arguments go to pytest
python3 go.py lint                 ruff, mypy and import-linter
python3 go.py bench [ROWS]         the benchmark, beside Golly and lifelib
python3 go.py platforms            the same jobs under Wine and QEMU
"""

import hashlib
import os
import platform
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(PROGRAMS / "python")

EXTRAS = {
    "test": "test",
    "lint": "test,lint",
    "bench": "test,bench",
    "platforms": "test",
    "search": "search",
    "view": "view",
    "play": "view",
}
PLOTS_AND_CLUSTERS = {"--population": "view", "--scheduler": "cluster"}


def install(extras: str) -> None:
    """Install the project with these extras, unless this `pyproject.toml` already has been."""
    recipe = (ROOT / "pyproject.toml").read_bytes() + f"{ROOT} {extras}".encode()
    stamp = ENVIRONMENT / f"installed-{hashlib.sha256(recipe).hexdigest()[:12]}"
    if stamp.exists():
        return
    print(f"setting up {ENVIRONMENT.name}; this happens once", file=sys.stderr)
    if not any(PROGRAMS.glob("pip*")):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable"]
    subprocess.run([*pip, f".[{extras}]" if extras else "."], cwd=ROOT, stdout=2, check=True)
    stamp.touch()


def commands(task: str, arguments: list[str]) -> list[list[str]]:
    if task == "test":
        return [[PYTHON, "-m", "pytest", "-n", "auto", "--maxprocesses", "4", *arguments]]
    if task == "bench":
        return [[PYTHON, "-m", "benchmarks", *arguments]]
    if task == "platforms":
        return [[PYTHON, str(ROOT / "tests/platforms/compare.py"), *arguments]]
    if task == "lint":
        tools = (["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"])
        return [*([PYTHON, "-m", *tool] for tool in tools), [str(PROGRAMS / "lint-imports")]]
    return [[PYTHON, "-m", "lifeplane", task, *arguments]]


def run(command: list[str], folder: Path | None) -> int:
    """A crash is a negative status, or on Windows a large one, and prints nothing by itself."""
    status = subprocess.run(command, cwd=folder).returncode
    if 0 <= status < 256:
        return status
    cause = f"by signal {-status}" if status < 0 else f"with status {status:#x}"
    print(f"lifeplane was ended {cause}", file=sys.stderr)
    return 128 - status if status < 0 else 1


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("lifeplane needs Python 3.11 or later")
    is_intel_mac = sys.platform == "darwin" and platform.machine() == "x86_64"
    if is_intel_mac and sys.version_info >= (3, 14):
        sys.exit("on an Intel Mac, lifeplane needs Python 3.11 to 3.13, as llvmlite does")
    task, *arguments = sys.argv[1:]
    by_flag = (extra for flag, extra in PLOTS_AND_CLUSTERS.items() if flag in arguments)
    try:
        install(EXTRAS.get(task) or next(by_flag, ""))
    except subprocess.CalledProcessError:
        sys.exit("setting up failed; the messages above say why")
    signal.signal(signal.SIGINT, lambda *_: None)  # The command gets Ctrl-C too, and answers it.
    folder = ROOT if task in ("test", "lint", "bench") else None
    to_run = commands(task, arguments)
    if os.name != "nt" and to_run[0][:3] == [PYTHON, "-m", "lifeplane"]:
        os.execv(PYTHON, to_run[0])  # So that a signal sent to this process reaches the command.
    return max(run(each, folder) for each in to_run)


if __name__ == "__main__":
    sys.exit(main())
