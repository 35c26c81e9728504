"""Platform files, as yoke-simulate --list reads them."""

import re

import harness

CLUSTER = """\
format: 1
nodes: 3
cores: 4
mic workers: 1
models: epyc-zen5
network bandwidth: 12.5 GB/s
network latency: 2 us
"""
GPUS = "gpus: 2\ngpu memory: 1 GiB\nbus bandwidth: 1 GB/s\nbus latency: 1 us\n"
LIST = ["yoke-simulate", "--list", "--platform", "mine.txt"]


class Files(harness.Test):
    def listing(self, text):
        (self.folder / "mine.txt").write_bytes(text.encode())
        return self.run_program(*LIST, report=False).stdout

    def test_the_shipped_ones_say_what_they_assume(self):
        listing = " ".join(self.run_program("yoke-simulate", "--list", report=False).stdout.split())
        self.assertRegex(listing, r"epyc-zen5: 1 node [^:]* measured: [^:]* epyc-zen5-4gpu:")
        self.assertRegex(listing, r"epyc-zen5-4gpu: 1 node [^:]* 4 GPUs measured: [^:]* assumed: a GPU is as fast as")
        self.assertRegex(listing, r"epyc-zen5-cluster: 120 nodes [^:]* measured: [^:]* assumed: [^:]*network")

    def test_as_editors_save_it(self):
        expected = "mine: 3 nodes with 4 cores, 1 MIC worker\n"
        for text in [
            CLUSTER,
            "\ufeff" + CLUSTER.replace("\n", "\r\n"),
            CLUSTER.replace("\n", "\r"),
            CLUSTER.replace(": ", ': "').replace("\n", '"\n') + "gpu: a\N{ZERO WIDTH JOINER}b",
            "# Ours\n\n" + CLUSTER.replace("\n", "  # why\n\n").replace(":", "\t="),
            CLUSTER.upper().replace("EPYC-ZEN5", "epyc-zen5").replace("MIC W", "MIC_W"),
            CLUSTER.replace("12.5 ", "12,5").replace(" us", "\N{NO-BREAK SPACE}\N{MICRO SIGN}s").rstrip(),
        ]:
            with self.subTest(text):
                self.assertEqual(self.listing(text), expected)

    def test_an_assumed_gpu_is_always_called_so(self):
        self.assertIn("assumed:  a GPU is as fast as 7.5 cores", self.listing(CLUSTER + GPUS + "gpu speed: 7.5 cores"))

    def test_refusals_name_the_line(self):
        for text, message in [
            ("# nothing", ": is empty"),
            (CLUSTER.replace("format: 1\n", ""), ': "format" is missing'),
            (
                CLUSTER.replace("format: 1", "format: 2") + "disks: 2",
                ':1: format is "2"; this Yoke reads formats up to 1',
            ),
            (CLUSTER + "gpus 2", ":8: 'gpus 2' is not a key and a value"),
            (CLUSTER + "assumed: \x1b[2J", ":8: 'assumed: \\x1b[2J' is not"),
            (CLUSTER + "core: 2", ':8: "core" is not a key; did you mean "cores"?'),
            (CLUSTER + "Nodes: 2", ':8: "nodes" was given on line 2'),
            (CLUSTER.replace("nodes: 3", "nodes: 1e9"), ':2: nodes is "1e9"; it takes a whole number from 1 to'),
            (
                CLUSTER.replace("workers: 1", "workers: 5"),
                ':4: mic workers is "5"; it takes a whole number from 0 to 4',
            ),
            (CLUSTER.replace("epyc-zen5", "absent"), ':5: models is "absent"'),
            (CLUSTER.replace("models: epyc-zen5", ""), ': "models" is missing'),
            (CLUSTER.replace("GB/s", "Gb/s"), ':6: network bandwidth is "12.5 Gb/s"; its b may mean bits or bytes'),
            (CLUSTER.replace("12.5", "1,250"), ':6: network bandwidth is "1,250 GB/s"; its comma may mark'),
            (CLUSTER.replace("12.5", "0"), ':6: network bandwidth is "0 GB/s"; it takes a positive number'),
            (CLUSTER.replace("2 us", "20"), ':7: network latency is "20"; it takes a positive number and a unit'),
            (CLUSTER.replace("network latency: 2 us", ""), ': "network latency" is missing'),
            (CLUSTER + "cpu kernels: sse", ':8: cpu kernels is "sse"'),
            (CLUSTER + "processor: Z80", ':8: processor is "Z80"'),
            (CLUSTER + GPUS, "has no models of a gpu; assume a speed"),
            (CLUSTER + GPUS + "gpu: H100\ngpu speed: 2 cores", ':13: gpu speed is "2 cores"; line 12 names'),
            ("format: 1\nassumed: \udce9", ": is not UTF-8"),
            (CLUSTER + "#" * 70_000, ": is over 64 KiB"),
        ]:
            with self.subTest(message):
                (self.folder / "mine.txt").write_bytes(text.encode(errors="surrogateescape"))
                self.assert_fails(*LIST, message=f"^yoke-simulate: mine.txt.*{re.escape(message)}")
        self.assert_fails(*LIST[:-1], "absent", message="there is no platform absent; .* epyc-zen5-cluster")


harness.main()
