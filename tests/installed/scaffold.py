"""The commands of docs/tutorial.md, and yoke-new-codelet, with nothing set but PATH."""

import json
import os
import re
import subprocess
from pathlib import Path

import harness

TUTORIAL = Path(__file__).resolve().parents[2] / "docs" / "tutorial.md"


class Scaffold(harness.Test):
    def shell(self, script, status=0):
        plain = {"PATH": f"{harness.BIN}:{os.environ['PATH']}", "HOME": str(self.folder), **harness.SHARED_MACHINE}
        command = ["bash", "-euo", "pipefail", "-c", script]
        run = subprocess.run(
            command, cwd=self.folder, env=plain, capture_output=True, text=True, timeout=300, check=False
        )
        self.assertEqual(run.returncode, status, run.stdout + run.stderr)
        return run.stdout

    def test_tutorial(self):
        harness.require("mpi")
        output = self.shell("".join(re.findall(r"^```sh\n(.*?)^```", TUTORIAL.read_text(), re.DOTALL | re.MULTILINE)))
        for name in harness.features() & set(harness.VARIANTS) | {"two-ranks"}:
            self.assertEqual(output.count(f"PASS: {name}\n"), 2, output)  # before and after the edit

        # The mean of y exp(-2 x) over the unit square is (1 - exp(-2)) / 4.
        project = self.folder / "damp"
        report = json.loads((project / "report.json").read_text())
        self.assertAlmostEqual(report["result"]["sum"] / 1e7, 0.216166, delta=1e-3)
        self.assertEqual({codelet["name"] for codelet in report["codelets"]}, {"damp"})
        self.assertIn("damp", (project / "trace" / "paje.trace").read_text())
        studied = {row["scheduler"] for row in harness.read_csv(project / "study" / "results.csv")}
        self.assertEqual(studied, {"dmda", "eager"})
        self.assertRegex(output, "predicted .* from tuned runs")
        self.assertTrue(list(self.folder.glob(".starpu/sampling/codelets/*/yoke_damp_*")))

    def test_check_finds_a_wrong_variant(self):
        self.shell("mkdir 'a folder' && yoke-new-codelet math 'a folder'")
        kernel = self.folder / "a folder" / "kernel.c"
        kernel.write_text(kernel.read_text().replace("x[i], y[i])", "x[i], y[i]) + (YOKE_VECTOR_BYTES == 16)"))
        output = self.shell("make -C 'a folder' check", status=2)
        self.assertIn("FAIL: generic (math: check failed: element 0", output)

    def test_bad_names(self):
        for name in ("", "9lives", "Damp", "a-b", "a b", "../a", "é", "a" * 33, "check", "yoke_a"):
            with self.subTest(name):
                self.assert_fails("yoke-new-codelet", name, "project", message="the name")
                self.assertFalse((self.folder / "project").exists())

    def test_occupied_folder(self):
        (self.folder / ".notes").write_text("mine")
        for folder in (".", ".notes"):
            self.assert_fails("yoke-new-codelet", "damp", folder, message="not an empty folder")
        self.assertEqual([path.name for path in self.folder.iterdir()], [".notes"])


harness.main()
