"""What a benchmark needs: running Yoke and its peers, and recording figures beside their targets."""

import dataclasses
import importlib.metadata
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

Environment = dict[str, str]

CORES_ONLY: Environment = {"STARPU_NCUDA": "0", "STARPU_NOPENCL": "0"}
ONE_CORE: Environment = {**CORES_ONLY, "STARPU_NCPU": "1"}
GPU_ONLY: Environment = {"STARPU_NCPU": "0", "STARPU_NCUDA": "1"}
ALL_WORKERS: Environment = {"STARPU_NCUDA": "1"}
MIXED_PAIR: Environment = {**CORES_ONLY, "STARPU_NCPU": "2", "YOKE_NMIC": "1", "YOKE_CPU_ISA": "generic"}
ONE_GENERIC_CORE: Environment = {**ONE_CORE, "YOKE_NMIC": "0", "YOKE_CPU_ISA": "generic"}
# Lets OpenBLAS choose its kernel and blocking for the processor, whatever the caller has set.
OWN_BLAS_KERNEL: Environment = {"OPENBLAS_CORETYPE": "", "OPENBLAS_L2_SIZE": ""}

HAS_GPU = Path("/dev/nvidiactl").exists()
PEERS = Path(__file__).parent / "peers"


@dataclasses.dataclass
class Run:
    wall_s: float
    peak_mb: float
    stdout: str
    report: dict[str, Any] = dataclasses.field(default_factory=dict)

    @property
    def compute_s(self) -> float:
        return float(self.report["time"]["compute_s"])

    @property
    def rate(self) -> float:
        return float(self.report["rate"]["value"])


class Session:
    """Programs run in `folder`, which also holds their models, so every session starts from none."""

    def __init__(self, prefix: Path, folder: Path) -> None:
        self.prefix = prefix
        self.folder = folder
        self.has_gpu = HAS_GPU

    def run(self, command: list[Any], env: Environment | None = None) -> Run:
        """Runs any command once. An empty value unsets a variable. With one worker, it is held to one core."""
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("STARPU_", "YOKE_"))}
        as_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        environment = {**inherited, **as_root, "STARPU_HOME": str(self.folder), **(env or {})}
        environment = {name: value for name, value in environment.items() if value}
        if environment.get("STARPU_NCPU") == "1" and command[0] != "mpirun":
            command = ["taskset", "-c", min(os.sched_getaffinity(0)), *command]
        with open(self.folder / "stdout", "w+") as stdout, open(self.folder / "stderr", "w+") as stderr:
            begin_s = time.perf_counter()
            process = subprocess.Popen(
                [str(word) for word in command], cwd=self.folder, env=environment, stdout=stdout, stderr=stderr
            )
            _, status, usage = os.wait4(process.pid, 0)
            wall_s = time.perf_counter() - begin_s
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            sys.exit(f"bench: {process.args!r} failed:\n{(self.folder / 'stderr').read_text()}")
        return Run(wall_s, usage.ru_maxrss / 1000, (self.folder / "stdout").read_text())

    def yoke_once(self, program: str, *arguments: Any, env: Environment | None = None, ranks: int = 1) -> Run:
        launcher = ["mpirun", "-n", ranks] if ranks > 1 else []
        report = self.folder / "report.json"
        run = self.run([*launcher, self.prefix / "bin" / program, *arguments, "--quiet", "--report", report], env)
        run.report = json.loads(report.read_text())
        return run

    def simulate(self, platform: Any, nodes: int, job: list[str], env: Environment | None = None) -> Run:
        """The wall time and memory are the simulation's own, and the report's times are simulated."""
        report = self.folder / "report.json"
        simulator = [self.prefix / "bin/yoke-simulate", "--platform", platform, "--nodes", nodes]
        run = self.run([*simulator, "--", *job, "--quiet", "--report", report], env)
        run.report = json.loads(report.read_text())
        return run

    def yoke(self, program: str, *arguments: Any, env: Environment | None = None, ranks: int = 1, runs: int = 5) -> Run:
        """The run of median compute time among fresh processes, with their median wall time. One more calibrates."""
        timed = [self.yoke_once(program, *arguments, env=env, ranks=ranks) for _ in range(runs + 1)][1:]
        middle = sorted(timed, key=lambda run: run.compute_s)[runs // 2]
        return dataclasses.replace(middle, wall_s=statistics.median(run.wall_s for run in timed))

    def mixes(self, what: str, program: str, *arguments: Any, cores: bool = True) -> dict[str, Run]:
        """Runs a job once each on the "GPU", the "cores" and "all" workers, and records how all compare with the best.

        The job should --repeat, since its first repeat fills the models. `cores=False` leaves out a hopeless run.
        """
        kinds = {"GPU": GPU_ONLY, **({"cores": CORES_ONLY} if cores else {})}
        runs = {name: self.yoke_once(program, *arguments, env=env) for name, env in kinds.items()}
        times = ", ".join(f"{name} {1e3 * run.compute_s:.4g} ms" for name, run in runs.items())
        best_s = min(run.compute_s for run in runs.values())
        runs["all"] = self.yoke_once(program, *arguments, env=ALL_WORKERS)
        self.record(f"{what}: all workers over the best kind ({times})", runs["all"].compute_s / best_s, "x", most=1.03)
        return runs

    def peer(
        self, script: str, *arguments: Any, needs: str, threads: int = 1, env: Environment | None = None
    ) -> float | None:
        """The figure that a peer's script prints last. None if it lacks `needs`, a module or a package."""
        if script.endswith(".R"):
            interpreter = "Rscript"
            probe = f"Rscript -e 'library({needs})'"
            present = subprocess.run(probe, shell=True, capture_output=True, check=False).returncode == 0
        else:
            interpreter = sys.executable
            present = importlib.util.find_spec(needs) is not None or any(importlib.metadata.distributions(name=needs))
        if not present:
            self.record(f"{script}: not run, as {needs} is not installed", None)
            return None
        cores = {name: str(threads) for name in ("STARPU_NCPU", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")}
        return float(self.run([interpreter, PEERS / script, *arguments], {**cores, **(env or {})}).stdout.split()[-1])

    def record(
        self, what: str, value: float | None, unit: str = "", *, least: float | None = None, most: float | None = None
    ) -> None:
        """Adds a figure to the table, with the target if there is one."""
        figure = target = ""
        if value is not None:
            figure = f"{value:.0f} {unit}" if value >= 1000 else f"{value:.3g} {unit}"
            if least is not None:
                target = f"at least {least:g}: {'met' if value >= least else 'MISSED'}"
            if most is not None:
                target = f"at most {most:g}: {'met' if value <= most else 'MISSED'}"
        self.row(what, figure.strip(), target)

    def row(self, what: str, figure: str, target: str = "") -> None:
        print(f"| {what} | {figure} | {target} |", flush=True)
