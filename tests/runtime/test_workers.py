"""Schedulers, variants, ranks and processors: the same answer on all, and a clear error for a bad setting."""

import os
import platform
import re
import subprocess

import harness

GRAPHS = [harness.TESTS / "runtime" / name for name in ("graphs", "halos")]
FIELDS = harness.TESTS / "runtime" / "fields"
MAP = ["--random=300", "--size=61x47", "--model=exp", "--nugget=0.1", "--psill=1", "--range=20", "--tile=3"]
MIXED = {"STARPU_NCPU": 2, "YOKE_NMIC": 1, "YOKE_CPU_ISA": "generic"}


class Workers(harness.Test):
    def schedulers(self):
        run = self.assert_fails("yoke-krige", *MAP, message='STARPU_SCHED is "dmad"', scheduler="dmad")
        names = re.findall(r"[\w-]+", run.stderr.partition("schedulers are")[2])
        self.assertGreater(len(names), 30)
        self.assertIn("random", names)
        return names

    def make_map(self, **launch):
        run = self.run_program("yoke-krige", *MAP, "-o", "map.npy", **launch)
        return run, harness.read_npy(self.folder / "map.npy")[1]

    def run_graphs(self, **launch):
        if not GRAPHS[0].exists():
            self.skipTest("built without cmocka")
        for program in GRAPHS:
            self.run_program(program, report=False, **launch)

    def test_every_scheduler_gives_the_same_map(self):
        _, expected = self.make_map()
        for scheduler in self.schedulers():
            with self.subTest(scheduler):
                run, values = self.make_map(scheduler=scheduler, env=MIXED)
                self.assert_close(values, expected, 1e-12)
                self.assertLessEqual(run.report["bound_s"], run.report["time"]["compute_s"])

    def test_every_scheduler_runs_graphs_with_dependencies(self):
        for scheduler in self.schedulers():
            with self.subTest(scheduler):
                self.run_graphs(scheduler=scheduler, env=MIXED)

    def test_graphs_on_every_variant_and_on_ranks(self):
        for variant in harness.VARIANTS:
            with self.subTest(variant):
                self.run_graphs(variant=variant)
        for ranks, variant, scheduler in (
            (2, None, "dmda"),
            (3, None, "lws"),
            (4, None, "dmdas"),
            (2, "opencl", "eager"),
        ):
            with self.subTest(ranks=ranks, variant=variant):
                self.run_graphs(ranks=ranks, variant=variant, scheduler=scheduler)

    def test_fields_on_devices_and_ranks(self):
        if not FIELDS.exists():
            self.skipTest("built without cmocka")
        for ranks, variant in ((1, "opencl"), (2, "opencl"), (3, None), (4, None)):
            with self.subTest(ranks=ranks, variant=variant):
                self.run_program(FIELDS, report=False, ranks=ranks, variant=variant)

    def test_cores_and_a_device_together(self):
        harness.require("opencl")
        for scheduler in ("dmda", "random", "modular-heft"):
            with self.subTest(scheduler):
                self.run_graphs(scheduler=scheduler, env={**harness.VARIANTS["opencl"], **MIXED})

    def test_processors_without_avx512(self):
        """Emulated, so that an AVX-512 instruction would end the run. `random` ignores what a worker can run."""
        if platform.machine() != "x86_64" or "ASAN_OPTIONS" in os.environ:
            self.skipTest("needs an x86-64 build without sanitizers")
        harness.require_plain_memory()  # QEMU would keep a record of every page
        qemu = harness.tool("qemu-x86_64")
        _, expected = self.make_map()
        uninstalled = harness.BIN / ".libs"  # in a build tree, yoke-krige itself is libtool's script
        program = (uninstalled if uninstalled.is_dir() else harness.BIN) / "yoke-krige"
        env = {"YOKE_NMIC": 1, "STARPU_NCPU": 2, "LD_LIBRARY_PATH": uninstalled}
        cases = [("Haswell", "avx2", name) for name in self.schedulers()] + [("Nehalem", "generic", "random")]
        for processor, isa, scheduler in cases:
            with self.subTest(processor=processor, scheduler=scheduler):
                run = self.run_program(
                    qemu, "-cpu", processor, program, *MAP, "-o", "map.npy", scheduler=scheduler, env=env
                )
                self.assertEqual({worker["variant"] for worker in run.report["workers"]}, {"cpu"})
                self.assertEqual(run.report["cpu_isa"], isa)
                self.assert_close(harness.read_npy(self.folder / "map.npy")[1], expected, 1e-12)

    def test_nmic_splits_the_workers(self):
        harness.require("mic")
        run, _ = self.make_map(env={"STARPU_NCPU": 3, "YOKE_NMIC": 1})
        self.assertEqual([worker["variant"] for worker in run.report["workers"]], ["mic", "cpu", "cpu"])

    def test_teams(self):
        for cores, size, ranks in ((2, 2, 1), (7, 3, 1), (2, 2, 2)):
            with self.subTest(cores=cores, size=size, ranks=ranks):
                env = {"STARPU_NCPU": cores, "YOKE_TEAM": size, "OMP_WAIT_POLICY": "passive"}
                self.run_graphs(env=env, ranks=ranks)
                run, values = self.make_map(env=env, ranks=ranks)
                self.assertEqual([w["threads"] for w in run.report["workers"]], [size] * (cores // size * ranks))
                self.assertEqual(values, self.make_map()[1])

    def test_weighted_ranks(self):
        for weights in ("1,3", "0.01,1", "5,1,2", "1,4,2,1"):
            with self.subTest(weights):
                self.run_graphs(ranks=weights.count(",") + 1, env={"YOKE_RANK_WEIGHTS": weights})
        run, values = self.make_map(ranks=2, env={"YOKE_RANK_WEIGHTS": "1,3"})
        self.assertEqual([worker["tasks"] for worker in run.report["workers"]], [4, 12])
        self.assertEqual(values, self.make_map()[1])

    def test_static_splits(self):
        by_hand = (("3,1", 1, [12, 4]), ("1,1,1,3", 2, [4, 4, 2, 6]))
        for split, ranks, tasks in (("equal", 1, [8, 8]), ("model", 1, [8, 8]), *by_hand):
            with self.subTest(split):
                env = {"STARPU_NCPU": 2, "YOKE_SPLIT": split}
                self.run_graphs(ranks=ranks, env=env)
                run, _ = self.make_map(ranks=ranks, env=env)
                self.assertEqual([worker["tasks"] for worker in run.report["workers"]], tasks)

    def test_a_straggler_is_slow_and_stores_no_model(self):
        env = {"STARPU_NCPU": 2, "YOKE_SPLIT": "equal", "YOKE_SLOW": "worker=1,factor=1000", "STARPU_HOME": self.folder}
        healthy, slowed = self.make_map(env=env)[0].report["workers"]
        self.assertGreater(slowed["busy_s"], healthy["busy_s"])
        self.assertEqual(list(self.folder.glob(".starpu/sampling/codelets/*/*")), [])

    def test_bad_settings(self):
        for name, value, message in (
            ("STARPU_NCPU", "two", 'STARPU_NCPU is "two"'),
            ("STARPU_NCPU", "-3", "whole number from 0"),
            ("YOKE_SPLIT", "1,,2", "YOKE_SPLIT"),
            ("YOKE_RANK_WEIGHTS", "1,2", "2 numbers for 1 ranks"),
            ("YOKE_SLOW", "worker=1", "YOKE_SLOW"),
            ("YOKE_SLOW", "worker=999,factor=2", "names worker 999"),
            ("YOKE_NMIC", "1.5", "YOKE_NMIC"),
            ("YOKE_CPU_ISA", "sse", "YOKE_CPU_ISA"),
        ):
            with self.subTest(name=name, value=value):
                self.assert_fails("yoke-krige", *MAP, message=message, env={name: value})
        nobody = {"STARPU_NCPU": 0, "STARPU_NCUDA": 0, "STARPU_NOPENCL": 0}
        self.assert_fails("yoke-krige", *MAP, message="there is no worker", env=nobody)
        self.assert_fails("yoke-krige", *MAP, message="there is no worker", env=nobody, ranks=2)

    def test_a_plain_launch_uses_the_cores_or_says_how(self):
        harness.require("mpi")
        cores = len(self.make_map(env={"STARPU_NCUDA": 0})[0].report["workers"])
        if not 2 <= cores < 8:
            self.skipTest("needs 2 to 7 cores")
        env = {**os.environ, "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        for launch, workers in ((["-n", "1"], 1), (["-n", "2"], 2), (["-n", "2", "--bind-to", "none"], cores)):
            with self.subTest(launch):
                command = ["mpirun", *launch, harness.BIN / "yoke-krige", *MAP, "--report", "-"]
                run = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60, check=True)
                self.assertEqual(run.stdout.count('"busy_s"'), workers)
                self.assertEqual(run.stderr.count("--bind-to none"), int(workers < cores), run.stderr)


harness.main()
