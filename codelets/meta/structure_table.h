/* A tableau that scores, all at once, every way for one term to join or leave an equation.
 *
 * Each variable has a column: the variable, less its two-stage fit by the equation's other terms. The response's column
 * is thus the equation's residual. A term comes or goes by taking a multiple of its column from all the others, as in
 * modified Gram-Schmidt, and its score needs that multiple of the response's column only.
 *
 * The lanes of a vector are different columns, so every instruction set gives the same bits. The scores only steer the
 * search: costs come from fresh estimates.
 */
#ifndef STRUCTURE_TABLE_H
#define STRUCTURE_TABLE_H

#include "structure_model.h"

#include <yoke/simd.h>

/* The rows of a column, in this order. */
enum {
    TABLE_WEIGHTS,    /* of the variables that it is made of */
    TABLE_PROJECTION, /* on the instruments */
    TABLE_RESIDUALS,  /* compressed. These and the next are kept orthogonal to those of the other equations */
    TABLE_ENDOGENOUS, /* its row of I - B */
    TABLE_PARTS,
};

struct table {
    const struct structure *instance;
    int32_t *is_term;
    int64_t response, terms;
    int64_t begin[TABLE_PARTS + 1]; /* of each part's rows */
    yoke_f64 *vectors;              /* all the rows of one vector's worth of columns, and then those of the next */
    double *pivot;                  /* a copy of one column */
    double *scores;
};

static inline yoke_f64 *table_vectors(const struct table *table, int64_t column)
{
    return table->vectors + column / YOKE_F64_LANES * table->begin[TABLE_PARTS];
}

static inline double *table_entry(const struct table *table, int64_t row, int64_t column)
{
    return (double *)(table_vectors(table, column) + row) + column % YOKE_F64_LANES;
}

/* ---- Columns against the pivot ---- */

static inline void table_set_pivot(const struct table *table, int64_t column, int first_part, int end_part)
{
    const double *entries = table_entry(table, 0, column);
    for (int64_t row = table->begin[first_part]; row < table->begin[end_part]; row++)
        table->pivot[row] = entries[row * YOKE_F64_LANES];
}

/* Two sums hide the latency of the additions, and every part has an even number of rows. */
static inline yoke_f64 table_dot(const struct table *table, const yoke_f64 *vectors, int part)
{
    yoke_f64 even = { 0 }, odd = { 0 };
    for (int64_t row = table->begin[part]; row < table->begin[part + 1]; row += 2) {
        even += table->pivot[row] * vectors[row];
        odd += table->pivot[row + 1] * vectors[row + 1];
    }
    return even + odd;
}

/* The sum of squares of `share` times the pivot less `multiples` times the columns. */
static inline yoke_f64 table_squares(const struct table *table, double share, yoke_f64 multiples,
                                     const yoke_f64 *vectors, int part)
{
    yoke_f64 even = { 0 }, odd = { 0 };
    for (int64_t row = table->begin[part]; row < table->begin[part + 1]; row += 2) {
        const yoke_f64 first = share * table->pivot[row] - multiples * vectors[row];
        const yoke_f64 second = share * table->pivot[row + 1] - multiples * vectors[row + 1];
        even += first * first;
        odd += second * second;
    }
    return even + odd;
}

/* Takes multiples of the pivot, which is a copy of `column`, from the columns of the vector that begins at `first`. */
static inline void table_subtract(const struct table *table, int64_t first, yoke_f64 multiples, int64_t column,
                                  int first_part, int end_part)
{
    yoke_f64 *restrict vectors = table_vectors(table, first);
    const double *restrict pivot = table->pivot;

    multiples = yoke_f64_select(yoke_f64_lane_numbers() == (double)(column - first), (yoke_f64){ 0 }, multiples);
    for (int64_t row = table->begin[first_part], end = table->begin[end_part]; row < end; row += 2) {
        vectors[row] -= multiples * pivot[row];
        vectors[row + 1] -= multiples * pivot[row + 1];
    }
}

/* Makes one part of the first `count` columns orthogonal to that of `column`, and changes a range of parts with it. */
static inline void table_project(const struct table *table, int64_t count, int64_t column, int part, int first_part,
                                 int end_part)
{
    table_set_pivot(table, column, first_part, end_part);
    const double inverse = 1 / table_dot(table, table_vectors(table, column), part)[column % YOKE_F64_LANES];
    for (int64_t first = 0; first < count; first += YOKE_F64_LANES)
        table_subtract(table, first, inverse * table_dot(table, table_vectors(table, first), part), column, first_part,
                       end_part);
}

/* ---- Terms ---- */

static inline void table_add(struct table *table, int64_t variable)
{
    table_project(table, table->instance->variables, variable, TABLE_PROJECTION, 0, TABLE_PARTS);
    table->is_term[variable] = true;
    table->terms++;
}

static inline void table_drop(struct table *table, int64_t variable)
{
    table_set_pivot(table, variable, 0, TABLE_PARTS);
    for (int64_t first = 0; first < table->instance->variables; first += YOKE_F64_LANES)
        table_subtract(table, first, table_vectors(table, first)[variable] / table->pivot[variable], variable, 0,
                       TABLE_PARTS);
    table->is_term[variable] = false;
    table->terms--;
}

