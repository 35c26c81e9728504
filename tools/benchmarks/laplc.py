"""The laplc operator beside the triad bandwidth and NumPy, and its two solvers."""

import shutil

from session import CORES_ONLY, ONE_CORE, PEERS, Session

SIDE = 9000
CELL_BYTES = 24


def triad(session: Session) -> float | None:
    """Bytes a second on one core, over as much memory as the operator uses."""
    if not shutil.which("cc"):
        session.record("triad: not run, as there is no C compiler", None)
        return None
    program = session.folder / "triad"
    session.run(["cc", "-O3", "-march=native", PEERS / "triad.c", "-o", program])
    return float(session.run([program, SIDE**2], ONE_CORE).stdout)


def apply(size: str, edges: str = "periodic", repeats: int = 5) -> list[str]:
    return ["yoke-laplc", "apply", f"--size={size}", f"--edges={edges}", f"--repeat={repeats}"]


def operator(session: Session) -> None:
    headline = apply(f"{SIDE}x{SIDE}")
    rate = session.yoke(*headline, env=ONE_CORE, runs=3).rate
    session.record("9,000 x 9,000, one core, at 24 bytes a cell", CELL_BYTES * rate / 1e9, "GB/s")
    if bandwidth := triad(session):
        session.record(f"of the triad's {bandwidth / 1e9:.1f} GB/s", 100 * CELL_BYTES * rate / bandwidth, "%", least=80)
    if numpy_rate := session.peer("laplc_numpy.py", 4000, needs="numpy"):
        session.record("over the three stages in NumPy, at 4,000 x 4,000", rate / numpy_rate, "x")
    others = [("9,000 x 9,000, all cores", headline, CORES_ONLY)]
    for size, edges in (
        ("5003x3001", "wall"),
        ("301x299x303", "periodic"),
        ("90x90x1500", "wall"),
        ("999x999x20", "wall"),
    ):
        others.append((f"{size.replace('x', ' x ')}, {edges}, one core", apply(size, edges), ONE_CORE))
    for what, job, env in others:
        session.record(what, CELL_BYTES * session.yoke(*job, env=env, runs=1).rate / 1e9, "GB/s")


def solvers(session: Session) -> None:
    for size, method in (("512x512", "gcr"), ("101x99x64", "gcr"), ("200x200", "jacobi")):
        run = session.yoke("yoke-laplc", "solve", f"--size={size}", f"--method={method}", env=ONE_CORE, runs=1)
        iterations = run.report["result"]["iterations"]
        what = f"solve {size.replace('x', ' x ')} by {method} in {iterations:,} iterations, one core"
        session.record(what, run.compute_s, "s")


def on_gpu(session: Session) -> None:
    alone = session.mixes("9,000 x 9,000, with transfers", *apply(f"{SIDE}x{SIDE}", repeats=3))["GPU"]
    kernel = next(codelet for codelet in alone.report["codelets"] if codelet["name"] == "laplc_apply")
    bytes_per_s = CELL_BYTES * SIDE**2 * kernel["tasks"] / kernel["measured_s"]
    session.record("the GPU's kernel alone, at 24 bytes a cell", bytes_per_s / 1e9, "GB/s")
    solve = ["yoke-laplc", "solve", "--iterations=400", "--repeat=2"]
    for what, job in (
        ("gcr, 200 x 200 x 200", ["--size=200x200x200"]),
        ("jacobi, 4,000 x 4,000", ["--size=4000x4000", "--method=jacobi"]),
    ):
        alone = session.mixes(f"{what}, 400 iterations", *solve, *job, cores=False)["GPU"]
        session.record("on the GPU, with transfers", alone.rate / 1e9, "G cell-iterations/s")


def run(session: Session) -> None:
    operator(session)
    solvers(session)
