/* Points from tables and layers, in the forms that users save. */
#include "apps/io/points.h"
#include "config.h"
#include "scratch.h"

static yoke_status read_text(const char *path, const char *text, yoke_point_columns columns, yoke_point_file *points)
{
    put_file(path, text);
    return yoke_points_read(path, &columns, points);
}

/* Every good file here holds (1.5, 2, 3) and (4, 5.25, -6). Frees the points. */
static void assert_the_two_points(yoke_status status, yoke_point_file *points, const char *text)
{
    if (status != YOKE_OK)
        fail_msg("%s\n%s", text, yoke_error_message());
    else if (points->count != 2 || points->x[0] != 1.5 || points->y[0] != 2 || points->z[0] != 3 || points->x[1] != 4 ||
             points->y[1] != 5.25 || points->z[1] != -6)
        fail_msg("misread\n%s", text);
    yoke_points_free(points);
}

static void every_form_gives_the_same_points(void **state)
{
    (void)state;
    const char *const texts[] = {
        "x,y,z\n1.5,2,3\n4,5.25,-6",
        "\xEF\xBB\xBFX;Y;Z\r\n1,5;2;3\r\n;;\r\n4;5,25;-6\r\n\r\n",
        "x\ty\tz\r1,5\t2\t3\r9\t\t9\r4\t5,25\t-6\r",
        "  x  y\tz\n 1,5  2 3 \n 4 5,25   -6\n",
        "x, y, z\n\"1,5\", 2, 3\n4, \"5,25\" , -6\n",
        "sep=;\nx;y;z\n1.5;2;3\n4;5.25;-6\n",
        "Survey, north field\nYear:,2024,\n\nx,y,z\n1.5,2,3\n# checked\n4,5.25,-6\n",
        "x,y,z\nm,m,ppm\n1.5,2,3\n4,5.25,-6\n",
        "x,y,z\n-,-,%\n1.5,2,3\n4,5.25,-6\n",
        "inf,x,y\n3,1.5,2\n-6,4,5.25\n",
        "x \xEF\xBC\x88m\xEF\xBC\x89,y,z\n1.5,2,3\n4,5.25,-6\n",
        "1.5 2 3\n4 5.25 -6\n",
        "Wells\n1.5,2,3\n4,5.25,-6\n",
        "# y x z\n2 1.5 3\n5.25 4 -.6e1\n",
        "\"\",\"x\",\"y\",\"zinc\"\n\"1\",1.5,2,3\n\"2\",4,5.25,-6\n",
        "\"x\" \"y\" \"zinc\"\n\"7\" 1.5 2 3\n\"8\" 4 5.25 -6\n",
        "x,y,z\n1.5,2,3,\n4,5.25,-6,\n",
        "x,y,z\n9,9,NA\n1.5,2,3\n#N/A,9,9\n9,nan,9\n4,5.25,-6\n",
        "site,ID,Northing (m),Easting (m),2019\n\"a,\n\"\"b\"\"\",1,2,1.5,3\n#2,2,5.25,4,-6\n",
        "X,lat,lon,value,depth\n1,2,1.5,3,9\n2,5.25,4,-6,9\n",
    };
    yoke_point_file points;
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        assert_the_two_points(read_text("t.csv", texts[i], (yoke_point_columns){ 0 }, &points), &points, texts[i]);
}

static void faults_are_named(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        { "", "t.csv has no rows" },
        { "x,y,z\r\n1,2,3\r\n\r\n4,5,n.d.\r\n", "t.csv:4: column \"z\" holds \"n.d.\"" },
        { "x,y,z\n1,2,n.d.\n4,5,6\n", "t.csv:2: column \"z\" holds \"n.d.\"" },
        { "x,y,z\n#DIV/0!,2,3\n4,5,6\n", "t.csv:2: column \"x\" holds \"#DIV/0!\"" },
        { "x;y;z\n1;2;3\n#NAME?;5;6\n", "t.csv:3: column \"x\" holds \"#NAME?\"" },
        { "x,y,z\n1,2,3\n4,5,\"6\n7,8,9\n", "t.csv:3: column \"z\"" },
        { "x,y,z\n\"181,072\",2,3\n", "thousands separator or a decimal mark" },
        { "x;y;z\n181.072;2;3,5\n", "thousands separator or a decimal mark" },
        { "x,y,z\n181 072,333 611,7\n", "holds \"181 072\"" },
        { "x;y;z\n1\xC2\xA0"
          "072;3\xC2\xA0"
          "611;7,5\n",
          "t.csv:2: column \"x\" holds" },
        { "x,y,zinc,depth\n1,2,\"1,200.5\",4\n", "cannot tell which column holds the values" },
        { "x,y,z\n10,20,3,5\n11,21,4,5\n", "t.csv:2: the row has 4 cells" },
        { "x y z\n1 2 3\n4 6\n", "t.csv:3: the row has 2 cells" },
        { "site,x,y,z\na,1,2,3\nTotal,1,2,3\n", "t.csv:3: column \"site\" holds \"Total\"" },
        { "x,y,zinc,lead\n1,2,3,4\n", "--z with a name or number from 1 \"x\", 2 \"y\", 3 \"zinc\", 4 \"lead\"" },
        { "x,y,z\n1,2,NA\n", "has no point" },
    };
    yoke_point_file points;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(read_text("t.csv", cases[i][0], (yoke_point_columns){ 0 }, &points), YOKE_INVALID, cases[i][1]);
    assert_fails(yoke_points_read("absent.csv", NULL, &points), YOKE_INVALID, "cannot read absent.csv");
}

