"""yoke-krige as users meet it: its own choices, its files, and its answers to bad input."""

import json
import math
import os
import random
import shutil
import subprocess

import harness

KRIGE = "yoke-krige"
MEUSE = harness.SAMPLES / "meuse.csv"
PM10 = harness.SAMPLES / "pm10_lonlat.csv"
MODEL = ("--model=sph", "--nugget=0.05", "--psill=0.59", "--range=897")
GRID = ("--extent=178500,329600,181500,333700", "--size=30x41")


class KrigeTest(harness.Test):
    def map_of(self, *arguments, **launch):
        """The run, and its predictions followed by its variances."""
        run = self.run_program(KRIGE, *arguments, "-o", "map.npy", **launch)
        shape, values = harness.read_npy(self.folder / "map.npy")
        self.assertEqual(shape, (2, *reversed(run.result["size"])))
        return run, values

    def assert_square_cells_cover(self, result, points):
        x_min, y_min, x_max, y_max = result["extent"]
        self.assertAlmostEqual((x_max - x_min) / result["size"][0], (y_max - y_min) / result["size"][1])
        self.assertTrue(all(x_min <= point["x"] <= x_max and y_min <= point["y"] <= y_max for point in points))


class Choices(KrigeTest):
    def test_printed_choices_give_the_same_map_again(self):
        run, chosen = self.map_of(MEUSE)
        self.assertEqual((run.result["extent"], run.result["size"]), ([178605, 329710, 181390, 333615], [557, 781]))
        printed = " ".join(line.partition(":")[2] for line in run.stdout.splitlines() if " --" in line)
        again, pasted = self.map_of(MEUSE, *printed.split())
        self.assertIsNone(again.result["weighted_sse"])
        self.assert_close(pasted, chosen, 1e-12)

    def test_a_partly_given_grid_is_completed(self):
        points = harness.read_csv(MEUSE)
        for option, size in (("--size=37X20", [37, 20]), ("--size=1x1", [1, 1]), ("--cell=100", [28, 40])):
            with self.subTest(option):
                result = self.run_program(KRIGE, MEUSE, *MODEL, option).result
                self.assertEqual(result["size"], size)
                self.assert_square_cells_cover(result, points)
        run = self.run_program(KRIGE, MEUSE, *MODEL, "--extent=0,10,0.3,10.25", "--cell=0.1")
        self.assertEqual((run.result["extent"], run.result["size"]), ([0, 10, 0.3, 10.3], [3, 3]))
        self.assertIn("no point lies within --extent", run.stderr)

    def test_only_what_is_not_given_is_fitted(self):
        result = self.run_program(KRIGE, MEUSE, *GRID, "--kappa=1.3", "--nugget=0.123456789", "--check").result
        self.assertEqual((result["model"], result["kappa"], result["nugget"]), ("matern", 1.3, 0.123456789))
        self.assertTrue(0.3 < result["psill"] < 0.8 and 100 < result["range"] < 1000, result)

    def test_the_check_follows_anisotropy_and_radius(self):
        for neighbours in ("--nmax=7", "--nmax=all"):
            run = self.run_program(KRIGE, MEUSE, "--azimuth=40", "--ratio=0.5", neighbours, "--maxdist=300", "--check")
            self.assertIn("check passed", run.stderr)

    def test_a_gaussian_model_without_nugget_stays_tame(self):
        run, values = self.map_of(MEUSE, *GRID, "--model=gau", "--nugget=0", "--psill=0.6", "--range=400", "--check")
        self.assertIn("using a nugget of", run.stderr)
        self.assertTrue(all(3 < value < 10 for value in values[: 30 * 41]))

    def test_without_an_output_there_is_a_result_and_a_hint(self):
        run = self.run_program(KRIGE, MEUSE, *MODEL, *GRID, report=False)
        self.assertRegex(run.stdout, r"prediction: 4\.\d+ to 7\.\d+")
        self.assertRegex(run.stderr, r"(?s)% busy.*add -o map\.tif")

    def test_a_small_job_loads_no_device_driver(self):
        if not os.path.exists(f"{os.environ.get('STARPU_BIN')}/../lib/pkgconfig/starpu.origin"):
            self.skipTest("only the StarPU that tools/setup builds can do without")
        run = self.run_program(KRIGE, MEUSE, *MODEL, *GRID, env={"LD_DEBUG": "files"})
        self.assertIn("file=libstarpu", run.stderr)
        self.assertNotRegex(run.stderr, r"file=lib(cuda\.so|pocl|nvidia)")

    def test_degrees_are_recognised(self):
        (self.folder / "named.csv").write_text(PM10.read_text().replace("x,y,z", "Lon,Lat,pm10"))
        _, expected = self.map_of(PM10, "--lonlat", "--size=20x20")
        run, actual = self.map_of("named.csv", "--size=20x20")
        self.assertIn("as longitude and latitude", run.stderr)
        self.assert_close(actual, expected, 1e-12)
        self.assertFalse(self.run_program(KRIGE, "named.csv", "--size=2x2", "--planar").result["lonlat"])

    def test_a_map_runs_across_a_jump_in_longitude(self):
        def map_around(centre, least):
            rows = (f"{(p['x'] - 10 + centre - least) % 360 + least},{p['y']},{p['z']}" for p in harness.read_csv(PM10))
            (self.folder / "moved.csv").write_text("\n".join(["lon,lat,z", *rows]))
            run, values = self.map_of("moved.csv", *MODEL, "--cell=0.5")
            return run.result["extent"][0] - centre, values

        west, expected = map_around(10, -180)
        for centre, least in ((180, -180), (0, 0)):
            moved_west, actual = map_around(centre, least)
            self.assertEqual(moved_west, west)
            self.assert_close(actual, expected, 1e-9)


