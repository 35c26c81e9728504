/* Sets up the points on rank 0, from files or from options, and tells the other ranks the shape of the job. */
#include "../io/table.h"
#include "program.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* ---- Memory ---- */

static yoke_status allocate_groups(struct green_state *state)
{
    state->groups = calloc((size_t)state->job.group_count, sizeof *state->groups);
    return state->groups ? YOKE_OK : YOKE_FAIL(YOKE_FAILED, "not enough memory for the wavenumbers");
}

/* Makes room for the points and the values, and one group with the walls of the options. */
static yoke_status allocate(struct green_state *state, bool matrix, int64_t sources, int64_t observers)
{
    const double pairs = (double)sources * (matrix ? (double)observers : 1);
    const double bytes = pairs * sizeof *state->values + (double)(sources + observers) * sizeof *state->sources;
    YOKE_TRY(yoke_check_memory(bytes, state->available_bytes, "the pairs and their values", "split the job"));

    state->job = (struct green_job){ matrix, sources, observers, (int64_t)pairs, 1 };
    state->sources = yoke_bulk_allocate((size_t)sources * sizeof *state->sources);
    state->observers = yoke_bulk_allocate((size_t)observers * sizeof *state->observers);
    state->values = yoke_bulk_allocate((size_t)pairs * sizeof *state->values);
    if (!state->sources || !state->observers || !state->values)
        return YOKE_FAIL(YOKE_FAILED, "not enough memory for %.0f pairs", pairs);
    YOKE_TRY(allocate_groups(state));
    *state->groups = (struct green_group){ green_options.problem, 0, state->job.pair_count };
    return YOKE_OK;
}

/* ---- Tables ---- */

enum { A, B, K, XS, YS, ZS, X, Y, Z, DZ, QUANTITIES };
static const char *const names[QUANTITIES] = { "a", "b", "k", "xs", "ys", "zs", "x", "y", "z", "dz" };

/* The columns of a file, by quantity. */
struct sheet {
    const char *path;
    yoke_table *table;
    int columns[QUANTITIES];    /* -1 if it has none */
    double *values[QUANTITIES]; /* NULL unless read */
    int64_t rows;
};

static bool applies(int quantity)
{
    return green_is_guide() || (quantity != B && quantity != XS && quantity != X);
}

static void close_sheet(struct sheet *sheet)
{
    yoke_table_close(sheet->table);
    for (int quantity = 0; quantity < QUANTITIES; quantity++)
        free(sheet->values[quantity]);
}

/* A file without a header has just those of the quantities in `order` that the geometry has. */
static yoke_status number_columns(struct sheet *sheet, const int *order, int length)
{
    int count = 0;
    for (int i = 0; i < length; i++)
        if (applies(order[i]))
            sheet->columns[order[i]] = count++;
    if (count != yoke_table_column_count(sheet->table))
        return YOKE_FAIL(YOKE_INVALID, "%s has no header and %d columns, not %d; add a row that names them",
                         sheet->path, yoke_table_column_count(sheet->table), count);
    return YOKE_OK;
}

static yoke_status open_sheet(struct sheet *sheet, const char *path, const int *order, int length)
{
    sheet->path = path;
    for (int quantity = 0; quantity < QUANTITIES; quantity++)
        sheet->columns[quantity] = -1;
    YOKE_TRY(yoke_table_open(path, &sheet->table));
    if (!yoke_table_has_header(sheet->table))
        return number_columns(sheet, order, length);

    const yoke_column *columns = yoke_table_columns(sheet->table);
    for (int column = 0; column < yoke_table_column_count(sheet->table); column++)
        for (int quantity = 0; quantity < QUANTITIES; quantity++) {
            if (strcasecmp(columns[column].name, names[quantity]) != 0)
                continue;
            if (sheet->columns[quantity] >= 0)
                return YOKE_FAIL(YOKE_INVALID, "%s has two columns \"%s\"; rename one", path, names[quantity]);
            sheet->columns[quantity] = column;
        }
    return YOKE_OK;
}

/* Reads those of the `wanted` quantities that the geometry has. None may have a gap. */
static yoke_status read_sheet(struct sheet *sheet, const int *wanted, int length)
{
    int quantities[QUANTITIES], columns[QUANTITIES] = { 0 }, count = 0;
    double *values[QUANTITIES];
    for (int i = 0; i < length; i++) {
        if (!applies(wanted[i]))
            continue;
        if (sheet->columns[wanted[i]] < 0) {
            char list[256];
            yoke_column_list(yoke_table_columns(sheet->table), yoke_table_column_count(sheet->table), list,
                             sizeof list);
            return YOKE_FAIL(YOKE_INVALID, "%s has no column \"%s\"%s; its columns are %s", sheet->path,
                             names[wanted[i]], wanted[i] <= K ? ", and no option gives it" : "", list);
        }
        quantities[count] = wanted[i];
        columns[count++] = sheet->columns[wanted[i]];
    }
    YOKE_TRY(yoke_table_read(sheet->table, count, columns, values, &sheet->rows));
    for (int i = 0; i < count; i++)
        sheet->values[quantities[i]] = values[i];
    if (sheet->rows == 0)
        return YOKE_FAIL(YOKE_INVALID, "%s has no rows", sheet->path);
    for (int i = 0; i < count; i++)
        for (int64_t row = 0; row < sheet->rows; row++)
            if (isnan(values[i][row]))
                return YOKE_FAIL(YOKE_INVALID, "%s: data row %" PRId64 " has no value for \"%s\"", sheet->path, row + 1,
                                 names[quantities[i]]);
    return YOKE_OK;
}

