"""yoke-2sls as a user runs it, against systemfit's results and exact rational arithmetic."""

import math
import random
from fractions import Fraction

import harness

PROGRAM = "yoke-2sls"
DATA, MODEL = harness.SAMPLES / "kmenta.csv", harness.SAMPLES / "kmenta.txt"
INSTRUMENTS = "instruments: ~ income + farmPrice + trend\n"


def dot(left, right):
    return sum(a * b for a, b in zip(left, right))


def regress(columns, response):
    """The coefficients and fitted values of least squares, by the normal equations."""
    rows = [[dot(column, other) for other in [*columns, response]] for column in columns]
    for i in range(len(rows)):
        pivot = [value / rows[i][i] for value in rows[i]]
        rows = [pivot if k == i else [a - row[i] * b for a, b in zip(row, pivot)] for k, row in enumerate(rows)]
    coefficients = [row[-1] for row in rows]
    return coefficients, [dot(coefficients, row) for row in zip(*columns)]


def ssr(columns, response):
    return dot(response, response) - dot(response, regress(columns, response)[1])


class Program(harness.Test):
    def write(self, name, text):
        (self.folder / name).write_bytes(text.encode())
        return name

    def estimates(self, *arguments, **launch):
        self.last = self.run_program(PROGRAM, *arguments, "-o", "out.csv", "--fit=fit.csv", "--check", **launch)
        return harness.read_csv(self.folder / "out.csv")

    def assert_rows(self, actual, expected, tolerance=1e-9):
        self.assertEqual(len(actual), len(expected))
        for got, wanted in zip(actual, expected):
            for name, value in wanted.items():
                if isinstance(value, str):
                    self.assertEqual(got[name], value)
                else:
                    floor = 1e-15 if name == "p" else 0  # the reference's tiny p values are rounded to about 1e-16
                    self.assertLessEqual(abs(got[name] - value), tolerance * abs(value) + floor, (name, got, wanted))

    def test_systemfit(self):
        folder = harness.reference("sem")
        for ranks in (1, 2, 3, 4):
            with self.subTest(ranks=ranks):
                found = self.estimates(folder / "kmenta.csv", folder / "equations.txt", "--tile=7", ranks=ranks)
                self.assert_rows(found, harness.read_csv(folder / "coefficients.csv"))
                self.assert_rows(harness.read_csv(self.folder / "fit.csv"), harness.read_csv(folder / "fit.csv"))

    def test_table(self):
        run = self.run_program(PROGRAM, DATA, MODEL, "-o", "tables.txt")
        self.assertRegex(run.stdout, r"price +-0\.243557 +0\.0964843 +-2\.524 +0\.0218")
        self.assertEqual(run.stdout, (self.folder / "tables.txt").read_text())
        self.assertEqual([equation["name"] for equation in run.result["equations"]], ["demand", "supply"])

    def test_diagnostics(self):
        rows = harness.read_csv(DATA)
        y, price, income, farm, trend = ([Fraction(row[name]) for row in rows] for name in rows[0])
        ones = [1] * len(rows)
        instruments = [ones, income, farm, trend]
        coefficients, _ = regress([ones, regress(instruments, price)[1], income], y)
        residuals = [value - dot(coefficients, terms) for value, *terms in zip(y, ones, price, income)]
        sargan = float(20 * (1 - ssr(instruments, residuals) / dot(residuals, residuals)))
        f = float((ssr([ones, income], price) / ssr(instruments, price) - 1) * 16 / 2)

        self.estimates(DATA, MODEL, "--first-stage=first.csv")
        first = {"equation": "demand", "term": "price", "f": f, "df1": 2, "df2": 16, "p": (1 + f / 8) ** -8}
        self.assert_rows(harness.read_csv(self.folder / "first.csv")[:1], [first])
        demand, supply = harness.read_csv(self.folder / "fit.csv")
        self.assert_rows([demand], [{"sargan": sargan, "sargan_df": 1, "sargan_p": math.erfc(math.sqrt(sargan / 2))}])
        self.assertTrue(math.isnan(supply["sargan_p"]))

    def test_random_models(self):
        """Terms in any order, with the intercept in the equation, the instruments, both or neither."""
        generator = random.Random(1)
        names = ["y", "u", "v", "a", "b", "c", "d", "e"]
        for in_equation, in_instruments in ((0, 0), (0, 1), (1, 0), (1, 1)):
            data = {name: [Fraction(generator.randint(-99, 99)) for _ in range(23)] for name in names}
            text = "\n".join(",".join(map(str, row)) for row in [names, *zip(*data.values())])
            terms = generator.sample(names[1:], 3)
            model = f"y ~ {in_equation} + {' + '.join(terms)}\n~ e + d + c + b + a {'+' if in_instruments else '-'} 1"
            instruments = [[Fraction(1)] * 23] * in_instruments + [data[name] for name in names[3:]]
            columns = [[1] * 23] * in_equation + [data[name] for name in terms]
            wanted, _ = regress([regress(instruments, column)[1] for column in columns], data["y"])
            found = self.estimates(self.write("data.csv", text), self.write("model.txt", model))
            self.assert_rows(found, [{"estimate": float(value)} for value in wanted])

    def test_spellings(self):
        model = (
            "\ufeff# Food\r\n\r\ndemand <- CONSUMP ~ 1 + `price` +  # goes on\r\n  income + price\r\n"
            "inst = ~income+farmprice+trend\r\n`supply` : consump~price\r\n + farmPrice + trend"
        )
        data = "Food\n\n" + DATA.read_text().replace(",", ";").replace(".", ",")
        found = self.estimates("-", self.write("model.txt", model), stdin=data)
        self.assert_rows(found, self.estimates(DATA, MODEL))

    def test_missing_values(self):
        header, *lines = DATA.read_text().splitlines()
        text = "\n".join([f"{header},unused", "1,NA,3,4,5,6", *(f"{line},NA" for line in lines), "1,2,3,,5,6"])
        found = self.estimates(self.write("data.csv", text), MODEL)
        self.assertEqual((self.last.result["rows"], self.last.result["dropped_rows"]), (20, 2))
        self.assertIn("dropped 2 of 22 rows", self.last.stderr)
        self.assert_rows(found, self.estimates(DATA, MODEL))
        empty = self.write("model.txt", "consump ~ unused\n~ trend")
        self.write("data.csv", "\n".join([f"{header},unused", *(f"{line},NA" for line in lines)]))
        self.assert_fails(PROGRAM, "data.csv", empty, message='no complete row; "unused" is missing in 20 of 20')

    def test_collinear_instrument(self):
        header, *lines = DATA.read_text().splitlines()
        text = "\n".join([f"{header},year", *(f"{line},{1922 + i}" for i, line in enumerate(lines))])
        model = self.write("model.txt", MODEL.read_text().replace("~ income", "~ year + income"))
        found = self.estimates(self.write("data.csv", text), model)
        self.assertIn("trend is collinear", self.last.stdout)
        self.assert_rows(found, self.estimates(DATA, MODEL))

    def test_order_condition(self):
        wanted = self.estimates(DATA, MODEL)
        model = self.write("model.txt", "all: consump ~ price + income + farmPrice + trend\n" + MODEL.read_text())
        for ranks in (1, 2):
            with self.subTest(ranks=ranks):
                (self.folder / "out.csv").unlink()
                job = [DATA, model, "-o", "out.csv", "--report", f"{ranks}.json", "--quiet"]
                self.assert_fails(PROGRAM, *job, message="1 of 3 .* all fails the order condition", ranks=ranks)
                self.assert_rows(harness.read_csv(self.folder / "out.csv"), wanted)
                self.assertIn('"identified": false', (self.folder / f"{ranks}.json").read_text())

    def test_rank_condition(self):
        """y1 leaves out x2 and x3, but neither of them reaches y2."""
        self.run_program(PROGRAM, "--size=3x3x50", "--save-data=data.csv")
        model = self.write("model.txt", "a: y1 ~ y2 + x1\nb: y2 ~ x1\nc: y3 ~ y1 + x2 + x3\n~ x1 + x2 + x3")
        self.assert_fails(PROGRAM, "data.csv", model, "--quiet", message="1 of 3 .*: a fails the rank condition$")

    def test_patterns(self):
        self.run_program(PROGRAM, "--size=2x3x50", "--save-data=data.csv")
        wanted = self.estimates("data.csv", self.write("m.txt", "y1: y1 ~ y2 + x1\ny2: y2 ~ y1 + x2 + x3\n~ x1+x2+x3"))
        job = ["data.csv", "--b-pattern=b.csv", "--g-pattern=g.csv", "--intercept"]
        self.write("b.csv", "0,1\n0.5,-1\n")
        self.write("g.csv", "1,0,0\n0,1,1\n")
        self.assert_rows(self.estimates(*job), wanted)
        self.write("b.csv", "y1,y2\n0,1\n1,0\n")
        self.assert_fails(PROGRAM, *job, message="only one has a header")
        self.write("g.csv", "x2,x3,x1\n0,0,1\n1,1,0\n")
        self.assert_rows(self.estimates(*job), wanted)
        self.write("b.tsv", "\ty2\ty1\ny1\t1\t0\ny2\t0\t1\n")
        self.write("g.txt", "x1 x2 x3 equation\n0 1 1 y2\n1 0 0 y1\n")
        labelled = self.estimates("data.csv", "--b-pattern=b.tsv", "--g-pattern=g.txt", "--intercept")
        self.assert_rows(sorted(labelled, key=lambda row: row["equation"]), wanted)
        self.write("g.csv", "x2,y1,x1\n0,0,1\n1,1,0\n")
        self.assert_fails(PROGRAM, *job, message='"y1" twice')

    def test_saved_model_reads_back(self):
        data = self.write("data.csv", DATA.read_text().replace("income", "=net income"))
        model = self.write("model.txt", "the demand: consump ~ price + `=net income` - 1\n~ `=net income` + trend")
        wanted = self.estimates(data, model, "--save-model=saved.txt")
        self.assertEqual(wanted[1]["term"], "'=net income")
        self.assert_rows(self.estimates(data, "saved.txt"), wanted)

    def test_generated(self):
        job = ["--size=67x75x1003", "--endogenous-terms=3"]
        wanted = self.estimates(*job, "--save-data=data.csv", "--save-model=model.txt")
        truth = [1, 1 / 6, -1 / 6, 1 / 6, 1, 1, 1, 1, 1] * 67
        scores = [(row["estimate"] - value) / row["std_error"] for row, value in zip(wanted, truth, strict=True)]
        self.assertAlmostEqual(dot(scores, scores) / len(scores), 1, delta=0.3)
        wanted = [{name: row[name] for name in ("equation", "term", "estimate", "std_error")} for row in wanted]
        self.assert_rows(self.estimates("data.csv", "model.txt", "--repeat=2"), wanted)
        launches = [{"variant": variant} for variant in ("mic", "avx2", "generic", "cuda")]
        launches += [{"scheduler": "eager", "ranks": 3}, {"scheduler": "lws", "ranks": 4}]
        for launch in launches:
            with self.subTest(**launch):
                self.assert_rows(self.estimates(*job, "--tile=29", **launch), wanted)

    def test_bad_models(self):
        for model, message in (
            ("consump ~ prize\n" + INSTRUMENTS, 'model.txt:1: .* no column "prize"'),
            (INSTRUMENTS + "\nconsump ~ log(price)", r':3: expected a plain column .* at "log\(price\)"'),
            ("consump ~ price:income\n" + INSTRUMENTS, ":1: expected a plain column"),
            ("consump ~ price income\n" + INSTRUMENTS, r':1: expected \+ .* at "income"'),
            ("consump ~ price | trend", "share their instruments"),
            ("consump ~ consump\n" + INSTRUMENTS, "on both sides"),
            ("consump ~ 0\n" + INSTRUMENTS, ":1: the formula has no terms"),
            ("trend ~ price\n" + INSTRUMENTS, ":1: .* cannot be an instrument in line 2"),
            ("a: consump ~ price\na: price ~ trend\n" + INSTRUMENTS, ':2: .* also named "a"'),
            (INSTRUMENTS * 2, ":2: line 1 already"),
            ("consump ~ price", "needs a line"),
            ("", "has no equation"),
        ):
            with self.subTest(model=model):
                self.assert_fails(PROGRAM, DATA, self.write("model.txt", model), message=message)
        self.assert_fails(PROGRAM, DATA, "absent.txt", message="cannot read absent.txt", ranks=2)

    def test_usage(self):
        self.assert_fails(PROGRAM, DATA, message="give DATA.csv and MODEL.txt")
        self.assert_fails(PROGRAM, DATA, MODEL, "-o", "out.tif", message="must end in .csv")
        self.assert_fails(PROGRAM, "--size=3x3x50", "--endogenous-terms=3", message="at most 2 endogenous")
        self.assert_fails(PROGRAM, "--size=10000x10000x1000000000", message="GB of memory")


harness.main()