class Points(KrigeTest):
    def test_duplicates_gaps_and_fewer_points_than_neighbours(self):
        text = "x,y,z\n0.5,0.5,1\n0.5,0.5,3\n1.5,0.5,NA\n2.5,0.5,6\n"
        run, values = self.map_of("-", *MODEL, "--extent=0,0,3,1", "--size=3x1", "--check", stdin=text)
        self.assert_close(values[:3], [2, 4, 6], 1e-12)
        self.assertTrue(0 <= values[3] < 1e-12 < values[4])
        self.assertRegex(run.stderr, "(?s)left out 1 row .*duplicate")

    def test_a_pipe_reaches_every_rank(self):
        _, expected = self.map_of(MEUSE, *GRID)
        _, actual = self.map_of("-", *GRID, stdin=MEUSE.read_text(), ranks=2)
        self.assert_close(actual, expected, 1e-9)

    def test_points_on_a_line_far_from_the_origin(self):
        points = [{"x": 500000 + 7 * i, "y": 9000000} for i in range(40)]
        text = "x,y,z\n" + "".join(f"{p['x']},{p['y']},{math.sin(i / 3)}\n" for i, p in enumerate(points))
        run, values = self.map_of("-", "--check", stdin=text)
        self.assert_square_cells_cover(run.result, points)
        self.assertTrue(all(abs(value) < 3 for value in values))

    def test_random_points_follow_the_seed(self):
        arguments = ("--random=3000", "--clustered", "--size=50x40", "--check")
        first, same, other = (self.map_of(*arguments, "--seed", seed)[1] for seed in (5, 5, 6))
        self.assert_close(same, first, 1e-9)
        self.assertGreater(math.dist(other, first), 1)

    def test_any_mix_of_options_passes_the_check(self):
        for seed in range(int(os.environ.get("YOKE_TEST_SEEDS", "10"))):
            pick = random.Random(seed).choice
            arguments = [
                f"--seed={seed}",
                f"--random={pick([1, 2, 9, 70, 400])}",
                *pick([[], ["--clustered"]]),
                *pick([["--extent=5e5,4e6,503000,4002000"], ["--lonlat"], ["--ratio=0.3", "--azimuth=110"]]),
                *pick([["--model=sph"], ["--model=exp"], ["--model=gau"], ["--kappa=0.8"], ["--kappa=2.5"]]),
                *(f"--nugget={pick([0, 0.2])}", "--psill=1", f"--range={pick([10, 900])}"),
                f"--nmax={pick([1, 3, 10, 33, 'all'])}",
                *pick([[], [f"--maxdist={pick([15, 800])}"]]),
                f"--size={pick([1, 17, 50])}x{pick([1, 9, 31])}",
                *pick([[], ["--tile=4"]]),
            ]
            devices_sit_out = {"opencl", "cuda"} if "--nmax=all" in arguments else set()  # a wide radius search
            variant = pick(sorted(harness.features() & set(harness.VARIANTS) - devices_sit_out))
            with self.subTest(" ".join(arguments), variant=variant):
                run = self.run_program(KRIGE, *arguments, "--check", variant=variant)
                self.assertIn("check passed", run.stderr)

    def test_several_sets_add_up(self):
        run = self.run_program(KRIGE, "--random=50,60", "--random=70", *MODEL, "--size=8x6", "--tile=2", "-o", "{}.npy")
        self.assertEqual([case["points"] for case in run.result["cases"]], [50, 60, 70])
        self.assertEqual(run.result["cases"][0]["extent"], [0, 0, 8, 6])
        self.assertEqual(sorted(os.listdir(self.folder)), ["random50.npy", "random60.npy", "random70.npy"])
        self.assertAlmostEqual(run.report["rate"]["value"] * run.report["time"]["compute_s"], 3 * 8 * 6)
        self.assertEqual(*(sum(row["tasks"] for row in run.report[rows]) for rows in ("workers", "codelets")))

    def test_several_files_of_any_name(self):
        latin = os.fsdecode(b"caf\xe9")
        shutil.copy(MEUSE, self.folder / f"{latin}.csv")
        run = self.run_program(KRIGE, MEUSE, f"{latin}.csv", *MODEL, *GRID, "-o", "{}.npy", "-o", "{}.png")
        self.assertEqual([case["name"] for case in run.result["cases"]], [str(MEUSE), "caf?.csv"])
        self.assert_close(*(harness.read_npy(self.folder / f"{name}.npy")[1] for name in ("meuse", latin)), 1e-9)
        self.assertEqual((self.folder / "meuse.png").read_bytes()[:4], b"\x89PNG")


