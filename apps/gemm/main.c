/* yoke-gemm: the product of two matrices, from files or generated. */
#include "../../codelets/gemm/gemm.h"
#include "../cli/cli.h"
#include "reference.h"

#include <inttypes.h>
#include <math.h>
#include <yoke/shape.h>

static int64_t sizes[3];
static int size_count;

/* Only rank 0 has them. */
struct matrices {
    yoke_dense a, b, c;
};

static yoke_status plan(yoke_plan *wanted)
{
    if (wanted->operand_count != (size_count ? 0 : 2))
        return YOKE_FAIL(YOKE_INVALID, "give either the files of A and B, or --size");
    if (size_count == 2)
        return YOKE_FAIL(YOKE_INVALID, "--size takes N for square matrices, or M,K,N for M x K times K x N");
    if (size_count == 1)
        sizes[1] = sizes[2] = sizes[0];
    return YOKE_OK;
}

static yoke_status allocate(int64_t rows, int64_t columns, yoke_dense *matrix)
{
    *matrix = (yoke_dense){ rows, columns, yoke_bulk_allocate(rows * columns * sizeof(double)) };
    return matrix->values ? YOKE_OK : YOKE_FAIL(YOKE_FAILED, "not enough memory for the matrices");
}

/* A matrix takes every other item of the stream, from `first` on. */
struct generation {
    uint64_t seed, first;
    double *values;
};

/* Uniform between -1 and 1. */
static void generate_part(int64_t begin, int64_t end, void *context)
{
    const struct generation *generation = context;
    for (int64_t i = begin; i < end; i++)
        generation->values[i] = 2 * yoke_random_unit(generation->seed, generation->first + 2 * i) - 1;
}

static yoke_status generate(uint64_t seed, int first, int64_t rows, int64_t columns, yoke_dense *matrix)
{
    YOKE_TRY(allocate(rows, columns, matrix));
    yoke_bulk_split(rows * columns, sizeof(double), generate_part, &(struct generation){ seed, first, matrix->values });
    return YOKE_OK;
}

static yoke_status read_files(char *const *paths, yoke_dense *a, yoke_dense *b)
{
    YOKE_TRY(yoke_dense_read(paths[0], a));
    YOKE_TRY(yoke_dense_read(paths[1], b));
    if (a->columns != b->rows)
        return YOKE_FAIL(YOKE_INVALID,
                         "%s is %" PRId64 " x %" PRId64 " and %s is %" PRId64 " x %" PRId64
                         "; A needs as many columns as B has rows",
                         paths[0], a->rows, a->columns, paths[1], b->rows, b->columns);
    return YOKE_OK;
}

static yoke_status read_input(yoke_case *run)
{
    struct matrices *all = run->state;
    const double available_bytes = yoke_leader_bytes(run->runtime);
    if (yoke_rank(run->runtime) != 0)
        return YOKE_OK;
    if (!size_count) {
        YOKE_TRY(read_files(run->plan->operands, &all->a, &all->b));
        sizes[0] = all->a.rows;
        sizes[1] = all->a.columns;
        sizes[2] = all->b.columns;
    }
    const double m = (double)sizes[0], k = (double)sizes[1], n = (double)sizes[2];
    YOKE_TRY(yoke_check_memory((m * k + k * n + m * n) * sizeof(double), available_bytes, "A, B and C",
                               "multiply them in parts"));
    if (size_count) {
        YOKE_TRY(generate(run->seed, 0, sizes[0], sizes[1], &all->a));
        YOKE_TRY(generate(run->seed, 1, sizes[1], sizes[2], &all->b));
    }
    run->work = 2 * m * k * n;
    return allocate(sizes[0], sizes[2], &all->c);
}

static yoke_status refuse_overflow(const yoke_dense *c)
{
    for (int64_t i = 0, count = yoke_bulk_count(c->rows * c->columns); i < count; i++)
        if (!isfinite(c->values[i]))
            return YOKE_FAIL(YOKE_INVALID, "the product overflows in row %" PRId64 ", column %" PRId64 "; scale A or B",
                             i / c->columns + 1, i % c->columns + 1);
    return YOKE_OK;
}

static yoke_status compute(yoke_case *run)
{
    const struct matrices *all = run->state;
    const yoke_gemm_product product = { all->a.rows,        all->a.columns,     all->b.columns,
                                        .a = all->a.values, .b = all->b.values, .c = all->c.values };
    YOKE_TRY(yoke_gemm_multiply(run->runtime, &product));
    const double begin_s = yoke_now_s();
    const yoke_status status = size_count ? YOKE_OK : refuse_overflow(&all->c);
    run->write_s = yoke_now_s() - begin_s;
    return status;
}

