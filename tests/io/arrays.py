"""Every program that reads .npy files gives the same answer for each type, byte order, order of axes and version."""

import itertools
import math
import struct

import harness

TYPES = {"b1": "?", "i1": "b", "u1": "B", "i2": "h", "u2": "H", "i4": "i", "u4": "I", "i8": "q", "u8": "Q"}
TYPES |= {"f2": "e", "f4": "f", "f8": "d"}
PLAIN = ("f8", "<", False, 1)
# Each type, with the other properties in turn. Booleans cannot hold the values below.
FORMS = [(code, "><"[i % 2], i % 4 != 3, 1 + i % 3) for i, code in enumerate(TYPES) if code != "b1"]


def square(i, j):
    """Diagonally dominant, and not symmetric."""
    return 100 if i == j else 1 + 3 * i + j


def scatter(*index):
    return 1 + sum(weight * i * i + i for weight, i in zip((3, 7, 19), index)) % 97


class Arrays(harness.Test):
    def save(self, name, shape, value, form):
        code, order, fortran, version = form
        places = sorted(itertools.product(*map(range, shape)), key=lambda index: index[::-1] if fortran else index)
        header = repr({"descr": order + code, "fortran_order": fortran, "shape": shape}).encode() + b"\n"
        size = len(header).to_bytes(2 if version == 1 else 4, "little")
        data = struct.pack(f"{order}{math.prod(shape)}{TYPES[code]}", *itertools.starmap(value, places))
        (self.folder / name).write_bytes(b"\x93NUMPY" + bytes([version, 0]) + size + header + data)

    def answer(self, command, form):
        self.save("a.npy", (4, 4), square, form)
        self.save("b.npy", (4, 3), scatter, form)
        self.save("field.npy", (3, 18, 20), scatter, form)
        self.run_program(*command.split(), "out.csv" if "signatures" in command else "out.npy", report=False)
        return next(self.folder.glob("out.*")).read_bytes()

    def assert_alike(self, command, forms):
        expected = self.answer(command, PLAIN)
        for form in forms:
            with self.subTest(form):
                self.assertEqual(self.answer(command, form), expected)

    def test_gemm(self):
        self.assert_alike("yoke-gemm a.npy b.npy -o", FORMS)
        product = [sum(square(i, k) * scatter(k, j) for k in range(4)) for i in range(4) for j in range(3)]
        self.assertEqual(list(harness.read_npy(self.folder / "out.npy")[1]), product)

    def test_lu(self):
        self.assert_alike("yoke-lu solve a.npy b.npy -o", FORMS[1::4])

    def test_mcsolve(self):
        self.assert_alike("yoke-mcsolve a.npy b.npy --tolerance 0.1 -o", FORMS[3::4])

    def test_laplc(self):
        self.assert_alike("yoke-laplc apply --field field.npy --coefficient field.npy -o", FORMS[::4])

    def test_mpdata(self):
        self.assert_alike("yoke-mpdata --field field.npy --courant 0.1,0.05,0.15 --steps 1 -o", FORMS[1::4])

    def test_isodata(self):
        self.assert_alike("yoke-isodata field.npy --classes 1 --kmeans --signatures", FORMS)

    def test_patterns_of_booleans(self):
        data = harness.SAMPLES / "kmenta.csv"
        tables = []
        for form in (PLAIN, ("b1", "<", True, 3)):
            self.save("b.npy", (2, 2), lambda i, j: i != j, form)
            self.save("g.npy", (2, 3), lambda i, j: (i == 0) == (j == 0), form)
            tables.append(self.run_program("yoke-2sls", data, "--b-pattern=b.npy", "--g-pattern=g.npy").stdout)
        self.assertEqual(*tables)
        self.assertIn("2 of 2 equations", tables[0])


harness.main()
