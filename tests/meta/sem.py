"""The sem problem of yoke-meta, against exhaustive search in rational numbers and on generated models."""

import itertools
import math
import random
from fractions import Fraction

import harness

KMENTA = harness.SAMPLES / "kmenta.csv"


def reduce_rows(matrix):
    """The reduced echelon form without its zero rows, and the product of the pivots."""
    rows, done, product = [list(row) for row in matrix], [], 1
    for column in range(len(rows[0]) if rows else 0):
        pivot = next((row for row in rows if row[column]), None)
        if pivot:
            rows.remove(pivot)
            product *= pivot[column]
            unit = [Fraction(value) / pivot[column] for value in pivot]
            for row in rows + done:
                row[:] = [value - row[column] * other for value, other in zip(row, unit)]
            done.append(unit)
    return done, product


def dot(first, second):
    return sum(a * b for a, b in zip(first, second))


class Exhaustive:
    """All models of the columns, of which the first `count` are endogenous."""

    def __init__(self, columns, count):
        self.count, self.rows, self.width = count, len(columns[0]), len(columns) + 1
        columns = [[Fraction(str(value)) for value in column] for column in columns] + [[1] * self.rows]
        self.moments = [[dot(a, b) for b in columns] for a in columns]
        solved, _ = reduce_rows([row[count:] + row for row in self.moments[count:]])
        first_stages = list(zip(*solved))[self.width - count :]
        self.projected = [[dot(row[count:], stage) for stage in first_stages] for row in self.moments]

    def choices(self, own):
        """The sets of terms beside the intercept that meet the order condition."""
        others = [j for j in range(self.width - 1) if j != own]
        return [set(terms) for size in range(self.width - self.count) for terms in itertools.combinations(others, size)]

    def weights(self, own, chosen):
        """Those that give an equation's residuals."""
        terms = [*chosen, self.width - 1]
        solved, _ = reduce_rows([[self.projected[i][j] for j in [*terms, own]] for i in terms])
        weights = {own: 1} | {term: -row[-1] for term, row in zip(terms, solved)}
        return [weights.get(j, 0) for j in range(self.width)]

    def identified(self, model):
        return all(
            len(reduce_rows([[w for w, own in zip(row, equation) if not own] for row in model])[0]) == self.count - 1
            for equation in model
        )

    def criterion(self, model, penalty):
        weights = [[float(w) for w in row] for row in model]
        covariance = [[Fraction(dot(a, [dot(row, b) for row in self.moments])) for b in weights] for a in weights]
        jacobian = reduce_rows([row[: self.count] for row in model])[1]
        parameters = sum(w != 0 for row in model for w in row) + self.count * (self.count - 1) / 2
        logarithms = math.log(abs(reduce_rows(covariance)[1]) / jacobian**2)
        return self.rows * (logarithms + self.count * (1 + math.log(2 * math.pi / self.rows))) + penalty * parameters

    def least(self, penalty):
        equations = [[self.weights(own, terms) for terms in self.choices(own)] for own in range(self.count)]
        models = itertools.product(*equations)
        return min(self.criterion(model, penalty) for model in models if self.identified(model))


