"""yoke-qmc as its users meet it: defaults, files, their own integrands, and mistakes."""

import math
import os
import random
import subprocess
from xml.etree import ElementTree

import harness

DIRECTIONS = "d s a m_i\n2 1 0 1\n3 2 1 1 3\n4 3 1 1 3 1\n"
INTEGRAND = """
#include <math.h>
#include <stdint.h>
void yoke_integrand(int64_t count, int dimensions, const double *points, double *values, void *context)
{
    for (const double *x = points; count--; x += dimensions)
        *values++ = %s;
}
"""


class Usage(harness.Test):
    def qmc(self, line, **launch):
        return self.run_program("yoke-qmc", *line.split(), **launch)

    def refuse(self, line, message, **launch):
        self.assert_fails("yoke-qmc", *line.split(), message=message, **launch)

    def build(self, source):
        command = [harness.tool("cc"), "-shared", "-fPIC", "-x", "c", "-", "-o", "own.so", "-lm"]
        subprocess.run(command, input=source, text=True, cwd=self.folder, check=True)

    def test_points_are_plain_sobol_from_the_origin(self):
        run = self.qmc("points --dimensions 2 --count 4 -o -")
        self.assertEqual(run.stdout, "x1,x2\n0,0\n0.5,0.5\n0.75,0.25\n0.25,0.75\n")

    def test_twister_is_pythons(self):
        words = [7]
        for i in range(1, 624):
            words.append((1812433253 * (words[-1] ^ words[-1] >> 30) + i) % 2**32)
        generator = random.Random()
        generator.setstate((3, (*words, 624), None))
        self.qmc("points --sequence mt19937 --seed 7 --dimensions 3 --start 5 --count 400 -o p.csv")
        values = [value for row in harness.read_csv(self.folder / "p.csv") for value in row.values()]
        self.assertEqual(values, [generator.random() for _ in range(3 * 405)][15:])

    def test_a_large_file_continues_a_small_one(self):
        job = "points --sequence halton --scramble random --dimensions 11"
        self.qmc(f"{job} --count 100003 -o large.npy -o large.csv")
        self.qmc(f"{job} --start 100000 --count 3 -o small.npy -o small.csv")
        shape, values = harness.read_npy(self.folder / "large.npy")
        self.assertEqual((shape, values[-33:]), ((100003, 11), harness.read_npy(self.folder / "small.npy")[1]))
        large, small = ((self.folder / name).read_text().splitlines() for name in ("large.csv", "small.csv"))
        self.assertEqual((len(large), large[0], large[-3:]), (100004, small[0], small[1:]))

    def test_memory_does_not_grow_with_the_file(self):
        def peak_kb(count):
            with open(os.devnull, "w") as sink:
                job = ["points", "--dimensions", 64, "--count", count, "-o", "null.npy"]
                _, status, usage = os.wait4(self.start("yoke-qmc", *job, stdout=sink).pid, 0)
            self.assertEqual(status, 0)
            return usage.ru_maxrss

        harness.require_plain_memory()
        (self.folder / "null.npy").symlink_to(os.devnull)
        self.assertLess(peak_kb(2**20) - peak_kb(2**15), 32768)

    def test_the_last_index(self):
        for sequence in ("sobol", "halton", "mt19937"):
            with self.subTest(sequence):
                self.qmc(f"points --sequence {sequence} --dimensions 3 --start {2**64 - 3} --count 3 --check")
        self.refuse(f"points --dimensions 3 --start {2**64 - 3} --count 4", "beyond index")

    def test_directions_as_a_spreadsheet_saves_them(self):
        saved = "\ufeffMy numbers\r\n\r\n" + DIRECTIONS.replace(" ", ";").replace("\n", ";;\r\n")
        job = f"points --dimensions 4 --start {2**60} --count 99"
        expected = self.qmc(job).result
        for text in (saved, DIRECTIONS.replace("3", "3.0").replace("4", "4E+00").replace("\n", ",checked\r")):
            (self.folder / "d.txt").write_text(text, encoding="utf-8")
            self.assertEqual(self.qmc(f"{job} --directions d.txt --check").result, expected)

    def test_bad_directions(self):
        self.refuse("points --dimensions 5 --directions /dev/zero", "is binary")
        for row, message in {
            "": "ends at dimension 4",
            "6 1 0 1": "d.txt:5: .* 5 comes next",
            "5 3 2 1 2 1": "d.txt:5: m_2 is 2",
            "5 3 2 1 1": "d.txt:5: the row has 5 numbers",
            "5 3 4 1 1 1": "d.txt:5: a is 4",
            "5 3 2 1 1 -1": 'd.txt:5: "-1" is not',
        }.items():
            with self.subTest(row):
                (self.folder / "d.txt").write_text(DIRECTIONS + row)
                self.refuse("points --dimensions 5 --directions d.txt", message)

    def test_ranks_fail_together(self):
        self.refuse("points --dimensions 5 --directions absent.txt", "cannot read absent.txt", ranks=2)

    def test_integrals_have_an_error_bar(self):
        result = self.qmc("integrate --function F1 --dimensions 4 --count 4096 --check").result
        self.assertEqual((result["verdict"], result["replicates"]), ("trusted", 32))
        self.assertLess(abs(result["estimate"] - 1), 5 * result["std_error"])
        self.assertLess(result["std_error"], 1e-4)

    def test_heavy_tails_are_named_even_when_quiet(self):
        run = self.qmc("integrate --function F2 --dimensions 32 --count 4096 --quiet")
        self.assertEqual(run.result["verdict"], "heavy_tails")
        self.assertIn("cannot be trusted", run.stdout)

    def test_the_example_integrand(self):
        source = harness.SAMPLES.parent / "examples/keister.c"
        if not source.exists():
            self.skipTest("no sources here")
        self.build(source.read_text())
        result = self.qmc("integrate --integrand own.so --dimensions 1 --count 4096 --check").result
        self.assertLess(abs(result["estimate"] - math.sqrt(math.pi) * math.exp(-0.25)), 4 * result["std_error"])
        self.assertLess(result["std_error"], 1e-5)

    def test_bad_integrands(self):
        job = "integrate --integrand own.so --dimensions 2 --count 64"
        self.refuse(job, "cannot load --integrand")
        self.build("int other;")
        self.refuse(job, "does not define void yoke_integrand")
        self.build(INTEGRAND % "log(x[1] - 0.5)")
        self.assert_fails("yoke-qmc", *job.split(), message="finite|nan|NaN", status=2)

    def test_convergence(self):
        self.build(INTEGRAND % "x[0] * x[1]")
        (self.folder / "own.so").rename(self.folder / "<a&b>.so")
        job = "integrate --integrand <a&b>.so --dimensions 2 --count 3000 --exact 0.25 --plot e.svg -o e.csv"
        result = self.qmc(job, ranks=2 if "mpi" in harness.features() else 1).result
        rows = harness.read_csv(self.folder / "e.csv")
        self.assertEqual([row["points"] for row in rows], [2**k for k in range(12)] + [3000])
        self.assertEqual((rows[-1]["estimate"], rows[-1]["std_error"]), (result["estimate"], result["std_error"]))
        self.assertLess(rows[-2]["replicate_error"], rows[0]["replicate_error"] / 1000)

        plot = ElementTree.parse(self.folder / "e.svg")
        texts = {element.text for element in plot.findall(".//{*}text")}
        self.assertLessEqual({"Sobol", "Halton", "MT19937", "<a&b>.so in 2 dimensions"}, texts)
        sobol, halton, twister = (line.find("{*}path").get("d").split() for line in plot.findall("{*}g")[:3])
        self.assertEqual(len(sobol), len(rows) + 1)
        self.assertGreater(min(float(sobol[-1]), float(halton[-1])), float(twister[-1]))  # lower on the page

    def test_mistakes(self):
        for line, message in {
            "--dimensions 2": "points or integrate",
            "points": "--dimensions",
            "points --dimensions 4000": "directions",
            "points --dimensions 2 --start -1": "--start",
            "points --dimensions 2 -o p.txt": r"\.npy or \.csv",
            "points --dimensions 2 --function F1": "for yoke-qmc integrate",
            "points --dimensions 2 --plot p.svg": "for yoke-qmc integrate",
            "integrate --dimensions 2": "--function",
            "integrate --dimensions 2 --function F1 --scramble none --replicates 2": "all alike",
            "integrate --dimensions 2 --function F1 --plot p.pdf": r"\.svg",
        }.items():
            with self.subTest(line):
                self.refuse(line, message)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_full_disk_stops_the_run(self):
        self.refuse("points --dimensions 8 --count 1e6 -o /dev/full", "No space", status=1)


harness.main()
