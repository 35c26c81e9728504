"""yoke-life as people use it: defaults, files, pictures, snapshots and mistakes."""

import struct
import subprocess
import time
import zlib

import harness

ACORN = harness.SAMPLES / "acorn.rle"
GUN = harness.SAMPLES / "gosper_gun.rle"
SNAPSHOT = harness.SAMPLES / "acorn.snap"


class Life(harness.Test):
    def life(self, *arguments, **launch):
        return self.run_program("yoke-life", *arguments, **launch)

    def refuses(self, *arguments, message, **launch):
        self.assert_fails("yoke-life", *arguments, message=message, **launch)

    def read(self, name):
        return (self.folder / name).read_bytes()


class Patterns(Life):
    def test_a_bare_pattern_runs_as_on_the_unbounded_plane(self):
        run = self.life(harness.SAMPLES / "r_pentomino.rle", "--generations", 1103)
        self.assertEqual(run.result["population"], 116)

    def test_options_override_the_suffix(self):
        def universe(*options):
            result = self.life("-", *options, stdin="x=3,y=1,rule=b36/s23:p20,10\n3o!").result
            return result["rule"], result["columns"], result["rows"], result["edges"]

        self.assertEqual(universe(), ("B36/S23", 20, 10, "dead"))
        self.assertEqual(universe("--size", "9x8", "--rule", "23/3"), ("B3/S23", 9, 8, "dead"))
        self.assertEqual(universe("--rule", "B3/S:T7,6"), ("B3/S", 7, 6, "torus"))

    def test_a_place_counts_from_the_middle(self):
        self.life("-", "--generations", 0, "-o", "a.npy", stdin="#CXRLE Pos=-2,1\nx=1,y=1,rule=B3/S23:T5,4\no!")
        self.assertEqual(list(harness.read_npy(self.folder / "a.npy")[1]), [0] * 15 + [1, 0, 0, 0, 0])

    def test_golly_goes_on_from_what_is_written(self):
        bgolly = harness.tool("bgolly")
        for edges in "torus", "dead":
            start = ACORN, "--size", "67x41", "--edges", edges
            self.life(*start, "--generations", 90, "-o", "half.rle")
            whole = self.life(*start, "--generations", 300)
            self.assertEqual(self.life("half.rle", "--generations", 210).report["digest"], whole.report["digest"])
            command = [bgolly, "-a", "QuickLife", "-m", "210", "-i", "1", "half.rle"]
            golly = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=True)
            self.assertEqual(golly.stdout.splitlines()[-1], f"210: {whole.result['population']}")

    def test_check_passes_whole_and_sampled(self):
        small = self.life(
            "--random", 0.3, "--size", "131x70", "--rule", "B036/S125", "--populations", "p.csv", "--check"
        )
        self.assertIn("check passed: every cell", small.stderr)
        for edges, ranks in ("torus", 1), ("dead", 2):
            large = self.life(
                "--random", 0.3, "--size", "4001x2003", "--generations", 130, "--edges", edges, "--check", ranks=ranks
            )
            self.assertIn("check passed: 24 squares", large.stderr)

    def test_repeats_start_afresh(self):
        once = self.life(ACORN, "-o", "once.gif", "--frames", 3)
        thrice = self.life(ACORN, "-o", "thrice.gif", "--frames", 3, "--repeat", 3)
        self.assertEqual(once.report["digest"], thrice.report["digest"])
        self.assertEqual(self.read("once.gif"), self.read("thrice.gif"))

    def test_mistakes(self):
        self.refuses(message="give one pattern")
        self.refuses(GUN, "--size", "30x30", message="36x9 cells, and does not fit")
        self.refuses(GUN, "-o", "gun.jpg", message="unknown format")
        self.refuses(GUN, "--rule", "B2/S34H", message="is not supported")
        self.refuses(GUN, "--snapshot-every", 5, message="need --snapshot FILE")
        self.refuses("-", stdin="x = 16000000, y = 16000000\no!", message="GB of memory")
        self.refuses("absent.rle", message="cannot read absent.rle", ranks=2)


def gif_frames(data):
    """Counts the images by walking the file's blocks."""
    at, frames = 13 + 3 * (2 << (data[10] & 7)), 0
    while data[at] != ord(";"):
        frames += data[at] == ord(",")
        at += 11 if data[at] == ord(",") else 2
        while data[at]:
            at += data[at] + 1
        at += 1
    return frames


def png_rows(data):
    """The palette indices of an unfiltered PNG."""
    width = struct.unpack(">I", data[16:20])[0]
    at, packed = 8, b""
    while at < len(data):
        length, kind = struct.unpack(">I4s", data[at : at + 8])
        packed += data[at + 8 : at + 8 + length] if kind == b"IDAT" else b""
        at += length + 12
    raw = zlib.decompress(packed)
    return [list(raw[start + 1 : start + 1 + width]) for start in range(0, len(raw), width + 1)]


