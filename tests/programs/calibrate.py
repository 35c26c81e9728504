"""yoke-calibrate: every variant gets measured, and exported models serve another home and StarPU's own tools."""

import json
import re
import shutil
import socket

import harness

LIFE = "--random 0.5 --size 256x256 --generations 8"
BUILDS = {"generic", "avx2", "mic"}


class Calibrate(harness.Test):
    def setUp(self):
        """The tools in a folder of their own, beside a program with a short run and a stranger."""
        super().setUp()
        self.bin = self.folder / "bin"
        self.bin.mkdir()
        shutil.copy(harness.BIN / "yoke-calibrate", self.bin)
        self.script("yoke-info", f'exec "{harness.BIN}/yoke-info" "$@"')
        self.program("yoke-quick", LIFE)
        self.script("yoke-stranger", '[ "$*" = --help ] || touch disturbed')

    def script(self, name, text):
        (self.bin / name).write_text(f"#!/bin/sh\n{text}\n")
        (self.bin / name).chmod(0o755)

    def program(self, name, line):
        self.script(name, f'[ "$1" != --calibration ] || exec echo {line}\nexec "{harness.BIN}/yoke-life" "$@"')

    def settings(self, home):
        host = {"STARPU_NCPU": 1, "STARPU_NCUDA": 0, "STARPU_NOPENCL": 0}
        return {"STARPU_HOME": self.folder / home, "YOKE_PERFMODELS": self.folder / "seeds", **host, **harness.PACKAGES}

    def calibrate(self, *arguments, home="a", status=0, **env):
        env = self.settings(home) | env
        return self.run_program(self.bin / "yoke-calibrate", *arguments, status=status, report=False, env=env)

    def refuses(self, *arguments, message, home="a", **env):
        self.assert_fails(self.bin / "yoke-calibrate", *arguments, message=message, env=self.settings(home) | env)

    def life_is_calibrated(self, home, variant=None):
        env = self.settings(home) | harness.VARIANTS.get(variant, {})
        return self.run_program("yoke-life", *LIFE.split(), variant=variant, env=env).report["calibrated"]

    def stored(self, home="a"):
        return self.folder / home / ".starpu/sampling/codelets/45"

    def test_every_variant_is_measured(self):
        self.calibrate(YOKE_NMIC=0, YOKE_SLOW="factor=2", STARPU_CALIBRATE=2)
        for variant in BUILDS & harness.features():
            self.assertTrue(self.life_is_calibrated("a", variant), variant)
        self.assertFalse((self.folder / "disturbed").exists())

    def test_single_threads_are_measured_where_a_job_forms_teams(self):
        self.calibrate(STARPU_NCPU="")
        self.assertTrue(any(self.stored().glob("yoke_life_step_generic.*")))

    def test_a_device_is_measured(self):
        harness.require("opencl")
        self.calibrate("quick", **harness.VARIANTS["opencl"])
        self.assertTrue(self.life_is_calibrated("a", "opencl"))

    def test_useless_models_go(self):
        self.stored().mkdir(parents=True)
        damaged = self.stored() / "yoke_gone_mic.Chip"
        damaged.write_text("rubbish")
        self.calibrate()
        self.assertFalse(damaged.exists())

    def test_the_programs_name_runs_that_work(self):
        for program in ("yoke-krige", "yoke-life", "yoke-isodata"):
            lines = self.run_program(program, "--calibration", report=False).stdout.splitlines()
            self.assertTrue(lines)
            for line in lines:
                self.run_program(program, *line.split(), env=self.settings("a"))

    def test_models_move(self):
        self.calibrate(self.bin / "yoke-quick")
        model = next(self.stored().glob("yoke_life_step_generic.*"))
        (self.stored() / f"yoke_old_generic{model.suffix}").write_text(model.read_text().replace(": ", ": 0", 1))
        for _ in range(2):
            self.calibrate("--export", "out")
        self.assertEqual((self.folder / "out/codelets/45" / model.name).read_text(), model.read_text())
        self.assertFalse(list(self.folder.glob("out/codelets/45/yoke_old*")))
        description = (self.folder / "out/machine.txt").read_text()
        self.assertRegex(description, r"command: .* yoke-calibrate yoke-quick\n")
        self.assertNotIn("/", description)
        self.assertNotIn(socket.gethostname(), description.split())

        self.assertFalse(self.life_is_calibrated("cold"))
        self.calibrate("--import", "out/", home="b")
        survey = json.loads(self.run_program("yoke-info", "--json", report=False, env=self.settings("b")).stdout)
        self.assertEqual({(model["seed"], model["state"]) for model in survey["models"]}, {(True, "current")})
        self.assertTrue(self.life_is_calibrated("b"))

        (self.folder / "out/codelets/45" / model.name).write_text(model.read_text()[:-9])
        self.refuses("--import", "out", message=f"{model.name} is damaged", home="b")
        imported = self.folder / "b/.starpu/sampling/imported/out/codelets/45" / model.name
        self.assertEqual(imported.read_text(), model.read_text())

    def test_an_export_is_a_platform(self):
        self.calibrate("quick", "--export", "out")
        listing = self.run_program("yoke-simulate", "--list", "--platform", "out", report=False).stdout
        self.assertRegex(listing, r"^out: 1 node with \d+ cores?, \d+ MIC workers?\n  measured: the time of each task")
        platform = self.folder / "out/platform.txt"
        edited = re.sub(r"(?m)^nodes:.*", "nodes: 9", re.sub(r"(?m)^# ([a-z])", r"\1", platform.read_text()))
        platform.write_text(edited)
        self.assertIn("platform.txt is kept", self.calibrate("--export", "out").stderr)
        listing = self.run_program("yoke-simulate", "--list", "--platform", "out", report=False).stdout
        self.assertRegex(listing, r"(?s)^out: 9 nodes .* assumed: ")

    def test_a_platform_has_the_devices(self):
        """Two GPUs with two streams each, which only a stand-in for yoke-info has."""
        survey = json.loads(self.run_program("yoke-info", "--json", report=False, env=self.settings("a")).stdout)
        device = {"memory_bytes": 2**33, "bus_bytes_per_s": 2.5e10, "bus_latency_s": 9e-6}
        gpu = {"variant": "cuda", "hardware": "G", "threads": 1, "device": device}
        survey["workers"] += [gpu | {"name": f"CUDA {number} (G 8.0 GiB)"} for number in (0.0, 0.1, 1.0, 1.1)]
        names = ["yoke_x_generic.C", "yoke_x_cuda.G"]
        survey["models"] = [{"path": name, "seed": False, "state": "current"} for name in names]
        for name in [*names, "survey"]:
            (self.folder / name).write_text(json.dumps(survey))
        self.script("yoke-info", "cat survey")
        self.calibrate("--export", "out")
        self.assertRegex((self.folder / "out/platform.txt").read_text(), r"(?s) 8 GiB\n.* 25 GB/s\n.* 9 us\n")
        listing = self.run_program("yoke-simulate", "--list", "--platform", "out", report=False).stdout
        self.assertRegex(listing, r"^out: 1 node with 1 core, 0 MIC workers, 2 GPUs\n  measured: .*the bus.*\n$")

    def test_starpu_reads_an_export(self):
        self.calibrate("quick", "--export", "out")
        model = next(self.folder.glob("out/codelets/45/yoke_life_step_generic.*"))
        footprint, _, _, mean_us, *_ = model.read_text().splitlines()[-1].split()
        env = {"STARPU_HOME": self.folder / "empty", "STARPU_PERF_MODEL_PATH": self.folder / "out"}
        run = self.run_program(harness.starpu_tool("starpu_perfmodel_display"), "-s", model.name, report=False, env=env)
        self.assertRegex(run.stdout, f"{footprint}.*{mean_us.replace('+', '.')}")
        self.run_program(harness.starpu_tool("starpu_perfmodel_plot"), "-s", model.name, report=False, env=env)
        self.assertTrue((self.folder / f"starpu_{model.name}.gp").exists())

    def test_a_failure_spares_the_others(self):
        self.program("yoke-broken", "--random 7")
        self.assertIn("yoke-broken failed on generic", self.calibrate(status=1).stderr)
        self.assertTrue(self.life_is_calibrated("a"))

    def test_usage(self):
        self.assertRegex(self.calibrate("--version").stdout, r"^yoke-calibrate \(Yoke\) \d")
        self.assertRegex(self.calibrate("--help").stdout, r"(?s)^Usage: .*Examples:")
        self.refuses("no-such-program", message="there is no program")
        self.refuses("stranger", message="names no calibration runs")
        self.refuses("--export", "out", message="no current model")
        self.refuses("--export", "bin", message="not an earlier export")
        self.refuses("--import", "bin", message="has no models")
        self.refuses("--import", "nowhere", message="nowhere: No such")
        survey = json.loads(self.run_program("yoke-info", "--json", report=False).stdout)
        self.refuses(message="would spoil the times", STARPU_NCPU=survey["nodes"][0]["hardware_threads"] + 1)


harness.main()
