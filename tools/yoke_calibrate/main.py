"""yoke-calibrate: measures the programs' models on every variant, and moves models between machines.

The programs name their own runs, and yoke-info judges the models, so this knows neither algorithms nor file formats.
"""

import argparse
import json
import os
import shlex
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from yoke_common import platforms
from yoke_common.platforms import MODELS
from yoke_common.programs import (
    SELF,
    Failure,
    Invalid,
    Survey,
    answer_to,
    conduct,
    counted,
    find_program,
    installed_programs,
    model_directory,
    note,
    output_of,
    refuse_crowding,
    take_survey,
)

DESCRIPTION = "machine.txt"
RECORD = "calibration.txt"  # in the user's model directory: the command that measured them last
REPEATS = 3
NETWORK_HINT = """
# For a cluster of these, raise the nodes and state a network:
# assumed:           equal nodes, and the network
# network bandwidth: 100 Gbit/s
# network latency:   2 us
"""

HOST_ONLY = {"STARPU_NCUDA": "0", "STARPU_NOPENCL": "0"}
# With one kind of worker, every task runs on it, whatever the scheduler thinks.
SETTINGS = {
    "generic": {**HOST_ONLY, "YOKE_NMIC": "0", "YOKE_CPU_ISA": "generic"},
    "avx2": {**HOST_ONLY, "YOKE_NMIC": "0", "YOKE_CPU_ISA": "avx2"},
    "mic": HOST_ONLY,
    "cuda": {"STARPU_NCPU": "0", "STARPU_NOPENCL": "0"},
    "opencl": {"STARPU_NCPU": "0", "STARPU_NCUDA": "0"},
}
# These change what is measured, so they belong to the command.
RECORDED = ("STARPU_NCPU", "STARPU_NCUDA", "STARPU_NOPENCL", "STARPU_OPENCL_ON_CPUS", "YOKE_TEAM")


def own_models(survey: Survey, *states: str) -> list[Path]:
    return [Path(model["path"]) for model in survey["models"] if not model["seed"] and model["state"] in states]


# ---- Calibrating ----


def runs_of(program: Path) -> list[list[str]]:
    return [shlex.split(line) for line in answer_to(program, "--calibration").splitlines() if line.strip()]


def named_program(name: str) -> tuple[Path, list[list[str]]]:
    program = find_program(name)
    runs = runs_of(program)
    if not runs:
        raise Invalid(f"{name} names no calibration runs; a Yoke program lists them in its command's .calibration")
    return program, runs


def measure(program: Path, runs: list[list[str]], kernels: str) -> str:
    """Returns a line about what ran."""
    start_s = time.monotonic()
    codelets = set()
    for arguments in runs:
        common = ["--quiet", "--repeat", str(REPEATS), "--report", "-"]
        untuned = SETTINGS[kernels] | {"YOKE_TUNING": "off"}
        report = json.loads(output_of(program, *arguments, *common, settings=untuned))
        # A job may form teams by itself, while larger ones and those on several ranks need single threads' models.
        if not os.environ.get("YOKE_TEAM") and any(worker["threads"] > 1 for worker in report["workers"]):
            output_of(program, *arguments, *common, settings=untuned | {"YOKE_TEAM": "1"})
        for codelet in report["codelets"]:
            variant = report["cpu_isa"] if codelet["variant"] == "cpu" else codelet["variant"]
            if variant == kernels and codelet["tasks"] > 0:
                codelets.add(codelet["name"])
    return f"{program.name:<16}{kernels:<9}{counted(len(codelets), 'codelet'):<12}{time.monotonic() - start_s:5.1f} s"


def kernels_to_measure(survey: Survey) -> list[str]:
    refuse_crowding(survey)
    has_cores = any(worker["variant"] in ("cpu", "mic") for worker in survey["workers"])
    return [kernels for kernels in survey["kernels"] if has_cores or kernels in ("cuda", "opencl")]


