"""Dense LU beside the dgesv of the same OpenBLAS on two cores, and beside cuSOLVER on a GPU."""

import random
import shutil
from pathlib import Path

from session import CORES_ONLY, GPU_ONLY, OWN_BLAS_KERNEL, PEERS, Session

TWO_CORES = {**CORES_ONLY, **OWN_BLAS_KERNEL, "STARPU_NCPU": "2"}
SIZE, SMALL_SIZE, GPU_SIZE = 8000, 1000, 32768
MOST_MEMORY = {"hpl": 1.2, "solve": 2.2}  # matrices


def build(session: Session, compiler: str, source: str, *flags: str) -> Path | None:
    """A peer's program, or None if this machine cannot compile it."""
    if not shutil.which(compiler):
        session.record(f"{source}: not run, as there is no {compiler}", None)
        return None
    program = session.folder / Path(source).stem
    session.run([compiler, "-O2", PEERS / source, *flags, "-o", program])
    return program


def dgesv(session: Session, program: Path, size: int, right_sides: int = 1) -> float:
    env = {**OWN_BLAS_KERNEL, "OPENBLAS_NUM_THREADS": "2"}
    kernel, seconds = session.run([program, size, right_sides], env).stdout.split()
    what = f"n = {size:,}, B of width {right_sides}, two cores: dgesv with OpenBLAS's {kernel} kernel"
    session.record(what, 1000 * float(seconds), "ms")
    return float(seconds)


def headline(session: Session, peer: Path) -> None:
    """Yoke's time also covers the residual, and generating A (hpl) or copying it and the condition estimate (solve)."""
    empty_mb = session.yoke_once("yoke-lu", "hpl", "--size=1", env=TWO_CORES).peak_mb
    peer_s = dgesv(session, peer, SIZE)
    for action, most in MOST_MEMORY.items():
        for options, least, extra in (([], 1.05, 0), (["--refine"], 1.7, 0.5)):
            runs = 3 if action == "hpl" else 1
            run = session.yoke("yoke-lu", action, f"--size={SIZE}", *options, env=TWO_CORES, runs=runs)
            what = f"over `{' '.join([action, *options])}` at {run.rate / 1e9:.0f} Gflop/s"
            session.record(what, peer_s / run.compute_s, "x", least=least)
            matrices = (run.peak_mb - empty_mb) / (8e-6 * SIZE**2)
            session.record("its peak memory, over the matrix", matrices, "x", most=most + extra)

    peer_s = dgesv(session, peer, SMALL_SIZE)
    for action in MOST_MEMORY:
        run = session.yoke("yoke-lu", action, f"--size={SMALL_SIZE}", "--repeat=3", env=TWO_CORES, runs=3)
        session.record(f"over `{action}`", peer_s / run.compute_s, "x", least=0.8)


def other_shapes(session: Session, peer: Path) -> None:
    for size, right_sides in ((301, 1), (2777, 13), (2003, 3001)):
        peer_s = dgesv(session, peer, size, right_sides)
        job = ["solve", f"--size={size}", f"--right-sides={right_sides}", "--repeat=3"]
        session.record("over `solve`", peer_s / session.yoke("yoke-lu", *job, env=TWO_CORES, runs=1).compute_s, "x")

    job = ["yoke-lu", "hpl", "--size=4001"]
    one = session.yoke(*job, env=TWO_CORES, runs=1)
    two = session.yoke(*job, env={**TWO_CORES, "STARPU_NCPU": "1"}, ranks=2, runs=1)
    session.record("`hpl`, n = 4,001: two ranks of one core, of one rank of two", 100 * two.rate / one.rate, "%")

    generator = random.Random(1)
    for name, columns in (("a.csv", SMALL_SIZE), ("b.csv", 1)):
        rows = (",".join(repr(generator.random()) for _ in range(columns)) for _ in range(SMALL_SIZE))
        (session.folder / name).write_text("\n".join(rows))
    run = session.yoke("yoke-lu", "solve", "a.csv", "b.csv", "--output=x.csv", env=TWO_CORES, runs=3)
    session.record(f"n = {SMALL_SIZE:,} from CSV to CSV, whole process", 1000 * run.wall_s, "ms")


def on_gpu(session: Session) -> None:
    job = ["yoke-lu", "solve", f"--size={GPU_SIZE}", "--repeat=2"]
    plain = session.mixes(f"n = {GPU_SIZE:,}, from and to host memory", *job, cores=False)["GPU"]
    session.record("on the GPU", plain.rate / 1e12, "Tflop/s")
    refined = session.yoke_once(*job, "--refine", env=GPU_ONLY)
    result = refined.report["result"]
    outcome = "falling back" if result["fell_back"] else f"with {result['refinements']} corrections"
    session.record(f"`--refine`, {outcome}", refined.rate / 1e12, "Tflop/s")
    if peer := build(session, "nvcc", "lu_cusolver.cu", "-Xcompiler=-fopenmp", "-lcusolver"):
        peer_s = float(session.run([peer, GPU_SIZE]).stdout)
        session.record(
            f"cuSOLVER's getrf and getrs, {peer_s:.3g} s, over `solve`", peer_s / plain.compute_s, "x", least=1
        )
        session.record("over `--refine`", peer_s / refined.compute_s, "x", least=1.5)
    half = {**GPU_ONLY, "STARPU_LIMIT_CUDA_MEM": str(4 * GPU_SIZE**2 // 2**20)}
    limited = session.yoke_once("yoke-lu", "hpl", f"--size={GPU_SIZE}", env=half)
    session.record("`hpl` with GPU memory for half of the matrix", limited.report["result"]["gflops"] / 1e3, "Tflop/s")


def run(session: Session) -> None:
    if peer := build(session, "cc", "lu_openblas.c", "-lopenblas"):
        headline(session, peer)
        other_shapes(session, peer)
