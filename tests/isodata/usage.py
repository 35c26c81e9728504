"""yoke-isodata as users meet it: formats, masks, outputs, memory and bad input."""

import json
import math
import os
import struct
import subprocess

import harness

PROGRAM = "yoke-isodata"
SAMPLE = harness.SAMPLES / "olinda_l7.tif"
ROWS, COLUMNS = 18, 21
CODES = {"u1": "B", "i1": "b", "u2": "H", "i2": "h", "u4": "I", "i4": "i", "i8": "q", "f2": "e", "f4": "f", "f8": "d"}
PLACES = [(row, column) for row in range(ROWS) for column in range(COLUMNS)]


def level(band, row, column):
    """Dark on the left and bright on the right."""
    return (10 if column < 8 else 100) + 5 * band + (row + column) % 3


class Usage(harness.Test):
    def npy(self, name, descr, shape, values, fortran=False):
        header = repr({"descr": descr, "fortran_order": fortran, "shape": shape}).encode()
        data = struct.pack(f"{descr[0]}{len(values)}{CODES[descr[1:]]}", *values)
        (self.folder / name).write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data)
        return name

    def raw_band(self, name, gdal_type, code, values, extra="", number=""):
        """The XML of a band whose pixels lie in a file of their own."""
        (self.folder / name).write_bytes(struct.pack(f"={len(values)}{code}", *values))
        source = f'<SourceFilename relativeToVRT="1">{name}</SourceFilename>'
        attributes = f'dataType="{gdal_type}" {number} subClass="VRTRawRasterBand"'
        return f"<VRTRasterBand {attributes}>{source}{extra}</VRTRasterBand>"

    def band(self, index, gdal_type="Byte", code="B", holes=None, extra="", offset=0):
        values = [(holes or {}).get(place, level(index, *place) + offset) for place in PLACES]
        return self.raw_band(f"{index}.raw", gdal_type, code, values, extra, f'band="{index + 1}"')

    def vrt(self, *parts):
        harness.require("gdal")
        text = f'<VRTDataset rasterXSize="{COLUMNS}" rasterYSize="{ROWS}">{"".join(parts)}</VRTDataset>'
        (self.folder / "image.vrt").write_text(text)
        return "image.vrt"

    def gdal(self, tool, *arguments):
        harness.require("gdal")
        command = [harness.tool(tool), *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, capture_output=True, check=True).stdout

    def assert_halves(self, *arguments, holes=(), bands=(0, 1, 2), offsets=(0, 0, 0)):
        """The two halves are the classes, less the holes, and have their exact means."""
        run = self.run_program(PROGRAM, *arguments, "--kmeans", "--classes=2", "--tile=5", "--check", "-o", "map.npy")
        expected = [0 if place in holes else 1 + (place[1] >= 8) for place in PLACES]
        shape, labels = harness.read_npy(self.folder / "map.npy")
        self.assertEqual((shape, list(labels)), ((ROWS, COLUMNS), expected))
        for label, found in enumerate(run.result["classes"], 1):
            members = [place for place, own in zip(PLACES, expected) if own == label]
            means = [sum(level(band, *place) for place in members) / len(members) + offsets[band] for band in bands]
            self.assert_close(found["mean"], means, 1e-12)
        return run

    # ---- Reading ----

    def test_arrays_of_every_type_and_order(self):
        planes = [level(band, *place) for band in range(3) for place in PLACES]
        for code in CODES:
            with self.subTest(code):
                self.assert_halves(self.npy("a.npy", f">{code}", (3, ROWS, COLUMNS), planes))
        pixels = [level(band, *place) for place in PLACES for band in range(3)]
        self.assert_halves(self.npy("a.npy", "<u2", (ROWS, COLUMNS, 3), pixels), "--bands=3,1", bands=(2, 0))
        fortran = [level(band, row, column) for band in range(3) for column in range(COLUMNS) for row in range(ROWS)]
        self.assert_halves(self.npy("a.npy", "<f4", (ROWS, COLUMNS, 3), fortran, fortran=True))
        self.assert_halves(self.npy("a.npy", "<u1", (ROWS, COLUMNS), planes[: len(PLACES)]), bands=(0,))

    def test_hundreds_of_bands(self):
        image = self.npy("a.npy", "<i2", (300, ROWS, COLUMNS), [level(b, *at) for b in range(300) for at in PLACES])
        self.assert_fails(PROGRAM, image, message="give --band-axis")
        self.assert_halves(image, "--band-axis=first", bands=range(300), offsets=[0] * 300)

    def test_each_band_has_its_own_nodata_and_type(self):
        image = self.vrt(
            self.band(0, holes={(0, 0): 255}, extra="<NoDataValue>255</NoDataValue>"),
            self.band(1, "Int32", "i", {(7, 9): -1}, "<NoDataValue>-1</NoDataValue>", offset=2**30),
            self.band(
                2,
                "Float32",
                "f",
                {(1, 2): -9999.9, (3, 4): math.nan, (17, 20): -math.inf},
                "<NoDataValue>-9999.9</NoDataValue>",
            ),
        )
        self.assert_halves(image, holes={(0, 0), (7, 9), (1, 2), (3, 4), (17, 20)}, offsets=(0, 2**30, 0))
        self.assert_halves(image, "--bands=1", holes={(0, 0)}, bands=(0,))

    def test_nodata_that_no_pixel_can_hold_masks_nothing(self):
        image = self.vrt(*(self.band(i, extra=f"<NoDataValue>{v}</NoDataValue>") for i, v in enumerate((266, 15.5))))
        self.assert_halves(image, bands=(0, 1))

    def test_signed_bytes(self):
        image = self.vrt(self.band(0, code="b", offset=-50))
        self.gdal("gdal_translate", "-co", "PIXELTYPE=SIGNEDBYTE", image, "signed.tif")
        self.assert_halves("signed.tif", bands=(0,), offsets=(-50,))

    def test_alpha_a_mask_and_nodata_all_apply(self):
        mask = self.raw_band("mask.raw", "Byte", "B", [255 * (place != (5, 5)) for place in PLACES])
        image = self.vrt(
            self.band(0, holes={(6, 6): 0}, extra="<NoDataValue>0</NoDataValue>"),
            self.band(1),
            self.band(2, holes={(11, 12): 0}, extra="<ColorInterp>Alpha</ColorInterp>"),
            f"<MaskBand>{mask}</MaskBand>",
        )
        run = self.assert_halves(image, holes={(5, 5), (6, 6), (11, 12)}, bands=(0, 1))
        self.assertIn("band 3 is alpha", run.stderr)
        result = self.run_program(PROGRAM, image, "--bands=1-3").result
        self.assertEqual((result["valid_pixels"], len(result["classes"][0]["mean"])), (len(PLACES) - 2, 3))

    def test_images_that_need_a_choice(self):
        table = '<ColorInterp>Palette</ColorInterp><ColorTable><Entry c1="0" c2="0" c3="0" c4="255"/></ColorTable>'
        self.assert_fails(PROGRAM, self.vrt(self.band(0, extra=table)), message="palette.*-expand rgb")
        self.assert_halves("image.vrt", "--bands=1", bands=(0,))
        self.assert_fails(PROGRAM, self.vrt(self.band(0, "CInt16", "i")), message="complex")
        self.gdal("gdal_translate", "-of", "netCDF", SAMPLE, "two.nc")
        self.assert_fails(PROGRAM, "two.nc", message="subdatasets.*NETCDF:.*Band1")
        self.assertEqual(self.run_program(PROGRAM, 'NETCDF:"two.nc":Band1').result["valid_pixels"], 349 * 352)

    def test_a_truncated_file_is_one_error_and_spares_the_old_map(self):
        (self.folder / "map.npy").write_text("old")
        for name, driver, ranks in (("a.tif", "GTiff", 3), ("a.jpg", "JPEG", 1), ("a.img", "ENVI", 1)):
            with self.subTest(driver):
                self.gdal("gdal_translate", "-of", driver, "-b", 1, SAMPLE, name)
                os.truncate(self.folder / name, (self.folder / name).stat().st_size * 3 // 4)
                self.assert_fails(PROGRAM, name, "-o", "map.npy", message=f"{name}.*cut short", ranks=ranks)
        self.assertEqual((self.folder / "map.npy").read_text(), "old")

    # ---- Writing ----

    def test_the_map_keeps_the_georeferencing(self):
        rotated = self.vrt("<SRS>EPSG:32633</SRS><GeoTransform>5e5,8,6,4e6,6,-8</GeoTransform>", self.band(0))
        points = [word for point in ("0 0 10 50", "9 0 11 50", "0 9 10 49") for word in ("-gcp", *point.split())]
        self.gdal("gdal_translate", *points, "-a_srs", "EPSG:4326", SAMPLE, "points.tif")
        for image, key in ((SAMPLE, "geoTransform"), (rotated, "geoTransform"), ("points.tif", "gcps")):
            with self.subTest(image):
                run = self.run_program(PROGRAM, image, "-o", "map.tif")
                given, written = (json.loads(self.gdal("gdalinfo", "-json", name)) for name in (image, "map.tif"))
                self.assertEqual((written[key], written["size"]), (given[key], given["size"]))
                self.assertEqual(written.get("wgs84Extent"), given.get("wgs84Extent"))
                (band,) = written["bands"]
                self.assertEqual((band["type"], band["noDataValue"]), ("Byte", 0))
                used = band["colorTable"]["entries"][: len(run.result["classes"]) + 1]
                self.assertEqual(len({tuple(colour) for colour in used}), len(used))

    def test_all_formats_hold_the_same_labels(self):
        harness.require("gdal")
        self.run_program(PROGRAM, "--random=700x600x2", "-o", "map.tif", "-o", "map.png", "-o", "map.npy")
        for name in ("map.tif", "map.png"):
            self.gdal("gdal_translate", "-of", "ENVI", name, "map.raw")
            self.assertEqual(
                (self.folder / "map.raw").read_bytes(), bytes(harness.read_npy(self.folder / "map.npy")[1])
            )

    def test_a_huge_picture_is_scaled_down(self):
        self.run_program(PROGRAM, "--random=9000x30x1", "-o", "map.png")
        self.assertEqual(struct.unpack(">II", (self.folder / "map.png").read_bytes()[16:24]), (3000, 10))

    def test_signatures_classify_again(self):
        image = "--random=200x150x3"
        first = self.run_program(PROGRAM, image, "--signatures=classes.csv")
        rows = harness.read_csv(self.folder / "classes.csv")
        written = [
            {
                "count": row["count"],
                "mean": [row[f"band{b}"] for b in (1, 2, 3)],
                "sd": [row[f"sd{b}"] for b in (1, 2, 3)],
            }
            for row in rows
        ]
        self.assertEqual(written, first.result["classes"])

        text = (self.folder / "classes.csv").read_text()
        bare = "".join(f"{row['band1']} {row['band2']} {row['band3']}\n" for row in rows)
        for form in (text, "Classes\n\n" + text.upper().replace(",", ";").replace(".", ","), bare):
            again = self.run_program(PROGRAM, image, "--init=-", "--iterations=0", stdin=form)
            self.assertEqual(again.report["digest"], first.report["digest"])
        self.assert_fails(PROGRAM, "--random=9x9x2", "--init=classes.csv", message="3 bands, and the image has 2")
        self.assert_fails(PROGRAM, image, "--init=classes.csv", "--classes=99", message="--classes is 99")

    # ---- Memory ----

    def test_streaming_gives_the_same_result_within_its_limit(self):
        harness.require_plain_memory()
        job = ("--random=3000x3000x2", "--type=float64", "--classes=5", "--iterations=2", "--check")
        resident = self.run_program(PROGRAM, *job, variant="generic")
        streamed = self.run_program(PROGRAM, *job, "--memory=128M", variant="generic")
        self.assertEqual((resident.result["streamed"], streamed.result["streamed"]), (False, True))
        self.assertEqual(streamed.report["digest"], resident.report["digest"])
        self.assertGreater(streamed.report["time"]["read_s"], 0)
        self.assertLessEqual(streamed.report["bound_s"], streamed.report["time"]["compute_s"])

        process = self.start(PROGRAM, *job, "--memory=128M")
        _, status, usage = os.wait4(process.pid, 0)
        self.assertEqual(status, 0)
        self.assertLess(usage.ru_maxrss, 128 * 1024)

    def test_a_mosaic_streams_on_two_ranks(self):
        harness.require_plain_memory()
        self.gdal("gdal_translate", "-of", "VRT", "-ot", "Float64", "-outsize", 2500, 2100, SAMPLE, "large.vrt")
        job = ("large.vrt", "--classes=4", "--iterations=1")
        resident = self.run_program(PROGRAM, *job)
        streamed = self.run_program(PROGRAM, *job, "--memory=220M", "-o", "map.npy", ranks=2)
        self.assertTrue(streamed.result["streamed"])
        self.assertEqual(streamed.report["digest"], resident.report["digest"])
        self.assertEqual(sorted(os.listdir(self.folder)), ["large.vrt", "map.npy"])

    # ---- Refusals ----

    def test_bad_usage_and_input(self):
        plain = self.npy("a.npy", "<u1", (2, 2), [1, 2, 3, 4])
        for arguments, message in (
            ((), "either an image or --random"),
            (("absent.npy",), "cannot read absent.npy"),
            ((plain, "--bands=2"), "has bands 1 to 1"),
            ((plain, "--bands=1,1"), "twice"),
            ((plain, "--kmeans", "--split-sd=1"), "--kmeans never"),
            ((plain, "--converge=95"), "from 0 to 1"),
            ((plain, "--memory=lots"), "such as 512M"),
            ((plain, "--memory=4"), r"give --memory \d+M"),
            ((plain, "-o", "map.jpg"), "unknown format"),
            ((plain, "-o", plain), "is an input"),
            (("--random=1e6x1e6x3",), "the limit is"),
            ((self.npy("line.npy", "<u1", (2,), [1, 2]),), "is no image"),
            ((self.npy("nan.npy", "<f4", (1, 2), [math.nan] * 2),), "nan.npy: .*pixel"),
            ((self.npy("long.npy", "<i8", (1, 2), [1, 2**60 + 1]),), "row 1, column 2 .* too long"),
        ):
            with self.subTest(arguments):
                self.assert_fails(PROGRAM, *arguments, message=message)


harness.main()
