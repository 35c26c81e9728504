"""Runs Yoke programs for tests: under a named variant, scheduler and rank count, and never for ever.

A test file holds unittest classes derived from `harness.Test`, and ends with `harness.main()`. Whatever the machine or
the build lacks is skipped, and a file in which everything was skipped exits with 77.
"""

import array
import ast
import csv
import ctypes
import dataclasses
import functools
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BIN = Path(os.environ["YOKE_BIN"])
TESTS = Path(os.environ["YOKE_TESTS"])
SAMPLES = Path(os.environ["YOKE_SAMPLES"])
# Lets a command written in Python run from a copy in another folder.
PACKAGES = {"PYTHONPATH": Path(__file__).resolve().parents[1] / "tools"}

_HOST = {"STARPU_NCUDA": "0", "STARPU_NOPENCL": "0"}
VARIANTS = {
    "mic": _HOST,
    "avx2": {**_HOST, "YOKE_NMIC": "0", "YOKE_CPU_ISA": "avx2"},
    "generic": {**_HOST, "YOKE_NMIC": "0", "YOKE_CPU_ISA": "generic"},
    "opencl": {"STARPU_NCPU": "0", "STARPU_NCUDA": "0", "STARPU_NOPENCL": "1", "STARPU_OPENCL_ON_CPUS": "1"},
    "cuda": {"STARPU_NCPU": "0", "STARPU_NCUDA": "1", "STARPU_NOPENCL": "0"},
}

# Tests run side by side, with more ranks than cores, and as root in containers.
SHARED_MACHINE = {
    "STARPU_WORKERS_NOBIND": "1",
    "OMP_WAIT_POLICY": "passive",  # a spinning team would wait out the turns of other tests
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_pml": "ob1",  # probing for fast networks takes longer than most tests
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",  # mpirun otherwise lingers after a rank has failed
}


def _built_with():
    """What the build has, according to the first program that says so. A test thus needs no program but its own."""
    for program in sorted(path for path in BIN.glob("yoke-*") if path.is_file() and os.access(path, os.X_OK)):
        version = subprocess.run([program, "--version"], capture_output=True, text=True, check=False).stdout
        if "built with:" in version:
            return set(version.partition("built with:")[2].split())
    raise FileNotFoundError(f"no program in {BIN} runs; build one first")


def _cuda_starts():
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


@functools.cache
def features():
    """The names of what both the build and this machine have: variants, "mpi", "gdal", "netcdf", "sanitizers"."""
    built = _built_with()
    flags = set(Path("/proc/cpuinfo").read_text().split())
    present = {
        "generic": True,
        "avx2": {"avx2", "fma"} <= flags,
        "mic": {"avx512f", "avx512bw", "avx512dq", "avx512vl"} <= flags,
        "opencl": "opencl" in built and any(Path("/etc/OpenCL/vendors").glob("*.icd")),
        "cuda": "cuda" in built and _cuda_starts(),
        "mpi": "mpi" in built and shutil.which("mpirun"),
        "gdal": "gdal" in built,
        "netcdf": "netcdf" in built,
        "sanitizers": "sanitizers" in built,
    }
    return {name for name, found in present.items() if found}


def require(feature):
    """Skips the test, or the subtest, unless features() has this."""
    if feature not in features():
        raise unittest.SkipTest(f"no {feature} here")


def require_plain_memory():
    """Skips what caps or measures memory, of which the sanitizers take much and reserve terabytes."""
    if "sanitizers" in features():
        raise unittest.SkipTest("the sanitizers distort the use of memory")


def tool(name):
    """The path of an outside program. Skips if it is not installed."""
    path = shutil.which(name)
    if not path:
        raise unittest.SkipTest(f"no {name} here")
    return path


def starpu_tool(name):
    """The path of one of the programs that come with the StarPU in use."""
    return tool(Path(os.environ.get("STARPU_BIN", BIN)) / name)


def reference(folder):
    """A folder of reference results. Skips if it is absent."""
    path = Path(os.environ.get("YOKE_REFERENCE", "reference")) / folder
    if not path.is_dir():
        raise unittest.SkipTest(f"no {path} here")
    return path.resolve()


def read_csv(path, delimiter=","):
    """The rows as dicts. Numbers are floats, NA and empty cells are NaN, and the rest stays text."""

    def value(cell):
        try:
            return math.nan if cell in ("", "NA") else float(cell)
        except ValueError:
            return cell

    with open(path, newline="", encoding="utf-8") as file:
        return [{name: value(cell) for name, cell in row.items()} for row in csv.DictReader(file, delimiter=delimiter)]


def read_npy(path):
    """The shape, and the values as a flat array."""
    data = Path(path).read_bytes()
    assert data[:8] == b"\x93NUMPY\x01\x00", f"{path} is not an .npy file of version 1"
    end = 10 + int.from_bytes(data[8:10], "little")
    header = ast.literal_eval(data[10:end].decode())
    if header["descr"] == "<c16":
        parts = array.array("d", data[end:])
        values = list(map(complex, parts[::2], parts[1::2]))
    else:
        values = array.array({"<f8": "d", "<f4": "f", "<i8": "q", "<i4": "i", "|u1": "B"}[header["descr"]], data[end:])
    assert not header["fortran_order"] and len(values) == math.prod(header["shape"]), f"{path} belies its header"
    return header["shape"], values


