"""yoke-meta mapping and pumps: their files, their refusals, and one answer on every variant."""

import harness

WELLS = "well,flow,power,conductivity,max_volume\nfresh,0.1,5,500,0.2\nsalty,0.2,1,2000,\n"


class Schedules(harness.Test):
    def files(self, *texts):
        for number, text in enumerate(texts):
            (self.folder / f"{number}.csv").write_text(text)
        return [f"{number}.csv" for number in range(len(texts))]

    def test_every_variant_takes_the_same_path(self):
        launches = [{"variant": name} for name in ("mic", "avx2", "cuda")]
        launches += [{"ranks": 3, "scheduler": "eager"}]
        launches += [{"env": {**harness.VARIANTS["opencl"], "STARPU_NCPU": 1}, "scheduler": "random"}]
        for problem in (["mapping", "--size", 45, "--processors", 5], ["pumps", "--size", 11, "--periods", 13]):
            arguments = ["yoke-meta", *problem, "--iterations", 2, "--tasks", 8, "--check"]
            expected = self.run_program(*arguments, variant="generic").result
            for launch in launches:
                with self.subTest(problem=problem[0], **launch):
                    harness.require("opencl" if "env" in launch else "generic")
                    result = self.run_program(*arguments, **launch).result
                    self.assertEqual((result["cost"], result["solution"]), (expected["cost"], expected["solution"]))

    def test_limits_that_are_met_exactly_in_decimals(self):
        periods = "Hour;Tariff (EUR/kWh);Min. flow;Max conductivity\n7;0,5;0,3;1500\n8;2;0,3;1500\n9;1;;1500\n"
        run = self.run_program("yoke-meta", "pumps", *self.files(WELLS, periods), "--demand", 0.6, "-o", "out.csv")
        self.assertEqual(run.result["cost"], 15)
        rows = harness.read_csv(self.folder / "out.csv")
        self.assertEqual(
            [(row["period"], row["fresh"], row["salty"]) for row in rows], [(7, 1, 1), (8, 1, 1), (9, 0, 0)]
        )

    def test_no_schedule_is_written_unless_it_is_feasible(self):
        header = "tariff,min_flow,max_conductivity\n"
        for periods, demand, status, message in (
            (header + "1,0.31,\n", 0, 2, "min_flow of 0.31 in period .* at most 0.3$"),
            (header + "1,0.2,600\n", 0, 2, "min_flow .* within its max_conductivity"),
            (header + "1,0,\n" * 3, 0.85, 2, "demand of 0.85 .* 0.8 within their max_volume"),
            (header + "1,0.1,1500\n" * 3, 0, 1, "no feasible schedule.*(min_flow|max_)"),
            ("tariff,min_flwo\n1,1\n", 0, 2, 'unknown column "min_flwo"'),
            (header + "1,0,\n,0,9\n", 0, 2, "1.csv:3: the tariff is missing"),
        ):
            with self.subTest(message):
                arguments = [*self.files(WELLS, periods), "--demand", demand, "-o", "out.csv"]
                self.assert_fails("yoke-meta", "pumps", *arguments, message=message, status=status)
                self.assertFalse((self.folder / "out.csv").exists())

    def test_named_tasks_and_half_a_table_of_links(self):
        texts = (
            "task,slow,fast\na,4,\nb,20,3\nc,2,2\n",
            "to,from,volume\na,B,1\nb,c,5\n",
            ",slow,fast\nslow,0,2\nfast,,0\n",
        )
        run = self.run_program("yoke-meta", "mapping", *self.files(*texts), "-o", "out.csv", "--check")
        self.assertEqual((run.result["cost"], run.result["loads"]), (7, [6, 7]))
        self.assertEqual(
            [row["processor"] for row in harness.read_csv(self.folder / "out.csv")], ["slow", "fast", "fast"]
        )

    def test_columns_in_any_order_beside_remarks(self):
        texts = (
            "p,q,r,task,remark\n1,,,a,checked\n,1,,b,\n",
            "from,to,volume\na,b,1\n",
            ",r,q,p\nq,9,0,2\np,5,2,0\nr,0,9,5\n",
        )
        self.assertEqual(self.run_program("yoke-meta", "mapping", *self.files(*texts)).result["loads"], [3, 3, 0])

    def test_faulty_mapping_files(self):
        times, messages = "task,p,q\na,1,2\nb,3,4\n", "from,to,volume\na,b,1\n"
        for texts, message in (
            ([times + "c,,\n"], '0.csv:4: task "c" has no time'),
            (["task,1,2\na,1,2\n"], "seems to be a header"),
            ([times + "A,1,1\n", messages], "0.csv:4: there is already a task"),
            ([times, messages + "a,z,1\n"], '1.csv:3: 0.csv has no task "z"'),
            ([times, messages, "0,1\n2,0\n"], "one time for both directions"),
            ([times, messages, "q,r\n0,1\n1,0\n"], "as 0.csv names the processors"),
            ([times, "from,to,volume\na,b,inf\nb,a,1\nb,a,1\n"], '1.csv:2: column "volume" holds "inf"'),
        ):
            with self.subTest(message):
                self.assert_fails("yoke-meta", "mapping", *self.files(*texts), message=message)


harness.main()
