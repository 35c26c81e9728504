/* The system, from files or generated, the wanted rows, and room for the result. */
#include "program.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <yoke/shape.h>

static yoke_status no_memory(void)
{
    return YOKE_FAIL(YOKE_FAILED, "not enough memory for the system and its solution");
}

static yoke_status allocate_dense(int64_t rows, int64_t columns, yoke_dense *matrix)
{
    *matrix = (yoke_dense){ rows, columns, calloc((size_t)(rows * columns) + 1, sizeof(double)) };
    if (!matrix->values)
        return no_memory();
    yoke_prefer_huge_pages(matrix->values, (size_t)(rows * columns) * sizeof(double));
    return YOKE_OK;
}

/* ---- A generated system ---- */

/* X_ic = 1 + t_c p_i for a known profile p. As X has rank 2, B = A X costs one pass over A, and X needs no memory. */
static double profile(int64_t row, int64_t size)
{
    const double place = ((double)row + 0.5) / (double)size;
    return 4 * place * (1 - place);
}

static double amplitude(int64_t column)
{
    return cos((double)column);
}

/* A row has an entry in each of `others` equal stretches of the columns, and so no column twice. */
static void generate_row(uint64_t seed, int64_t row, int64_t others, struct mcsolve_state *state)
{
    const int64_t size = state->matrix.rows, first = row * (others + 1), width = state->right_sides.columns;
    int32_t *columns = state->matrix.entry_columns + first;
    double *values = state->matrix.values + first, sum = 0, profile_sum = 0;
    for (int64_t i = 0; i < others; i++) {
        const uint64_t bits = yoke_seeded_bits(seed, (uint64_t)(first + i));
        const int64_t left = i * (size - 1) / others, right = (i + 1) * (size - 1) / others;
        const int64_t column = left + (int64_t)((bits >> 32) * (uint64_t)(right - left) >> 32);
        columns[i] = (int32_t)(column + (column >= row));
        values[i] = -0x1p-32 * ((double)(uint32_t)bits + 1);
        sum += values[i];
        profile_sum += values[i] * profile(columns[i], size);
    }
    const double diagonal = others ? -sum / mcsolve_options.norm : 1;
    columns[others] = (int32_t)row;
    values[others] = diagonal;
    state->matrix.row_starts[row + 1] = first + others + 1;
    for (int64_t column = 0; column < width; column++)
        state->right_sides.values[row * width + column] =
            diagonal + sum + amplitude(column) * (diagonal * profile(row, size) + profile_sum);
}

static yoke_status generate(const yoke_case *run, double available_bytes)
{
    struct mcsolve_state *state = run->state;
    const int64_t size = mcsolve_options.size, row_entries = yoke_min(mcsolve_options.row_entries, size);
    const int64_t count = size * row_entries, width = mcsolve_options.inverse ? 0 : mcsolve_options.right_sides;
    YOKE_TRY(yoke_check_memory(20 * (double)count + (72 + 16 * (double)width) * (double)size, available_bytes,
                               "the system", "lower --size, --row-entries or --right-sides"));
    state->matrix = (yoke_sparse){ size, size, calloc((size_t)size + 1, sizeof(int64_t)),
                                   malloc((size_t)count * sizeof(int32_t)), malloc((size_t)count * sizeof(double)) };
    if (!state->matrix.row_starts || !state->matrix.entry_columns || !state->matrix.values)
        return no_memory();
    if (width)
        YOKE_TRY(allocate_dense(size, width, &state->right_sides));
    for (int64_t row = 0; row < size; row++)
        generate_row(run->seed, row, row_entries - 1, state);
    return YOKE_OK;
}

double mcsolve_true_error(const yoke_case *run)
{
    const struct mcsolve_state *state = run->state;
    const yoke_dense *solution = &state->solution;
    const double *value = solution->values;
    double sum = 0;
    for (int64_t i = 0; i < solution->rows; i++)
        for (int64_t column = 0; column < solution->columns; column++) {
            const double error = *value++ - 1 - amplitude(column) * profile(mcsolve_row(state, i), state->matrix.rows);
            sum += error * error;
        }
    return sqrt(sum / (double)(solution->rows * solution->columns));
}

/* ---- Files and options ---- */

static yoke_status read_files(char *const *paths, struct mcsolve_state *state)
{
    const yoke_sparse *matrix = &state->matrix;
    yoke_dense *right_sides = &state->right_sides;
    YOKE_TRY(yoke_sparse_read(paths[0], &state->matrix));
    if (matrix->rows != matrix->columns)
        return YOKE_FAIL(YOKE_INVALID, "%s is %" PRId64 " x %" PRId64 "; A must be square", paths[0], matrix->rows,
                         matrix->columns);
    if (mcsolve_options.inverse)
        return YOKE_OK;
    YOKE_TRY(yoke_dense_read(paths[1], right_sides));
    if (right_sides->rows != matrix->rows)
        return YOKE_FAIL(YOKE_INVALID, "%s has %" PRId64 " rows, but %s has %" PRId64, paths[1], right_sides->rows,
                         paths[0], matrix->rows);
    return YOKE_OK;
}

/* Counts the rows of a list such as "1,5-9", and stores them unless `rows` is NULL. */
static yoke_status parse_rows(const char *list, int64_t size, int64_t *rows, int64_t *count)
{
    *count = 0;
    for (const char *item = list;;) {
        char *end;
        const int64_t first = strtoll(item, &end, 10), last = *end == '-' ? strtoll(end + 1, &end, 10) : first;
        if (first < 1 || last < first || last > size || (*end && *end != ','))
            return YOKE_FAIL(YOKE_INVALID, "--rows takes rows from 1 to %" PRId64 " as in 1,5-9, not \"%.40s\"", size,
                             item);
        for (int64_t row = first; rows && row <= last; row++)
            rows[*count + row - first] = row - 1;
        *count += last - first + 1;
        if (!*end)
            return YOKE_OK;
        item = end + 1;
    }
}

yoke_status mcsolve_read(yoke_case *run)
{
    struct mcsolve_state *state = run->state;
    const double available_bytes = yoke_leader_bytes(run->runtime);
    if (yoke_rank(run->runtime) != 0)
        return YOKE_OK;
    YOKE_TRY(mcsolve_options.size ? generate(run, available_bytes) : read_files(run->plan->operands, state));

    const int64_t size = state->matrix.rows, columns = mcsolve_options.inverse ? size : state->right_sides.columns;
    int64_t rows = size;
    if (mcsolve_options.rows)
        YOKE_TRY(parse_rows(mcsolve_options.rows, size, NULL, &rows));
    YOKE_TRY(yoke_check_memory(16 * (double)rows * (double)columns, available_bytes, "the result and its errors",
                               "ask for a part with --rows"));
    if (mcsolve_options.rows) {
        state->rows = malloc((size_t)(rows + 1) * sizeof *state->rows);
        YOKE_TRY(state->rows ? parse_rows(mcsolve_options.rows, size, state->rows, &rows) : no_memory());
    }
    YOKE_TRY(allocate_dense(rows, columns, &state->solution));
    return allocate_dense(rows, columns, &state->errors);
}
