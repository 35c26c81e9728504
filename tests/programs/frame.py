"""What the frame gives every program, seen through a program that does as it is told."""

import json
import math

import harness

PUPPET = harness.TESTS / "programs" / "puppet"


class Usage(harness.Test):
    def test_help_and_version_are_printed_once(self):
        for ranks in (1, 3):
            with self.subTest(ranks=ranks):
                text = self.run_program(PUPPET, "--help", ranks=ranks, report=False).stdout
                for part in ("Usage: puppet", "--fail=read|compute", "--report=FILE", "puppet --fail read"):
                    self.assertEqual(text.count(part), 1, part)
        self.assertRegex(self.run_program(PUPPET, "--version", report=False).stdout, r"^puppet \(Yoke\) \d+\.\d+")

    def test_bad_options_are_named(self):
        for arguments, message in (
            ("--colour", "^puppet: unrecognized option '--colour'; --help"),
            ("--re 2", "'--re' is ambiguous"),
            ("--tile", "'--tile' requires an argument"),
            ("--tile 0", '--tile is "0"; give a whole number from 1 to'),
            ("--tile 2.5", '--tile is "2.5"'),
            ("--tile 2,3", '--tile is "2,3"'),
            ("--seed 99999999999999999999", "--seed is"),
            ("--value nan", '--value is "nan"; give a number$'),
            ("--value 1m", '--value is "1m"'),
            ("--naps 1,,2", "up to 8 whole numbers from 0 to 10000"),
            ("--naps 1,2,3,4,5 --naps 6,7,8,9", "up to 8"),
            ("--fail soon", r"give one of read\|compute\|check\|write"),
            ("--report=", "--report is empty"),
            ("stray", '"stray" is not an option'),
            ("-o missing/out", "cannot write missing/out"),
            ("-o out --report ./out", "would be written twice"),
        ):
            with self.subTest(arguments):
                self.assert_fails(PUPPET, *arguments.split(), message=message, env={"LC_ALL": "C"})

    def test_bad_usage_is_said_once_on_several_ranks(self):
        self.assert_fails(PUPPET, "--colour", message="--colour", ranks=3)

    def test_an_unknown_scheduler_lists_the_choices_but_leaves_help_working(self):
        self.assert_fails(PUPPET, message="fastest.*dmda", scheduler="fastest")
        self.assertIn("Usage:", self.run_program(PUPPET, "--help", scheduler="fastest", report=False).stdout)


class Reports(harness.Test):
    def test_format(self):
        report = self.run_program(PUPPET, "--value", 0, "--seed", 2**63 - 1).report
        self.assertEqual((report["format"], report["program"], report["scheduler"]), (1, "puppet", "dmda"))
        self.assertLessEqual({"calibrated", "bound_s", "bytes_transferred", "workers", "codelets"}, set(report))
        self.assertEqual(set(report["time"]), {"init_s", "read_s", "compute_s", "write_s"})
        self.assertEqual(set(report["rate"]), {"value", "unit"})
        self.assertEqual(report["result"], {"repeats": 1, "seed": 2**63 - 1, "inverse": None})

    def test_repeats_give_the_median_and_one_note(self):
        run = self.run_program(PUPPET, "--repeat", 3, "--naps", "0,900", "--naps", 50)
        self.assertEqual(run.result["repeats"], 3)
        self.assertTrue(0.05 <= run.report["time"]["compute_s"] < 0.9, run.report["time"])
        self.assertEqual(run.stderr.count("puppet: note: computing"), 1)
        self.assertNotIn("\r", run.stderr)

    def test_quiet_leaves_only_results(self):
        run = self.run_program(PUPPET, "--quiet")
        self.assertEqual((run.stdout, run.stderr), ("done\n", ""))

    def test_a_file_on_stdout_has_it_to_itself(self):
        run = self.run_program(PUPPET, "--report", "-", report=False)
        self.assertEqual(json.loads(run.stdout)["program"], "puppet")
        self.assertIn("done\n", run.stderr)

    def test_digests_tell_rounding_from_another_answer(self):
        first, same, rounded, other = (
            self.run_program(PUPPET, "--value", value).report["digest"][0] for value in (1, 1, 1 + 1e-12, 1 + 1e-6)
        )
        self.assertEqual(first, same)
        self.assertEqual((first["name"], first["count"], first["missing"]), ("answer", 4, 1))
        self.assertNotEqual(first["hash"], rounded["hash"])
        self.assertLess(math.dist(first["sketch"], rounded["sketch"]), first["tolerance"])
        self.assertGreater(math.dist(first["sketch"], other["sketch"]), first["tolerance"])


harness.main()
