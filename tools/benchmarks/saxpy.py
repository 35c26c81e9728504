"""SAXPY beside OpenBLAS's, which runs at the bandwidth of the memory."""

from session import CORES_ONLY, ONE_CORE, Session


def run(session: Session) -> None:
    for size in (200_000_000, 33_333_333):
        rate = session.yoke("yoke-saxpy", "--size", size, env=ONE_CORE, runs=3).rate
        session.record(f"{size:,} elements, one core", rate / 1e9, "GB/s")
        peer = session.peer("saxpy_blas.py", size, needs="scipy")
        if peer:
            session.record("of OpenBLAS's saxpy", 100 * rate / peer, "%", least=90)
    job = ["yoke-saxpy", "--size=2e8"]
    session.record("200,000,000 elements, all cores", session.yoke(*job, env=CORES_ONLY, runs=3).rate / 1e9, "GB/s")


def on_gpu(session: Session) -> None:
    runs = session.mixes("200,000,000 elements", "yoke-saxpy", "--size=2e8", "--repeat=5")
    session.record("on the GPU, with transfers", runs["GPU"].rate / 1e9, "GB/s")
