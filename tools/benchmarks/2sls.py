"""Two-stage least squares on generated models, beside systemfit and a NumPy script that also shares one QR."""

import importlib.util
import sys

from session import CORES_ONLY, OWN_BLAS_KERNEL, PEERS, Run, Session

FILES = ("data.csv", "model.txt")
LARGE = "1000x1000x5000"


def from_files(session: Session, size: str, *terms: str, runs: int) -> Run:
    session.yoke_once("yoke-2sls", f"--size={size}", *terms, f"--save-data={FILES[0]}", f"--save-model={FILES[1]}")
    return session.yoke("yoke-2sls", *FILES, "-o", "estimates.csv", env={**CORES_ONLY, **OWN_BLAS_KERNEL}, runs=runs)


def beside_systemfit(session: Session) -> None:
    ours = from_files(session, "30x60x1500", runs=5)
    session.record("30 equations, 60 exogenous variables, 1,500 rows: whole process", 1000 * ours.wall_s, "ms")
    if fit_s := session.peer("2sls_systemfit.R", *FILES, "estimates.csv", needs="systemfit", env=OWN_BLAS_KERNEL):
        session.record(f"over systemfit's fit in {fit_s:.3g} s", fit_s / ours.wall_s, "x", least=50)


def beside_numpy(session: Session, size: str, *terms: str, least: float | None = None) -> None:
    """Both sides have all cores, and the script must agree with Yoke's estimates."""
    ours = from_files(session, size, *terms, runs=7 if least else 1)
    what = " ".join([size, *terms])
    session.record(f"{what}: compute", ours.compute_s, "s")
    if not importlib.util.find_spec("scipy"):
        session.record("2sls_numpy.py: not run, as scipy is not installed", None)
        return
    peer = session.run([sys.executable, PEERS / "2sls_numpy.py", *FILES, "estimates.csv"], OWN_BLAS_KERNEL)
    read_s, fit_s = map(float, peer.stdout.split())
    session.record(f"compute, over NumPy's fit in {fit_s:.3g} s", fit_s / ours.compute_s, "x", least=least)
    whole_s = read_s + fit_s
    session.record(f"whole process, over NumPy's reading and fit in {whole_s:.3g} s", whole_s / ours.wall_s, "x")


def run(session: Session) -> None:
    beside_systemfit(session)
    beside_numpy(session, LARGE, least=1.5)
    beside_numpy(session, "401x613x2003", "--endogenous-terms=60", "--exogenous-terms=150")
    beside_numpy(session, "5x21x200003")


def on_gpu(session: Session) -> None:
    session.mixes(LARGE, "yoke-2sls", f"--size={LARGE}", "--repeat=5")
