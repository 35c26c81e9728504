"""Under a cap on its memory a program runs or says what it lacks, and a long run takes no more than a short one."""

import math
import os
import re

import harness
import jobs


class Caps(jobs.Test):
    def setUp(self):
        harness.require_plain_memory()
        super().setUp()

    def climb(self, program, *arguments, resource, mib=48, **launch):
        """Raises the cap until the job runs, by just what each message asks, which tries it at its tightest."""
        while mib < 100000:
            under = (harness.tool("prlimit"), f"--{resource}={mib << 20}")
            run = self.run_program(program, *arguments, "--quiet", status=None, under=under, timeout_s=60, **launch)
            if run.status == 0:
                return
            lines = [line for line in run.stderr.splitlines() if "[warn] Epoll" not in line]
            if run.status != 127:  # the loader's
                self.assertIn(run.status, (1, 2), f"{mib} MiB: {run.stderr}")
                self.assertRegex("\n".join(lines), rf"\A{program}: .*(memory|[GM]i?B).*\Z", f"{mib} MiB")
            self.assert_untouched()
            asked = re.search(r"raise it by at least (\d+) MiB", run.stderr)
            mib += int(asked[1]) if asked else mib // 2
        self.fail("no cap is enough")

    def climb_each(self, resource, programs):
        def check(program, job):
            self.put_old("report.json")
            self.climb(program, *job.large.split(), "--report=report.json", resource=resource)

        self.each_program(check, programs)

    def test_addresses(self):
        self.climb_each("as", jobs.PROGRAMS)

    def test_data(self):
        self.climb_each("data", ("yoke-mpdata", "yoke-2sls"))

    def test_libraries_that_are_loaded_later(self):
        for program, name, env in (
            ("yoke-krige", "out.tif", {}),
            ("yoke-laplc", "out.nc", {}),
            ("yoke-lu", "out.npy", {"YOKE_BLAS": "openblas"}),
        ):
            with self.subTest(program):
                jobs.require_format(name)
                self.put_old(name)
                self.climb(program, *jobs.PROGRAMS[program].writing(name), resource="as", env=env)


class LongRuns(jobs.Test):
    def peak_kib(self, program, arguments, steps):
        harness.require_plain_memory()
        process = self.start(program, *arguments.split(), str(steps), "--quiet", env={"STARPU_NCPU": 1})
        stdout = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        self.assertEqual(status, 0)
        self.assertRegex(stdout, rf"\b{steps}\b")
        return usage.ru_maxrss

    def test_a_million_steps(self):
        # Jacobi's method needs them all to bring this field down to the tolerance.
        side = 80
        wave = [1e140 * math.sin(math.pi * i / (side - 1)) * (0 < i < side - 1) for i in range(side)]
        harness.write_npy(self.folder / "hump.npy", (side, side), [a * b / 1e140 for a in wave for b in wave])
        for program, arguments in (
            ("yoke-life", "--random 0.4 --size 64x64 --generations"),
            ("yoke-mpdata", "--case diagonal --size 32 --fused-steps 32 --steps"),
            ("yoke-laplc", "solve --method jacobi --field hump.npy --tolerance 1e-290 --iterations"),
        ):
            with self.subTest(program):
                short, long = (self.peak_kib(program, arguments, steps) for steps in (300000, 10**6))
                self.assertLess(long - short, 4096)

    def test_tiles_that_are_read_thousands_of_times_stay_valid(self):
        job = ("--case=diagonal", "--size=16", "--tile=8", "--fused-steps=1", "--steps=1100")
        expected = self.run_program("yoke-mpdata", *job).report
        for launch in ({"ranks": 2}, {"variant": "opencl"}):
            with self.subTest(**launch):
                self.assert_same_answer(self.run_program("yoke-mpdata", *job, **launch).report, expected)


harness.main()