static inline void table_flip(struct table *table, int64_t variable)
{
    (table->is_term[variable] ? table_drop : table_add)(table, variable);
}

/* Sets each variable's score to exp(criterion / N) with it flipped, up to a common factor, or to infinity where that
 * cannot be estimated. The response's score is that of the present terms. */
static inline void table_score(const struct table *table)
{
    const struct structure *instance = table->instance;
    const double price = instance->term_price;

    table_set_pivot(table, table->response, 0, TABLE_PARTS);
    for (int64_t first = 0; first < instance->variables; first += YOKE_F64_LANES) {
        const yoke_f64 *vectors = table_vectors(table, first);
        const yoke_f64 squares = table_squares(table, 0, yoke_f64_splat(1), vectors, TABLE_PROJECTION);
        yoke_f64 multiples = table_dot(table, vectors, TABLE_PROJECTION) / squares, prices = { 0 };

        for (int64_t lane = 0, k = first; lane < YOKE_F64_LANES && k < instance->variables; lane++, k++) {
            if (k == table->response) {
                multiples[lane] = 0;
                prices[lane] = 1;
            } else if (table->is_term[k]) {
                multiples[lane] = table->pivot[k] / vectors[k][lane];
                prices[lane] = k == STRUCTURE_INTERCEPT ? INFINITY : 1 / price;
            } else {
                prices[lane] =
                    squares[lane] > instance->floors[k] && table->terms < instance->exogenous ? price : INFINITY;
            }
        }
        const yoke_f64 scores = prices * table_squares(table, 1, multiples, vectors, TABLE_RESIDUALS) /
                                table_squares(table, 1, multiples, vectors, TABLE_ENDOGENOUS);
        yoke_f64_store(table->scores + first, yoke_f64_select(scores > 0, scores, yoke_f64_splat(INFINITY)));
    }
}

/* ---- Starting ---- */

static inline void table_set_variables(const struct table *table)
{
    const struct structure *instance = table->instance;
    const int64_t width = instance->variables;

    for (int64_t first = 0; first < width; first += YOKE_F64_LANES) {
        yoke_f64 *vectors = table_vectors(table, first);
        for (int64_t row = 0; row < width; row++)
            vectors[table->begin[TABLE_RESIDUALS] + row] =
                yoke_f64_load_first(instance->tables + row * width + first, yoke_min(width - first, YOKE_F64_LANES));
        memcpy(vectors + table->begin[TABLE_PROJECTION], vectors + table->begin[TABLE_RESIDUALS],
               instance->exogenous * sizeof *vectors);
    }
    for (int64_t k = 0; k < width; k++)
        *table_entry(table, k, k) = 1;
    for (int64_t e = 0; e < instance->equations; e++)
        *table_entry(table, table->begin[TABLE_ENDOGENOUS] + e, instance->exogenous + e) = instance->scales[e];
}

/* Both determinants of the criterion are volumes, so an equation's part is what it adds to the others' span. Their fits
 * stand in further columns until they have been taken out. */
static inline void table_take_out_others(const struct table *table, const struct structure_model *model)
{
    const int64_t width = table->instance->variables, count = table->instance->equations;

    for (int64_t other = 0; other + 1 < count; other++) {
        const double *fit = structure_fit_of(model, other + (table->instance->exogenous + other >= table->response));
        double *entries = table_entry(table, 0, width + other);
        for (int64_t i = 0; i < width; i++)
            entries[(table->begin[TABLE_RESIDUALS] + i) * YOKE_F64_LANES] = fit[i];
        for (int64_t i = 0; i < count; i++)
            entries[(table->begin[TABLE_ENDOGENOUS] + i) * YOKE_F64_LANES] = fit[width + i];
    }
    for (int64_t column = width + count - 2; column >= width; column--)
        for (int part = TABLE_RESIDUALS; part < TABLE_PARTS; part++)
            table_project(table, column, column, part, part, part + 1);
}

/* Of an equation by itself, as if it had no terms. Adding or dropping one changes the model's pattern. */
static inline struct table table_of(const struct structure_model *model, int64_t equation)
{
    const struct structure *instance = model->instance;
    const int64_t rows[TABLE_PARTS] = { instance->variables, instance->exogenous, instance->variables,
                                        instance->equations };
    const int64_t groups = yoke_divide_up(structure_fit_length(instance), YOKE_F64_LANES);
    struct table table = { .instance = instance,
                           .is_term = structure_row_of(model, equation),
                           .response = instance->exogenous + equation,
                           .vectors = model->table };

    for (int part = 0; part < TABLE_PARTS; part++)
        table.begin[part + 1] = table.begin[part] + rows[part] + rows[part] % 2;
    table.scores = (double *)(table.vectors + groups * table.begin[TABLE_PARTS]);
    table.pivot = table.scores + groups * YOKE_F64_LANES;
    memset(table.vectors, 0, groups * table.begin[TABLE_PARTS] * sizeof *table.vectors);
    table_set_variables(&table);
    return table;
}

#endif
