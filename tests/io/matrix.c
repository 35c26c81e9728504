/* Every form of matrix file, read both ways. */
#include "../../apps/io/matrix.h"
#include "scratch.h"

#include <math.h>
#include <zlib.h>

#define BANNER "%%MatrixMarket matrix "
#define GENERAL BANNER "coordinate real general\n"

static void assert_holds(const char *path, int64_t rows, int64_t columns, const double *expected)
{
    yoke_dense dense;
    yoke_sparse sparse;
    assert_ok(yoke_dense_read(path, &dense));
    assert_ok(yoke_sparse_read(path, &sparse));
    assert_true(dense.rows == rows && dense.columns == columns && sparse.rows == rows && sparse.columns == columns);
    for (int64_t i = 0; i < rows * columns; i++)
        assert_true(dense.values[i] == expected[i]);
    for (int64_t row = 0; row < rows; row++)
        for (int64_t i = sparse.row_starts[row]; i < sparse.row_starts[row + 1]; i++) {
            double *value = &dense.values[row * columns + sparse.entry_columns[i]];
            assert_true(*value == sparse.values[i] && *value != 0);
            *value = 0;
        }
    for (int64_t i = 0; i < rows * columns; i++)
        assert_true(dense.values[i] == 0);
    free(dense.values);
    yoke_sparse_free(&sparse);
}

static void forms(void **state)
{
    static const struct {
        const char *path, *text;
        double values[4];
    } cases[] = {
        { "a.mtx", GENERAL "% note\n\n 2 2 5\r\n2 1 1.5\r\n1 2 4\n2\t1 1D0\n1 1 3\n1 1 -3", { 0, 4, 2.5, 0 } },
        { "a.mtx", BANNER "coordinate integer symmetric\n2 2 2\n1 1 7\n2 1 -2\n", { 7, -2, -2, 0 } },
        { "a.mtx", BANNER "COORDINATE Pattern symmetric\n2 2 1\n1 2\n", { 0, 1, 1, 0 } },
        { "a.mtx", BANNER "coordinate real skew-symmetric\n2 2 1\n2 1 3\n", { 0, -3, 3, 0 } },
        { "a.mtx", BANNER "array real general\n2 2\n1\n2\n3\n4\n", { 1, 3, 2, 4 } },
        { "a.mtx", BANNER "array real symmetric\n2 2\n1\n2\n3\n", { 1, 2, 2, 3 } },
        { "a.mtx", BANNER "array real skew-symmetric\n2 2\n5\n", { 0, -5, 5, 0 } },
        { "a.mtx", GENERAL "2 2 0\n", { 0 } },
        { "a.mtx", BANNER "array real general\r2 2\r1\r2\r3\r4\r", { 1, 3, 2, 4 } },
        { "a.csv", "a,b\n-,$\n1,2\n3,4\n", { 1, 2, 3, 4 } },
        { "a.csv", "a,b,name,remark\n1,2,p1,\n3,4,p2,checked\n", { 1, 2, 3, 4 } },
        { "a.csv", "1,2\n3,4\n", { 1, 2, 3, 4 } },
        { "a.csv", "1,2,\n3,4,\n", { 1, 2, 3, 4 } },
        { "a.csv", "Title\n\na;b\n1,5;2\n\n3;4\n", { 1.5, 2, 3, 4 } },
        { "a.csv", "\"\",\"V1\",\"V2\"\n\"1\",5,6\n\"2\",7,8\n", { 5, 6, 7, 8 } },
        { "a.csv", ",0,1\n0,5,6\n1,7,8\n", { 5, 6, 7, 8 } },
        { "a.txt", "p 1 2\nq 3 4\n", { 1, 2, 3, 4 } },
    };
    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        put_file(cases[i].path, cases[i].text);
        assert_holds(cases[i].path, 2, 2, cases[i].values);
    }
}

