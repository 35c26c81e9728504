"""Markov chains on generated systems, beside a plain loop over one chain at a time."""

import shutil

from session import ONE_CORE, PEERS, Session

SIZE, ROW_ENTRIES, RIGHT_SIDES = 155331, 71, 100
PEER_ROWS = 10000  # its rate is the same for all rows


def system(size: int = SIZE, row_entries: int = ROW_ENTRIES, right_sides: int = RIGHT_SIDES) -> list[str]:
    return ["yoke-mcsolve", f"--size={size}", f"--row-entries={row_entries}", f"--right-sides={right_sides}"]


def loop_rate(session: Session, size: int, row_entries: int, right_sides: int) -> float | None:
    if not shutil.which("cc"):
        session.record("plain loop: not run, as there is no C compiler", None)
        return None
    program = session.folder / "loop"
    if not program.exists():
        session.run(["cc", "-O3", "-march=native", PEERS / "mcsolve_loop.c", "-o", program])
    command = [program, size, row_entries, right_sides, min(size, PEER_ROWS), 32]
    return max(float(session.run(command, ONE_CORE).stdout.split()[-1]) for _ in range(2))


def speed(session: Session) -> None:
    """Yoke's time includes checking and packing the matrix. The loop's is that of its walks alone."""
    whole = session.yoke(*system(), "--chains=32", env=ONE_CORE, runs=1)
    what = "155,331 rows, 11 million non-zeros, 100 right-hand sides, 32 chains a row, one core"
    session.record(what, whole.rate / 1e6, "M steps/s")
    session.record("peak memory", whole.peak_mb, "MB", most=1500)
    if rate := loop_rate(session, SIZE, ROW_ENTRIES, RIGHT_SIDES):
        session.record(f"over the plain loop's {rate / 1e6:.3g} M steps/s", whole.rate / rate, "x", least=3)
    for size, row_entries, right_sides, chains in ((1009, 9, 1, 4096), (30011, 300, 7, 64), (1000003, 5, 1, 32)):
        job = [*system(size, row_entries, right_sides), f"--chains={chains}", f"--rows=1-{min(size, 200000)}"]
        other = session.yoke(*job, env=ONE_CORE, runs=1)
        if rate := loop_rate(session, size, row_entries, right_sides):
            what = f"{size:,} rows of {row_entries} entries, B of width {right_sides}, over the plain loop"
            session.record(what, other.rate / rate, "x")


def accuracy(session: Session) -> None:
    for chains in (256, 2048, 16384):
        for sequence in ("sobol", "halton", "mt19937"):
            job = [*system(), "--rows=1-64", f"--chains={chains}", f"--sequence={sequence}"]
            result = session.yoke_once(*job, env=ONE_CORE).report["result"]
            what = f"64 rows of the 155,331, {chains:,} chains, {sequence}: RMS error, and time of the walks"
            session.row(what, f"{result['rms_error']:.2e} in {result['walk_s']:.3g} s")


def run(session: Session) -> None:
    speed(session)
    accuracy(session)


def on_gpu(session: Session) -> None:
    for what, job in (
        ("155,331 rows, 100 right-hand sides, 1,024 chains a row", system()),
        ("1,000,003 rows of 5 entries, B of width 1, 256 chains a row", [*system(1000003, 5, 1), "--chains=256"]),
    ):
        run = session.mixes(what, *job, "--repeat=3", cores=False)["GPU"]
        session.record("the GPU alone, with the packing on one core", run.rate / 1e6, "M steps/s")
