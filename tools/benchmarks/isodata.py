"""ISODATA beside scikit-learn's k-means. Both read uniform noise, in which many pixels keep changing class."""

import random

from session import CORES_ONLY, ONE_CORE, Session

PROGRAM = "yoke-isodata"
KMEANS = ["--kmeans", "--iterations=15", "--converge=never"]


def job(columns: int, rows: int, bands: int) -> list[str]:
    return [f"--random={columns}x{rows}x{bands}", *KMEANS]


def write_noise(session: Session, columns: int, rows: int, bands: int, bits: int) -> str:
    """An ENVI image, which both GDAL and NumPy read."""
    generator = random.Random(1)
    with open(session.folder / "noise.bil", "wb") as file:
        for _ in range(rows):
            file.write(generator.randbytes(columns * bands * bits // 8))
    fields = {"samples": columns, "lines": rows, "bands": bands, "data type": {8: 1, 16: 12}[bits], "interleave": "bil"}
    (session.folder / "noise.hdr").write_text("ENVI\n" + "".join(f"{key} = {value}\n" for key, value in fields.items()))
    return "noise.bil"


def beside_peer(
    session: Session, shape: tuple[int, int, int], bits: int, classes: int, least: float | None = None
) -> None:
    image = write_noise(session, *shape, bits)
    run = session.yoke(PROGRAM, image, f"--classes={classes}", *KMEANS, env=ONE_CORE, runs=3)
    what = f"{' x '.join(map(str, shape))} of {bits} bits, {classes} classes, one core"
    session.record(f"{what}: compute", 1e3 * run.compute_s, "ms")
    if peer_s := session.peer("isodata_sklearn.py", image, *shape, f"uint{bits}", classes, needs="sklearn"):
        session.record("scikit-learn over Yoke", peer_s / run.compute_s, "x", least=least)


def memory(session: Session) -> None:
    empty = session.yoke_once(PROGRAM, *job(8, 8, 3), env=ONE_CORE)
    run = session.yoke_once(PROGRAM, *job(4000, 4000, 3), env=ONE_CORE)
    session.record(
        "4000 x 4000 x 3: peak memory over image and labels", (run.peak_mb - empty.peak_mb) / 64, "x", most=1.5
    )
    large = ["--random=80000x80000x3", "--iterations=1", "--memory=4G"]
    run = session.yoke_once(PROGRAM, *large, env=CORES_ONLY)
    session.record("80,000 x 80,000 x 3, one iteration under --memory 4G", run.wall_s, "s")
    session.record("its peak memory", run.peak_mb - empty.peak_mb, "MB", most=4295)


def ranks(session: Session) -> None:
    one = session.yoke(PROGRAM, *job(4000, 4000, 3), env={**CORES_ONLY, "STARPU_NCPU": "2"})
    two = session.yoke(PROGRAM, *job(4000, 4000, 3), env=ONE_CORE, ranks=2)
    session.record("two ranks of one core, of one rank of two", 100 * one.compute_s / two.compute_s, "%", least=80)


def on_gpu(session: Session) -> None:
    alone = session.mixes("10,000 x 10,000 x 3", PROGRAM, *job(10000, 10000, 3), "--repeat=5")["GPU"]
    session.record("10,000 x 10,000 x 3 on the GPU: compute", 1e3 * alone.compute_s, "ms", most=50)
    session.mixes("7,001 x 6,007 x 7 of 16 bits", PROGRAM, *job(7001, 6007, 7), "--type=uint16", "--repeat=3")


def run(session: Session) -> None:
    beside_peer(session, (4000, 4000, 3), 8, 15, least=15)
    beside_peer(session, (4000, 4000, 7), 16, 15, least=8)
    beside_peer(session, (349, 352, 6), 8, 15)
    beside_peer(session, (511, 307, 224), 16, 20)
    beside_peer(session, (1201, 903, 4), 16, 100)
    ranks(session)
    memory(session)
