"""Times Yoke beside its peers, and prints a Markdown table for each benchmark."""

import argparse
import importlib
import tempfile
from pathlib import Path

from session import HAS_GPU, Session

# Every other module in this folder is a benchmark, with a function run(session). It may also have on_gpu(session).
BENCHMARKS = sorted({path.stem for path in Path(__file__).parent.glob("*.py")} - {"main", "session"})


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--prefix", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--gpu", action="store_true", help="leave out the tables that need no GPU")
    parser.add_argument("names", nargs="*", metavar="BENCHMARK", help=f"default: all of {', '.join(BENCHMARKS)}")
    arguments = parser.parse_args()
    for name in set(arguments.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {name}; there are {', '.join(BENCHMARKS)}")
    if arguments.gpu and not HAS_GPU:
        parser.error("--gpu needs a GPU, and there is none")
    for name in arguments.names or BENCHMARKS:
        module = importlib.import_module(name)
        tables = {} if arguments.gpu else {name: module.run}
        if HAS_GPU and hasattr(module, "on_gpu"):
            tables[f"{name} on a GPU"] = module.on_gpu
        for heading, measure in tables.items():
            print(f"\n| {heading} | measured | target |\n|---|---|---|")
            with tempfile.TemporaryDirectory(prefix="yoke-bench-") as folder:
                measure(Session(arguments.prefix.resolve(), Path(folder)))


if __name__ == "__main__":
    main()