static void faults(void **state)
{
    static const char *const cases[][3] = {
        { "a.mtx", "", "does not begin" },
        { "a.mtx", BANNER "coordinate complex general\n", "a.mtx:1: the values are \"complex" },
        { "a.mtx", GENERAL "2 2\n", "a.mtx:2: expected the numbers" },
        { "a.mtx", GENERAL "9999999999 2 1\n", "each side must be" },
        { "a.mtx", GENERAL "2000000000 2000000000 1\n1 1 1\n", "needs" },
        { "a.mtx", GENERAL "2 2 99999999999\n1 1 1\n", "do not fit" },
        { "a.mtx", GENERAL "2 2 2\n1 1 1\n", "holds 1 of 2" },
        { "a.mtx", GENERAL "2 2 1\n1 1 1\n2 2 1\n", "a.mtx:4: there are more" },
        { "a.mtx", GENERAL "2 2 1\n0 1 1\n", "a.mtx:3: entry (0, 1) is outside" },
        { "a.mtx", GENERAL "2 2 1\n1 1 nan\n", "a.mtx:3: expected a row" },
        { "a.mtx", GENERAL "2 2 1\n1 1 1,234\n", "a.mtx:3: expected a row" },
        { "a.mtx", GENERAL "2 2 2\n1 2 1e308\n1 2 1e308\n", "entry (1, 2) is missing or not finite" },
        { "a.mtx", BANNER "coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n", "a.mtx:4: entry (2, 1) is in the other" },
        { "a.mtx", "%%MatrixMarket\xC2\xA0matrix array real general\n", "a.mtx:1: the line has no-break spaces" },
        { "a.csv", "inf,2\n3,4\n5,6\n", "a.csv:1: column 1 holds \"inf\"" },
        { "a.csv", "#DIV/0!\n3\n5\n", "a.csv:1: column 1 holds \"#DIV/0!\"" },
        { "a.csv", "NA,NA\n3,4\n5,6\n", "entry (1, 1) is missing" },
        { "a.csv", "a,b\nNA,-\n3,4\n5,6\n", "entry (1, 1) is missing" },
        { "a.csv", "n.d.,2\n3,4\n5,6\n", "\"n.d.\" and then numbers, so it may be a header or data" },
        { "a.csv", "\"1,200.5\",2\n\"3,400.5\",4\n", "a.csv:1: column 1 holds \"1,200.5\"" },
        { "a.csv", "a,b\n1,$2\n3,$4\n", "a.csv:2: column \"b\" holds \"$2\"" },
        { "a.csv", "1,2\n3,\n5,6\n", "entry (2, 2) is missing" },
        { "a.csv", "1,2\n3,x\n5,6\n", "a.csv:2: column 2" },
    };
    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        put_file(cases[i][0], cases[i][1]);
        assert_fails(yoke_dense_read(cases[i][0], &(yoke_dense){ 0 }), YOKE_INVALID, cases[i][2]);
        assert_fails(yoke_sparse_read(cases[i][0], &(yoke_sparse){ 0 }), YOKE_INVALID, cases[i][2]);
    }
}

static void labels_give_the_order(void **state)
{
    static const char *const texts[] = {
        ",p,q,r\np,1,2,3\nq,4,5,6\nr,7,8,9\n",
        ",R,P,Q\nq,6,4,5\np,3,1,2\nr,9,7,8\n",
        "r,q,p,name\n3,2,1,p\n6,5,4,q\n9,8,7,r\n",
        "q,r,p\n5,6,4\n8,9,7\n2,3,1\n",
        "r,9,7,8\np,3,1,2\nq,6,4,5\n",
    };
    (void)state;
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        yoke_dense matrix;
        yoke_dense_labels labels = { 0 };
        bool matched;
        put_file("a.csv", texts[i]);
        assert_ok(yoke_dense_read_labelled("a.csv", &matrix, &labels));
        assert_ok(yoke_dense_order_square(&matrix, &labels, (char *[]){ "q", "p", "p" }, &matched));
        assert_false(matched);
        assert_ok(yoke_dense_order_square(&matrix, &labels, (char *[]){ "p", "q", "r" }, &matched));
        assert_true(matched);
        assert_memory_equal(matrix.values, ((double[]){ 1, 2, 3, 4, 5, 6, 7, 8, 9 }), 9 * sizeof(double));
        yoke_dense_labels_free(&labels);
        free(matrix.values);
    }
}

/* Read in full, these 400 kB would fill 48 GB. */
static void short_rows_cannot_fill_the_memory(void **state)
{
    (void)state;
    FILE *stream = fopen("a.csv", "w");
    assert_non_null(stream);
    for (int i = 0; i < 2 * 60000 + 100000; i++)
        fputs(i < 2 * 60000 && (i + 1) % 60000 ? "1," : "1\n", stream);
    assert_int_equal(fclose(stream), 0);
    assert_fails(yoke_dense_read("a.csv", &(yoke_dense){ 0 }), YOKE_INVALID, "only a few of the table's 60000");
}

/* The files span several of the reader's buffers. */
static void round_trips(void **state)
{
    enum { ROWS = 1301, COLUMNS = 37 };
    static double values[ROWS * COLUMNS];
    (void)state;
    gzFile packed = gzopen("a.mtx.gz", "wb1");
    gzprintf(packed, "%s%d %d %d\n", GENERAL, ROWS, COLUMNS, ROWS * COLUMNS);
    for (int i = ROWS * COLUMNS - 1; i >= 0; i--) {
        values[i] = i % 5 ? ldexp(sin(i), i % 120 - 60) : 0;
        gzprintf(packed, "%d %d %.17g\n", i / COLUMNS + 1, i % COLUMNS + 1, values[i]);
    }
    gzclose(packed);
    assert_holds("a.mtx.gz", ROWS, COLUMNS, values);
    assert_int_equal(truncate("a.mtx.gz", 200000), 0);
    assert_fails(yoke_sparse_read("a.mtx.gz", &(yoke_sparse){ 0 }), YOKE_INVALID, "cut short");

    const char *const paths[] = { "a.mtx", "a.npy", "a.csv" };
    for (int i = 0; i < 3; i++) {
        assert_ok(yoke_dense_write(paths[i], &(yoke_dense){ ROWS, COLUMNS, values }));
        assert_holds(paths[i], ROWS, COLUMNS, values);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { SCRATCH_TEST(forms), SCRATCH_TEST(faults), SCRATCH_TEST(labels_give_the_order),
                                        SCRATCH_TEST(short_rows_cannot_fill_the_memory), SCRATCH_TEST(round_trips) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