static void columns_can_be_chosen(void **state)
{
    (void)state;
    const char *text = "zinc,lead,Lat,Lon\n3,9,2,1.5\n,9,9,9\n-6,9,5.25,4\n";
    yoke_point_file points;
    assert_ok(read_text("t.csv", text, (yoke_point_columns){ .x = "4", .z = "ZINC" }, &points));
    assert_true(points.lonlat && points.skipped == 1);
    assert_string_equal(points.z_name, "zinc");
    assert_the_two_points(YOKE_OK, &points, text);
    assert_fails(read_text("t.csv", text, (yoke_point_columns){ .z = "5" }, &points), YOKE_INVALID, "no column \"5\"");
}

/* Text made of a table's characters is read or refused, never a crash. */
static void random_text_is_survived(void **state)
{
    (void)state;
    static const char alphabet[] = "112233,,,;\t  \n\n\r\"#.-exyz\xC2\xA0";
    srand48(2);
    for (int i = 0; i < 500; i++) {
        char text[80] = "x,y,z\n1,2,3\n";
        for (long at = i % 2 ? 0 : (long)strlen(text), end = lrand48() % 79; at < end; at++)
            text[at] = alphabet[lrand48() % (sizeof alphabet - 1)];
        yoke_point_file points;
        const yoke_status status = read_text("t.csv", text, (yoke_point_columns){ 0 }, &points);
        assert_int_equal(status, points.count > 0 ? YOKE_OK : YOKE_INVALID);
        yoke_points_free(&points);
    }
}

#define FEATURE(properties, type, coordinates)                                                                         \
    "{\"type\":\"Feature\",\"properties\":{" properties "},\"geometry\":{\"type\":\"" type                             \
    "\",\"coordinates\":" coordinates "}}"
#define COLLECTION(features) "{\"type\":\"FeatureCollection\",\"features\":[" features "]}"

static void layers_give_points(void **state)
{
    (void)state;
    const yoke_point_columns defaults = { 0 };
    const char *fields = COLLECTION(FEATURE("\"zinc\":3", "Point", "[1.5,2]") "," FEATURE(
        "\"zinc\":null", "Point", "[9,9]") "," FEATURE("\"zinc\":-6", "Point", "[4,5.25]"));
    yoke_point_file points;
#ifdef HAVE_GDAL
    assert_ok(read_text("t.geojson", fields, defaults, &points));
    assert_true(points.lonlat && points.crs.geographic && points.skipped == 1);
    assert_the_two_points(YOKE_OK, &points, fields);
    const char *heights = COLLECTION(FEATURE("", "MultiPoint", "[[1.5,2,3],[4,5.25,-6]]"));
    assert_the_two_points(read_text("t.geojson", heights, defaults, &points), &points, heights);
    assert_fails(read_text("t.geojson", COLLECTION(FEATURE("", "LineString", "[[1,2],[3,4]]")), defaults, &points),
                 YOKE_INVALID, "no layer with points");
    assert_fails(read_text("t.gpkg", "rubbish", defaults, &points), YOKE_INVALID, "cannot read t.gpkg");
#else
    assert_fails(read_text("t.geojson", fields, defaults, &points), YOKE_INVALID, "needs GDAL");
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(every_form_gives_the_same_points),
        SCRATCH_TEST(faults_are_named),
        SCRATCH_TEST(columns_can_be_chosen),
        SCRATCH_TEST(random_text_is_survived),
        SCRATCH_TEST(layers_give_points),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
