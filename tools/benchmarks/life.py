"""Life on random soups, beside bgolly."""

import os
import shutil

from session import CORES_ONLY, GPU_ONLY, ONE_CORE, ONE_GENERIC_CORE, Session

COUNTED = "--populations=populations.csv"
BGOLLY_SIDE = 4096  # at 16,384 it would take minutes


def soup(columns: int, rows: int, generations: int, *options: str) -> list[str]:
    return ["yoke-life", "--random=0.5", f"--size={columns}x{rows}", f"--generations={generations}", *options]


HEADLINE = soup(16384, 16384, 100, COUNTED)


def one_core(session: Session) -> None:
    rate = session.yoke(*HEADLINE, env=ONE_CORE).rate
    session.record("16,384 x 16,384, 100 generations with populations, one core", rate / 1e9, "G updates/s")
    if not shutil.which("bgolly"):
        session.record("bgolly: not run, as it is not installed", None)
    elif bgolly_rate := session.peer("life_bgolly.py", BGOLLY_SIDE, 100, needs="numpy"):
        session.record(f"bgolly at {BGOLLY_SIDE:,} x {BGOLLY_SIDE:,}", bgolly_rate / 1e9, "G updates/s")
        session.record("Yoke over bgolly", rate / bgolly_rate, "x", least=40)
    other_rate = session.yoke(*HEADLINE, "--rule=B3678/S34678", env=ONE_CORE, runs=3).rate
    session.record("B3678/S34678, of the rate of B3/S23", 100 * other_rate / rate, "%", least=33.4)
    for what, job, env in (
        ("without populations", soup(16384, 16384, 100), ONE_CORE),
        ("with AVX2 at most", HEADLINE, {**ONE_CORE, "YOKE_NMIC": "0"}),
        ("generic build", HEADLINE, ONE_GENERIC_CORE),
    ):
        session.record(f"B3/S23, {what}", session.yoke(*job, env=env, runs=3).rate / 1e9, "G updates/s")
    large = session.yoke_once(*soup(32768, 32768, 100, COUNTED), env=CORES_ONLY)
    session.record("32,768 x 32,768 on all cores: peak memory", large.peak_mb, "MB", most=400)


def other_shapes(session: Session) -> None:
    for columns, rows, generations, edges in (
        (64, 64, 1000000, "torus"),
        (1001, 777, 20000, "dead"),
        (5003, 3001, 1000, "torus"),
        (300007, 501, 100, "torus"),
        (211, 200003, 100, "dead"),
    ):
        run = session.yoke(*soup(columns, rows, generations, COUNTED, f"--edges={edges}"), env=ONE_CORE, runs=3)
        what = f"{columns:,} x {rows:,}, {edges}, {generations:,} generations with populations, one core"
        session.record(what, run.rate / 1e9, "G updates/s")


def two_ranks(session: Session) -> None:
    built_with = session.run([session.prefix / "bin/yoke-life", "--version"]).stdout.split()
    if "mpi" not in built_with or len(os.sched_getaffinity(0)) < 2:
        return
    for generations in (100, 1000):
        job = soup(16384, 16384, generations, COUNTED)
        cores = session.yoke(*job, env={**CORES_ONLY, "STARPU_NCPU": "2"}, runs=3)
        ranks = session.yoke(*job, env=ONE_CORE, ranks=2, runs=3)
        what = f"16,384 x 16,384, {generations:,} generations: two ranks of one core, of one rank of two cores"
        session.record(what, 100 * ranks.rate / cores.rate, "%", least=80)


def on_gpu(session: Session) -> None:
    job = soup(32768, 32768, 10000, "--repeat=2")
    what = "32,768 x 32,768, 10,000 generations"
    counted = session.mixes(what, *job, COUNTED, cores=False)["GPU"]
    session.record(f"{what} with populations, GPU", counted.rate / 1e12, "T updates/s", least=12)
    session.record("without populations", session.yoke_once(*job, env=GPU_ONLY).rate / 1e12, "T updates/s", least=20)
    other = session.yoke_once(*soup(20011, 9973, 2000, "--rule=B36/S23", "--edges=dead", "--repeat=3"), env=GPU_ONLY)
    session.record("20,011 x 9,973, dead, B36/S23, 2,000 generations", other.rate / 1e12, "T updates/s")


def run(session: Session) -> None:
    one_core(session)
    other_shapes(session)
    two_ranks(session)