def write_npy(path, shape, values):
    """Writes doubles, given with the last index fastest."""
    header = repr({"descr": "<f8", "fortran_order": False, "shape": tuple(shape)}).encode() + b"\n"
    data = array.array("d", values).tobytes()
    Path(path).write_bytes(b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header + data)


@dataclasses.dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    report: dict | None

    @property
    def result(self):
        return self.report["result"]


class Test(unittest.TestCase):
    """Each test has an empty `folder`, in which its programs run."""

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="yoke-test-"))
        self.addCleanup(shutil.rmtree, self.folder)

    def start(
        self,
        program,
        *arguments,
        variant=None,
        scheduler=None,
        ranks=1,
        env=None,
        stdout=subprocess.PIPE,
        under=(),
        launcher=("mpirun", "--quiet"),
    ):
        """Starts `program`, a name in BIN or an absolute path, and returns its Popen. One rank means no launcher.

        `under` is a command, such as prlimit, that starts each rank.
        """
        command = [*under, BIN / program, *map(str, arguments)]
        environment = {**os.environ, **SHARED_MACHINE, "YOKE_TUNING": "off"}
        if ranks > 1:
            require("mpi")
            command = [*launcher, "-n", str(ranks), *command]
            environment["STARPU_NCPU"] = "1"
        if variant:
            require(variant)
            environment.update(VARIANTS[variant])
        if scheduler:
            environment["STARPU_SCHED"] = scheduler
        environment.update({name: str(value) for name, value in (env or {}).items()})
        pipes = {"stdin": subprocess.PIPE, "stdout": stdout, "stderr": subprocess.PIPE}
        process = subprocess.Popen(command, cwd=self.folder, env=environment, errors="replace", **pipes)
        self.addCleanup(_stop, process)
        return process

    def run_program(self, program, *arguments, status=0, report=True, stdin="", timeout_s=120, **launch):
        """Runs a program to its end with the options of start(), and asserts its exit status unless that is None.

        A run that is to succeed also gets --report, unless `report` is false, and the report must show the variant,
        scheduler and rank count that were asked for.
        """
        report = report and status == 0
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "report.json"
            process = self.start(program, *arguments, *(["--report", path] if report else []), **launch)
            stdout, stderr = process.communicate(stdin, timeout=timeout_s)
            if status is not None:
                self.assertEqual(process.returncode, status, f"{process.args}\n{stderr}")
            run = Run(process.returncode, stdout, stderr, json.loads(path.read_bytes()) if report else None)
        if report:
            self._assert_launched(run.report, **launch)
        return run

    def _assert_launched(self, report, variant=None, scheduler=None, ranks=1, **_):
        self.assertEqual(report["ranks"], ranks)
        if scheduler:
            self.assertEqual(report["scheduler"], scheduler)
        if variant:
            used = {worker["variant"] for worker in report["workers"] if worker["tasks"]}
            self.assertEqual({report["cpu_isa"] if name == "cpu" else name for name in used}, {variant})

    def assert_fails(self, program, *arguments, message, status=2, **launch):
        """Asserts the status, and that exactly one line on stderr, from whatever rank, matches the regex `message`."""
        run = self.run_program(program, *arguments, status=status, **launch)
        ignored = (": note: ", "[warn] Epoll")  # the second is mpirun's own, as it ends the ranks
        lines = [line for line in run.stderr.splitlines() if not any(text in line for text in ignored)]
        self.assertEqual(len(lines), 1, run.stderr)
        self.assertRegex(lines[0], message)
        return run

    def assert_close(self, actual, expected, tolerance):
        """Asserts NaN in the same places, and elsewhere agreement to `tolerance` times the largest expected value."""
        self.assertEqual(len(actual), len(expected))
        limit = tolerance * max((abs(value) for value in expected if not math.isnan(value)), default=0)
        for index, (got, wanted) in enumerate(zip(actual, expected)):
            if not (abs(got - wanted) <= limit or (math.isnan(got) and math.isnan(wanted))):
                self.fail(f"value {index} is {got!r}, not {wanted!r} to within {limit:.3g}")


class Launches(Test):
    """Runs the unit tests in `program`, which takes a tile size, on every variant, in teams and on several ranks."""

    program: str
    variant_tile: int
    team_tile: int
    rank_tiles: tuple[int, int]  # for two ranks and for three

    def check(self, tile, **launch):
        with self.subTest(tile=tile, **launch):
            self.run_program(TESTS / self.program, tile, report=False, **launch)

    def test_variants(self):
        for variant in VARIANTS:
            self.check(self.variant_tile, variant=variant)

    def test_teams(self):
        self.check(self.team_tile, env={"YOKE_TEAM": "2", "STARPU_NCPU": "2"})

    def test_ranks_and_schedulers(self):
        self.check(self.rank_tiles[0], ranks=2, scheduler="eager")
        self.check(self.rank_tiles[1], ranks=3, scheduler="lws", env={"YOKE_RANK_WEIGHTS": "1,4,2"})


def _stop(process):
    """Asks before it kills, so that mpirun takes its ranks along."""
    with process:
        process.terminate()
        try:
            process.wait(timeout=5)
        except subprocess.TimeoutExpired:
            process.kill()


def main():
    """Runs the calling file's tests, or those named on the command line."""
    result = unittest.main(exit=False, verbosity=2).result
    if not result.wasSuccessful():
        sys.exit(1)
    skipped_whole = [test for test, _ in result.skipped if type(test).__module__ == "__main__"]
    sys.exit(77 if len(skipped_whole) == result.testsRun else 0)
