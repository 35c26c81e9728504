"""Jobs for every program, and a test whose folder must come out of a fault as it went in."""

import dataclasses
import math

import harness

PUPPET = harness.TESTS / "programs" / "puppet"


@dataclasses.dataclass
class Jobs:
    small: str  # over in a moment, with results of more than 16 KiB
    large: str  # takes some tens of megabytes
    absurd: str  # fits no machine
    formats: str  # of `option`
    option: str = "-o"

    def writing(self, name):
        return [*self.small.split(), self.option, name]

    @property
    def output(self):
        return "out." + self.formats.split()[0]


PROGRAMS = {
    "yoke-2sls": Jobs("--size 4x8x400", "--size 10x20x1e5", "--size 1000x1000x1e9", "csv", "--save-data"),
    "yoke-gemm": Jobs("--size 70", "--size 1500,20,2000", "--size 1e7", "npy mtx csv"),
    "yoke-green": Jobs(
        "plates --field 150x150 --k 40 --source 0.3",
        "plates --size 1000x1000 --terms 1",
        "plates --size 1e6x1e6",
        "npy csv png",
    ),
    "yoke-isodata": Jobs(
        "--random 700x700x2 --iterations 1", "--random 2000x2000x6 --iterations 1", "--random 1e9x1e9x6", "npy tif png"
    ),
    "yoke-krige": Jobs(
        "--random 900 --size 150x150 --nmax 2",
        "--random 1500 --size 20x20 --nmax all",
        "--random 50 --size 1e6x1e6",
        "npy tif png csv",
    ),
    "yoke-laplc": Jobs(
        "apply --size 150x150", "solve --size 1000x1000 --iterations 2", "solve --size 1e5x1e5x1e5", "npy nc png"
    ),
    "yoke-life": Jobs(
        "--random 0.4 --size 512x512 --generations 2",
        "--random 0.5 --size 16384x16384 --generations 2",
        "--random 0.5 --size 1e8x1e8",
        "rle npy png gif",
    ),
    "yoke-lu": Jobs("solve --size 70 --right-sides 70", "solve --size 1500", "solve --size 1e7", "npy"),
    "yoke-mcsolve": Jobs(
        "--size 2500 --row-entries 3 --chains 32", "--size 20000 --chains 32", "--size 2e9 --row-entries 1000", "npy"
    ),
    "yoke-meta": Jobs(
        "hub --size 40 --iterations 1 --preset grasp",
        "hub --size 1000 --hubs 2 --effort 1",
        "hub --size 1e7",
        "txt",
        "--save-instance",
    ),
    "yoke-mpdata": Jobs(
        "--case diagonal --size 100x100 --steps 2",
        "--case cone --size 1000x1000 --steps 2",
        "--case diagonal --size 1e5x1e5x1e5",
        "npy nc",
    ),
    "yoke-qmc": Jobs(
        "points --dimensions 4 --count 1024",
        "integrate --function F1 --dimensions 8 --count 65536",
        "points --dimensions 1e9",
        "npy csv",
    ),
    "yoke-saxpy": Jobs("--size 1e4", "--size 3e6", "--size 1e13", "npy"),
}


def require_format(name):
    """Skips if the build cannot read and write a file of this name."""
    for extension, feature in ((".tif", "gdal"), (".nc", "netcdf")):
        if name.endswith(extension):
            harness.require(feature)


class Test(harness.Test):
    def each_program(self, check, programs=PROGRAMS):
        for program in programs:
            with self.subTest(program):
                check(program, PROGRAMS[program])

    def put_old(self, *names):
        """Writes the results of an earlier run, and notes all that the folder then holds."""
        for name in names:
            (self.folder / name).write_text("old\n")
        self.before = self.contents()

    def contents(self):
        paths = self.folder.rglob("*")
        return {str(path.relative_to(self.folder)): path.is_file() and path.read_bytes() for path in paths}

    def assert_untouched(self):
        now = self.contents()
        self.assertEqual([name for name in now | self.before if now.get(name) != self.before.get(name)], [])

    def assert_harmless(self, program, *arguments, **expected):
        """assert_fails(), and no file appears or changes."""
        run = self.assert_fails(program, *arguments, timeout_s=60, **expected)
        self.assert_untouched()
        return run

    def assert_same_answer(self, report, expected):
        self.assertEqual(len(report["digest"]), len(expected["digest"]))
        self.assertTrue(expected["digest"])
        for array, wanted in zip(report["digest"], expected["digest"]):
            if array["hash"] != wanted["hash"]:
                self.assertEqual((array["count"], array["missing"]), (wanted["count"], wanted["missing"]))
                self.assertLessEqual(math.dist(array["sketch"], wanted["sketch"]), wanted["tolerance"])
