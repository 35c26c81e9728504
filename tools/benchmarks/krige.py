"""Kriging beside gstat and PyKrige, which read the same points."""

import math
import random

from session import ONE_CORE, Session

MODEL = ["--model=sph", "--nugget=0.01", "--psill=1", "--range=200"]


def write_points(session: Session, count: int, columns: int, rows: int) -> str:
    generator = random.Random(1)
    with open(session.folder / "points.csv", "w") as file:
        print("x,y,z", file=file)
        for _ in range(count):
            x, y = generator.uniform(0, columns), generator.uniform(0, rows)
            print(x, y, math.sin(x / 100) + math.cos(y / 70) + generator.gauss(0, 0.1), sep=",", file=file)
    return "points.csv"


def beside_peers(session: Session) -> float:
    """Returns Yoke's rate."""
    points = write_points(session, 9817, 1440, 720)
    gdal = "gdal" in session.run([session.prefix / "bin/yoke-krige", "--version"]).stdout.split()
    output = "map.tif" if gdal else "map.npy"
    grid = ["--extent=0,0,1440,720", "--size=1440x720"]
    run = session.yoke("yoke-krige", points, *grid, *MODEL, "-o", output, env=ONE_CORE)
    session.record("9,817 points to 1440 x 720, 10 neighbours, one core: compute", 1e3 * run.compute_s, "ms")
    session.record(f"whole process, from CSV to {output}", 1e3 * run.wall_s, "ms")
    if gstat_s := session.peer("krige_gstat.R", points, 1440, 720, 10, needs="gstat"):
        session.record("gstat's krige() alone", gstat_s, "s")
        session.record("gstat over Yoke's compute", gstat_s / run.compute_s, "x", least=30)
        session.record("gstat over Yoke's whole process", gstat_s / run.wall_s, "x", least=10)
    if pykrige_s := session.peer("krige_pykrige.py", points, 1440, 720, 10, needs="pykrige"):
        session.record("PyKrige over Yoke's compute", pykrige_s / run.compute_s, "x")
    return run.rate


def other_shapes(session: Session) -> None:
    for count, columns, rows, neighbours in ((3001, 333, 217, "50"), (200000, 301, 199, "10"), (1000, 201, 151, "all")):
        points = write_points(session, count, columns, rows)
        grid = [f"--extent=0,0,{columns},{rows}", f"--size={columns}x{rows}"]
        run = session.yoke("yoke-krige", points, *grid, *MODEL, "--nmax", neighbours, env=ONE_CORE, runs=3)
        what = f"{count:,} points to {columns} x {rows}, {neighbours} neighbours, one core"
        if gstat_s := session.peer("krige_gstat.R", points, columns, rows, neighbours, needs="gstat"):
            session.record(f"{what}: gstat over Yoke's {1e3 * run.compute_s:.0f} ms", gstat_s / run.compute_s, "x")


def clustered(session: Session, usual_rate: float) -> None:
    empty = session.yoke_once("yoke-krige", "--random=20", "--size=2x2", *MODEL, env=ONE_CORE)
    job = ["--random=1000000", "--clustered", "--size=4000x4000", *MODEL]
    run = session.yoke("yoke-krige", *job, env=ONE_CORE, runs=3)
    session.record("a million clustered points to 4000 x 4000, one core: compute", run.compute_s, "s")
    session.record("its cell rate, of the first case's", 100 * run.rate / usual_rate, "%", least=25)
    session.record("its peak memory", run.peak_mb - empty.peak_mb, "MB", most=1000)


def on_gpu(session: Session) -> None:
    job = ["--random=2191,4596,6941,9817", "--size=1440x720", *MODEL, "--repeat=9"]
    alone = session.mixes("four sets of points to 1440 x 720", "yoke-krige", *job)["GPU"]
    session.record("the four on the GPU: compute", 1e3 * alone.compute_s, "ms", most=25)
    job = ["--random=100000", "--size=2003x1999", "--nmax=32", *MODEL, "--repeat=3"]
    session.mixes("100,000 points to 2,003 x 1,999, 32 neighbours", "yoke-krige", *job)


def run(session: Session) -> None:
    usual_rate = beside_peers(session)
    clustered(session, usual_rate)
    other_shapes(session)
