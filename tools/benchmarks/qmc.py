"""Sobol, Halton and MT19937 beside SciPy, MKL and cuRAND: through the C API, and through yoke-qmc."""

import shutil
from typing import Any

from session import CORES_ONLY, GPU_ONLY, ONE_CORE, ONE_GENERIC_CORE, PEERS, Environment, Session

NAMES = {"sobol": "Sobol", "halton": "Halton", "mt19937": "MT19937"}
BUFFER_POINTS = 256
REPLICATES = 32
RATE = "G numbers/s"


def fill(
    session: Session,
    kind: str,
    dimensions: int,
    *,
    count: int = BUFFER_POINTS,
    first: int = 0,
    leap: int = 1,
    scrambled: bool = False,
    env: Environment = ONE_CORE,
) -> float:
    """Numbers a second from the C API, into a reused buffer."""
    program = session.prefix / "libexec/yoke/qmc_fill"
    return float(session.run([program, kind, dimensions, count, first, leap, int(scrambled)], env).stdout)


def points(kind: str, dimensions: int, count: int, *options: str) -> list[str]:
    return ["yoke-qmc", "points", f"--sequence={kind}", f"--dimensions={dimensions}", f"--count={count}", *options]


def integrate(kind: str, function: str, dimensions: int, count: int) -> list[str]:
    options = [f"--function={function}", f"--dimensions={dimensions}", f"--count={count}", f"--replicates={REPLICATES}"]
    return ["yoke-qmc", "integrate", f"--sequence={kind}", *options]


def beside_peers(session: Session) -> None:
    for kind, least in (("sobol", 4), ("halton", 10), ("mt19937", 2)):
        rate = fill(session, kind, 256)
        session.record(f"{NAMES[kind]}, 256 dimensions, C API, buffer of 256 points, one core", rate / 1e9, RATE)
        peers = {"SciPy": session.peer("qmc_scipy.py", kind, 256, BUFFER_POINTS, needs="scipy")}
        if kind != "halton":  # which MKL lacks
            peers["MKL"] = session.peer("qmc_mkl.py", kind, 256, BUFFER_POINTS, needs="mkl")
        for name, peer in peers.items():
            if peer:
                is_target = all(other and peer >= other for other in peers.values())
                session.record(f"over {name}'s {peer / 1e9:.3g}", rate / peer, "x", least=least if is_target else None)
        for dimensions in (2, 5, 32):
            rate = fill(session, kind, dimensions)
            what = f"{dimensions} dimensions, {rate / 1e9:.3g} {RATE}"
            if peer := session.peer("qmc_scipy.py", kind, dimensions, BUFFER_POINTS, needs="scipy"):
                session.record(f"{what}, over SciPy's {peer / 1e9:.3g}", rate / peer, "x", least=2)


def other_streams(session: Session) -> None:
    """Each row gives Sobol, Halton and MT19937."""

    def row(what: str, dimensions: int, **options: Any) -> None:
        rates = ", ".join(f"{fill(session, kind, dimensions, **options) / 1e9:.3g}" for kind in NAMES)
        session.row(f"{', '.join(NAMES.values())}: {dimensions:,} dimensions, {what}", f"{rates} {RATE}")

    row("the first two scrambled", 256, scrambled=True)
    row("with AVX2 at most", 256, env={**ONE_CORE, "YOKE_NMIC": "0"})
    row("generic build", 256, env=ONE_GENERIC_CORE)
    row("1,000 points a call from 10^18", 37, count=1000, first=10**18)
    row("every seventh point", 37, leap=7)
    row("one point a call", 11, count=1)
    row("10 points a call", 3001, count=10)


def whole_process(session: Session) -> None:
    for kind, name in NAMES.items():
        for what, job in (
            ("2^22 points in 256 dimensions, dropped", points(kind, 256, 2**22)),
            (f"F3 in 13 dimensions, {REPLICATES} x 10^6 points", integrate(kind, "F3", 13, 10**6)),
        ):
            one, every = (session.yoke(*job, env=env, runs=1).wall_s for env in (ONE_CORE, CORES_ONLY))
            session.row(f"{name}, {what}, whole process: one core, all cores", f"{one:.3g}, {every:.3g} s")
    for what, job in (
        ("10^6 Sobol points in 21 dimensions to .npy", points("sobol", 21, 10**6, "--output=points.npy")),
        ("10^5 of them to .csv", points("sobol", 21, 10**5, "--output=points.csv")),
        (f"F2 in 5 dimensions, {REPLICATES} x 1,024 Sobol points", integrate("sobol", "F2", 5, 1024)),
    ):
        session.record(f"{what}, whole process", session.yoke(*job, env=CORES_ONLY, runs=3).wall_s, "s")

    run = session.yoke(*integrate("sobol", "F1", 32, 2**18), env=ONE_CORE, runs=3)
    session.record(f"F1 in 32 dimensions, {REPLICATES} x 2^18 Sobol points, one core, whole process", run.wall_s, "s")
    if peer_s := session.peer("qmc_quad.py", 32, 2**18, REPLICATES, needs="scipy"):
        session.record(f"SciPy's qmc_quad alone, {peer_s:.3g} s, over that", peer_s / run.wall_s, "x")


def curand(session: Session, dimensions: int) -> list[float] | None:
    """Doubles a second that the GPU can write, that cuRAND makes, and that it makes for a kernel to evaluate."""
    program = session.folder / "qmc_curand"
    if not program.exists():
        if not shutil.which("nvcc"):
            session.record("cuRAND: not run, as there is no nvcc", None)
            return None
        session.run(["nvcc", "-O3", "-arch=native", PEERS / "qmc_curand.cu", "-lcurand", "-o", program])
    return [float(rate) for rate in session.run([program, dimensions]).stdout.split()]


def numbers_on_gpu(session: Session, what: str, job: list[str], *, mixes: bool = False) -> float:
    """Numbers a second on the GPU alone."""
    job = [*job, "--repeat=3"]
    run = session.mixes(what, *job, cores=False)["GPU"] if mixes else session.yoke_once(*job, env=GPU_ONLY)
    session.record(f"{what}, GPU", run.rate / 1e9, RATE)
    return run.rate


def on_gpu(session: Session) -> None:
    for dimensions in (32, 256):
        mixes = dimensions == 32
        job = points("sobol", dimensions, 2**36 // dimensions)
        made = numbers_on_gpu(session, f"Sobol, 2^36 numbers in {dimensions} dimensions, dropped", job, mixes=mixes)
        job = integrate("sobol", "F1", dimensions, 2**38 // dimensions // REPLICATES)
        fused = numbers_on_gpu(session, "F1 over 2^38, scrambled", job, mixes=mixes)
        if peer := curand(session, dimensions):
            written, generated, evaluated = peer
            what = f"Sobol over the lesser of cuRAND's {generated / 1e9:.3g} {RATE} and 85% of writing at "
            session.record(f"{what}{8 * written / 1e9:.0f} GB/s", made / min(generated, 0.85 * written), "x", least=1)
            what = f"F1 over cuRAND and an evaluating kernel, at {evaluated / 1e9:.3g} {RATE}"
            session.record(what, fused / evaluated, "x", least=2)
    for kind in ("halton", "mt19937"):
        numbers_on_gpu(session, f"{NAMES[kind]}, 2^34 numbers in 32 dimensions, dropped", points(kind, 32, 2**29))


def run(session: Session) -> None:
    beside_peers(session)
    other_streams(session)
    whole_process(session)
