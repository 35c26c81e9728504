"""Traces parse as Paje, and hold every task of every rank."""

import collections
import re
import signal
import subprocess
import time

import harness

MAP = ["--random=300", "--size=200x160", "--model=sph", "--nugget=0.1", "--psill=1", "--range=50", "--tile=10"]


def plain(worker):
    """A report has "CUDA 0.0 (MODEL)" where a trace has "CUDA0_0"."""
    return re.sub(r"\(.*|[ ._]", "", worker).upper()


class Trace(harness.Test):
    def check_trace(self, ranks, **launch):
        pj_dump = harness.tool("pj_dump")
        report = self.run_program("yoke-krige", *MAP, "--trace", "new/trace", ranks=ranks, **launch).report
        self.assertEqual([path.name for path in (self.folder / "new/trace").iterdir()], ["paje.trace"])
        # By default the dump ends at the time of the file's last line, which need not be the latest.
        command = [pj_dump, "--end=1e9", self.folder / "new/trace/paje.trace"]
        dump = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(dump.returncode, 0, dump.stderr)

        rows = [line.split(", ") for line in dump.stdout.splitlines()]
        codelets = {codelet["name"] for codelet in report["codelets"]}
        traced = collections.Counter(
            plain(row[1]) for row in rows if row[0] == "State" and row[7] in codelets and float(row[5]) > 0
        )
        prefix = "{rank}_" if ranks > 1 else ""
        reported = {plain(prefix.format(**worker) + worker["name"]): worker["tasks"] for worker in report["workers"]}
        self.assertEqual(traced, +collections.Counter(reported))
        return rows

    def test_one_rank(self):
        self.check_trace(1)

    def test_a_device(self):
        self.check_trace(1, variant="opencl")

    def test_two_ranks_are_merged_with_their_messages(self):
        rows = self.check_trace(2)
        self.assertTrue(any(row[0] == "Link" and "MPI" in row[2] for row in rows))

    def test_an_interrupted_run_leaves_no_recording(self):
        process = self.start(
            "yoke-life", "--random=0.5", "--size=4096x4096", "--generations=1e9", "--trace", "trace", variant="generic"
        )
        deadline = time.monotonic() + 60
        while not any(self.folder.glob("trace/.recording-*/*")) and time.monotonic() < deadline:
            time.sleep(0.05)
        process.terminate()
        self.assertEqual(process.wait(timeout=60), -signal.SIGTERM)
        self.assertEqual(list((self.folder / "trace").iterdir()), [])

    def test_an_unwritable_directory_is_refused(self):
        self.assert_fails("yoke-krige", *MAP, "--trace", "/proc/none", message="/proc/none: cannot write a trace")


harness.main()