class Pictures(Life):
    def picture(self, cells, size, pixels):
        self.life("-", "--size", size, "--generations", 0, "--pixels", pixels, "-o", "a.png", stdin=cells)
        return png_rows(self.read("a.png"))

    def test_small_grids_are_enlarged(self):
        self.assertEqual(self.picture(".O", "2x1", 5), [[0, 0, 31, 31]] * 2)

    def test_large_grids_show_density(self):
        self.assertEqual(self.picture("OO..O.O\nOO....O", "7x2", 4), [[31, 0, 16, 31]])

    def test_frames_are_bounded(self):
        for generations, frames in (0, 1), (7, 8), (10000, 101):
            self.life(GUN, "--size", "50x20", "--pixels", 100, "--generations", generations, "-o", "a.gif")
            self.assertEqual(self.read("a.gif")[:10], b"GIF89a" + struct.pack("<HH", 100, 40))
            self.assertEqual(gif_frames(self.read("a.gif")), frames)


class Snapshots(Life):
    def assert_same_files(self):
        self.assertEqual(self.read("resumed.rle"), self.read("whole.rle"))
        self.assertEqual(self.read("resumed.csv"), self.read("whole.csv"))

    def test_a_killed_run_resumes_on_any_ranks(self):
        soup = "--random", 0.4, "--size", "257x131", "--populations", "whole.csv"
        process = self.start("yoke-life", *soup, "--generations", 1e7, "--snapshot", "s", "--snapshot-every", 7)
        while not (self.folder / "s").exists() and process.poll() is None:
            time.sleep(0.002)
        process.kill()
        self.assertEqual(process.wait(), -9)

        self.refuses(*soup, "--snapshot", "s", message="add --resume s to go on")
        reached = struct.unpack_from("<Q", self.read("s"), 64 + 5 * 8)[0]
        self.assertEqual(reached % 7, 0)
        end = "--generations", reached + 100
        whole = self.life(*soup, *end, "-o", "whole.rle")
        for ranks in 1, 2, 3:
            resumed = self.life("--resume", "s", *end, "-o", "resumed.rle", "--populations", "resumed.csv", ranks=ranks)
            self.assert_same_files()
            self.assertEqual(resumed.report["digest"], whole.report["digest"])

    def test_the_same_command_goes_on_in_the_same_file(self):
        command = GUN, "--size", "100x70", "--snapshot", "s", "--snapshot-seconds", 1e-3, "--populations", "resumed.csv"
        self.life(*command, "--generations", 120, ranks=2)
        self.life(*command, "--generations", 300, "--resume", "s")
        self.life("--resume", "s", "-o", "resumed.rle")
        self.life(GUN, "--size", "100x70", "--generations", 300, "-o", "whole.rle", "--populations", "whole.csv")
        self.assert_same_files()

    def test_format_1_is_read(self):
        self.life("--resume", SNAPSHOT, "--generations", 50, "-o", "resumed.rle", "--populations", "resumed.csv")
        self.life(ACORN, "--size", "70x40", "--generations", 50, "-o", "whole.rle", "--populations", "whole.csv")
        self.assert_same_files()

    def test_conflicts_are_refused(self):
        for option, value in ("--size", "70x41"), ("--rule", "B36/S23"), ("--edges", "dead"):
            self.refuses("--resume", SNAPSHOT, option, value, message=f"B3/S23:T70,40, with which {option} conflicts")
        self.refuses("--resume", SNAPSHOT, "--generations", 19, message="at generation 20, beyond")
        self.refuses("--resume", SNAPSHOT, GUN, message="did not start from .*gosper_gun")
        self.life(GUN, "--snapshot", "s.rle")
        self.refuses("--resume", "s.rle", "--populations", "p.csv", message="holds no populations")
        self.refuses("--resume", "s.rle", "-o", "s.rle", message="is an input")
        self.refuses("s.rle", "--snapshot", "s.rle", message="is an input")

    def test_damage_is_found(self):
        good = SNAPSHOT.read_bytes()
        flipped = [
            good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in (0, 8, 16, 32, 48, 64, 400, len(good) - 1)
        ]
        for bad in *flipped, good[:20] + b"\n" + good[21:], good[:-1], good[:100], b"":
            (self.folder / "bad").write_bytes(bad)
            self.refuses("--resume", "bad", message="bad .*(damaged|not a snapshot|not of yoke-life)")


if __name__ == "__main__":
    harness.main()
