"""Ctrl-C, a killed rank and a rank that fails end the whole run, and leave older files as they were."""

import contextlib
import os
import signal
import time
from pathlib import Path

import harness
import jobs

ENDLESS = ("--repeat", 100000, "--quiet")


def entries(pid, folder):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return list(Path(f"/proc/{pid}/{folder}").iterdir())
    return []


def read(path):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(path).read_text(errors="replace")
    return ""


def has_workers(pid):
    return any(read(thread / "comm").startswith(("CPU ", "team")) for thread in entries(pid, "task"))


def is_alive(pid):
    return read(f"/proc/{pid}/stat").rpartition(") ")[2][:1] not in ("", "Z", "X")


class Endings(jobs.Test):
    def setUp(self):
        super().setUp()
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits an ignored SIGINT

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)

    def is_writing(self, pid):
        """The file has no name yet, where the file system allows that."""
        for link in entries(pid, "fd"):
            with contextlib.suppress(FileNotFoundError):
                if link.readlink().parent == self.folder.resolve() and link.stat().st_size > 0:
                    return True
        return False

    def assert_interrupted(self, process, program, number):
        process.send_signal(number)
        self.assertEqual(process.communicate(timeout=60), ("", f"{program}: interrupted\n"))
        self.assertEqual(process.returncode, -number)
        self.assert_untouched()

    def test_ctrl_c_while_computing(self):
        def check(program, job):
            self.put_old(job.output)
            process = self.start(program, *job.writing(job.output), *ENDLESS)
            self.wait_until(lambda: has_workers(process.pid))
            time.sleep(0.03)
            self.assert_interrupted(process, program, signal.SIGINT)

        self.each_program(check, sorted(set(jobs.PROGRAMS) - {"yoke-meta"}))  # which stops and writes its best so far

    def start_writing(self):
        self.put_old("out")
        process = self.start(jobs.PUPPET, "--stall", "--quiet", "-o", "out")
        self.wait_until(lambda: self.is_writing(process.pid))
        return process

    def test_a_signal_while_writing(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            with self.subTest(number.name):
                signal.signal(number, signal.SIG_DFL)
                self.assert_interrupted(self.start_writing(), "puppet", number)

    def test_sigkill_while_writing(self):
        try:
            os.close(os.open(self.folder, os.O_TMPFILE | os.O_WRONLY))
        except OSError:
            self.skipTest("this file system has no files without names")
        process = self.start_writing()
        process.kill()
        process.wait(timeout=60)
        self.assert_untouched()

    def ranks_of(self, launcher):
        children = Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children")
        if not children.exists():
            self.skipTest("this kernel does not list a process's children")
        self.wait_until(lambda: sum(map(has_workers, read(children).split())) == 2)
        return sorted(
            map(int, read(children).split()), key=lambda pid: "COMM_WORLD_RANK=1" in read(f"/proc/{pid}/environ")
        )

    def test_a_killed_rank(self):
        """The message is the launcher's, since only it knows what happened."""
        for program, victim in (("yoke-life", 1), ("yoke-lu", 0), ("yoke-meta", 1)):
            with self.subTest(program):
                job = jobs.PROGRAMS[program]
                self.put_old(job.output)
                launcher = self.start(program, *job.writing(job.output), *ENDLESS, ranks=2, launcher=["mpirun"])
                ranks = self.ranks_of(launcher)
                os.kill(ranks[victim], signal.SIGKILL)
                _, stderr = launcher.communicate(timeout=60)
                self.assertEqual(launcher.returncode, 128 + signal.SIGKILL, stderr)
                self.assertRegex(stderr, rf"rank {victim} with PID[\s\S]*signal 9")
                self.assertNotIn("starpu", stderr)
                self.wait_until(lambda ranks=ranks: not any(map(is_alive, ranks)))
                self.assert_untouched()

    def test_a_failure_on_any_rank_ends_all_with_one_message(self):
        self.put_old("out")
        for step, rank, ranks, status in (
            *((step, 0, 1, 2 if step == "read" else 1) for step in ("read", "compute", "check", "write")),
            ("read", 1, 2, 2),
            ("compute", 2, 3, 1),
            ("write", 0, 2, 1),
        ):
            with self.subTest(step=step, ranks=ranks):
                arguments = ("--fail", step, "--rank", rank, "--check", "-o", "out", "--report", "report")
                self.assert_harmless(
                    jobs.PUPPET, *arguments, message=f"rank {rank} was told", status=status, ranks=ranks
                )


harness.main()
