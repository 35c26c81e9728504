"""yoke-lu as its users meet it: files, HPL's output, awkward matrices and mistakes."""

import math
import random
import re
from fractions import Fraction

import harness


class Usage(harness.Test):
    def write(self, name, text):
        (self.folder / name).write_text(text)

    def system(self, matrix, x):
        """Writes A, and b = A x rounded once. Returns the command that solves them."""
        b = [float(sum(Fraction(a) * Fraction(value) for a, value in zip(row, x))) for row in matrix]
        harness.write_npy(self.folder / "a.npy", [len(x), len(x)], [a for row in matrix for a in row])
        harness.write_npy(self.folder / "b.npy", [len(x)], b)
        return ["yoke-lu", "solve", "a.npy", "b.npy", "-o", "x.npy"]

    def solution(self):
        return harness.read_npy(self.folder / "x.npy")[1]

    def test_formats(self):
        self.write("a.csv", "0,2,1\n1,1,1\n4,0.5,-1\n")
        self.write("european.csv", "p;q;r\r\n0;2;1\r\n1;1;1\r\n4;0,5;-1\r\n\r\n")
        self.write("a.mtx", "%%MatrixMarket matrix array real general\n3 3\n0\n1\n4\n2\n1\n.5\n1\n1\n-1\n")
        self.write("column.csv", "7\n6\n2\n")
        self.write("row.csv", "7,6,2\n")
        for files in (("a.csv", "column.csv"), ("european.csv", "row.csv"), ("a.mtx", "column.csv")):
            with self.subTest(files):
                run = self.run_program("yoke-lu", "solve", *files, "-o", "x.npy", "-o", "x.csv", "--check")
                self.assert_close(self.solution(), [1, 2, 3], 1e-14)
                self.assertEqual(list(map(float, (self.folder / "x.csv").read_text().split())), list(self.solution()))
                self.assert_close([float(word) for word in run.stdout.split()[:3]], [1, 2, 3], 1e-13)
                self.assertIn("condition number", run.stdout)
        piped = self.run_program("yoke-lu", "solve", "a.csv", "column.csv", "-o", "-").stdout.splitlines()
        self.assertIn("MatrixMarket", piped[0])
        self.assert_close([float(line) for line in piped[2:]], [1, 2, 3], 1e-14)

    def test_hpl(self):
        for ranks, size, *options in (
            (1, 1),
            (1, 517, "--repeat=2"),
            (1, 333, "--refine"),
            (2, 201, "--tile=32"),
            (4, 203, "--tile=32", "--refine"),
            (8, 150, "--tile=16"),  # panels are passed on
        ):
            with self.subTest(ranks=ranks, size=size):
                run = self.run_program("yoke-lu", "hpl", "--size", size, "--check", "-ox.npy", *options, ranks=ranks)
                (line,) = re.findall(r"^WR\S+(.*)", run.stdout, re.MULTILINE)
                n, block, p, q, _, gflops = map(float, line.split())
                self.assertEqual((n, block, p * q), (size, run.result["block"], ranks))
                self.assert_close([gflops], [(2 / 3 * n + 1.5) * n * n / run.result["solve_s"] / 1e9], 1e-4)
                (residual,) = re.findall(r"\*N\)= +(\S+) \.{6} PASSED$", run.stdout, re.MULTILINE)
                self.assertLess(float(residual), 16)
                self.assert_close(self.solution(), [1] * size, 1e-9)
                self.assertEqual(run.result["forward_error"], max(abs(x - 1) for x in self.solution()))
                self.assertFalse(run.result["fell_back"])

    def test_passes_on_devices(self):
        """A device generates, sums and scales what a core does."""
        for job in (["hpl", "--size=333", "--refine"], ["solve", "--size=333", "--right-sides=3"]):
            expected = self.run_program("yoke-lu", *job, "--tile=100", "-o", "x.npy").result
            solution = self.solution()
            for variant in ("opencl", "cuda"):
                with self.subTest(job=job, variant=variant):
                    run = self.run_program("yoke-lu", *job, "--tile=100", "--check", "-o", "x.npy", variant=variant)
                    self.assert_close(self.solution(), solution, 1e-9)
                    self.assert_close([run.result["rcond"] or 0], [expected["rcond"] or 0], 1e-9)

    def test_matrix_larger_than_the_gpu(self):
        job = ["yoke-lu", "solve", "--size=701", "--right-sides=3", "--check"]
        self.run_program(*job, variant="cuda", env={"STARPU_LIMIT_CUDA_MEM": 2})
        self.run_program(
            *job, "--tile=300", variant="cuda", env={"STARPU_LIMIT_CUDA_MEM": 2}
        )  # only the smallest tasks fit

    def test_many_right_sides(self):
        job = ["yoke-lu", "solve", "--size=150", "--right-sides=170", "--tile=64", "--check", "-o", "x.npy"]
        self.run_program(*job)
        expected = self.solution()
        self.assertEqual(len(expected), 150 * 170)
        self.assertTrue(self.run_program(*job, "--refine", ranks=3, scheduler="lws").result["fell_back"])
        self.assert_close(self.solution(), expected, 1e-9)

    def test_refinement_falls_back(self):
        hilbert = [[1 / (i + j + 1) for j in range(9)] for i in range(9)]
        run = self.run_program(*self.system(hilbert, [1] * 9), "--refine", "--check")
        self.assertTrue(run.result["fell_back"])
        self.assertIn("ill-conditioned", run.stdout)
        self.assert_close(self.solution(), [1] * 9, 1e-3)

    def test_bad_scaling_is_no_singularity(self):
        generator = random.Random(1)
        rows, columns = ([10.0 ** generator.randint(-60, 60) for _ in range(30)] for _ in range(2))
        matrix = [[row * column * generator.gauss(0, 1) for column in columns] for row in rows]
        job = self.system(matrix, [1 / column for column in columns])
        for options in ([], ["--refine"]):
            self.assertTrue(self.run_program(*job, *options).result["equilibrated"])
            self.assert_close([x * column for x, column in zip(self.solution(), columns)], [1] * 30, 1e-9)

    def test_growth_gives_no_wrong_answer(self):
        """Partial pivoting doubles the last column of Wilkinson's matrix at every step."""
        for size in (60, 150):
            wilkinson = [[1 if j in (i, size - 1) else -(j < i) for j in range(size)] for i in range(size)]
            x = [math.cos(i) for i in range(size)]
            run = self.run_program(*self.system(wilkinson, x), status=None)
            if run.status == 0:
                self.assert_close(self.solution(), x, 1e-9)
            else:
                self.assertEqual(run.status, 2, run.stderr)

    def test_singular_matrices(self):
        self.write("x.npy", "old")
        for matrix in ([[0]], [[1, 2], [2, 4]], [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6], [0.7, 0.8, 0.9]]):
            for options in ([], ["--refine"]):
                with self.subTest(matrix, options=options):
                    self.assert_fails(*self.system(matrix, [1] * len(matrix)), *options, message=r"a\.npy: .*singular")
        self.assertEqual((self.folder / "x.npy").read_text(), "old")

    def test_mistakes(self):
        self.write("a.csv", "2,1\n1,3\n")
        self.write("tall.csv", "1,2\n3,4\n5,6\n")
        harness.write_npy(self.folder / "nan.npy", [2], [1, math.nan])
        for arguments, message in (
            ("", "begin with solve or hpl"),
            ("a.csv a.csv", "begin with solve or hpl"),
            ("solve a.csv", "files A and B"),
            ("solve a.csv a.csv --size 3", "files A and B"),
            ("solve a.csv a.csv --right-sides 3", "goes with --size"),
            ("solve a.csv absent.csv", r"absent\.csv"),
            ("solve tall.csv a.csv", r"tall\.csv is 3 x 2; A must be square"),
            ("solve a.csv tall.csv", r"tall\.csv has 3 rows, but a\.csv has 2"),
            ("solve a.csv nan.npy", r"nan\.npy"),
            ("solve a.csv a.csv -o x.png", r"x\.png"),
            ("solve --size 10000000", "memory"),
            ("hpl", "hpl takes --size"),
            ("hpl --size 0", "--size"),
            ("hpl --size 10000000", "memory"),
        ):
            with self.subTest(arguments):
                self.assert_fails("yoke-lu", *arguments.split(), message=message)
        self.assert_fails("yoke-lu", "solve", "a.csv", "tall.csv", message="has 3 rows", ranks=2)


if __name__ == "__main__":
    harness.main()