def calibrate(names: list[str]) -> None:
    """A program that fails does not keep the others from their turn."""
    programs = dict(map(named_program, names)) if names else installed_programs(runs_of)
    survey = take_survey()
    directory, all_kernels = model_directory(survey), kernels_to_measure(survey)
    failures = 0
    for program, runs in programs.items():
        for kernels in all_kernels:
            try:
                print(measure(program, runs, kernels), flush=True)
            except (Failure, json.JSONDecodeError) as failure:
                note(f"{program.name} failed on {kernels}: {failure}")
                failures += 1
    if failures:
        raise Failure(f"{counted(failures, 'calibration')} failed")

    variables = [f"{name}={os.environ[name]}" for name in RECORDED if os.environ.get(name)]
    command = shlex.join([*variables, SELF.name, *(Path(name).name for name in names)])
    (directory / RECORD).write_text(f"{survey['kernel_version']} {command}\n")
    survey = take_survey()
    for useless in [] if names else own_models(survey, "stale", "damaged"):
        useless.unlink(missing_ok=True)
    print(f"{counted(len(own_models(survey, 'current', 'external')), 'model')} in {directory}")


# ---- Moving ----


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yields a new model directory, which takes the place of `target` only if all went well. Runs skip dot names."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".yoke-") as folder:
        new, old = Path(folder, "new"), Path(folder, "old")
        (new / MODELS).mkdir(parents=True)
        yield new
        try:
            if target.exists():
                target.rename(old)
            new.rename(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)


def measuring_command(survey: Survey) -> str:
    record = Path(survey["model_directory"], RECORD)
    version, _, command = (record.read_text() if record.exists() else "").strip().partition(" ")
    return command if version == survey["kernel_version"] else "none; ordinary runs measured these models"


def describe_machine(survey: Survey) -> str:
    node = survey["nodes"][0]
    devices = sorted({worker["hardware"] for worker in survey["workers"] if worker["variant"] in ("cuda", "opencl")})
    lines = {
        "processor": f"{node['processor']} ({node['isa']})",
        "topology": ", ".join(
            counted(node[key], key[:-1].replace("_", " ").replace("numa", "NUMA"))
            for key in ("packages", "numa_nodes", "cores", "hardware_threads")
        ),
        "memory": f"{node['memory_bytes'] / 2**30:.1f} GiB",
        "devices": ", ".join(devices) or "none",
        "Yoke": f"{survey['version']}, kernel version {survey['kernel_version']}",
        "command": measuring_command(survey),
    }
    return "".join(f"{name + ':':<11}{text}\n" for name, text in lines.items())


def describe_platform(survey: Survey, models: list[Path]) -> str:
    """Of the workers that a long job gets, as far as they have models. A simulation has no OpenCL."""
    builds = {model.stem.rpartition("_")[2] for model in models}
    cores = sum(worker["threads"] for worker in survey["workers"] if worker["variant"] in ("cpu", "mic"))
    gpus = [worker for worker in survey["workers"] if worker["variant"] == "cuda" and "cuda" in builds]
    devices = {worker["name"].partition(" (")[0].partition(".")[0]: worker["device"] for worker in gpus}  # by streams
    cores = max(1, min(cores, platforms.MOST_CORES))
    values: dict[str, object] = {
        "measured": f"the time of each task{', and the bus' if devices else ''}, on {survey['nodes'][0]['processor']}",
        "nodes": 1,
        "cores": cores,
        "mic workers": cores if "mic" in builds else 0,
        "cpu kernels": "avx2" if "avx2" in survey["kernels"] else "generic",
    }
    if devices:
        values |= {
            "gpus": min(len(devices), platforms.MOST_GPUS),
            "gpu memory": f"{min(device['memory_bytes'] for device in devices.values()) / 2**30:.4g} GiB",
            "bus bandwidth": f"{min(device['bus_bytes_per_s'] for device in devices.values()) / 1e9:.4g} GB/s",
            "bus latency": f"{max(device['bus_latency_s'] for device in devices.values()) * 1e6:.4g} us",
        }
    return platforms.as_text(values) + NETWORK_HINT


