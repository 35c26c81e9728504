"""The launch parameters, and the values that a search may give them."""

import dataclasses
import itertools
import math
from collections.abc import Iterator

Value = float | str

VARIABLES = {
    "tile_factor": "YOKE_TILE_FACTOR",
    "fuse_factor": "YOKE_FUSE_FACTOR",
    "cores": "STARPU_NCPU",
    "team": "YOKE_TEAM",
    "streams": "STARPU_NWORKER_PER_CUDA",
    "devices": "YOKE_DEVICES",
}

# The parameters to set, in the order of the axes. Setting any puts a program's own default team aside.
Choice = tuple[tuple[str, Value], ...]
DEFAULT: Choice = ()


def described(choice: Choice) -> str:
    return ", ".join(f"{name} {value}" for name, value in choice) or "default"


@dataclasses.dataclass(frozen=True)
class Axis:
    name: str
    values: tuple[Value, ...]  # numbers rise; words have no order
    default: Value
    stride: int = 1  # the places between two values that differ by a factor of about two

    @property
    def ordered(self) -> bool:
        return not isinstance(self.default, str)

    def value_in(self, choice: Choice) -> Value:
        return dict(choice).get(self.name, self.default)


def _factors(octaves: int, stride: int) -> tuple[float, ...]:
    return tuple(round(2 ** (step / stride), 3) for step in range(-octaves * stride, octaves * stride + 1))


class Space:
    """The choices for a job with these `parameters` on so many cores, which by default forms teams of `team`."""

    def __init__(self, parameters: list[str], cores: int, team: int, gpus: bool) -> None:
        counts = sorted({-(-cores // 2**halvings) for halvings in range(cores.bit_length() + 1)})
        axes = [
            Axis("tile_factor", _factors(3, 2), 1, stride=2),
            Axis("fuse_factor", _factors(2, 1), 1),
            Axis("cores", tuple(counts), cores),
            Axis("team", tuple(size for size in range(1, cores + 1) if cores % size == 0), team),
        ]
        if gpus:
            axes += [Axis("streams", (1, 2, 4), 1), Axis("devices", ("auto", "cpu", "gpu", "all"), "auto")]
        self.cores, self.team = cores, team
        self.axes = [axis for axis in axes if axis.name in parameters and len(axis.values) > 1]

    def moved(self, choice: Choice, **changes: Value) -> Choice:
        """Other workers take the largest team that they can make of the present one."""
        values = {axis.name: changes.get(axis.name, axis.value_in(choice)) for axis in self.axes}
        if "team" in values and "team" not in changes:
            cores = 1 if values.get("devices") == "gpu" else int(values.get("cores", self.cores))
            values["team"] = math.gcd(int(values["team"]), cores)
        departing = {axis.name for axis in self.axes if values[axis.name] != axis.default}
        if departing and self.team > 1:
            departing.add("team")
        return tuple((name, value) for name, value in values.items() if name in departing)

    def adopted(self, choice: Choice) -> Choice:
        """What sets the same values here as a choice for another size did."""
        own = self.moved(DEFAULT, **{"team": 1, **dict(choice)}) if choice else DEFAULT
        return own if self.allows(own) else DEFAULT

    def allows(self, choice: Choice) -> bool:
        """Teams fill the cores, and nothing is set for workers that are not started."""
        values = dict(choice)
        devices, team = values.get("devices"), int(values.get("team", 1))
        if devices == "gpu":
            return "cores" not in values and team == 1
        return int(values.get("cores", self.cores)) % team == 0 and not (devices == "cpu" and "streams" in values)

    def everything(self) -> list[Choice]:
        names = [axis.name for axis in self.axes]
        rows = itertools.product(*(axis.values for axis in self.axes))
        return list(filter(self.allows, (self.moved(DEFAULT, **dict(zip(names, row))) for row in rows)))

    def along(self, choice: Choice, axis: Axis) -> list[Choice]:
        """The choices that differ from this one on the axis alone, itself included."""
        return list(filter(self.allows, (self.moved(choice, **{axis.name: value}) for value in axis.values)))

    def rays(self, choice: Choice, fine: bool = False) -> Iterator[list[Choice]]:
        """For each direction, the choices that lie that way, the nearest first."""
        for axis in self.axes:
            line = self.along(choice, axis)
            here, stride = line.index(choice), 1 if fine else axis.stride
            if axis.ordered:
                yield from filter(None, (line[here::stride][1:], line[here::-stride][1:]))
            else:
                yield from ([other] for other in line if other != choice)
