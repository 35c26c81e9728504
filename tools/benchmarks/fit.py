"""The time models' errors, the workers x team table of gemm, and that small jobs go without the GPU."""

import json
import os
import statistics

from session import CORES_ONLY, OWN_BLAS_KERNEL, Environment, Session

SMALL_JOBS = (
    ("yoke-gemm", "--size=2000"),
    ("yoke-saxpy", "--size=1e6"),
    ("yoke-life", "--random=0.5", "--size=1024x1024"),
    ("yoke-krige", "--random=2000", "--size=900x900"),
)
ROUNDS = 9


def team_table(session: Session, size: int, proposed: tuple[int, int]) -> None:
    cores = len(session.yoke_once("yoke-gemm", "--size=100", env={**CORES_ONLY, "YOKE_TEAM": "1"}).report["workers"])
    teams = {(cores // team, team) for team in (1, 2, 4, 8, 16, cores) if team <= cores}
    repeats = min(25, max(3, round(1e10 * cores / size**3)))
    rates = {}
    for workers, team in sorted({*teams, proposed}, reverse=True):
        env = {**CORES_ONLY, **OWN_BLAS_KERNEL, "STARPU_NCPU": str(workers * team), "YOKE_TEAM": str(team)}
        rates[workers, team] = session.yoke_once("yoke-gemm", f"--size={size}", f"--repeat={repeats}", env=env).rate
    cells = ", ".join(f"{workers} x {team}: {rate / 1e9:.0f}" for (workers, team), rate in rates.items())
    session.row(f"gemm {size}, Gflop/s by workers x team", cells)
    what = f"gemm {size}, time with the model's {proposed[0]} x {proposed[1]} over the best"
    session.record(what, max(rates.values()) / rates[proposed], "x", most=1.05)


def small_jobs(session: Session) -> None:
    """The two settings take turns, so that a busy spell hits both."""
    for program, *arguments in SMALL_JOBS:
        what = " ".join([program, *arguments])
        pairs = [[session.yoke_once(program, *arguments, env=env) for env in (None, CORES_ONLY)] for _ in range(ROUNDS)]
        gpus = sum(worker["variant"] == "cuda" for default, _ in pairs for worker in default.report["workers"])
        session.record(f"{what}: GPUs started", gpus, most=0)
        ratio = statistics.median(default.wall_s / without.wall_s for default, without in pairs)
        session.record(f"{what}: wall time over that with STARPU_NCUDA=0", ratio, "x", most=1.05)


def models(session: Session, budget_s: float, env: Environment | None) -> None:
    command = [session.prefix / "bin" / "yoke-fit", "--json", f"--budget={budget_s}"]
    fitted = json.loads(session.run(command, env).stdout)
    for model in fitted["models"]:
        constants = ", ".join(f"{symbol} = {value:.2g}" for symbol, value in model["constants"].items())
        what = f"{model['name']} ({constants}): mean error on held-out sizes"
        session.record(what, 100 * model["mean_error"], "%", most=15)
    is_large = len(os.sched_getaffinity(0)) > 4
    for choice in fitted["gemm"]:
        if choice["n"] in (700, 2000) or (is_large and choice["n"] == 4000):
            team_table(session, choice["n"], (choice["workers"], choice["team"]))


def run(session: Session) -> None:
    models(session, 20, CORES_ONLY)


def on_gpu(session: Session) -> None:
    models(session, 6, None)
    small_jobs(session)
