"""Stands in for a Yoke program on 4 cores, and reports times from a formula. MOCK names the landscape."""

import math
import os
import sys


def show(answer):
    """As JSON. Importing that module would take most of a run's time."""
    print(str(answer).replace("'", '"'))


def setting(name, default):
    return float(os.environ.get(name) or default)


def default_team():
    untouched = not any(os.environ.get(name) for name in ("YOKE_TILE_FACTOR", "STARPU_NCPU", "YOKE_TEAM"))
    return 2 if landscape == "teamed" and untouched else 1


def seconds(landscape, size):
    tile, cores, team = setting("YOKE_TILE_FACTOR", 1), setting("STARPU_NCPU", 4), setting("YOKE_TEAM", 1)
    if landscape == "bowl":  # least at a factor of 4, and on sqrt(size) cores
        return (size / cores + cores) * (4 / tile + tile / 4) * (1 + team / 2)
    if landscape == "ridge":  # the default is a local optimum, and the best lies behind a rise of 7%
        return {1: 1, 2: 1.07, 4: 0.6}.get(tile, 1.5)
    if landscape == "lucky":  # the first run with a factor of 2 is fast, and no other
        with open("runs") as runs:
            return 0.5 if tile == 2 and runs.read().split().count("2.0") == 1 else 1 + abs(math.log(tile)) / 50
    if landscape == "teamed":  # the default is a team, which any setting puts aside; single threads are faster
        return (1.5 if default_team() == 2 else team) * (1 + abs(math.log(tile)))
    if landscape == "modelled":  # only teams of 4 want larger tiles
        return (4 / tile + tile / 4) / 5 if team == 4 else 1 / tile + tile
    if landscape == "noisy":  # all choices are alike
        with open("runs") as runs:
            return 1 + 0.08 * math.sin(len(runs.readlines()) ** 2)
    if landscape == "picky" and tile > 1:
        sys.exit(2)
    if landscape == "broken" or (landscape == "stuck" and size == 16 and os.read(os.open("pipe", os.O_RDONLY), 1)):
        sys.exit("mock: out of order")
    return {"gpu": 0.5}.get(os.environ.get("YOKE_DEVICES"), 1) / tile / setting("STARPU_NWORKER_PER_CUDA", 1)


landscape = os.environ["MOCK"]
if sys.argv[1] == "--help":
    print("--tuning")
elif sys.argv[1] == "--tuning":
    parameters = {"bowl": ["tile_factor", "cores", "team"], "gpu": ["streams", "devices"]}
    parameters["teamed"] = parameters["modelled"] = parameters["bowl"]
    kind = {"name": os.environ.get("KIND", "plain"), "arguments": "--size {size}", "validate": [9]}
    kind |= {
        "install": [int(size) for size in os.environ["SIZES"].strip("[]").split(",")],
        "parameters": parameters.get(landscape, ["tile_factor"]),
    }
    stamp = {"cores": 4, "gpus": 1, "kernels": os.environ.get("KERNELS", "1")}
    show({"format": 1, "file": "tuning/mock.json", "stamp": stamp, "kinds": [kind]})
else:
    with open("runs", "a") as runs:
        print(setting("YOKE_TILE_FACTOR", 1), file=runs)
    size = int(sys.argv[2])
    names = ("YOKE_TILE_FACTOR", "STARPU_NCPU", "STARPU_NWORKER_PER_CUDA", "YOKE_DEVICES")
    choice = {name: os.environ.get(name, "") for name in names} | {"team": int(setting("YOKE_TEAM", default_team()))}
    worker = {"variant": "cuda" if os.environ.get("YOKE_DEVICES") in ("gpu", "all") else "mic"}
    tile = min(setting("YOKE_TILE_FACTOR", 1), setting("LARGEST_TILE", 8))
    count = int(setting("STARPU_NCPU", 4) + setting("STARPU_NWORKER_PER_CUDA", 1))
    workers = count * [worker | {"threads": choice["team"], "tasks": round(1000 / tile)}]
    times = {"compute_s": seconds(landscape, size), "init_s": setting("START_S", 0)}
    tuning = {"work": size, "predicted_s": 1, "choice": choice}
    show({"time": times, "workers": workers, "tuning": tuning})