def write_platform(text: str, earlier: Path, new: Path) -> None:
    """Users add to a platform what cannot be measured, so an earlier one stays."""
    if not earlier.is_file():
        new.write_text(text)
        return
    shutil.copyfile(earlier, new)
    if earlier.read_bytes() != text.encode():
        note(f"note: {earlier} is kept as it was; delete it and export again for one of today's machine")


def is_replaceable(target: Path) -> bool:
    """Whether it is missing, empty or an earlier export. StarPU's tools add bus and debug."""
    if not target.is_dir():
        return not target.exists()
    names = set(os.listdir(target))
    return not names or (
        DESCRIPTION in names and names <= {DESCRIPTION, platforms.FILE, MODELS.parts[0], "bus", "debug"}
    )


def export(target: Path, external_before: dict[Path, int] | None) -> None:
    """A model of a user's own kernels is known to be current only if it has changed since `external_before`."""
    survey = take_survey()
    models = own_models(survey, "current")
    if external_before is not None:
        models += [path for path, stamp in external_stamps(survey).items() if stamp != external_before.get(path)]
    if not models:
        raise Invalid("there is no current model to export; run yoke-calibrate first")
    with replacing(target.resolve()) as new:
        for model in models:
            shutil.copyfile(model, new / MODELS / model.name)
        (new / DESCRIPTION).write_text(describe_machine(survey))
        write_platform(describe_platform(survey, models), target / platforms.FILE, new / platforms.FILE)
    print(f"{counted(len(models), 'model')} exported to {target}")


def external_stamps(survey: Survey) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in own_models(survey, "external")}


def bring_in(source: Path) -> None:
    survey = take_survey("--models", str(source))
    damaged = own_models(survey, "damaged")
    if damaged:
        raise Invalid(f"{damaged[0]} is damaged; nothing was imported")
    if not survey["models"]:
        raise Invalid(f"{source / MODELS} has no models; give a directory that --export wrote")
    target = model_directory(take_survey()) / "imported" / (source.resolve().name.lstrip(".") or "machine")
    with replacing(target) as new:
        for model in survey["models"]:
            name = MODELS / Path(model["path"]).name
            shutil.copyfile(source / name, new / name)
        if (source / DESCRIPTION).is_file():
            shutil.copyfile(source / DESCRIPTION, new / DESCRIPTION)
    print(f"{counted(len(survey['models']), 'model')} imported to {target}")
    foreign = len(own_models(survey, "other-hardware"))
    if foreign:
        note(f"note: {foreign} of them will serve only on other hardware than this machine's")


# ---- The command line ----

PURPOSE = """\
Measures the models of Yoke programs on every variant that this machine has.
PROGRAM is a name such as krige, or the path of your own program. The default
is all installed programs, or none with --export or --import."""
EXAMPLES = """\
  yoke-calibrate
  yoke-calibrate krige ./my-program --export my-cluster
  yoke-calibrate --import my-cluster
"""


def add_options(options: Any) -> None:
    options.add_argument("--export", type=Path, metavar="DIR", help="Write this machine's models and platform to DIR")
    options.add_argument("--import", type=Path, metavar="DIR", dest="source", help="Let DIR's models seed later runs")


def run(request: argparse.Namespace) -> None:
    if request.export and not is_replaceable(request.export):
        raise Invalid(f"{request.export} exists and is not an earlier export; name a new directory")
    if request.source:
        bring_in(request.source)
    before = external_stamps(take_survey()) if request.export and request.programs else None
    if request.programs or not (request.export or request.source):
        calibrate(request.programs)
    if request.export:
        export(request.export, before)


def main(_version: str) -> NoReturn:
    conduct(PURPOSE, EXAMPLES, add_options, run)
