"""A program's --report, as docs/programs.md describes it."""

import dataclasses
import math
import statistics
from typing import Any, cast

LARGEST, MOST_RANKS = 1e30, 1 << 20
NO_REPORT = (KeyError, OverflowError, TypeError, ValueError)


@dataclasses.dataclass(frozen=True)
class Worker:
    rank: int
    name: str
    variant: str
    threads: int
    tasks: int
    work: float
    busy_s: float


@dataclasses.dataclass(frozen=True)
class Codelet:
    name: str
    variant: str
    tasks: int
    measured_s: float
    predicted_s: float


def _number(value: Any) -> float:
    """A number that was not finite is null in a report."""
    if not abs(value or 0) <= LARGEST:
        raise ValueError("no run has such a figure")
    return float(value or 0)


def _read(kind: type, entry: dict[str, Any]) -> Any:
    """Makes a dataclass of texts and numbers."""
    forms = {str: lambda value: str(value or ""), int: lambda value: int(_number(value)), float: _number}
    return kind(*(forms[cast(type, field.type)](entry[field.name]) for field in dataclasses.fields(kind)))


def _read_array(entry: dict[str, Any]) -> dict[str, Any]:
    """An entry of the digest. Only a sketch of finite numbers can be compared."""
    array = {"hash": entry["hash"]}
    if "sketch" in entry and None not in (*entry["sketch"], entry["tolerance"]):
        array |= {"sketch": list(map(float, entry["sketch"])), "tolerance": float(entry["tolerance"])}
        array["shape"] = entry["count"], entry["missing"], len(entry["sketch"])
    return array


class Report:
    """Raises one of NO_REPORT if `data` is no report."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.program = str(data["program"])
        self.ranks = int(data["ranks"])
        self.cpu_isa = str(data["cpu_isa"])
        self.calibrated = bool(data["calibrated"])
        self.times_s = {name: _number(data["time"][name]) for name in ("compute_s", "init_s", "read_s", "write_s")}
        self.compute_s = max(self.times_s["compute_s"], 1e-9)
        self.rate = _number(data["rate"]["value"])
        self.rate_unit = str(data["rate"]["unit"] or "")
        self.bound_s = _number(data["bound_s"])
        self.area_bound_s = _number(data["area_bound_s"])
        self.critical_path_s = _number(data["critical_path_s"])
        self.bytes_transferred = int(_number(data["bytes_transferred"]))
        self.workers: list[Worker] = [_read(Worker, entry) for entry in data["workers"]]
        self.codelets: list[Codelet] = [_read(Codelet, entry) for entry in data["codelets"]]
        self.digest = [_read_array(entry) for entry in data["digest"] or []]
        self.result: Any = data["result"]
        if not 1 <= self.ranks <= MOST_RANKS or any(not 0 <= worker.rank < self.ranks for worker in self.workers):
            raise ValueError("the ranks do not fit the workers")

    @property
    def tasks(self) -> int:
        return sum(worker.tasks for worker in self.workers)

    @property
    def threads(self) -> int:
        return sum(worker.threads for worker in self.workers)

    @property
    def busy_share(self) -> float:
        return statistics.fmean([worker.busy_s for worker in self.workers] or [0]) / self.compute_s

    @property
    def prediction_error(self) -> float:
        """Weighted by time, so that a codelet of microseconds does not decide it."""
        measured_s = sum(codelet.measured_s for codelet in self.codelets)
        return sum(abs(c.predicted_s - c.measured_s) for c in self.codelets) / measured_s if measured_s else 0

    def build(self, variant: str) -> str:
        return self.cpu_isa if variant == "cpu" else variant

    def worker_label(self, worker: Worker) -> str:
        rank = f"rank {worker.rank} " if self.ranks > 1 else ""
        return f"{rank}{worker.name.partition(' (')[0]} ({self.build(worker.variant)})"

    def worker_speeds(self) -> list[float]:
        """A worker that got no task counts as the slowest that did."""
        speeds = [worker.work / worker.busy_s if worker.busy_s else 0 for worker in self.workers]
        slowest = min(filter(None, speeds), default=1)
        return [speed or slowest for speed in speeds]

    def rank_speeds(self) -> list[float]:
        speeds = [0.0] * self.ranks
        for worker, speed in zip(self.workers, self.worker_speeds()):
            speeds[worker.rank] += speed
        return speeds

    def same_answer(self, other: "Report") -> bool:
        """By digest, or by `result` for a program that has none."""
        if not self.digest and not other.digest:
            return _close(self.result, other.result)
        return len(self.digest) == len(other.digest) and all(map(_same_array, self.digest, other.digest))


def _same_array(a: dict[str, Any], b: dict[str, Any]) -> bool:
    if a["hash"] == b["hash"]:
        return True
    if "sketch" not in a or "sketch" not in b:
        return False
    return bool(a["shape"] == b["shape"] and math.dist(a["sketch"], b["sketch"]) <= a["tolerance"])


def _close(a: Any, b: Any) -> bool:
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_close(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_close, a, b))
    return math.isclose(a, b, rel_tol=1e-9) if isinstance(a, float) and isinstance(b, float) else bool(a == b)
