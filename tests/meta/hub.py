"""yoke-meta hub: known optima, exhaustive search, one answer everywhere, and its files."""

import itertools
import random

import harness

GENERATED = ("--size=61", "--hubs=7", "--iterations=3", "--check")


def cost_of(flows, distances, factors, hub_of):
    collection, transfer, distribution = factors
    return sum(
        flows[i][j] * (collection * distances[i][k] + transfer * distances[k][m] + distribution * distances[m][j])
        for i, k in enumerate(hub_of)
        for j, m in enumerate(hub_of)
    )


def allocations(nodes, hubs):
    for chosen in itertools.combinations(range(nodes), hubs):
        yield from itertools.product(*([node] if node in chosen else chosen for node in range(nodes)))


def text_of(matrix, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in matrix)


class Hub(harness.Test):
    def solve(self, *arguments, **launch):
        return self.run_program("yoke-meta", "hub", *arguments, **launch).result

    def random_network(self, nodes, seed, symmetric=False):
        """It obeys no triangle inequality, and has no zeros on its diagonals."""
        draw = random.Random(seed)
        flows, distances = ([[draw.uniform(0, 10) ** 2 for _ in range(nodes)] for _ in range(nodes)] for _ in range(2))
        if symmetric:
            distances = [[distances[min(i, j)][max(i, j)] for j in range(nodes)] for i in range(nodes)]
        (self.folder / "flows.csv").write_text(text_of(flows))
        (self.folder / "distances.csv").write_text(text_of(distances))
        return flows, distances

    def test_cab_optima(self):
        folder = harness.reference("hub")
        files = (folder / "cab25_flow.csv", folder / "cab25_distance.csv", "--normalise", "--check")
        for row in harness.read_csv(folder / "optima.csv"):
            case = (f"--nodes={row['n']:g}", f"--hubs={row['p']:g}", f"--alpha={row['alpha']}")
            with self.subTest(case=case):
                result = self.solve(*files, *case, env={"STARPU_NCPU": 1})
                self.assertAlmostEqual(result["cost"], row["cost"], delta=1e-6)
                self.assertEqual(result["solution"], list(map(int, row["allocation"].split())))

    def test_ap_optimum(self):
        result = self.solve(harness.reference("more") / "ap10.txt", "--hubs=2", "--check")
        self.assertAlmostEqual(result["cost"], 167493.06, delta=0.005)

    def test_equals_exhaustive_search(self):
        for seed, (nodes, hubs) in enumerate([(1, 1), (5, 1), (4, 4), (5, 4), (7, 2), (8, 2), (7, 3), (7, 4)]):
            with self.subTest(nodes=nodes, hubs=hubs):
                network = (*self.random_network(nodes, seed, symmetric=seed % 2), (1.5, 0.3 * seed, 0.7))
                factors = ("--collection=1.5", f"--alpha={0.3 * seed}", "--distribution=0.7")
                result = self.solve("flows.csv", "distances.csv", f"--hubs={hubs}", *factors, "--check")
                least = min(cost_of(*network, hub_of) for hub_of in allocations(nodes, hubs))
                self.assert_close([result["cost"]], [least], 1e-12)
                self.assert_close([cost_of(*network, [hub - 1 for hub in result["solution"]])], [least], 1e-12)

    def test_one_descent_ends_where_no_move_helps(self):
        """With --check, which compares the sum of its moves' costs with the solution's."""
        for symmetric in (False, True):
            network = (*self.random_network(27, 1, symmetric), (1, 0.9, 1))
            alone = ("--preset=grasp", "--greed=0", "--initial=1", "--fresh=1", "--iterations=1", "--check")
            result = self.solve("flows.csv", "distances.csv", "--hubs=5", "--alpha=0.9", *alone)
            hub_of = [hub - 1 for hub in result["solution"]]
            for node in set(range(27)) - set(hub_of):
                moved = [hub_of[:node] + [hub] + hub_of[node + 1 :] for hub in set(hub_of)]
                promoted = [node if hub == hub_of[node] else hub for hub in hub_of]
                self.assertGreater(min(cost_of(*network, other) for other in [*moved, promoted]), result["cost"] - 0.1)

    def test_one_answer_everywhere(self):
        """The effort counts every move, so it shows that the searches took the same path."""
        self.random_network(70, 2)
        directed = ("flows.csv", "distances.csv", "--hubs=5", "--alpha=0.6", "--iterations=2", "--check")
        launches = [{"variant": variant} for variant in harness.VARIANTS]
        others = [{"ranks": 2}, {"ranks": 3}, {"scheduler": "eager"}, {"scheduler": "random"}]
        team = {"env": {"STARPU_NCPU": 2, "YOKE_TEAM": 2}}
        for job, tried in ((GENERATED, launches + others), (directed, launches), ((*GENERATED, "--threads=2"), [team])):
            expected = self.solve(*(word for word in job if word != "--threads=2"))
            for launch in tried:
                with self.subTest(job=job, **launch):
                    result = self.solve(*job, **launch)
                    for key in ("cost", "solution", "effort"):
                        self.assertEqual(result[key], expected[key])

    def test_saved_instance_and_solution(self):
        first = self.solve(*GENERATED, "--save-instance=saved.txt", "-o", "hubs.csv")
        second = self.solve("saved.txt", "--iterations=3")
        self.assertEqual((second["cost"], second["solution"]), (first["cost"], first["solution"]))
        rows = harness.read_csv(self.folder / "hubs.csv")
        self.assertEqual([(row["node"], row["hub"]) for row in rows], list(enumerate(first["solution"], 1)))

    def test_forms_of_files(self):
        flows, distances = self.random_network(6, 3)
        case = ("--hubs=2", "--alpha=0.5")
        expected = self.solve("flows.csv", "distances.csv", *case)
        names = "Aix Bonn Cork Derby Essen Faro".split()
        labelled = [["", *names], *([name, *row] for name, row in zip(names, flows))]
        (self.folder / "labelled.csv").write_text(text_of(labelled, ";").replace(".", ","))
        self.assertEqual(self.solve("labelled.csv", "distances.csv", *case)["cost"], expected["cost"])
        backwards = [[*names[::-1], "town"], *([*row[::-1], name] for name, row in zip(names, distances))]
        (self.folder / "backwards.csv").write_text(text_of(backwards))
        self.assertEqual(self.solve("labelled.csv", "backwards.csv", *case)["cost"], expected["cost"])
        cab = "\ufeffSix towns\n6\n\n" + text_of(flows, "\t") + "\n" + text_of(distances, " ")
        (self.folder / "cab.txt").write_text(cab, encoding="utf-8", newline="\r\n")
        self.assert_close([self.solve("cab.txt", *case)["cost"]], [expected["cost_per_flow"]], 1e-12)

    def test_bad_input(self):
        files = {
            "ones.csv": "0,1,1\n1,0,1\n1,1,0\n",
            "wide.csv": "0,1,1\n1,0,1\n",
            "two.csv": "0,1\n1,0\n",
            "negative.csv": "0,1,1\n1,0,-4\n1,1,0\n",
            "unlinked.csv": "0,1,1e9\n1,0,1\n1e9,1,0\n",
            "short.txt": "3\n1 2 3\n",
            "word.txt": "1\n5\nfar\n",
            "huge.txt": "1000000\n",
        }
        for name, text in files.items():
            (self.folder / name).write_text(text)
        for arguments, message in (
            ("", "takes an AP or CAB file"),
            ("ones.csv ones.csv --alpha=1", "give --hubs"),
            ("ones.csv ones.csv --hubs=1", "give --alpha"),
            ("ones.csv ones.csv --hubs=4 --alpha=1", "3 nodes allow 1 to 3 hubs, not 4"),
            ("ones.csv ones.csv --nodes=4", "the network has 3"),
            ("wide.csv ones.csv", "wide.csv has 2 rows and 3 columns"),
            ("ones.csv two.csv", "3 nodes, but two.csv has 2"),
            ("negative.csv ones.csv --hubs=1 --alpha=1", "negative.csv.*flow from node 2 to node 3 is -4"),
            ("ones.csv unlinked.csv --hubs=1 --alpha=1", "missing link"),
            ("short.txt", "3 values follow.*AP file has 15 and a CAB file 18"),
            ("word.txt", 'word.txt:3: "far" is not a number'),
            ("huge.txt", "from 1 to 5000"),
        ):
            with self.subTest(arguments=arguments):
                self.assert_fails("yoke-meta", "hub", *arguments.split(), message=message)


harness.main()
