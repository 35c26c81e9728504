/* The program: random vectors in, the formula's result out. The frame adds ranks, reports, traces and --help. */
#include "../../codelets/saxpy/saxpy.h"
#include "../../codelets/saxpy/saxpy_formula.h"
#include "../cli/cli.h"
#include "../io/npy.h"
#include "../io/output.h"

#include <inttypes.h>

/* Of the largest result. Variants round differently, since devices fuse multiplies with adds. */
static const double tolerance = 1e-5;

static int64_t count = 10000000;
static double a = 2;

/* One block, which only rank 0 has. The library works in place, so `y` starts each repeat as a copy of `first_y`. */
struct vectors {
    float *x, *first_y, *y;
};

static yoke_status generate(yoke_case *run)
{
    const double available_bytes = yoke_leader_bytes(run->runtime);
    const size_t bytes = 3 * count * sizeof(float);
    if (yoke_rank(run->runtime) != 0)
        return YOKE_OK;
    YOKE_TRY(yoke_check_memory((double)bytes, available_bytes, "the three vectors", "lower --size"));
    float *block = yoke_bulk_allocate(bytes);
    if (!block)
        return YOKE_FAIL(YOKE_FAILED, "not enough memory for three vectors of %" PRId64 " elements", count);

    struct vectors *vectors = run->state;
    *vectors = (struct vectors){ block, block + count, block + 2 * count };
    for (int64_t i = 0, filled = yoke_bulk_count(count); i < filled; i++) {
        vectors->x[i] = (float)yoke_random_unit(run->seed, 2 * i);
        vectors->first_y[i] = (float)yoke_random_unit(run->seed, 2 * i + 1);
    }
    return YOKE_OK;
}

static yoke_status compute(yoke_case *run)
{
    const struct vectors *vectors = run->state;
    const double start_s = yoke_now_s();
    if (vectors->y)
        yoke_bulk_copy(vectors->y, vectors->first_y, count * sizeof(float));
    run->read_s = yoke_now_s() - start_s;
    run->work = 3 * sizeof(float) * (double)count;
    return yoke_saxpy_apply(run->runtime, count, (float)a, vectors->x, vectors->y);
}

/* The reference is a plain loop over the same formula, so it holds whatever the formula is. */
static yoke_status check(yoke_case *run)
{
    const struct vectors *vectors = run->state;
    double largest = 0;
    for (int64_t i = 0; vectors->y && i < count; i++)
        largest = isfinite(vectors->y[i]) ? fmax(largest, fabsf(vectors->y[i])) : largest;
    for (int64_t i = 0; vectors->y && i < count; i++) {
        const double got = vectors->y[i];
        const double wanted = saxpy_formula((struct saxpy_args){ (float)a }, vectors->x[i], vectors->first_y[i]);
        if (!(got == wanted || fabs(got - wanted) <= tolerance * largest || (isnan(got) && isnan(wanted))))
            return YOKE_FAIL(YOKE_FAILED, "check failed: element %" PRId64 " is %.9g, not %.9g", i, got, wanted);
    }
    yoke_note(run->runtime, "check passed: every element equals that of a plain loop");
    return YOKE_OK;
}

/* The digest, by which a study compares its runs, holds the sums of short blocks. */
static void describe(yoke_case *run)
{
    enum { BLOCKS = 4096 };
    const struct vectors *vectors = run->state;
    const int64_t length = yoke_divide_up(count, BLOCKS);
    double sums[BLOCKS] = { 0 }, sum = 0;
    for (int64_t block = 0; block < BLOCKS; sum += sums[block++])
        for (int64_t i = block * length; i < yoke_min(count, (block + 1) * length); i++)
            sums[block] += isfinite(vectors->y[i]) ? vectors->y[i] : 0;
    fprintf(run->text, "sum of the finite results: %.9g\n", sum);
    json_object_set_new(run->result, "sum", yoke_json_real(sum));
    yoke_digest_reals(run, "block sums", sums, BLOCKS, tolerance);
}

static void release(yoke_case *run)
{
    const struct vectors *vectors = run->state;
    yoke_bulk_free(vectors->x);
}

static yoke_status accept_npy(const char *path)
{
    if (!yoke_has_extension(path, ".npy") && !yoke_output_is_stream(path))
        return YOKE_FAIL(YOKE_INVALID, "%s: the result can be written only as .npy", path);
    return YOKE_OK;
}

static yoke_status put_npy(FILE *stream, const void *y)
{
    yoke_npy_put_header(stream, "f4", 1, &count);
    fwrite(y, sizeof(float), count, stream);
    return YOKE_OK;
}

static yoke_status write_npy(const yoke_case *run, const char *path)
{
    return yoke_output_write(path, put_npy, ((const struct vectors *)run->state)->y);
}

static const yoke_output npy = { accept_npy, write_npy };

static const yoke_option options[] = {
    { "size", "N", "Elements in each vector (default: 1e7)", .integer = &count, .min = 1, .max = UINT32_MAX },
    { "factor", "A", "The formula's a (default: 2)", .real = &a, .min = -FLT_MAX, .max = FLT_MAX },
    { "output", "FILE", "The result, as .npy", .output = &npy, .letter = 'o' },
    { 0 },
};

static double job_work(const yoke_case *run)
{
    (void)run;
    return SAXPY_WORK * (double)count;
}

/* What yoke-tune measures. */
static const yoke_job_kind tuning[] = {
    { "vectors", "--size {size}", .install = { 1e5, 1e6, 4e6, 2e7 }, .validate = { 2e6, 1e7 }, .work = job_work,
      .codelet = "saxpy", .tiles = true },
    { 0 },
};

static const yoke_command command = {
    .name = "yoke-saxpy",
    .doc = "Applies a formula of a, x and y to each element of two random vectors. They hold floats between 0 and 1.",
    .example = "  yoke-saxpy --size 1e8 --repeat 5\n"
               "  mpirun -n 2 yoke-saxpy --check -o y.npy\n",
    .calibration = "--size 3e7\n"
                   "--size 3e6\n",
    .tuning = tuning,
    .options = options,
    .rate_unit = "bytes/s",
    .state_bytes = sizeof(struct vectors),
    .simulable = true,
    .read = generate,
    .compute = compute,
    .check = check,
    .describe = describe,
    .release = release,
};

int main(int argc, char **argv)
{
    return yoke_main(&command, argc, argv);
}
