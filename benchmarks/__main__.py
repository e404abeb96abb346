"""`python -m benchmarks [NAME ...]`: print a Markdown table, and exit 1 if a target is missed."""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import jupyter_skills
from benchmarks.harness import Ratio


def amount(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        value, unit = value * 1000, "ms"
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def row(ratio: Ratio) -> str:
    if ratio.faster is not None:
        result = f"{ratio.baseline / ratio.ours:.1f}× as fast"
        target = f"at least {ratio.faster:g}×"
    else:
        result = f"{ratio.ours / ratio.baseline:.2f}×"
        target = "none" if ratio.at_most is None else f"at most {ratio.at_most:g}×"
    baseline = f"{ratio.against}: {amount(ratio.baseline, ratio.unit)}"
    verdict = "" if ratio.met else " **missed**"
    cells = [ratio.name, amount(ratio.ours, ratio.unit), baseline, result, target + verdict]
    return f"| {' | '.join(cells)} |"


def run(name: str) -> bool:
    """Print one benchmark's rows, and say whether it met every target."""
    met = True
    with tempfile.TemporaryDirectory() as folder:
        os.environ["JUPYTER_DATA_DIR"] = os.path.join(folder, "data")
        (work := Path(folder, "work")).mkdir()
        for ratio in import_module(f"benchmarks.bench_{name}").run(work):
            print(row(ratio), flush=True)
            met &= ratio.met
    return met


def main() -> int:
    names = sorted(f.stem.removeprefix("bench_") for f in Path(__file__).parent.glob("bench_*.py"))
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", default=names, help=f"any of {', '.join(names)}")
    parser.add_argument("--rows", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.rows:
        return 0 if run(args.rows) else 1
    if unknown := set(args.names) - set(names):
        parser.error(f"there is no benchmark {min(unknown)!r}; choose from {', '.join(names)}")
    compileall.compile_dir(Path(jupyter_skills.__file__).parent, quiet=1)  # as an install has it
    print("| What | Ours | Baseline | Ratio | Target |\n|---|---|---|---|---|", flush=True)
    # A process for each, so that none inherits another's heap or its peak of memory.
    commands = ([sys.executable, "-m", "benchmarks", "--rows", name] for name in args.names)
    return 1 if [command for command in commands if subprocess.call(command)] else 0


if __name__ == "__main__":
    sys.exit(main())
