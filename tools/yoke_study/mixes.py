"""Worker mixes and programming models, as the variables that select them."""

import dataclasses
import os
import re
from pathlib import Path

from yoke_common.platforms import Platform
from yoke_common.programs import Invalid

Environment = dict[str, str]

KINDS = ("mic", "cpu", "avx2", "generic", "cuda", "opencl")
MODELS = ("mpi-cpu", "mpi-gpu", "mpi-mic", "mpi-mic-openmp", "mpi-offload", "all")


@dataclasses.dataclass(frozen=True)
class Mix:
    name: str = ""  # empty: whatever the environment says
    default_ranks: int = 1

    def environment(self, ranks: int, platform: Platform | None) -> Environment:
        """An empty value unsets the variable."""
        if not self.name:
            return {}
        cleared = dict.fromkeys(_variables("1"), "") | {"STARPU_NCPUS": "", "YOKE_CPU_ISA": ""}
        if self.name == "all":
            return cleared
        if self.name == "mpi-mic-openmp":
            cores = platform.cores // -(-ranks // platform.nodes) if platform else _cores() // ranks
            team = str(max(1, cores))
            return cleared | _variables(team) | {"YOKE_TEAM": team}
        one_worker = {"mpi-cpu": "1cpu", "mpi-gpu": "1cuda", "mpi-mic": "1mic", "mpi-offload": "1opencl"}
        if self.name in one_worker:
            return cleared | _variables(one_worker[self.name]) | {"YOKE_TEAM": ""}
        return cleared | _variables(self.name)


def workers(text: str, platform: Platform | None) -> Mix:
    """A mix such as 4, 1mic+1generic or all. Without a text, it is whatever the environment says."""
    if text not in ("", "all"):
        _variables(text)
    return Mix(text, platform.nodes if platform else 1)


def model(name: str, platform: Platform | None) -> Mix:
    """A programming model, with the ranks that fill the platform, or else this node."""
    if name not in MODELS:
        raise Invalid(f'--models has "{name}"; the models are {", ".join(MODELS)}')
    if platform:
        nodes, cores, mics, gpus = platform.nodes, platform.cores, platform.mic_workers, platform.gpu_count
    else:
        nodes, cores, mics, gpus = 1, _cores(), _cores(), len(list(Path("/dev").glob("nvidia[0-9]*")))
    ranks_per_node = {"mpi-cpu": cores, "mpi-mic": mics, "mpi-gpu": gpus, "mpi-offload": gpus}.get(name, 1)
    return Mix(name, nodes * max(1, ranks_per_node))


def _cores() -> int:
    """Hardware threads of one core count once, as they do for StarPU."""
    lists = [Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list") for cpu in os.sched_getaffinity(0)]
    return len({path.read_text() if path.exists() else path for path in lists})


def _counts(text: str) -> dict[str, int]:
    counts: dict[str, int] = {}
    for term in text.split("+"):
        match = re.fullmatch(f"([1-9][0-9]{{0,3}})({'|'.join(KINDS)})?", term)
        if not match:
            raise Invalid(f'--workers has "{text}"; write a mix as 4 or 1mic+1generic, with {", ".join(KINDS)}')
        kind = match[2] or "cores"
        counts[kind] = counts.get(kind, 0) + int(match[1])
    plain = counts.keys() & {"cores", "cpu", "avx2", "generic"}
    if len(plain) > 1 or {"cores", "mic"} <= counts.keys():
        raise Invalid(f'--workers has "{text}"; give the cores as one number, or as mic and one other kind')
    return counts


def _variables(text: str) -> Environment:
    counts = _counts(text)
    cuda, opencl = counts.pop("cuda", 0), counts.pop("opencl", 0)
    variables = {
        "STARPU_NCPU": str(sum(counts.values())),
        "STARPU_NCUDA": str(cuda),
        "STARPU_NOPENCL": str(opencl),
        "YOKE_NMIC": "" if "cores" in counts else str(counts.get("mic", 0)),
    }
    for isa in counts.keys() & {"avx2", "generic"}:
        variables["YOKE_CPU_ISA"] = isa
    if opencl:
        variables["STARPU_OPENCL_ON_CPUS"] = os.environ.get("STARPU_OPENCL_ON_CPUS", "1")
    return variables