class Gis(KrigeTest):
    def setUp(self):
        super().setUp()
        harness.require("gdal")

    def gdal(self, name, *arguments):
        command = [harness.tool(name), *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=True).stdout

    def test_geotiff_is_georeferenced(self):
        _, values = self.map_of(MEUSE, *MODEL, *GRID, "--crs=EPSG:28992", "-o", "map.tif")
        info = json.loads(self.gdal("gdalinfo", "-json", "map.tif"))
        self.assertEqual((info["size"], info["geoTransform"]), ([30, 41], [178500, 100, 0, 333700, 0, -100]))
        self.assertIn('ID["EPSG",28992]', info["coordinateSystem"]["wkt"])
        self.assertEqual([str(band["noDataValue"]).lower() for band in info["bands"]], ["nan", "nan"])
        at_cell = self.gdal("gdallocationinfo", "-valonly", "-geoloc", "map.tif", 178500 + 750, 333700 - 350)
        self.assert_close([float(word) for word in at_cell.split()], values[3 * 30 + 7 :: 30 * 41], 1e-12)

    def test_a_geographic_layer_needs_no_options(self):
        as_points = ("-oo", "X_POSSIBLE_NAMES=x", "-oo", "Y_POSSIBLE_NAMES=y", "-oo", "AUTODETECT_TYPE=YES")
        self.gdal("ogr2ogr", *as_points, "-oo", "KEEP_GEOM_COLUMNS=NO", "-a_srs", "EPSG:4258", "pm10.gpkg", PM10)
        _, expected = self.map_of(PM10, "--lonlat", "--size=20x20")
        _, actual = self.map_of("pm10.gpkg", "--size=20x20", "-o", "map.tif")
        self.assert_close(actual, expected, 1e-12)
        self.assertIn('ID["EPSG",4258]', self.gdal("gdalinfo", "map.tif"))

    def test_a_wrong_system_is_refused(self):
        self.assert_fails(KRIGE, PM10, "--lonlat", "--crs=EPSG:28992", message="taken as degrees")
        self.assert_fails(KRIGE, PM10, "--crs=nowhere", message="nowhere")