static double cell(const struct sheet *sheet, int quantity, int64_t row, double otherwise)
{
    return sheet->values[quantity] ? sheet->values[quantity][row] : otherwise;
}

/* Puts the place in front of a failure's message. */
static yoke_status at_row(const struct sheet *sheet, int64_t row, yoke_status status)
{
    if (status == YOKE_OK)
        return status;
    return YOKE_FAIL(status, "%s: data row %" PRId64 ": %s", sheet->path, row + 1, yoke_error_message());
}

/* The point in the three quantities from `first` on, which is XS or X. */
static yoke_status take_point(const struct sheet *sheet, int64_t row, int first, const yoke_green_problem *problem,
                              yoke_green_point *point)
{
    const double z = cell(sheet, first + 2, row, first == X ? cell(sheet, DZ, row, 0) : 0);
    *point = (yoke_green_point){ cell(sheet, first, row, 0), cell(sheet, first + 1, row, 0), z };
    return at_row(sheet, row, yoke_green_check_point(problem, *point));
}

/* ---- Sources and observers ---- */

static yoke_status read_points(struct sheet *sheet, const char *path, bool sources)
{
    static const int plain[] = { X, Y, Z }, marked[] = { XS, YS, ZS };
    YOKE_TRY(open_sheet(sheet, path, plain, 3));
    return read_sheet(sheet, sources && sheet->columns[YS] >= 0 ? marked : plain, 3);
}

static yoke_status take_points(const struct sheet *sheet, yoke_green_point *points)
{
    for (int64_t row = 0; row < sheet->rows; row++)
        YOKE_TRY(take_point(sheet, row, sheet->values[YS] ? XS : X, &green_options.problem, &points[row]));
    return YOKE_OK;
}

static yoke_status read_matrix(struct green_state *state, struct sheet *sources, struct sheet *observers)
{
    const struct green_options *options = &green_options;
    int64_t source_count = 1, observer_count = options->field[0] * options->field[1];
    if (options->sources) {
        YOKE_TRY(read_points(sources, options->sources, true));
        source_count = sources->rows;
    }
    if (options->observers) {
        YOKE_TRY(read_points(observers, options->observers, false));
        observer_count = observers->rows;
    }
    YOKE_TRY(allocate(state, true, source_count, observer_count));
    YOKE_TRY(take_points(sources, state->sources));
    YOKE_TRY(take_points(observers, state->observers));
    if (!options->sources) {
        green_generate_source(state);
        if (yoke_green_check_point(&options->problem, *state->sources) != YOKE_OK)
            return YOKE_FAIL(YOKE_INVALID, "--source: %s", yoke_error_message());
    }
    if (!options->observers)
        green_generate_field(state);
    return YOKE_OK;
}

/* ---- Lists of pairs ---- */

static yoke_status read_pairs(struct sheet *sheet)
{
    static const int order[] = { A, B, K, XS, YS, X, Y, DZ };
    const yoke_green_problem *problem = &green_options.problem;
    const double given[] = { [A] = problem->a, [B] = problem->b, [K] = problem->k };
    int wanted[QUANTITIES] = { XS, YS, X, Y }, count = 4;
    YOKE_TRY(open_sheet(sheet, green_options.pairs, order, sizeof order / sizeof *order));
    if (!green_is_guide() && sheet->columns[B] >= 0 && sheet->columns[XS] >= 0)
        return YOKE_FAIL(YOKE_INVALID, "%s has the columns b and xs of a guide; give guide, or remove them",
                         sheet->path);
    for (int quantity = A; quantity <= K; quantity++)
        if (isnan(given[quantity]))
            wanted[count++] = quantity;
        else if (sheet->columns[quantity] >= 0)
            return YOKE_FAIL(YOKE_INVALID, "%s has a column \"%s\"; remove it or --%s", sheet->path, names[quantity],
                             names[quantity]);
    const bool has_ends = sheet->columns[DZ] < 0 && sheet->columns[Z] >= 0;
    wanted[count++] = has_ends ? Z : DZ;
    if (has_ends)
        wanted[count++] = ZS;
    return read_sheet(sheet, wanted, count);
}

