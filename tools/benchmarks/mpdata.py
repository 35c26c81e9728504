"""MPDATA in uniform flow with full Courant arrays, beside PyMPDATA."""

from session import CORES_ONLY, GPU_ONLY, ONE_CORE, Session

HEADLINE = "90x90x1500"
HEADLINE_ARRAY_MB = 90 * 90 * 1500 * 8 / 1e6
STEPS = 20
PEER_STEPS = 2  # its rate does not depend on their number


def diagonal(size: str, steps: int, *options: str) -> list[str]:
    return ["yoke-mpdata", "--case=diagonal", f"--size={size}", f"--steps={steps}", *options]


def one_core(session: Session) -> None:
    empty_mb = session.yoke_once(*diagonal("4x4x4", 1), env=ONE_CORE).peak_mb
    for scheme, iterations, options, least in (
        ("donor cell", 1, [], 3),
        ("two iterations", 2, [], 4),
        ("with the limiter", 2, ["--nonoscillatory"], 3),
    ):
        run = session.yoke(*diagonal(HEADLINE, STEPS, f"--iterations={iterations}", *options), env=ONE_CORE, runs=1)
        session.record(f"{HEADLINE}, {STEPS} steps, {scheme}, one core", run.rate / 1e6, "M cell-steps/s")
        session.record("peak memory", (run.peak_mb - empty_mb) / HEADLINE_ARRAY_MB, "arrays", most=7)
        if peer_rate := session.peer(
            "mpdata_pympdata.py", HEADLINE, PEER_STEPS, iterations, *options, needs="PyMPDATA"
        ):
            session.record("PyMPDATA", peer_rate / 1e6, "M cell-steps/s")
            session.record("Yoke over PyMPDATA", run.rate / peer_rate, "x", least=least)


def shapes(session: Session) -> None:
    rates = []
    for size in (HEADLINE, "1500x90x90", "1000x1000x12", "230x230x230"):
        rates.append(session.yoke(*diagonal(size, STEPS), env=ONE_CORE, runs=1).rate)
        session.record(f"{size}, two iterations, one core", rates[-1] / 1e6, "M cell-steps/s")
    session.record("the fastest of these shapes over the slowest", max(rates) / min(rates), "x", most=1.5)
    for size, steps in (("100x100", 5000), ("2003x1501", 50), ("3000017", 50), ("37x41x29", 1000)):
        rate = session.yoke(*diagonal(size, steps, "--edges=open"), env=ONE_CORE, runs=1).rate
        session.record(f"{size}, open edges, {steps:,} steps, one core", rate / 1e6, "M cell-steps/s")
    rate = session.yoke(*diagonal(HEADLINE, STEPS), env=CORES_ONLY, runs=1).rate
    session.record(f"{HEADLINE}, two iterations, all cores", rate / 1e6, "M cell-steps/s")


def on_gpu(session: Session) -> None:
    for scheme, iterations, least in (("donor cell", 1, 50), ("two iterations", 2, 20)):
        job = diagonal("512x512x512", 1000, f"--iterations={iterations}")
        rate = session.yoke_once(*job, env=GPU_ONLY).rate
        session.record(f"512x512x512, 1,000 steps, {scheme}, GPU", rate / 1e9, "G cell-steps/s", least=least)
    session.mixes(f"{HEADLINE}, 200 steps", *diagonal(HEADLINE, 200, "--repeat=2"), cores=False)

    run = session.yoke_once(*diagonal(HEADLINE, 1, "--iterations=1", "--repeat=3"), env=GPU_ONLY)
    kernel_s = sum(codelet["measured_s"] for codelet in run.report["codelets"] if "mpdata_step" in codelet["name"])
    for what, seconds, published in (
        ("kernel", kernel_s, 0.041),
        ("kernel and read-back", kernel_s + run.report["result"]["fetch_s"], 0.06),
        ("with all transfers", run.compute_s, 0.16),
    ):
        session.record(f"{HEADLINE}, one donor-cell step, GPU: {what} (Tesla C1060: {published} s)", seconds, "s")


def run(session: Session) -> None:
    one_core(session)
    shapes(session)
