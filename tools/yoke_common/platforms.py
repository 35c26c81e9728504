"""Platform files, which describe a machine to simulate. docs/simulate.md has the format."""

import difflib
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from yoke_common.programs import Invalid

FORMAT = 1
FILE = "platform.txt"
MODELS = Path("codelets/45")
MOST_NODES, MOST_CORES, MOST_GPUS = 4096, 256, 8  # the last two are those of the simulation's StarPU
MOST_BYTES = 1 << 16

PREFIXES = {"k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "Ki": 2.0**10, "Mi": 2.0**20, "Gi": 2.0**30, "Ti": 2.0**40}
BYTES = {f"{prefix}B": size for prefix, size in PREFIXES.items()}
RATES = {f"{unit}/s": size for unit, size in BYTES.items()} | {f"{p}bit/s": PREFIXES[p] / 8 for p in "kMGT"}
TIMES = {"ns": 1e-9, "us": 1e-6, "\N{GREEK SMALL LETTER MU}s": 1e-6, "ms": 1e-3, "s": 1.0}

KEYS = ["format", "measured", "assumed", "nodes", "cores", "mic workers", "cpu kernels", "processor", "models"]
KEYS += ["gpus", "gpu", "gpu speed", "gpu memory", "bus bandwidth", "bus latency"]
KEYS += ["network bandwidth", "network latency"]


@dataclass(frozen=True)
class Link:
    bytes_per_s: float  # each way
    latency_s: float


@dataclass(frozen=True)
class Gpus:
    count: int
    hardware: str  # as in the names of model files
    speed_in_cores: float | None  # None: it has measured models
    memory_bytes: int
    bus: Link


@dataclass(frozen=True)
class Platform:
    name: str
    path: Path
    measured: str
    assumed: str
    nodes: int
    cores: int
    mic_workers: int
    cpu_kernels: str
    processor: str  # as in the names of model files
    models: Path
    gpus: Gpus | None
    network: Link | None

    @property
    def gpu_count(self) -> int:
        return self.gpus.count if self.gpus else 0

    @property
    def assumptions(self) -> str:
        """Names an assumed GPU even where the file's own words do not."""
        speed = self.gpus and self.gpus.speed_in_cores
        gpu = f"a GPU is as fast as {speed:g} cores on every task" if speed else ""
        return "; ".join(filter(None, [gpu, self.assumed]))

    def share(self, ranks_per_node: int) -> "Platform":
        """With only the workers that each rank of a node gets."""
        gpus = self.gpu_count // ranks_per_node
        return replace(
            self,
            cores=self.cores // ranks_per_node,
            mic_workers=self.mic_workers // ranks_per_node,
            gpus=replace(self.gpus, count=gpus) if self.gpus and gpus else None,
        )


class Entries:
    """The lines of a file, by key."""

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.lines: dict[str, int] = {}
        self.values: dict[str, str] = {}
        for number, line in enumerate(text.split("\n"), 1):
            line = re.sub(r"(^|\s)#.*", "", line).strip()
            if line:
                self.add(number, line)
        if not self.values:
            raise Invalid(f"{path}: is empty, so it describes no platform")
        if self.count("format", 1, 1 << 30) > FORMAT:
            raise self.refusal("format", f"this Yoke reads formats up to {FORMAT}, so a newer one is needed")
        for key, number in self.lines.items():
            if key not in KEYS:
                close = difflib.get_close_matches(key, KEYS, 1)
                remedy = f'did you mean "{close[0]}"?' if close else f"the keys are {', '.join(KEYS)}"
                raise Invalid(f'{path}:{number}: "{key}" is not a key; {remedy}')

    def add(self, number: int, line: str) -> None:
        parts = re.fullmatch(r"([^:=]+)[:=](.*)", line)
        if not parts or re.search(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]", line):
            raise Invalid(f'{self.path}:{number}: {line[:40]!r} is not a key and a value, such as "cores: 16"')
        key = " ".join(parts[1].lower().replace("_", " ").split())
        if key in self.lines:
            raise Invalid(f'{self.path}:{number}: "{key}" was given on line {self.lines[key]}; keep one of them')
        self.lines[key], self.values[key] = number, re.sub(r'^"([^"]*)"$', r"\1", parts[2].strip())

    def refusal(self, key: str, cause: str) -> Invalid:
        return Invalid(f'{self.path}:{self.lines[key]}: {key} is "{self.values[key]}"; {cause}')

    def text(self, key: str, example: str) -> str:
        if key not in self.values:
            raise Invalid(f'{self.path}: "{key}" is missing; add a line such as "{key}: {example}"')
        return self.values[key]

    def count(self, key: str, least: int, most: int, default: int | None = None) -> int:
        if default is not None and key not in self.values:
            return default
        text = self.text(key, str(least))
        if not re.fullmatch("[0-9]{1,12}", text) or not least <= int(text) <= most:
            raise self.refusal(key, f"it takes a whole number from {least} to {most}")
        return int(text)

    def quantity(self, key: str, units: dict[str, float], example: str) -> float:
        parts = re.fullmatch(r"([0-9]*[.,]?[0-9]+(?:[eE][-+]?[0-9]{1,2})?)\s*(\S+)", self.text(key, example))
        if parts and re.fullmatch("[1-9][0-9]{0,2},[0-9]{3}", parts[1]):
            raise self.refusal(key, "its comma may mark decimals or thousands, so write it without one")
        if parts and re.fullmatch("(?i:[kmgt]i?)b(/s)?", parts[2]):
            raise self.refusal(key, f'its b may mean bits or bytes, so write "bit" or "B", as in {example}')
        sizes = [size for unit, size in units.items() if parts and unit.casefold() == parts[2].casefold()]
        number = float(parts[1].replace(",", ".")) if parts else 0
        if not sizes or not 1e-12 <= number * sizes[0] <= 1e18:
            raise self.refusal(key, f"it takes a positive number and a unit ({', '.join(units)}), such as {example}")
        return number * sizes[0]

    def link(self, name: str) -> Link:
        bytes_per_s = self.quantity(f"{name} bandwidth", RATES, "12.5 GB/s")
        return Link(bytes_per_s, self.quantity(f"{name} latency", TIMES, "2 us"))

    def hardware(self, key: str, models: Path, builds: tuple[str, ...]) -> str:
        """A model file is CODELET_BUILD.HARDWARE. The key may be left out where there is no choice."""
        files = (path.name.partition(".") for path in (models / MODELS).glob("yoke_*"))
        names = sorted({name for model, _, name in files if model.endswith(builds)})
        if not names:
            remedy = 'assume a speed, as in "gpu speed: 20 cores"' if key == "gpu" else "run yoke-calibrate --export"
            raise Invalid(f"{self.path}: {models} has no models of a {key}; {remedy}")
        name = self.values.get(key, names[0]) if len(names) == 1 else self.text(key, names[0])
        if name not in names:
            raise self.refusal(key, f"{models} has models of {', '.join(names)}")
        return name


def as_text(values: dict[str, object]) -> str:
    return "".join(f"{key + ':':<19}{value}\n" for key, value in {"format": FORMAT, **values}.items())


def shipped() -> dict[str, Path]:
    package = Path(__file__).resolve().parents[1]
    folder = (
        os.environ.get("YOKE_PERFMODELS") or (package.parent if package.name == "tools" else package) / "perfmodels"
    )
    return {path.parent.name: path for path in sorted(Path(folder).glob(f"*/{FILE}"))}


def read_models(entries: Entries) -> Path:
    """A folder relative to the file, or else that of a shipped platform."""
    name = entries.values.get("models", ".")
    folders = [entries.path.parent / name, *(path.parent for key, path in shipped().items() if key == name)]
    for folder in folders:
        if (folder / MODELS).is_dir():
            return folder.resolve()
    entries.text("models", "epyc-zen5")
    raise entries.refusal("models", "it takes a folder that yoke-calibrate --export wrote, or a shipped one's name")


def read_gpus(entries: Entries, models: Path) -> Gpus | None:
    count = entries.count("gpus", 0, MOST_GPUS, default=0)
    if not count:
        return None
    if "gpu speed" not in entries.values:
        hardware, speed = entries.hardware("gpu", models, ("_cuda",)), None
    elif "gpu" in entries.values:
        raise entries.refusal("gpu speed", f"line {entries.lines['gpu']} names a measured GPU, so keep one of them")
    else:
        hardware, speed = "assumed", entries.quantity("gpu speed", {"cores": 1, "core": 1}, "20 cores")
    return Gpus(count, hardware, speed, int(entries.quantity("gpu memory", BYTES, "80 GiB")), entries.link("bus"))


def read(path: Path) -> Platform:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise Invalid(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise Invalid(f"{path}: is not UTF-8 text; save it as that") from None
    if len(text) > MOST_BYTES:
        raise Invalid(f"{path}: is over {MOST_BYTES >> 10} KiB, which no platform is")
    entries = Entries(path, text)
    nodes = entries.count("nodes", 1, MOST_NODES, default=1)
    cores = entries.count("cores", 1, MOST_CORES)
    cpu_kernels = entries.values.get("cpu kernels", "avx2").lower()
    if cpu_kernels not in ("generic", "avx2"):
        raise entries.refusal("cpu kernels", "it takes generic or avx2")
    models = read_models(entries)
    has_network = nodes > 1 or any(key.startswith("network") for key in entries.values)
    return Platform(
        name=path.resolve().parent.name if path.name == FILE else path.stem,
        path=path.resolve(),
        measured=entries.values.get("measured", ""),
        assumed=entries.values.get("assumed", ""),
        nodes=nodes,
        cores=cores,
        mic_workers=entries.count("mic workers", 0, cores, default=0),
        cpu_kernels=cpu_kernels,
        processor=entries.hardware("processor", models, ("_generic", "_avx2", "_mic")),
        models=models,
        gpus=read_gpus(entries, models),
        network=entries.link("network") if has_network else None,
    )


def find(name: str) -> Platform:
    """By the path of its file or folder, or by a shipped one's name."""
    for path in (Path(name, FILE), Path(name), shipped().get(name)):
        if path and os.path.isfile(path):
            return read(path)
    raise Invalid(f"there is no platform {name}; give a platform file, its folder, or one of: {', '.join(shipped())}")
