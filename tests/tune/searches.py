"""yoke-tune finds the known optima of a mock program, keeps its files sound, and tunes a real program."""

import json
import os
import shutil
import signal
import sys
from pathlib import Path

import harness

MOCK = Path(__file__).resolve().with_name("mock.py")
FIT = {"text": "the fits", "constants": {"threads.task_s": 1e-5}}


class Tune(harness.Test):
    def setUp(self):
        super().setUp()
        self.command = shutil.copy(harness.BIN / "yoke-tune", self.folder)
        self.script("yoke-mock", f'exec "{sys.executable}" -SE "{MOCK}" "$@"')
        self.script("yoke-info", """echo '{"findings": []}'""")
        self.script("yoke-fit", f"echo '{json.dumps(FIT)}'")
        self.file = self.folder / "tuning/mock.json"

    def script(self, name, text):
        (self.folder / name).write_text(f"#!/bin/sh\n{text}\n")
        (self.folder / name).chmod(0o755)

    def settings(self, landscape="", **env):
        return {
            "MOCK": landscape,
            "SIZES": [16],
            "STARPU_HOME": self.folder,
            "STARPU_NCPU": "",
            "YOKE_TUNING": self.folder / "stored",
            **harness.PACKAGES,
        } | env

    def tune(self, landscape, *arguments, **env):
        env = self.settings(landscape, **env)
        run = self.run_program(self.command, *arguments, "--report=-", report=False, env=env)
        return json.loads(run.stdout)["sizes"]

    def stored(self):
        return json.loads(self.file.read_text())["kinds"]

    def test_every_search_finds_the_optimum(self):
        runs = {}
        for search in ("exhaustive", "guided", "model"):
            small = self.tune("bowl", "--search", search, SIZES=[4])[0]
            self.assertEqual(small["choice"], {"tile_factor": 4, "cores": 2}, search)
            runs[search] = small["runs"]
        self.assertGreater(runs["exhaustive"], 13 * 6)
        self.assertLess(runs["guided"], runs["exhaustive"] / 3)
        point = {"size": 4, "work": 4, "compute_s": 12, "tile_factor": 4, "cores": 2}
        self.assertEqual(self.stored(), {"plain": [point]})
        self.assertEqual(json.loads(self.file.read_text())["constants"], FIT["constants"])

    def test_a_search_by_model_starts_from_the_fitted_teams(self):
        self.script("yoke-fit", f"echo '{json.dumps(FIT | {'mock': [{'work': 16, 'workers': 1, 'team': 4}]})}'")
        self.assertEqual(self.tune("modelled", "--search=model")[0]["choice"], {"team": 4, "tile_factor": 4})

    def test_a_larger_size_starts_from_the_smaller(self):
        small, large, _ = self.tune("bowl", SIZES=[4, 16])
        self.assertEqual(large["choice"], {"tile_factor": 4})
        self.assertLess(large["runs"], small["runs"])

    def test_the_tolerance_gets_past_a_local_optimum(self):
        self.assertEqual(self.tune("ridge")[0]["choice"], {"tile_factor": 4})
        self.assertEqual(self.tune("ridge", "--tolerance=5")[0]["choice"], {})

    def test_a_direction_ends_where_the_tasks_stay_the_same(self):
        self.tune("ridge", LARGEST_TILE=1)
        self.assertEqual(set((self.folder / "runs").read_text().split()), {"0.5", "1.0", "2.0"})

    def test_a_lucky_run_does_not_win(self):
        self.assertEqual(self.tune("lucky")[0]["choice"], {})

    def test_noise_is_not_taken_for_an_optimum(self):
        (row,) = self.tune("noisy", "--check", "--search=exhaustive")
        self.assertGreater(row["rounds"], 4)
        self.assertAlmostEqual(row["best_s"] / row["default_s"], 1, delta=0.05)
        self.assertLess(row["guided"]["runs"], row["runs"])

    def test_single_threads_are_tried_where_the_default_is_a_team(self):
        self.assertEqual(self.tune("teamed")[0]["choice"], {"team": 1})
        self.assertEqual(self.stored()["plain"][0]["defaults"], {"team": 2})

    def test_a_size_of_ones_own_is_added(self):
        self.tune("picky")
        self.assertEqual([row["size"] for row in self.tune("ridge", "--kind=plain", "--size=1e2")], [100])
        self.assertEqual([point["size"] for point in self.stored()["plain"]], [16, 100])

    def test_a_refused_choice_is_passed_over(self):
        self.assertEqual(self.tune("picky")[0]["choice"], {})

    def test_devices_and_streams(self):
        self.assertEqual(self.tune("gpu", STARPU_NCUDA="")[0]["choice"], {"devices": "gpu", "streams": 4})
        self.assertEqual(self.tune("gpu", STARPU_NCUDA=0)[0]["choice"], {})

    def test_starting_the_gpu_counts(self):
        self.assertEqual(self.tune("gpu", STARPU_NCUDA="", START_S=0.9)[0]["choice"].get("devices", "cpu"), "cpu")

    def test_a_check_stores_nothing(self):
        (row,) = self.tune("ridge", "--check")
        self.assertEqual((row["size"], row["default_s"], row["best_s"]), (9, 1, 0.6))
        self.assertFalse(self.file.exists())

    def test_only_valid_entries_are_kept(self):
        self.file.parent.mkdir()
        self.file.write_text('{"kinds": [')
        self.tune("picky")
        self.tune("picky", KIND="other")
        self.assertEqual(self.stored().keys(), {"plain", "other"})
        self.tune("picky", KERNELS=2)
        self.assertEqual(self.stored().keys(), {"plain"})

    def test_an_interruption_keeps_what_is_finished(self):
        os.mkfifo(self.folder / "pipe")
        process = self.start(self.command, "mock", env=self.settings("stuck", SIZES=[4, 16, 25]))
        self.assertTrue(any("install" in line for line in process.stdout))
        process.terminate()
        self.assertIn("interrupted", process.communicate(timeout=30)[1])
        self.assertEqual(process.returncode, -signal.SIGINT)
        self.assertEqual([point["size"] for point in self.stored()["plain"]], [4])

    def test_the_budget_ends_a_run(self):
        os.mkfifo(self.folder / "pipe")
        run = self.run_program(self.command, "mock", "--budget=1", status=1, env=self.settings("stuck"))
        self.assertIn("the budget of 1 s ended before yoke-mock plain", run.stderr)

    def test_failures_and_usage(self):
        self.assertIn(
            "out of order", self.run_program(self.command, "mock", status=1, env=self.settings("broken")).stderr
        )
        self.assert_fails("yoke-tune", "no-such-program", message="there is no program", env=self.settings())
        self.assert_fails("yoke-tune", "info", message="names no jobs", env=self.settings())
        self.assert_fails("yoke-tune", message="YOKE_TEAM fixes", env=self.settings(YOKE_TEAM=2))
        self.assert_fails("yoke-tune", "--report=no/r.json", message="cannot write", env=self.settings())
        self.assert_fails("yoke-tune", "lu", "--kind=x", message="there are yoke-lu refined", env=self.settings())
        self.assert_fails("yoke-tune", "lu", "--size=9", message="one --kind", env=self.settings())
        for option in ("--budget=nan", "--size=0", "--size=1.5"):
            self.run_program("yoke-tune", option, status=2)

    def test_a_program_uses_what_was_stored(self):
        arguments = ("saxpy", "--size=1e5", "--budget=30", "--report=-")
        run = self.run_program("yoke-tune", *arguments, report=False, env=self.settings())
        first = json.loads(run.stdout)["sizes"][0]
        tuning = self.run_program(
            "yoke-saxpy", "--size", first["size"], "--explain", "--report=-", report=False, env=self.settings()
        )
        tuning = json.loads(tuning.stdout)["tuning"]
        self.assertEqual(tuning["predicted_by"], "tuning")
        self.assertAlmostEqual(tuning["predicted_s"] / first["median_s"], 1, places=2)
        self.assertLessEqual(first["choice"].items(), tuning["choice"].items())


harness.main()
