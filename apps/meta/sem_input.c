/* The variables and data of the sem problem, from a table or generated. */
#include "sem.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* `exogenous` counts the intercept. */
static yoke_status allocate_system(int64_t exogenous, int64_t endogenous, yoke_system *system)
{
    if (endogenous > YOKE_STRUCTURE_MAX_EQUATIONS || exogenous + endogenous > YOKE_STRUCTURE_MAX_VARIABLES)
        return YOKE_FAIL(
            YOKE_INVALID, "there are %" PRId64 " equations and %" PRId64 " variables, but the limits are %d and %d",
            endogenous, exogenous + endogenous - 1, YOKE_STRUCTURE_MAX_EQUATIONS, YOKE_STRUCTURE_MAX_VARIABLES - 1);
    *system = (yoke_system){ .exogenous = exogenous,
                             .endogenous = endogenous,
                             .equation_count = endogenous,
                             .term_count = endogenous * (exogenous + endogenous) };
    YOKE_TRY(yoke_system_allocate(system));
    return yoke_system_name(system, 0, YOKE_INTERCEPT, "");
}

void sem_set_equations(const int32_t *pattern, yoke_system *system)
{
    const int64_t width = system->exogenous + system->endogenous;
    for (int64_t e = 0; e < system->equation_count; e++) {
        int64_t *terms = system->terms + e * width, count = 0;
        for (int64_t variable = 0; variable < width; variable++)
            if (pattern[e * width + variable])
                terms[count++] = variable;
        system->equations[e] = (yoke_sem_equation){ system->exogenous + e, count, terms };
    }
}

/* ---- From a table ---- */

/* Columns in the order of their choice, first the endogenous ones. */
struct choice {
    const char *path;
    const yoke_column *columns;
    int column_count, count;
    int *chosen;
};

static bool is_chosen(const struct choice *choice, int column)
{
    for (int i = 0; i < choice->count; i++)
        if (choice->chosen[i] == column)
            return true;
    return false;
}

static yoke_status choose(struct choice *choice, const char *list)
{
    do {
        char name[256];
        int column;
        list += strspn(list, " ");
        const size_t length = strcspn(list, ",");
        snprintf(name, sizeof name, "%.*s", (int)length, list);
        YOKE_TRY(yoke_column_find(choice->path, choice->columns, choice->column_count, name, &column));
        if (is_chosen(choice, column))
            return YOKE_FAIL(YOKE_INVALID, "%s: column \"%s\" is named twice", choice->path, name);
        choice->chosen[choice->count++] = column;
        list += length;
    } while (*list++);
    return YOKE_OK;
}

static yoke_status choose_variables(struct choice *choice, const char *endogenous, const char *exogenous,
                                    yoke_system *system)
{
    if (!endogenous) {
        char list[512];
        yoke_column_list(choice->columns, choice->column_count, list, sizeof list);
        return YOKE_FAIL(YOKE_INVALID, "%s: say with --endogenous which columns get an equation; it has %s",
                         choice->path, list);
    }
    YOKE_TRY(choose(choice, endogenous));
    const int equations = choice->count;
    if (exogenous)
        YOKE_TRY(choose(choice, exogenous));
    /* Among named columns, one without a name holds the row numbers that R and pandas write. */
    const bool named = choice->columns[choice->column_count - 1].name[0];
    for (int column = 0; !exogenous && column < choice->column_count; column++)
        if (choice->columns[column].numeric && (choice->columns[column].name[0] || !named) &&
            !is_chosen(choice, column))
            choice->chosen[choice->count++] = column;

    YOKE_TRY(allocate_system(1 + choice->count - equations, equations, system));
    for (int j = 0; j < choice->count; j++) {
        const int column = choice->chosen[(equations + j) % choice->count];
        YOKE_TRY(yoke_system_name(system, 1 + j, column, choice->columns[column].name));
    }
    return YOKE_OK;
}

yoke_status sem_read(const char *path, const char *endogenous, const char *exogenous, struct sem_details *details)
{
    yoke_data_file data = { .path = path };
    YOKE_TRY(yoke_table_open(path, &data.table));
    struct choice choice = { path, yoke_table_columns(data.table), yoke_table_column_count(data.table), 0, NULL };
    choice.chosen = calloc((size_t)choice.column_count, sizeof *choice.chosen);
    yoke_status status =
        choice.chosen ? choose_variables(&choice, endogenous, exogenous, &details->system) : META_NO_MEMORY();
    if (status == YOKE_OK)
        status = yoke_sample_read(&data, &details->system, &details->sample);
    free(choice.chosen);
    yoke_table_close(data.table);
    return status;
}

/* ---- Generated ---- */

/* Equation i has two exogenous variables, which begin where the previous equation's end, cyclically. Two of three
 * equations also have one of the endogenous variables before y_i. */
static void make_pattern(const yoke_system *system, yoke_meta_random *random, int32_t *pattern)
{
    const int64_t choices = system->exogenous - 1, width = system->exogenous + system->endogenous;
    for (int64_t e = 0; e < system->endogenous; e++) {
        int32_t *row = pattern + e * width;
        row[0] = row[1 + 2 * e % choices] = row[1 + (2 * e + 1) % choices] = 1;
        if (e % 3 && choices >= 2 * (e + 1))
            row[system->exogenous + yoke_meta_draw(random, (int32_t)e)] = 1;
    }
}

static double draw_noise(yoke_meta_random *random)
{
    return sqrt(12) * (yoke_random_unit(random->key, random->drawn++) - 0.5);
}

/* The coefficients are 1, or 0.7 for an endogenous term. A shock that all equations share correlates the errors. */
static void make_row(const yoke_system *system, yoke_meta_random *random, double *row)
{
    const double shock = draw_noise(random);
    for (int64_t j = 0; j < system->exogenous; j++)
        row[j] = j ? draw_noise(random) : 1;
    for (int64_t e = 0; e < system->equation_count; e++) {
        const yoke_sem_equation *equation = &system->equations[e];
        double sum = draw_noise(random) + shock / 2;
        for (int64_t j = 0; j < equation->term_count; j++)
            sum += (equation->terms[j] < system->exogenous ? 1 : 0.7) * row[equation->terms[j]];
        row[equation->response] = sum;
    }
}

yoke_status sem_generate(const meta_source *source, const int64_t *size, struct sem_details *details)
{
    yoke_system *system = &details->system;
    YOKE_TRY(allocate_system(1 + size[1], size[0], system));
    const int64_t width = system->exogenous + system->endogenous, rows = size[2];
    const int64_t bytes = rows * width * (int64_t)sizeof(double);
    YOKE_TRY(yoke_check_memory((double)bytes, (double)source->available_bytes, "the data", "lower --size"));
    for (int j = 1; j < width; j++)
        YOKE_TRY(yoke_system_name(system, j, j - 1, ""));
    details->sample = (yoke_sample){ .rows = rows, .values = malloc((size_t)bytes) };
    details->truth = calloc((size_t)system->term_count, sizeof *details->truth);
    if (!details->sample.values || !details->truth)
        return META_NO_MEMORY();

    yoke_meta_random random = { .key = source->seed };
    make_pattern(system, &random, details->truth);
    sem_set_equations(details->truth, system);
    for (int64_t row = 0; row < rows; row++)
        make_row(system, &random, details->sample.values + row * width);
    return YOKE_OK;
}