static yoke_status check(yoke_case *run)
{
    const struct matrices *all = run->state;
    if (all->c.values)
        YOKE_TRY(gemm_check(&all->a, &all->b, &all->c, run->seed));
    yoke_note(run->runtime, "check passed: C x equals A (B x) for a random x");
    return YOKE_OK;
}

/* The squares are summed in a fixed number of parts, whatever the number of threads. */
enum { NORM_PARTS = 1024 };

struct squares {
    const double *values;
    int64_t count;
    long double of[NORM_PARTS];
};

static void add_squares(int64_t begin, int64_t end, void *context)
{
    struct squares *squares = context;
    const int64_t length = yoke_divide_up(squares->count, NORM_PARTS);
    for (int64_t part = begin; part < end; part++) {
        long double sum = 0;
        for (int64_t i = part * length; i < yoke_min((part + 1) * length, squares->count); i++)
            sum += (long double)squares->values[i] * squares->values[i];
        squares->of[part] = sum;
    }
}

static double frobenius_norm(const yoke_dense *c)
{
    struct squares squares = { c->values, c->rows * c->columns, { 0 } };
    yoke_bulk_split(NORM_PARTS, squares.count / NORM_PARTS * sizeof(double), add_squares, &squares);
    long double sum = 0;
    for (int part = 0; part < NORM_PARTS; part++)
        sum += squares.of[part];
    return (double)sqrtl(sum);
}

static void describe(yoke_case *run)
{
    const yoke_dense *c = &((const struct matrices *)run->state)->c;
    const double norm = frobenius_norm(c);
    fprintf(run->text, "C is %" PRId64 " x %" PRId64 ", with a Frobenius norm of %.12g\n", c->rows, c->columns, norm);
    json_object_set_new(run->result, "rows", json_integer(c->rows));
    json_object_set_new(run->result, "inner", json_integer(sizes[1]));
    json_object_set_new(run->result, "columns", json_integer(c->columns));
    json_object_set_new(run->result, "norm", yoke_json_real(norm));
    yoke_digest_reals(run, "C", c->values, c->rows * c->columns, 1e-11);
}

static void release(yoke_case *run)
{
    const struct matrices *all = run->state;
    yoke_bulk_free(all->a.values);
    yoke_bulk_free(all->b.values);
    yoke_bulk_free(all->c.values);
}

static yoke_status write_product(const yoke_case *run, const char *path)
{
    return yoke_dense_write(path, &((const struct matrices *)run->state)->c);
}

static const yoke_output product_file = { yoke_dense_accept, write_product };

static const yoke_option options[] = {
    { "size", "N|M,K,N", "Multiply random matrices: N x N, or M x K times K x N", .integer = sizes, .min = 1,
      .max = INT32_MAX, .length = 3, .given = &size_count },
    { "output", "FILE", "C as .mtx, .npy or .csv; - is Matrix Market on stdout. May be repeated",
      .output = &product_file, .letter = 'o' },
    { 0 },
};

static double product_work(const yoke_case *run)
{
    (void)run;
    return yoke_gemm_work(sizes[0], sizes[1], sizes[2]);
}

static const yoke_job_kind kinds[] = {
    { "product",
      "--size {size}",
      { 500, 1000, 3000, 5000 },
      { 700, 2000, 4000 },
      product_work,
      "gemm_multiply",
      .tiles = true,
      .teams = true },
    { 0 },
};

static const yoke_command command = {
    .name = "yoke-gemm",
    .usage = "A B\n--size N",
    .doc =
        "Multiplies two dense matrices: C = A B. Files are Matrix Market, .npy or CSV. --tile is the edge of a tile.",
    .example = "  yoke-gemm a.mtx b.npy -o c.csv\n"
               "  YOKE_TEAM=2 yoke-gemm --size 4000 --check\n"
               "  mpirun -n 4 yoke-gemm --size 100,1e6,100\n",
    .calibration = "--size 1600\n"
                   "--size 1000 --tile 250\n"
                   "--size 16,1e5,16\n",
    .tuning = kinds,
    .options = options,
    .rate_unit = "flop/s",
    .no_output = "C was not saved; add -o c.npy, c.mtx or c.csv",
    .state_bytes = sizeof(struct matrices),
    .simulable = true,
    .plan = plan,
    .read = read_input,
    .compute = compute,
    .check = check,
    .describe = describe,
    .release = release,
};

int main(int argc, char **argv)
{
    return yoke_main(&command, argc, argv);
}
