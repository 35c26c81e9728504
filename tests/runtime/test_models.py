"""Stored models: they are used, StarPU's tools read them, and nothing that happens to them stops a run."""

import shutil
import subprocess

import harness

MAP = ["--random=300", "--size=200x160", "--model=sph", "--nugget=0.1", "--psill=1", "--range=50", "--tile=4"]


class Models(harness.Test):
    def krige(self, **env):
        """Asserts a quiet run with the right answer."""
        run = self.run_program("yoke-krige", *MAP, "--check", "--quiet", env={"STARPU_HOME": self.folder, **env})
        self.assertEqual(run.stderr, "")
        return run.report

    def models(self):
        return sorted(self.folder.glob(".starpu/sampling/codelets/45/yoke_*"))

    def stored_files(self):
        return [path for path in (self.folder / ".starpu").rglob("*") if path.is_file()]

    def test_one_run_calibrates_the_next(self):
        self.assertFalse(self.krige(STARPU_NCPU=1)["calibrated"])
        self.assertTrue(self.krige(STARPU_NCPU=1)["calibrated"])
        self.assertFalse(self.krige(STARPU_NCPU=1, STARPU_CALIBRATE=2)["calibrated"])
        before = [path.read_bytes() for path in self.models()]
        self.assertTrue(self.krige(STARPU_NCPU=1, STARPU_CALIBRATE=0)["calibrated"])
        self.assertEqual([path.read_bytes() for path in self.models()], before)

    def test_each_variant_has_its_own(self):
        harness.require("mic")
        self.krige(STARPU_NCPU=1)
        self.assertFalse(self.krige(STARPU_NCPU=1, YOKE_NMIC=0, YOKE_CPU_ISA="generic")["calibrated"])
        self.assertEqual({path.stem.split("_")[-1] for path in self.models()}, {"mic", "generic"})

    def test_starpu_reads_them(self):
        display = harness.starpu_tool("starpu_perfmodel_display")
        tasks = sum(codelet["tasks"] for codelet in self.krige(STARPU_NCPU=1)["codelets"])
        samples = 0
        for path in self.models():
            env = {"STARPU_HOME": str(self.folder)}
            shown = subprocess.run([display, "-s", path.name], env=env, capture_output=True, text=True, check=True)
            samples += sum(int(line.split()[-1]) for line in shown.stdout.splitlines() if line[:1] not in "#")
        self.assertEqual(samples, tasks)

    def rewrite_models(self, change):
        for path in self.models():
            path.write_text("".join(map(change, path.read_text().splitlines(keepends=True))))

    def poison(self, line):
        columns = line.split("\t")
        if len(columns) == 8 and not line.startswith("#"):
            columns[3] = str(1e6 * float(columns[3]))
        return "\t".join(columns)

    def predicted_s(self, report):
        return sum(codelet["predicted_s"] for codelet in report["codelets"])

    def test_another_build_leaves_no_times_unless_they_are_seeds(self):
        self.krige(STARPU_NCPU=1)
        self.rewrite_models(lambda line: self.poison(line).replace("kernel version: ", "kernel version: 0"))
        shutil.copytree(self.folder / ".starpu/sampling", self.folder / "seeds/machine")
        for seeds, inherits in (("none", False), ("seeds", True)):
            report = self.krige(STARPU_NCPU=1, YOKE_PERFMODELS=self.folder / seeds)
            self.assertFalse(report["calibrated"])
            self.assertEqual(self.predicted_s(report) > 10, inherits)
            shutil.rmtree(self.folder / ".starpu")

    def test_a_poisoned_model_recovers(self):
        harness.require("mic")
        mixed = {"STARPU_NCPU": 2, "YOKE_NMIC": 1, "YOKE_CPU_ISA": "generic"}
        self.krige(**mixed, YOKE_SPLIT="equal")
        generic = {path: path.read_text() for path in self.models() if "generic" in path.name}
        self.rewrite_models(self.poison)
        for path, text in generic.items():
            path.write_text(text)
        self.assertGreater(self.krige(**mixed)["workers"][0]["tasks"], 0)
        self.assertLess(self.predicted_s(self.krige(STARPU_NCPU=1)), 10)

    def test_directories_in_place_of_files(self):
        self.krige()
        for path in self.stored_files():
            path.unlink()
            path.mkdir()
        self.assertFalse(self.krige()["calibrated"])

    def test_an_unwritable_directory(self):
        (self.folder / "file").touch()
        for home in ("/proc", "/proc/none/such", self.folder / "file", self.folder / ("long/" * 70)):
            with self.subTest(str(home)[:40]):
                self.krige(STARPU_HOME=home, TMPDIR=home)

    def test_runs_at_once(self):
        env = {"STARPU_HOME": self.folder, "STARPU_NCPU": 1}
        processes = [self.start("yoke-krige", *MAP, "--check", "--quiet", env=env) for _ in range(6)]
        for process in processes:
            self.assertEqual((process.communicate(timeout=120)[1], process.returncode), ("", 0))
        self.assertTrue(self.krige(STARPU_NCPU=1)["calibrated"])


harness.main()
