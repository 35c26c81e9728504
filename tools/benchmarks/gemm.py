"""Matrix products beside threaded OpenBLAS on two cores, and beside cuBLAS with its copies."""

from session import CORES_ONLY, ONE_CORE, OWN_BLAS_KERNEL, Environment, Session

TWO_CORES: Environment = {**CORES_ONLY, **OWN_BLAS_KERNEL, "STARPU_NCPU": "2"}
OTHER_SHAPES = ("301,301,301", "2503,3001,1999", "50,400009,70", "200003,100,30", "5003,40,4001", "6007,6007,1")


def rate(session: Session, shape: str, repeats: int, env: Environment) -> float:
    return session.yoke_once("yoke-gemm", f"--size={shape}", f"--repeat={repeats}", env=env).rate


def compare(
    session: Session, what: str, own: float, library: str, shape: str, repeats: int, least: float | None = None
) -> None:
    if peer := session.peer("gemm_blas.py", library, shape, repeats, needs="numpy", threads=2, env=OWN_BLAS_KERNEL):
        what = f"{shape.replace(',', ' x ')}, {what}: {own / 1e9:.1f} Gflop/s, over {peer / 1e9:.1f} with {library}"
        session.record(what, own / peer, "x", least=least)


def run(session: Session) -> None:
    for size, repeats, least in ((8000, 2, 0.95), (1000, 41, 0.8)):
        shape = f"{size},{size},{size}"
        compare(session, "two cores", rate(session, shape, repeats, TWO_CORES), "openblas", shape, repeats, least)
    for shape in OTHER_SHAPES:
        compare(session, "two cores", rate(session, shape, 7, TWO_CORES), "openblas", shape, 7)

    shape = "3000,3000,3000"
    compare(session, "two cores", rate(session, shape, 3, TWO_CORES), "numpy", shape, 3)
    team = rate(session, shape, 3, {**TWO_CORES, "YOKE_TEAM": "2"})
    compare(session, "one team of two", team, "openblas", shape, 3)
    borrowed = rate(session, shape, 3, {**TWO_CORES, "YOKE_BLAS": "openblas"})
    compare(session, "two cores, YOKE_BLAS=openblas", borrowed, "openblas", shape, 3)
    for isa in ("avx2", "generic"):
        own = rate(session, "1500", 3, {**ONE_CORE, "YOKE_NMIC": "0", "YOKE_CPU_ISA": isa})
        session.record(f"1500 x 1500 x 1500, Yoke's own {isa} kernel, one core", own / 1e9, "Gflop/s")


def on_gpu(session: Session) -> None:
    shape = "32768,32768,32768"
    runs = session.mixes(
        "n = 32,768, from and to host memory", "yoke-gemm", f"--size={shape}", "--repeat=2", cores=False
    )
    compare(session, "GPU", runs["GPU"].rate, "cublas", shape, 2, 1.1)
