"""How programs use a tuning file: the choice, the user's say, the prediction, and files that cannot be used."""

import json
import os
from pathlib import Path

import harness

TUNED = harness.TESTS / "programs" / "tuned"
FORMAT_1 = harness.SAMPLES / "tuning-format-1.json"  # never to change: users have such files

for variable in ("STARPU_NCPU", "STARPU_NCUDA", "STARPU_NOPENCL", "YOKE_TEAM", "YOKE_NMIC"):
    os.environ.pop(variable, None)  # they would win over the file


class Tuning(harness.Test):
    def launch(self, *arguments, program=TUNED, env=None, **options):
        own = {"STARPU_HOME": self.folder, "YOKE_TUNING": "", "YOKE_PERFMODELS": "none"}
        return self.run_program(program, *arguments, env={**own, **(env or {})}, **options)

    def table(self, **options):
        return json.loads(self.launch("--tuning", report=False, **options).stdout)

    def install(self, contents=None, **options):
        """Stores the contents with this machine's stamp."""
        table = self.table(**options)
        self.cores = table["stamp"]["cores"]
        self.contents = {**(contents or json.loads(FORMAT_1.read_text())), "stamp": table["stamp"]}
        self.path = Path(table["file"])
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text(json.dumps(self.contents))

    def install_on_two_cores(self):
        self.install()
        if self.cores < 2:
            self.skipTest("one core only")

    def explain(self, *arguments, **options):
        return json.loads(self.launch("--explain", "--report", "-", *arguments, report=False, **options).stdout)[
            "tuning"
        ]

    def test_table(self):
        table = self.table()
        self.assertTrue(Path(table["file"]).is_relative_to(self.folder))
        self.assertEqual(set(table["stamp"]), {"processor", "isa", "cores", "gpus", "gpu", "kernels"})
        plus, minus = table["kinds"]
        self.assertEqual(plus["parameters"], ["tile_factor", "fuse_factor", "cores", "team", "streams", "devices"])
        self.assertEqual(
            minus,
            {
                "name": "minus",
                "arguments": "-- -{size}",
                "install": [1000],
                "validate": [2000],
                "parameters": ["cores"],
            },
        )
        self.assertIsNone(self.table(env={"YOKE_TUNING": "off"})["file"])
        self.assertEqual(Path(self.table(env={"YOKE_TUNING": "there"})["file"]).parent, Path("there"))

    def test_each_case_gets_its_own_workers(self):
        self.install_on_two_cores()
        for early in ([], ["--early"]):
            run = self.launch(*early, "1e3", "1e7", "1e5")
            seen = [[case[key] for key in ("tile", "steps", "workers", "team")] for case in run.result["cases"]]
            self.assertEqual(seen, [[400, 2, 1, 1], [52, 10, 1, 2], [100, 8, 2, 1]])
            self.assertEqual([case["predicted_s"] for case in run.report["tuning"]["cases"]], [2, 5000, 101])

    def test_interpolation(self):
        self.install_on_two_cores()
        middle, small, large, other, huge, none = self.explain("--", 1e4, 10, 2e7, -2e3, -1e6, 0)["cases"]
        self.assertAlmostEqual(middle["choice"]["tile_factor"], 2)
        self.assertAlmostEqual(middle["choice"]["fuse_factor"], 1)
        self.assertAlmostEqual(middle["predicted_s"], 11)  # the first two points lie on 1 + work / 1000
        self.assertEqual((small["choice"]["tile_factor"], small["choice"]["cores"]), (4, 1))
        self.assertAlmostEqual(small["predicted_s"], 1.01)
        self.assertEqual((large["choice"]["team"], large["predicted_s"]), (2, 10000))
        self.assertEqual((other["kind"], other["choice"]["cores"], other["predicted_s"]), ("minus", 1, 16))
        # That one core was best for a small job says nothing about a large one.
        self.assertEqual((huge["choice"]["cores"], huge["choice"]["devices"]), (self.cores, "auto"))
        self.assertIsNone(none)

    def test_a_departure_is_not_blended_with_a_default_team(self):
        points = [
            {"work": 1e3, "compute_s": 1, "defaults": {"team": 2}},
            {"work": 1e6, "compute_s": 9, "tile_factor": 8},
        ]
        self.install({"format": 1, "program": "tuned", "kinds": {"plus": points}})
        small, middle, large = self.explain(2e3, 5e4, 5e5)["cases"]
        self.assertEqual([case["choice"]["tile_factor"] for case in (small, middle, large)], [1, 1, 8])
        self.assertEqual([case["source"]["tile_factor"] for case in (small, middle)], ["default", "default"])

    def test_a_gpu_must_pay_for_its_start(self):
        points = [
            {"work": 1e3, "compute_s": 0.1, "tile_factor": 2},
            {"work": 1e5, "compute_s": 1, "tile_factor": 8, "devices": "gpu"},
        ]
        self.install({"format": 1, "program": "tuned", "constants": {"hybrid.start_s": 0.9}, "kinds": {"plus": points}})
        cases = self.explain(9e3, 11e3)["cases"]
        choices = [(case["choice"]["devices"], case["choice"]["tile_factor"]) for case in cases]
        self.assertEqual(choices, [("cpu", 2), ("gpu", 8)])
        self.assertEqual([round(case["predicted_s"], 6) for case in cases], [0.9, 0.11])
        self.assertEqual(self.explain(1e5, env={"STARPU_NCUDA": 0})["choice"]["tile_factor"], 1)

    def test_the_user_wins(self):
        self.install_on_two_cores()
        for arguments, env, key, wanted, parameter in (
            (["--tile", 7], {"YOKE_TILE_FACTOR": 3}, "tile", 7, "tile_factor"),
            ([], {"YOKE_TILE_FACTOR": 3}, "tile", 300, "tile_factor"),
            ([], {"YOKE_FUSE_FACTOR": 0.25}, "steps", 1, "fuse_factor"),
            (["--fuse", 20], {"YOKE_FUSE_FACTOR": 0.25}, "steps", 20, "fuse_factor"),
            ([], {"STARPU_NCPU": 3}, "workers", 3, "cores"),  # which the tuned team of two would not fill
            ([], {"YOKE_TEAM": 1, "YOKE_DEVICES": "cpu"}, "workers", self.cores, "team"),
        ):
            with self.subTest(arguments=arguments, env=env):
                run = self.launch(*arguments, 1e7, env=env)
                self.assertEqual(run.result[key], wanted)
                self.assertEqual(run.report["tuning"]["source"][parameter], "user")
                self.assertEqual(run.report["tuning"]["predicted_by"], "nominal")
        self.assertEqual(self.explain(1e7, env={"STARPU_NOPENCL": 1})["choice"]["devices"], "all")
        self.assertEqual(self.explain(1e7, env={"STARPU_NWORKER_PER_CUDA": 3})["choice"]["streams"], 3)
        self.assertEqual(self.explain(1e7, env={"STARPU_NCUDA": 0})["predicted_by"], "tuning")
        self.assertEqual(set(self.explain(1e7, env={"YOKE_TUNING": "off"})["source"].values()), {"default"})

    def test_bad_variables(self):
        for name, values in (
            ("YOKE_TILE_FACTOR", ("0", "nan", "1,5")),
            ("YOKE_FUSE_FACTOR", ("1e9",)),
            ("YOKE_DEVICES", ("tpu",)),
        ):
            for value in values:
                self.assert_fails(TUNED, 1, env={name: value}, message=f'{name} is "{value}"')

    def test_files_that_cannot_be_used(self):
        self.install()
        good, stamp = self.contents, self.contents["stamp"]
        point = good["kinds"]["plus"][0]
        changes = [{"cores": 0}, {"team": 1.5}, {"tile_factor": 1e9}, {"devices": 1}, {"work": -1}, {"compute_s": "1"}]
        changes += [{"work": 1e-308}, {"compute_s": 1e308}]
        damaged = [{**good, "kinds": {"plus": [{**point, **change}]}} for change in changes]
        damaged += [{**good, "kinds": {"plus": [point, point]}}, {**good, "kinds": []}, [], {}]
        for text, reason in (
            (json.dumps({**good, "stamp": {**stamp, "kernels": "0"}}), "another build"),
            (json.dumps({**good, "stamp": {**stamp, "cores": 999}}), "other hardware"),
            (json.dumps({**good, "program": "yoke-lu"}), "another program's"),
            (json.dumps({**good, "format": 2}), "later format"),
            (json.dumps(good)[:-40], "damaged"),
            ("", "damaged"),
            *((json.dumps(contents), "damaged") for contents in damaged),
        ):
            with self.subTest(text):
                self.path.write_text(text)
                run = self.launch(1e3)
                self.assertEqual(run.result["tile"], 100)
                self.assertEqual(run.stderr.count(reason), 1, run.stderr)

    def test_a_pipe_in_its_place_does_not_hang(self):
        self.install()
        self.path.unlink()
        os.mkfifo(self.path)
        self.assertEqual(self.launch(1e3, timeout_s=20).result["tile"], 100)

    def test_ranks_agree(self):
        """The program fails if they do not. Each rank has half of the work."""
        self.install(ranks=2)
        self.assertEqual(self.launch(2e3, ranks=2).result["tile"], 400)
        script = self.folder / "unlike"
        script.write_text(
            f'#!/bin/sh\n[ "$OMPI_COMM_WORLD_RANK" = 0 ] || export YOKE_TUNING=off YOKE_TILE_FACTOR=9\n'
            f'exec "{TUNED}" "$@"\n'
        )
        script.chmod(0o755)
        self.assertEqual(self.launch(2e3, program=script, ranks=2).result["tile"], 400)

    def saxpy(self, *arguments, **options):
        return self.launch("--size", "4e6", *arguments, program="yoke-saxpy", **options)

    def test_tile_factor_changes_the_tasks_and_not_the_answer(self):
        plain = self.saxpy().report
        point = {"work": plain["tuning"]["work"], "compute_s": 1, "tile_factor": 0.25}
        self.install({"format": 1, "program": "yoke-saxpy", "kinds": {"vectors": [point]}}, program="yoke-saxpy")
        tuned = self.saxpy("--check").report
        self.assertAlmostEqual(tuned["codelets"][0]["tasks"] / plain["codelets"][0]["tasks"], 4, delta=0.5)
        self.assertEqual(tuned["digest"], plain["digest"])

    def test_devices(self):
        harness.require("opencl")
        for devices, used in (("cpu", False), ("gpu", True)):
            env = {"STARPU_OPENCL_ON_CPUS": 1, "STARPU_NCUDA": 0, "YOKE_DEVICES": devices}
            variants = [worker["variant"] for worker in self.saxpy("--check", env=env).report["workers"]]
            self.assertEqual("opencl" in variants, used)
        self.assertLessEqual(len(variants) - variants.count("opencl"), 1)

    def test_explaining_runs_nothing(self):
        text = self.saxpy("--explain", "-o", "y.npy", "--trace", "trace", report=False).stdout
        self.assertRegex(text, r"(?s)tile_factor +1 +default.*predicted .* nominal")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_prediction_from_the_stored_model(self):
        one = {"STARPU_NCPU": 1}
        measured = self.saxpy("--repeat", 9, env=one).report["codelets"][0]["measured_s"]
        tuning = self.explain("--size", "4e6", program="yoke-saxpy", env=one)
        self.assertEqual(tuning["predicted_by"], "model")
        self.assertTrue(measured / 30 < tuning["predicted_s"] < measured * 30, (tuning, measured))


harness.main()
