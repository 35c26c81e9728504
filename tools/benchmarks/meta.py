"""The metaheuristic on the p-hub median problem, beside HiGHS, and its presets at equal effort."""

import csv
import statistics
from pathlib import Path
from typing import Any

from session import CORES_ONLY, ONE_CORE, ONE_GENERIC_CORE, Run, Session

REFERENCE = Path(__file__).resolve().parents[3] / "shared/reference/hub"
CAB = [REFERENCE / "cab25_flow.csv", REFERENCE / "cab25_distance.csv"]
HIGHS_CASES = (("2", "0.2"), ("3", "0.2"), ("3", "0.6"), ("4", "1.0"))
HIGHS_LIMIT_S = 5
PRESETS = ("grasp", "ga", "ss", "grasp+ga", "grasp+ss", "ga+ss", "grasp+ga+ss")
EFFORT = 20000


def hub(session: Session, *arguments: Any) -> Run:
    return session.yoke_once("yoke-meta", "hub", *arguments, env=CORES_ONLY)


def cost(run: Run) -> float:
    return float(run.report["result"]["cost"])


def cab_job(case: dict[str, str]) -> list[Any]:
    return [*CAB, "--normalise", f"--nodes={case['n']}", f"--hubs={case['p']}", f"--alpha={case['alpha']}"]


def cab_optima(session: Session, cases: list[dict[str, str]]) -> None:
    hits, slowest_s = [], 0.0
    for case in cases:
        runs = [hub(session, *cab_job(case), f"--seed={seed}") for seed in range(1, 11)]
        hits.append(sum(abs(cost(run) - float(case["cost"])) < 1e-6 for run in runs))
        slowest_s = max(slowest_s, *(run.wall_s for run in runs))
    session.record(f"{len(cases)} CAB cases: seeds of 10 that find the optimum, in the worst case", min(hits), least=9)
    session.record("the slowest of those runs, from start to exit", slowest_s, "s", most=1)


def beside_highs(session: Session, cases: list[dict[str, str]]) -> None:
    for case in cases:
        if case["n"] != "25" or (case["p"], case["alpha"]) not in HIGHS_CASES:
            continue
        own = session.yoke("yoke-meta", "hub", *cab_job(case), env=ONE_CORE)
        problem = (*CAB, case["p"], case["alpha"], case["cost"])
        if highs_s := session.peer("hub_highs.py", *problem, HIGHS_LIMIT_S, needs="scipy"):
            outcome = "stopped at" if highs_s >= HIGHS_LIMIT_S else "solves it in"
            what = f"CAB, 25 nodes, {case['p']} hubs, alpha {case['alpha']}, one core: HiGHS {outcome} {highs_s:.3g} s"
            session.record(f"{what}, over Yoke's whole run", highs_s / own.wall_s, "x", least=10)
            session.record("over Yoke's search alone", highs_s / own.compute_s, "x")


def sizes(session: Session) -> None:
    for nodes, hubs, most in ((200, 5, 5), (200, 20, 5), (87, 31, None), (1003, 11, None)):
        run = hub(session, f"--size={nodes}", f"--hubs={hubs}")
        session.record(f"{nodes:,} nodes, {hubs} hubs, all cores, from start to exit", run.wall_s, "s", most=most)
    job = ["yoke-meta", "hub", "--size=200", "--hubs=20", "--iterations=10"]
    for what, env in (("", ONE_CORE), (", AVX2", {**ONE_CORE, "YOKE_NMIC": "0"}), (", generic", ONE_GENERIC_CORE)):
        session.record(f"200 nodes, 20 hubs, one core{what}", session.yoke(*job, env=env, runs=1).rate, "evaluations/s")


def other_problems(session: Session) -> None:
    for arguments in (
        "mapping --size=200 --processors=8",
        "mapping --size=2000 --processors=32 --initial=16 --iterations=1",
        "pumps --size=20 --periods=24",
        "pumps --size=100 --periods=168 --iterations=1",
        "sem --size=10x20x1000",
        "sem --size=20x40x2000 --iterations=10",
    ):
        run = session.yoke_once("yoke-meta", *arguments.split(), "--check", env=CORES_ONLY)
        iterations = run.report["result"]["iterations"]
        session.record(f"{arguments}, all cores: cost {cost(run):.7g} in {iterations} iterations", run.wall_s, "s")


def presets(session: Session) -> None:
    hard = ["--size=200", "--hubs=30", "--collection=1", "--alpha=0.8", "--distribution=1"]
    hub(session, *hard, "--iterations=1", "--save-instance=network.txt")
    job = ["network.txt", f"--effort={EFFORT}"]
    costs = {
        preset: [cost(hub(session, *job, f"--preset={preset}", f"--seed={seed}")) for seed in range(1, 6)]
        for preset in PRESETS
    }
    best = min(map(min, costs.values()))
    for preset, found in costs.items():
        what = f"{preset}, 200 nodes, 30 hubs, effort {EFFORT:,}: mean of 5 seeds, above the best of all"
        session.row(what, f"{100 * (statistics.mean(each / best for each in found) - 1):.3f} %")


def on_gpu(session: Session) -> None:
    for what, arguments in (
        ("hub, 200 nodes, 8,192 elements an iteration", "hub --size=200 --hubs=20 --preset=grasp --fresh=8192"),
        ("hub, 1,003 nodes, the default search", "hub --size=1003 --hubs=11"),
        ("mapping, 200 tasks, 2,048 elements an iteration", "mapping --size=200 --preset=grasp --fresh=2048"),
    ):
        session.mixes(what, "yoke-meta", *arguments.split(), "--iterations=3", "--repeat=2", "--check")


def run(session: Session) -> None:
    if REFERENCE.is_dir():
        with open(REFERENCE / "optima.csv", newline="") as file:
            cases = list(csv.DictReader(file))
        cab_optima(session, cases)
        beside_highs(session, cases)
    else:
        session.record(f"CAB: not run, as {REFERENCE} is absent", None)
    sizes(session)
    other_problems(session)
    presets(session)
