/* Models as the zero patterns of B and G. */
#include "matrix.h"
#include "system.h"

#include <inttypes.h>
#include <stdlib.h>

struct pattern {
    const char *path;
    yoke_dense matrix;
    yoke_dense_labels labels; /* a header names the variables */
};

static bool has_names(const struct pattern *pattern)
{
    return pattern->labels.columns;
}

static int next_numeric(const yoke_table *table, int column)
{
    do
        column++;
    while (column < yoke_table_column_count(table) && !yoke_table_columns(table)[column].numeric);
    return column;
}

static int64_t count_numeric(const yoke_table *table)
{
    int64_t count = 0;
    for (int i = 0; i < yoke_table_column_count(table); i++)
        count += yoke_table_columns(table)[i].numeric;
    return count;
}

/* Names the variables from `first` on: by the pattern's header, or else by the numeric columns after *column. */
static yoke_status name_variables(const struct pattern *pattern, const yoke_data_file *data, int64_t first, int *column,
                                  yoke_system *system)
{
    const yoke_column *columns = yoke_table_columns(data->table);
    for (int i = 0; i < pattern->matrix.columns; i++) {
        if (has_names(pattern)) {
            if (!pattern->labels.columns[i][0])
                return YOKE_FAIL(YOKE_INVALID, "%s must have a name for each of its columns, or no header",
                                 pattern->path);
            YOKE_TRY(yoke_column_find(data->path, columns, yoke_table_column_count(data->table),
                                      pattern->labels.columns[i], column));
        } else {
            *column = next_numeric(data->table, *column);
        }
        for (int64_t other = 0; has_names(pattern) && other < system->exogenous + system->endogenous; other++)
            if (system->variables[other].name && system->variables[other].column == *column)
                return YOKE_FAIL(YOKE_INVALID, "%s: the patterns name \"%s\" twice", pattern->path,
                                 columns[*column].name);
        YOKE_TRY(yoke_system_name(system, first + i, *column, columns[*column].name));
    }
    return YOKE_OK;
}

static yoke_status check_shapes(const struct pattern *b, const struct pattern *g, const yoke_data_file *data)
{
    if (b->matrix.rows != b->matrix.columns || g->matrix.rows != b->matrix.rows)
        return YOKE_FAIL(YOKE_INVALID,
                         "%s is %" PRId64 " x %" PRId64 " and %s is %" PRId64 " x %" PRId64
                         "; B must be square, and both need a row for each equation",
                         b->path, b->matrix.rows, b->matrix.columns, g->path, g->matrix.rows, g->matrix.columns);
    if (has_names(b) != has_names(g))
        return YOKE_FAIL(YOKE_INVALID, "of %s and %s only one has a header; name the variables in both or in neither",
                         b->path, g->path);
    if (!has_names(b) && count_numeric(data->table) != b->matrix.columns + g->matrix.columns)
        return YOKE_FAIL(YOKE_INVALID,
                         "%s has %" PRId64 " numeric columns, but the patterns stand for %" PRId64
                         " endogenous and then %" PRId64 " exogenous ones; give them headers to choose by name",
                         data->path, count_numeric(data->table), b->matrix.columns, g->matrix.columns);
    return YOKE_OK;
}

/* Row i is to be the equation of B's variable i. Labels tell where the rows are in another order. */
static yoke_status order_equations(const struct pattern *b, const struct pattern *g)
{
    YOKE_TRY(yoke_dense_order_rows(&g->matrix, g->labels.rows, b->labels.rows));
    YOKE_TRY(yoke_dense_order_rows(&g->matrix, b->labels.rows ? b->labels.rows : g->labels.rows, b->labels.columns));
    return yoke_dense_order_rows(&b->matrix, b->labels.rows, b->labels.columns);
}

/* Counts the terms of equation `row`, and stores them unless `terms` is NULL. */
static int64_t list_terms(const yoke_dense *b, const yoke_dense *g, bool intercept, int64_t row, int64_t *terms)
{
    int64_t count = intercept; /* it is variable 0, which the zeroed terms already hold */
    for (int64_t j = 0; j < b->columns + g->columns; j++) {
        const bool endogenous = j < b->columns;
        if (j == row ||
            (endogenous ? b->values[row * b->columns + j] : g->values[row * g->columns + j - b->columns]) == 0)
            continue;
        if (terms)
            terms[count] = intercept + (endogenous ? g->columns + j : j - b->columns);
        count++;
    }
    return count;
}

static yoke_status build_system(struct pattern *b, struct pattern *g, bool intercept, const yoke_data_file *data,
                                yoke_system *system)
{
    YOKE_TRY(yoke_dense_read_labelled(b->path, &b->matrix, &b->labels));
    YOKE_TRY(yoke_dense_read_labelled(g->path, &g->matrix, &g->labels));
    YOKE_TRY(check_shapes(b, g, data));
    YOKE_TRY(order_equations(b, g));
    system->exogenous = intercept + g->matrix.columns;
    system->endogenous = system->equation_count = b->matrix.rows;
    for (int64_t i = 0; i < system->equation_count; i++)
        system->term_count += list_terms(&b->matrix, &g->matrix, intercept, i, NULL);
    YOKE_TRY(yoke_system_allocate(system));

    int column = -1;
    if (intercept)
        YOKE_TRY(yoke_system_name(system, 0, YOKE_INTERCEPT, ""));
    YOKE_TRY(name_variables(b, data, system->exogenous, &column, system));
    YOKE_TRY(name_variables(g, data, intercept, &column, system));
    int64_t *terms = system->terms;
    for (int64_t i = 0; i < system->equation_count; i++) {
        const int64_t count = list_terms(&b->matrix, &g->matrix, intercept, i, terms);
        if (count == 0)
            return YOKE_FAIL(YOKE_INVALID, "row %" PRId64 " of %s and %s marks no term", i + 1, b->path, g->path);
        system->equations[i] = (yoke_sem_equation){ system->exogenous + i, count, terms };
        terms += count;
    }
    return yoke_system_label(system);
}

yoke_status yoke_patterns_read(const char *b_path, const char *g_path, bool intercept, const yoke_data_file *data,
                               yoke_system *system)
{
    struct pattern patterns[] = { { .path = b_path }, { .path = g_path } };
    const yoke_status status = build_system(&patterns[0], &patterns[1], intercept, data, system);
    for (int i = 0; i < 2; i++) {
        free(patterns[i].matrix.values);
        yoke_dense_labels_free(&patterns[i].labels);
    }
    return status;
}
