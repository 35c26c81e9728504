"""Two ranks that share nothing but a TCP link give the answer of one."""

import subprocess
from pathlib import Path

import harness
import jobs

# Halos, reductions, panels that are lent, and a result that is gathered.
JOBS = {
    "yoke-life": "--random 0.4 --size 700x500 --generations 40 --tile 100",
    "yoke-laplc": "solve --size 90x70 --iterations 10 --tile 20",
    "yoke-lu": "solve --size 300 --tile 64",
    "yoke-krige": "--random 200 --size 90x70 --tile 8",
}
ADDRESSES = ("192.0.2.1", "192.0.2.2")


class Network(jobs.Test):
    def make_node(self, name):
        """Returns the process that holds its namespaces, which end with it, and it with this test."""
        script = f"echo {name} >/proc/sys/kernel/hostname && ip link set lo up && echo ready && exec cat"
        command = [harness.tool("unshare"), "--net", "--uts", "sh", "-c", script]
        holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.addCleanup(holder.communicate)
        answer = holder.stdout.readline()
        if answer != b"ready\n":
            self.skipTest(f"no network namespaces here: {answer.decode().strip()}")
        return holder.pid

    def inside(self, node):
        return [harness.tool("nsenter"), f"--target={node}", "--net", "--uts"]

    def ip(self, node, command, check=True):
        return subprocess.run([*self.inside(node), "ip", *command.split()], check=check).returncode

    def setUp(self):
        super().setUp()
        harness.require("mpi")
        self.nodes = first, second = self.make_node("first"), self.make_node("second")
        if self.ip(first, f"link add wire type veth peer name wire netns {second}", check=False) != 0:
            self.skipTest("this kernel has no veth")
        for node, address in zip(self.nodes, ADDRESSES):
            self.ip(node, f"address add {address}/24 dev wire")
            self.ip(node, "link set wire up")
        self.ssh = self.folder / "enter"
        self.ssh.write_text(f'#!/bin/sh\nshift\nexec {" ".join(self.inside(second))} sh -c "$*"\n')
        self.ssh.chmod(0o755)

    def bytes_on_the_wire(self):
        counts = Path(f"/proc/{self.nodes[0]}/net/dev").read_text().partition("wire:")[2].split()
        return int(counts[0]) + int(counts[8])

    def test_the_answer_is_that_of_one_rank(self):
        launcher = [*self.inside(self.nodes[0]), "mpirun", "--host", ",".join(ADDRESSES)]
        env = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_plm_rsh_agent": self.ssh, "TMPDIR": self.folder}
        for program, arguments in JOBS.items():
            with self.subTest(program):
                alone = self.run_program(program, *arguments.split()).report
                before = self.bytes_on_the_wire()
                apart = self.run_program(program, *arguments.split(), ranks=2, launcher=launcher, env=env).report
                self.assert_same_answer(apart, alone)
                self.assertEqual({worker["rank"] for worker in apart["workers"] if worker["tasks"]}, {0, 1})
                self.assertTrue(0 < apart["bytes_transferred"] < self.bytes_on_the_wire() - before)


harness.main()