class BadInput(harness.Test):
    def setUp(self):
        super().setUp()
        self.files = {
            "a.csv": MEUSE.read_text(),
            "text.csv": "x,y,z\n1,2,3\n2,3,4\n4,5,six\n",
            "two.csv": "x,y,z\n1,2,3\n4,5,6\n",
            "old.npy": "old",
        }
        for name, text in self.files.items():
            (self.folder / name).write_text(text)

    def assert_refused(self, arguments, message, **launch):
        with self.subTest(arguments):
            self.assert_fails(KRIGE, *arguments.split(), message=message, **launch)
            self.assertEqual({path.name: path.read_text() for path in self.folder.iterdir()}, self.files)

    def test_options(self):
        for arguments, message in (
            ("", "give either a file of points or --random N"),
            ("a.csv --random 5", "give either a file"),
            ("a.csv --clustered", "belongs to --random"),
            ("a.csv --nmax 0", "--nmax is .*or all"),
            ("a.csv --range 0", "--range is .*above 0"),
            ("a.csv --nugget -1", "--nugget is .*at least 0"),
            ("a.csv --model sph --kappa 2", "belongs to --model matern"),
            ("a.csv --azimuth 30", "without --ratio"),
            ("a.csv --size 30", "give COLSxROWS"),
            ("a.csv --extent=0,1,1,0", "--extent is empty"),
            ("a.csv --size 2000000x1", "from 1 to 1000000"),
            ("a.csv --size 1000000x1000000", "16000.0 GB"),
            ("a.csv --cell 1e-9", "give a larger --cell"),
            ("--random 1e12", "--random is"),
            ("--random 5000 --nmax all --check", "at most 4000 neighbours"),
        ):
            self.assert_refused(arguments, message)

    def test_outputs(self):
        for arguments, message in (
            ("a.csv -o map.xyz", "map.xyz"),
            ("a.csv -o ./a.csv", "is an input of this run"),
            ("a.csv --report a.csv", "is an input of this run"),
            ("a.csv two.csv -o {}.csv", "is an input of this run"),
            ("a.csv two.csv -o old.npy", r"put \{\} in it"),
            ("a.csv ./a.csv -o {}.npy", "would be written twice"),
        ):
            self.assert_refused(arguments, message)

    def test_points(self):
        for arguments, message in (
            ("absent.csv", "absent.csv"),
            ("a.csv --z zinc", "zinc"),
            ("text.csv", r"text\.csv:4.*six"),
            ("a.csv --lonlat", r"a\.csv.*longitude"),
            ("two.csv", r"two\.csv: .*too few"),
        ):
            self.assert_refused(f"{arguments} -o old.npy", message)

    def test_several_ranks(self):
        self.assert_refused("text.csv -o old.npy", r"text\.csv:4", ranks=3)
        self.assert_refused("two.csv -o old.npy", "too few", ranks=2)
        self.assert_refused("a.csv --size 1000000x1000000", "GB", ranks=2)


harness.main()
