"""An input that is cut short, or claims a size that no machine holds, is refused by name before any work."""

import struct

import harness
import jobs


def npy(shape, count=81):
    header = repr({"descr": "<f8", "fortran_order": False, "shape": shape}).encode() + b"\n"
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + struct.pack("<d", 1) * count


def netcdf(rows, columns):
    """A classic file that declares the doubles f(y, x), and holds 81."""

    def named(letter):
        return struct.pack(">I4s", 1, letter)

    dimensions = (
        struct.pack(">2I", 10, 2) + named(b"y") + struct.pack(">I", rows) + named(b"x") + struct.pack(">I", columns)
    )
    variable = (
        struct.pack(">2I", 11, 1)
        + named(b"f")
        + struct.pack(">7I", 2, 0, 1, 0, 0, 6, min(8 * rows * columns, 2**32 - 1))
    )
    header = b"CDF\x01" + bytes(4) + dimensions + bytes(8) + variable
    return header + struct.pack(">I", len(header) + 4) + struct.pack(">d", 1) * 81


def tiff(side):
    """One strip of bytes, of which the file holds 81."""
    tags = {256: side, 257: side, 258: 8, 259: 1, 262: 1, 273: 110, 278: side, 279: min(side * side, 2**32 - 1)}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4) + bytes(range(81))


def cut_in_a_row(sample):
    text = (harness.SAMPLES / sample).read_bytes()
    return text[: text.index(b",", text.index(b"\n", len(text) // 2))]


MARKET = b"%%MatrixMarket matrix coordinate real general\n"
SNAPSHOT = (harness.SAMPLES / "acorn.snap").read_bytes()

# For each name, contents that are cut short, and then any that claim too much.
FILES = {
    "in.npy": (npy((9, 9), 50), npy((10**9, 10**9))),
    "in.mtx": (MARKET + b"9 9 9\n1 1 1\n2 2 1\n", MARKET + b"2000000000 2000000000 3000000000000\n1 1 1\n"),
    "in.nc": (netcdf(12, 12), netcdf(10**9, 10**9)),
    "in.tif": (tiff(20), tiff(10**9)),
    "in.rle": (b"x = 7, y = 3, rule = B3/S23\nbo$3bo$2", b"x = 900000000000, y = 900000000000\nbo$3bo$2o2b3o!\n"),
    "in.snap": (SNAPSHOT[:-9], SNAPSHOT[:48] + struct.pack("<Q", 2**61) + SNAPSHOT[56:]),
    "hubs.txt": (b"3\n0 1 2\n1 0 3\n2 3", b"2000000000\n0 1 2\n"),
    "sobol.txt": (b"d s a m_i\n2 1 0 1\n3 2 1 1",),
    "points.csv": (cut_in_a_row("meuse.csv"),),
    "pairs.csv": (cut_in_a_row("parallel_plate.csv"),),
    "data.csv": (cut_in_a_row("kmenta.csv"),),
}

# Each program's arguments, and the names that it is given for {}.
READERS = (
    ("yoke-2sls", "{} model.txt", "data.csv"),
    ("yoke-gemm", "{0} {0}", "in.npy in.mtx"),
    ("yoke-green", "plates {}", "pairs.csv"),
    ("yoke-isodata", "{}", "in.npy in.tif"),
    ("yoke-krige", "{}", "points.csv"),
    ("yoke-laplc", "apply --field {}", "in.npy in.nc"),
    ("yoke-life", "{}", "in.rle"),
    ("yoke-life", "--resume {}", "in.snap"),
    ("yoke-lu", "solve {0} {0}", "in.npy in.mtx"),
    ("yoke-mcsolve", "{} --inverse", "in.npy in.mtx"),
    ("yoke-meta", "hub {} --hubs 2 --alpha 0.5", "hubs.txt"),
    ("yoke-meta", "hub {0} {0} --hubs 2 --alpha 0.5", "in.npy"),
    ("yoke-mpdata", "--field {} --courant 0.1,0.1 --steps 1", "in.npy in.nc"),
    ("yoke-qmc", "points --dimensions 3 --directions {}", "sobol.txt"),
)


class Inputs(jobs.Test):
    def refuse(self, program, arguments, message):
        """A size beyond a format's limits is bad input, and one beyond the machine's may be a failed run."""
        job = jobs.PROGRAMS[program]
        self.put_old(job.output)
        run = self.assert_harmless(program, *arguments.split(), job.option, job.output, message=message, status=None)
        self.assertIn(run.status, (1, 2))

    def test_files(self):
        (self.folder / "model.txt").write_bytes((harness.SAMPLES / "kmenta.txt").read_bytes())
        for program, arguments, names in READERS:
            for name in names.split():
                for fault, contents in zip(("cut short", "absurd"), FILES[name]):
                    with self.subTest(program, name=name, fault=fault):
                        jobs.require_format(name)
                        (self.folder / name).write_bytes(contents)
                        self.refuse(program, arguments.format(name), f"^{program}: .*{name}")

    def test_absurd_sizes_in_options(self):
        self.each_program(
            lambda program, job: self.refuse(program, job.absurd, "memory|[GT]i?B|limit|at most|from . to")
        )


harness.main()
