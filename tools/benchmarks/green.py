"""Green's functions of plates and guides, beside a plain loop over libm and libcerf."""

import os
import shutil
from pathlib import Path

from session import MIXED_PAIR, ONE_CORE, PEERS, Session

GEOMETRIES = ("plates", "guide")
PEER_PAIRS = 20000
SPLITS = (0.8, 1, 1.4, 2)  # the loop gets the fastest that keeps its accuracy
ACCURACY = 1e-11


def build_loop(session: Session) -> Path | None:
    if not shutil.which("cc") or not Path("/usr/include/cerf.h").exists():
        session.record("plain loop: not run, as it needs a C compiler and libcerf", None)
        return None
    program = session.folder / "green_loop"
    session.run(["cc", "-O3", "-march=native", PEERS / "green_loop.c", "-o", program, "-lcerf", "-lm"])
    return program


def loop_rate(session: Session, loop: Path, job: list[str]) -> float | None:
    """The loop's best rate on the first pairs of the job. None if it never agrees with Yoke."""
    session.yoke_once("yoke-green", *job, f"--random={PEER_PAIRS}", "--check", "-o", "pairs.csv", env=ONE_CORE)
    figures = [session.run([loop, "pairs.csv", split], ONE_CORE).stdout.split() for split in SPLITS]
    return max((float(rate) for difference, rate in figures if float(difference) <= ACCURACY), default=None)


def one_core(session: Session) -> None:
    """Yoke's time includes its tables and the sorting of the pairs. The loop's is that of its sums alone."""
    loop = build_loop(session)
    for what, arguments, pairs in (
        ("plates, near and far", "plates", 1000000),
        ("plates, near", "plates --near=1", 1000000),
        ("plates, far", "plates --near=0", 1000000),
        ("plates, ka = 100", "plates --k=100", 200000),
        ("WR-90, near and far", "guide", 300000),
        ("WR-90, near", "guide --near=1", 200000),
        ("WR-90, far", "guide --near=0", 1000000),
        ("square guide, ka = 30", "guide --a=1 --b=1 --k=30", 50000),
    ):
        job = arguments.split()
        rate = session.yoke("yoke-green", *job, f"--random={pairs}", env=ONE_CORE, runs=3).rate
        session.record(f"{what}, one core", rate / 1e6, "M pairs/s")
        if loop and (peer := loop_rate(session, loop, job)):
            session.record(f"over the plain loop's {peer / 1e6:.3g} M pairs/s", rate / peer, "x", least=4)
        elif loop:
            session.row("the plain loop", "disagrees", f"within {ACCURACY:g}: MISSED")


def other_shapes(session: Session) -> None:
    for arguments in (
        "plates --size=1000x1000",
        "guide --size=1000x1000",
        "guide --size=7x30011",
        "plates --k=20 --field=1200x300",
        "plates --random=20000 --method=kummer",
        "guide --random=1000",
    ):
        run = session.yoke("yoke-green", *arguments.split(), env=ONE_CORE, runs=1)
        session.record(f"{arguments}, one core", run.rate / 1e6, "M pairs/s")
    session.yoke_once("yoke-green", "guide", "--random=300000", "-o", "pairs.csv", env=ONE_CORE)
    run = session.yoke("yoke-green", "guide", "pairs.csv", "-o", "values.csv", env=ONE_CORE, runs=1)
    session.record("WR-90, 300,000 pairs from CSV to CSV, one core: whole run", run.wall_s, "s")


def balance(session: Session) -> None:
    if len(os.sched_getaffinity(0)) < 2:
        return
    for geometry, pairs in zip(GEOMETRIES, (4000000, 1000000)):
        for what, clump in (("pair by pair", 1), ("in 40 clumps", pairs // 40)):
            run = session.yoke("yoke-green", geometry, f"--random={pairs}", f"--clump={clump}", env=MIXED_PAIR, runs=3)
            above = 100 * (run.compute_s / run.report["bound_s"] - 1)
            session.record(f"{geometry}, near and far {what}, unequal workers: above the bound", above, "%", most=10)


def on_gpu(session: Session) -> None:
    for job in ("plates --random=2e7", "guide --random=2e7", "plates --size=8192x8192", "guide --size=8192x8192"):
        runs = session.mixes(job, "yoke-green", *job.split(), "--repeat=3", "--check")
        session.record(f"{job}, GPU", runs["GPU"].rate / 1e6, "M pairs/s")
        ratio = runs["GPU"].rate / runs["cores"].rate
        session.record(f"over {len(os.sched_getaffinity(0))} cores", ratio, "x", least=10)


def run(session: Session) -> None:
    one_core(session)
    other_shapes(session)
    balance(session)