static yoke_green_problem problem_of(const struct sheet *sheet, int64_t row)
{
    yoke_green_problem problem = green_options.problem;
    problem.a = cell(sheet, A, row, problem.a);
    problem.b = cell(sheet, B, row, problem.b);
    problem.k = cell(sheet, K, row, problem.k);
    return problem;
}

static int compare_problems(const struct sheet *sheet, int64_t left, int64_t right)
{
    for (int quantity = A; quantity <= K; quantity++) {
        const double first = cell(sheet, quantity, left, 0), second = cell(sheet, quantity, right, 0);
        if (first != second)
            return first < second ? -1 : 1;
    }
    return 0;
}

static int compare_rows(const void *left, const void *right, void *sheet)
{
    const int64_t first = *(const int64_t *)left, second = *(const int64_t *)right;
    const int sign = compare_problems(sheet, first, second);
    return sign ? sign : (first > second) - (first < second);
}

/* Sorts the rows by their problem, so that each problem takes one call however the file mixes them. */
static yoke_status group_pairs(struct green_state *state, struct sheet *sheet, int64_t *order)
{
    bool sorted = true;
    for (int64_t row = 0; row < sheet->rows; row++) {
        order[row] = row;
        sorted = sorted && (row == 0 || compare_problems(sheet, row - 1, row) <= 0);
    }
    if (!sorted)
        qsort_r(order, (size_t)sheet->rows, sizeof *order, compare_rows, sheet);
    for (int64_t place = 1; place < sheet->rows; place++)
        state->job.group_count += compare_problems(sheet, order[place - 1], order[place]) != 0;
    free(state->groups);
    YOKE_TRY(allocate_groups(state));

    for (int64_t place = 0, count = 0; place < sheet->rows; place++) {
        const int64_t row = order[place];
        if (place == 0 || compare_problems(sheet, order[place - 1], row) != 0) {
            state->groups[count] = (struct green_group){ problem_of(sheet, row), place, 0 };
            YOKE_TRY(at_row(sheet, row, yoke_green_check(&state->groups[count++].problem)));
        }
        struct green_group *group = &state->groups[count - 1];
        YOKE_TRY(take_point(sheet, row, XS, &group->problem, &state->sources[place]));
        YOKE_TRY(take_point(sheet, row, X, &group->problem, &state->observers[place]));
        state->places[row] = place;
        group->count++;
    }
    return YOKE_OK;
}

static yoke_status read_list(struct green_state *state, struct sheet *sheet)
{
    YOKE_TRY(read_pairs(sheet));
    YOKE_TRY(allocate(state, false, sheet->rows, sheet->rows));
    int64_t *order = malloc((size_t)sheet->rows * sizeof *order);
    state->places = malloc((size_t)sheet->rows * sizeof *state->places);
    const yoke_status status = order && state->places ? group_pairs(state, sheet, order)
                                                      : YOKE_FAIL(YOKE_FAILED, "not enough memory to sort the pairs");
    free(order);
    return status;
}

struct green_pair green_pair_at(const struct green_state *state, int64_t index)
{
    const struct green_job *job = &state->job;
    const int64_t place = state->places ? state->places[index] : index;
    int64_t low = 0;
    for (int64_t high = job->group_count; high - low > 1;) {
        const int64_t middle = (low + high) / 2;
        *(state->groups[middle].first <= place ? &low : &high) = middle;
    }
    return (struct green_pair){ &state->groups[low].problem,
                                state->sources[job->matrix ? place / job->observer_count : place],
                                state->observers[place % job->observer_count], state->values[place] };
}

/* ---- The job ---- */

static yoke_status set_up(struct green_state *state, uint64_t seed)
{
    const struct green_options *options = &green_options;
    if (options->random) {
        YOKE_TRY(allocate(state, false, options->random, options->random));
        green_generate_list(state, seed);
        return YOKE_OK;
    }
    if (options->size[0]) {
        YOKE_TRY(allocate(state, true, options->size[0], options->size[1]));
        green_generate_matrix(state, seed);
        return YOKE_OK;
    }
    struct sheet first = { 0 }, second = { 0 };
    const yoke_status status = options->pairs ? read_list(state, &first) : read_matrix(state, &first, &second);
    close_sheet(&first);
    close_sheet(&second);
    return status;
}

yoke_status green_read(yoke_case *run)
{
    struct green_state *state = run->state;
    const bool leads = yoke_rank(run->runtime) == 0;
    state->available_bytes = yoke_leader_bytes(run->runtime);
    YOKE_TRY(yoke_agree(run->runtime, leads ? set_up(state, run->seed) : YOKE_OK));
    yoke_broadcast(run->runtime, &state->job, sizeof state->job);
    YOKE_TRY(yoke_agree(run->runtime, leads ? YOKE_OK : allocate_groups(state)));
    yoke_broadcast(run->runtime, state->groups, (size_t)state->job.group_count * sizeof *state->groups);
    return YOKE_OK;
}
