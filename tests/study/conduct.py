"""yoke-study over a stand-in program, whose times, answers and failures are known."""

import json
import re
import signal
import sys
import time
from pathlib import Path

import harness

ACTOR = ["--", sys.executable, "-S", Path(__file__).resolve().with_name("actor.py")]


class Conduct(harness.Test):
    def study(self, *options, words=(), status=0):
        return self.run_program("yoke-study", *options, "-o", "out", *ACTOR, *words, status=status, report=False)

    def rows(self):
        return harness.read_csv(self.folder / "out/results.csv")

    def calls(self):
        return (self.folder / "calls").read_text().split()

    def page(self):
        return (self.folder / "out/index.html").read_text(encoding="utf-8")

    def assert_child_ended(self):
        status = Path(f"/proc/{(self.folder / 'child').read_text()}/status")
        for _ in range(100):
            try:
                if "zombie" in status.read_text():
                    return
            except OSError:
                return
            time.sleep(0.05)
        self.fail("the run's child is still there")

    def test_calibrates_then_interleaves(self):
        self.study("--no-trace")
        calls = self.calls()
        self.assertEqual(calls[:3], ["equal", "dmda", "equal"])
        rounds = [calls[first : first + 5] for first in range(3, len(calls), 5)]
        self.assertEqual([sorted(each) for each in rounds], 3 * [["1,0.25", "dmda", "eager", "equal", "lws"]])
        self.assertNotEqual(rounds[0], rounds[1])
        self.assertEqual([(row["status"], row["compute_s"]) for row in self.rows()], 15 * [("ok", 1)])

    def test_diagnoses(self):
        expected = {
            "good": "Near the bound: 5%",
            "lopsided": "Imbalance: CPU 0 .* 100% .* CPU 1 .* 20%",
            "dmdas": "Cold models",
            "tiny": "Tasks too small: at 10 µs",
            "starved": "Transfers: .* 40%",
            "chain": "Critical path: .* 80%",
            "slow": "Slow tasks: .* 50%",
            "serial": "Time outside tasks: .* 50%",
        }
        run = self.study("--schedulers", ",".join(expected), "--repeat=1")
        for name, sentence in expected.items():
            self.assertRegex(run.stdout, f"(?m)^{name} .* {sentence}")
            self.assertRegex(self.page(), sentence)
        self.assertLess(len(self.page()), 60_000, "40,000 tasks must not swell the page")

    def test_survives_failures(self):
        self.study("--schedulers=wrong,good,fail,mute,hang,dmda", "--repeat=1", "--timeout=2", status=1)
        self.assertEqual(
            [row["status"] for row in self.rows()], ["different", "ok", "failed", "failed", "timeout", "ok"]
        )
        self.assert_child_ended()
        self.assertEqual(self.rows()[2]["message"], "'=actor: <b>broken</b> (exit status 1)")
        self.assertNotRegex(self.page(), "<b>broken|<i>")

    def test_text_stays_text(self):
        self.study("--schedulers=dmda", "--repeat=1", "--sizes=@A1,<script>/../x", words=["--size={size}"])
        self.assertEqual([row["size"] for row in self.rows()], ["'@A1", "<script>/../x"])
        self.assertNotIn("<script", self.page())
        self.assertEqual(len(list(self.folder.glob("out/traces/*/paje.trace"))), 2)

    def test_resumes(self):
        options = ["--schedulers=hang,good,dmda", "--no-trace"]
        process = self.start("yoke-study", *options, "-o", "out", *ACTOR)
        child = self.folder / "child"
        while process.poll() is None and not (child.exists() and child.read_text()):
            time.sleep(0.05)
        self.assertIn("still running", self.study(*options, status=2).stderr)
        process.send_signal(signal.SIGTERM)
        self.assertEqual(process.wait(30), -signal.SIGTERM)
        self.assert_child_ended()
        self.assertIn("interrupted", self.page())
        (self.folder / "cured").touch()
        self.study(*options)
        self.assertEqual(len(self.rows()), 9)
        self.assertEqual(len(self.calls()), 2 + 9 + 1, "only the interrupted run is repeated")
        self.study(*options, "--repeat=4")
        self.assertEqual((len(self.rows()), len(self.calls())), (12, 15))

    def test_damaged_runs_are_repeated(self):
        options = ["--schedulers=good", "--no-trace", "--repeat=4"]
        self.study(*options)
        before = len(self.calls())
        damage = [("wall_s", "x"), ("ranks", 0), ("bound_s", 10**400), ("digest", [{}])]
        for path, (key, value) in zip(self.folder.glob("out/runs/01-*.json"), damage, strict=True):
            record = json.loads(path.read_text())
            (record if key in record else record["report"])[key] = value
            path.write_text(json.dumps(record))
        self.study(*options)
        self.assertEqual((len(self.rows()), len(self.calls())), (4, before + 4))

    def test_keeps_to_its_own_folder(self):
        options = ["--schedulers=dmda", "--repeat=1"]
        self.study(*options)
        page = self.page()
        self.assertIn("different command", self.study(*options, words=["--size=2"], status=2).stderr)
        self.assertEqual(self.page(), page)
        self.study(*options, "--restart", words=["--size=2"])
        self.assertEqual(self.rows()[0]["compute_s"], 2)
        (self.folder / "out/study.json").unlink()
        self.assertIn("not a study's", self.study(*options, "--restart", status=2).stderr)
        self.assertEqual(len(self.rows()), 1)

    def test_scaling(self):
        options = ["--schedulers=dmda", "--repeat=1", "--no-trace", "--workers=1,4", "--restart"]
        self.assertRegex(self.study(*options).stdout, r"(?s)Strong scaling.*workers 4 +4 +600 ms +3\.00 +75%")
        weak = self.study(*options, "--sizes=1,4", "--weak", words=["--size={size}"])
        self.assertRegex(weak.stdout, r"(?s)Weak scaling.*workers 4 +4 +2\.4 s +3\.00 +75%")
        self.assertEqual([(row["size"], row["workers"]) for row in self.rows()], [(1, 1), (4, 4)])

    def test_bad_usage(self):
        for options, message in [
            (["--repeat=0"], "--repeat has"),
            (["--timeout=nan"], "--timeout is"),
            (["--schedulers=a,,b"], "empty or repeated"),
            (["--workers=1avx2+1generic"], "one other kind"),
            (["--workers=phi"], "write a mix"),
            (["--models=pvm"], "the models are mpi-cpu"),
            (["--sizes=1,2"], "need each other"),
            (["--weak"], "--weak needs"),
            (["--slow=3"], "write worker=1"),
            (["--slow=rank=1,factor=2"], "no run has"),
            (["--ranks=2", "--launcher=./absent"], "cannot find the launcher"),
            (["--repeat=1e6"], "may have 100000 runs"),
        ]:
            with self.subTest(options):
                self.assert_fails("yoke-study", *options, "-o", "out", *ACTOR, message=re.escape(message))
        self.assert_fails("yoke-study", "-o", "out", message="give the command")
        self.assert_fails("yoke-study", "-o", "out", "--", "./absent", message="no such program")
        self.assert_fails("yoke-study", "-o", "out", *ACTOR, "--report=r", message="leave --report out")
        self.assertFalse((self.folder / "out").exists())


harness.main()
