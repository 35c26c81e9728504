"""A full disk and an unwritable output end every program with one message, and leave older files as they were."""

import os
import subprocess

import harness
import jobs


def small_files(kib=16):
    """Writes then fail as they do on a full disk, but with another reason."""
    return (harness.tool("prlimit"), f"--fsize={1024 * kib}")


class FullDisk(jobs.Test):
    def test_no_program_is_left_out(self):
        programs = {path.name for path in harness.BIN.glob("yoke-*") if path.is_file() and os.access(path, os.X_OK)}
        tools = "calibrate embed fit info new-codelet simulate study tune"
        self.assertEqual(programs - {f"yoke-{name}" for name in tools.split()}, set(jobs.PROGRAMS))

    def cut_short(self, program, *arguments):
        name = arguments[-1]
        jobs.require_format(name)
        self.put_old(name, "report.json")
        message = f"^{program}: .*cannot (write {name}|keep the frames .*): "
        self.assert_harmless(
            program, *arguments, "--report", "report.json", message=message, status=1, under=small_files()
        )

    def test_every_format(self):
        for program, job in jobs.PROGRAMS.items():
            for extension in job.formats.split():
                with self.subTest(program, extension=extension):
                    self.cut_short(program, *job.writing(f"out.{extension}"))

    def test_snapshots(self):
        self.each_program(
            lambda program, job: self.cut_short(program, *job.small.split(), "--snapshot", "last.snap"),
            ("yoke-life", "yoke-mpdata"),
        )

    def test_a_trace(self):
        (self.folder / "trace").mkdir()
        self.put_old("trace/paje.trace")
        run = self.run_program(
            "yoke-saxpy", "--size=1e4", "--tile=20", "--trace=trace", "-q", status=1, under=small_files()
        )
        self.assertEqual(run.stderr.count("yoke-saxpy: trace: cannot write the trace: File too large"), 1, run.stderr)
        self.assert_untouched()

    def test_no_room_for_temporary_files(self):
        self.put_old("out.npy")
        self.assert_harmless(
            "yoke-saxpy", "--size=9", "-o", "out.npy", message="ulimit -f", status=1, under=small_files(1)
        )

    def test_a_full_device(self):
        def check(program, job):
            self.assert_fails(program, *job.writing(job.output), message="No space left", status=1)

        for name in {job.output for job in jobs.PROGRAMS.values()}:
            (self.folder / name).symlink_to("/dev/full")
        self.each_program(check)

    def test_a_full_stdout(self):
        for arguments in (["--help"], [], ["-o", "-"]):
            with self.subTest(arguments), open("/dev/full", "w") as full:
                self.assert_fails(
                    jobs.PUPPET, *arguments, message="cannot write.*std|standard output", status=1, stdout=full
                )


class Unwritable(jobs.Test):
    def obeying_permissions(self):
        if os.geteuid() != 0:
            return ()
        command = (harness.tool("setpriv"), "--bounding-set=-dac_override", "--inh-caps=-dac_override")
        if subprocess.run([*command, "true"], capture_output=True, check=False).returncode != 0:
            self.skipTest("root cannot give up its privileges here")
        return command

    def test_a_read_only_folder(self):
        def check(program, job):
            name = f"shut/{job.output}"
            self.assert_harmless(program, *job.writing(name), message=f"{name}: Permission denied", under=under)

        under = self.obeying_permissions()
        (self.folder / "shut").mkdir(0o555)
        self.put_old()
        self.each_program(check)

    def test_a_read_only_file(self):
        self.put_old("out")
        (self.folder / "out").chmod(0o444)
        self.assert_harmless(
            jobs.PUPPET, "-o", "out", message="out: Permission denied", under=self.obeying_permissions()
        )


harness.main()