class Sem(harness.Test):
    def search(self, *arguments, **launch):
        return self.run_program("yoke-meta", "sem", *arguments, "--check", **launch).result

    def search_random_data(self, seed, count, exogenous, *arguments):
        draw = random.Random(seed)
        columns = [[draw.randint(-99, 99) for _ in range(40)] for _ in range(exogenous)]
        for _ in range(count):
            parents = draw.sample(columns, 2)
            columns.insert(0, [a - b + draw.randint(-60, 60) for a, b in zip(*parents)])
        rows = [[f"v{j}" for j in range(len(columns))], *zip(*columns)]
        (self.folder / "data.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
        return columns, self.search("data.csv", "--endogenous", ",".join(str(i + 1) for i in range(count)), *arguments)

    def test_kmenta_equals_exhaustive_search_and_runs_in_2sls(self):
        rows = harness.read_csv(KMENTA)
        everything = Exhaustive([[row[name] for row in rows] for name in rows[0]], 2)
        for criterion, penalty in ("aic", 2), ("bic", math.log(len(rows))):
            result = self.search(KMENTA, "--endogenous=consump,price", "--criterion", criterion, "-o", "model.txt")
            self.assertAlmostEqual(result["cost"], everything.least(penalty), delta=1e-5)
        self.run_program("yoke-2sls", KMENTA, "model.txt", "-o", "estimates.csv")
        terms = [row["term"] for row in harness.read_csv(self.folder / "estimates.csv")]
        self.assertEqual(terms, [term for found in result["solution"] for term in ["(Intercept)", *found["terms"]]])

    def test_random_data_equal_exhaustive_search(self):
        for seed, (count, exogenous) in enumerate([(1, 6), (2, 3), (3, 2)]):
            columns, result = self.search_random_data(seed, count, exogenous)
            self.assertAlmostEqual(result["cost"], Exhaustive(columns, count).least(2), delta=1e-5)

    def test_one_descent_leaves_no_term_to_add_drop_or_exchange(self):
        for seed in range(3):
            columns, result = self.search_random_data(
                seed, 3, 4, "--preset=grasp", "--initial=1", "--fresh=0", "--greed=0"
            )
            everything = Exhaustive(columns, 3)
            chosen = [{int(name[1:]) for name in found["terms"]} for found in result["solution"]]
            model = [everything.weights(own, terms) for own, terms in enumerate(chosen)]
            for own, terms in enumerate(chosen):
                for other in everything.choices(own):
                    if len(other - terms) <= 1 and len(terms - other) <= 1:
                        changed = [*model[:own], everything.weights(own, other), *model[own + 1 :]]
                        if everything.identified(changed):
                            self.assertGreater(everything.criterion(changed, 2), result["cost"] - 1e-4)

    def test_every_instruction_set_takes_the_same_path(self):
        job = ["--size=7x12x300", "--iterations=2"]
        expected = self.search(*job, variant="generic")
        for variant in "avx2", "mic":
            with self.subTest(variant):
                result = self.search(*job, variant=variant)
                self.assertEqual((result["effort"], result["solution"]), (expected["effort"], expected["solution"]))

    def test_generated_model_is_recovered_also_from_its_file_in_other_units(self):
        common = ["--criterion=bic", "--stagnation=2"]
        result = self.search("--size=5x10x5000", *common, "--save-instance=data.csv")
        self.assertEqual(result["solution"], result["generated"])
        self.assertIn("y1", result["solution"][1]["terms"])

        rows = harness.read_csv(self.folder / "data.csv")
        scaled = [row | {"y1": row["y1"] * 1e9, "y2": row["y2"] / 1e9, "x1": row["x1"] + 1e4} for row in rows]
        lines = [["", *rows[0]], *([number, *row.values()] for number, row in enumerate(scaled))]
        (self.folder / "scaled.csv").write_text("".join(";".join(map(str, line)) + "\n" for line in lines))
        again = self.search("scaled.csv", "--endogenous=y1, y2, Y3, y4, y5", *common)
        self.assertEqual(again["solution"], result["solution"])
        self.assertAlmostEqual(again["cost"], result["cost"], delta=1e-3)

    def test_bad_input(self):
        def refused(*arguments, message):
            self.assert_fails("yoke-meta", "sem", *arguments, message=message)

        rows = "".join(f"{i * i % 7},{i % 5},{i * i % 7 + i},{i},{2 * i}\n" for i in range(12))
        (self.folder / "data.csv").write_text("c,i,y,g,twice\n" + rows)
        refused("data.csv", message="--endogenous.*twice")
        refused("data.csv", "--endogenous=c,i", "--exogenous=g,c", message='"c" is named twice')
        refused("data.csv", "--endogenous=c,i", message='data.csv: "twice" is .* combination')
        refused("data.csv", "--endogenous=c,y", "--exogenous=g", message='"y" is .* identity')
        refused("--size=3x3x5", message="5 rows are too few")
        refused("--size=200x9x999", message="limits are 128")


harness.main()
