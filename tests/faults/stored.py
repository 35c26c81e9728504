"""Models and tuning files only steer a run, so damaged ones cost a note at most, and never the answer."""

import itertools
import json
import random
from pathlib import Path

import harness
import jobs

DAMAGES = {
    "empty": lambda data: b"",
    "cut": lambda data: data[:-9],
    "noise": lambda data: random.Random(1).randbytes(len(data)),
    "negative": lambda data: data.replace(b"\t", b"\t-"),
    "huge count": lambda data: data.replace(b"entries\n", b"entries\n99999999999"),
}


class Stored(jobs.Test):
    def launch(self, program, *arguments, **options):
        env = {
            "STARPU_HOME": self.folder / program,
            "STARPU_NCPU": 1,
            "YOKE_TUNING": "",
            "YOKE_PERFMODELS": self.folder,
        }
        return self.run_program(program, *arguments, env=env, **options)

    def damage(self, program, name):
        paths = [path for path in (self.folder / program).rglob("*") if path.is_file()]
        self.assertTrue(any(path.name.startswith("yoke_") for path in paths))
        for path in paths:
            path.write_bytes(DAMAGES[name](path.read_bytes()))

    def test_every_program(self):
        def check(program, job):
            first = self.launch(program, *job.small.split())
            self.damage(program, next(names))
            tuning = Path(json.loads(self.launch(program, "--tuning", report=False).stdout)["file"])
            tuning.parent.mkdir(parents=True, exist_ok=True)
            tuning.write_bytes((harness.SAMPLES / "tuning-format-1.json").read_bytes()[:-40])
            second = self.launch(program, *job.small.split(), "--check")
            self.assertRegex(second.stderr, f"note: .*{tuning.name}.*damaged")
            self.assertEqual(second.stderr.count("damaged"), 1, second.stderr)
            self.assertFalse(second.report["calibrated"])
            self.assert_same_answer(second.report, first.report)

        names = itertools.cycle(DAMAGES)
        self.each_program(check)

    def test_damaged_models_are_replaced(self):
        def is_calibrated():
            run = self.launch("yoke-saxpy", "--size=1e4", "--tile=100", "--check", "--quiet")
            self.assertEqual(run.stderr, "")
            return run.report["calibrated"]

        is_calibrated()
        for name in DAMAGES:
            with self.subTest(name):
                self.damage("yoke-saxpy", name)
                self.assertEqual([is_calibrated(), is_calibrated()], [False, True])


harness.main()
