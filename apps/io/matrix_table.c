/* Matrices in tables: which columns hold the values, and what the labels around them say. */
#include "matrix_table.h"

#include "number.h"
#include "table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* ---- Reading ---- */

/* pandas labels rows and columns 0, 1, ... and leaves the corner empty, so its header passes for a row of numbers. */
static void drop_numbered_labels(yoke_dense *matrix)
{
    bool labelled = matrix->rows > 1 && matrix->columns > 1 && isnan(matrix->values[0]);
    for (int64_t column = 1; labelled && column < matrix->columns; column++)
        labelled = matrix->values[column] == (double)(column - 1);
    for (int64_t row = 1; labelled && row < matrix->rows; row++)
        labelled = matrix->values[row * matrix->columns] == (double)(row - 1);
    if (!labelled)
        return;
    const int64_t rows = --matrix->rows, columns = --matrix->columns;
    for (int64_t row = 0; row < rows; row++)
        memmove(matrix->values + row * columns, matrix->values + (row + 1) * (columns + 1) + 1,
                (size_t)columns * sizeof(double));
}

static bool is_number(const char *name)
{
    double value;
    return yoke_parse_number(name, name + strlen(name), &value);
}

/* "n.d.,2,3" is a row with a bad cell, and "id,0,1" a header above labels. Neither is a header above values. */
static yoke_status refuse_doubtful_header(const char *path, const yoke_column *columns, int count)
{
    int numbers = 0;
    for (int i = 1; i < count; i++)
        numbers += is_number(columns[i].name);
    if (count == 1 || numbers < count - 1 || is_number(columns[0].name))
        return YOKE_OK;
    return YOKE_FAIL(YOKE_INVALID,
                     "%s: the first row has \"%.60s\" and then numbers, so it may be a header or data; write a number "
                     "there, or name all columns with words, and leave the name of a column of labels empty",
                     path, columns[0].name);
}

static yoke_status copy_names(const yoke_column *columns, int count, char ***names)
{
    size_t bytes = (size_t)count * sizeof **names;
    for (int i = 0; i < count; i++)
        bytes += strlen(columns[i].name) + 1;
    *names = malloc(bytes + 1);
    if (!*names)
        return YOKE_FAIL(YOKE_FAILED, "not enough memory for the names of the columns");
    char *text = (char *)(*names + count);
    for (int i = 0; i < count; i++)
        text = stpcpy((*names)[i] = text, columns[i].name) + 1;
    return YOKE_OK;
}

/* A first column holds labels if it is text, or if it alone has no name. Columns of words at the end hold labels or
 * remarks, and empty ones there come from a separator after each row. */
static yoke_status read_table(const char *path, const yoke_table *table, yoke_dense *matrix, yoke_dense_labels *labels)
{
    const yoke_column *columns = yoke_table_columns(table);
    const int count = yoke_table_column_count(table);
    int end = count;
    while (end > 1 && (columns[end - 1].words || (columns[end - 1].empty && !columns[end - 1].name[0])))
        end--;
    const int first =
        end > 1 && ((!columns[0].numeric && !columns[0].empty) || (!columns[0].name[0] && columns[1].name[0]));
    YOKE_TRY(refuse_doubtful_header(path, columns + first, end - first));
    matrix->columns = end - first;
    YOKE_TRY(yoke_table_read_block(table, first, end - first, &matrix->values, &matrix->rows));
    if (!yoke_table_has_header(table))
        drop_numbered_labels(matrix);
    else if (labels)
        YOKE_TRY(copy_names(columns + first, end - first, &labels->columns));
    if (labels && (first || (end < count && columns[end].words)))
        return yoke_table_read_text(table, first ? 0 : end, matrix->rows, &labels->rows);
    return YOKE_OK;
}

yoke_status matrix_from_table(const char *path, yoke_dense *matrix, yoke_dense_labels *labels)
{
    yoke_table *table;
    YOKE_TRY(yoke_table_open(path, &table));
    const yoke_status status = read_table(path, table, matrix, labels);
    yoke_table_close(table);
    return status;
}

void yoke_dense_labels_free(yoke_dense_labels *labels)
{
    free(labels->rows);
    free(labels->columns);
    *labels = (yoke_dense_labels){ 0 };
}

/* ---- Ordering ---- */

struct exchange {
    const char *label;
    int64_t partner;
};

/* A selection sort: exchanging line i with line steps[i].partner, for rising i, gives the wanted order. */
static bool plan_exchanges(char *const *own, char *const *wanted, int64_t count, struct exchange *steps)
{
    for (int64_t i = 0; i < count; i++)
        steps[i].label = own[i];
    for (int64_t i = 0; i < count; i++) {
        int64_t partner = i;
        while (partner < count && strcasecmp(steps[partner].label, wanted[i]) != 0)
            partner++;
        if (partner == count)
            return false;
        steps[partner].label = steps[i].label;
        steps[i].partner = partner;
    }
    return true;
}

static yoke_status order_lines(const yoke_dense *matrix, bool rows, char *const *own, char *const *wanted,
                               bool *matched)
{
    const int64_t count = rows ? matrix->rows : matrix->columns, length = rows ? matrix->columns : matrix->rows;
    const int64_t across = rows ? matrix->columns : 1, along = rows ? 1 : matrix->columns;
    struct exchange *steps = calloc((size_t)count, sizeof *steps);
    if (!steps)
        return YOKE_FAIL(YOKE_FAILED, "not enough memory to match the labels");
    const bool same = own && wanted && plan_exchanges(own, wanted, count, steps);
    for (int64_t i = 0; same && i < count; i++) {
        double *line = matrix->values + i * across, *other = matrix->values + steps[i].partner * across;
        for (int64_t j = 0; line != other && j < length; j++) {
            const double value = line[j * along];
            line[j * along] = other[j * along];
            other[j * along] = value;
        }
    }
    free(steps);
    if (matched)
        *matched = same;
    return YOKE_OK;
}

yoke_status yoke_dense_order_rows(const yoke_dense *matrix, char *const *own, char *const *wanted)
{
    return order_lines(matrix, true, own, wanted, NULL);
}

yoke_status yoke_dense_order_square(const yoke_dense *matrix, const yoke_dense_labels *own, char *const *wanted,
                                    bool *matched)
{
    bool rows, columns;
    YOKE_TRY(order_lines(matrix, true, own->rows, wanted, &rows));
    YOKE_TRY(order_lines(matrix, false, own->columns, wanted, &columns));
    if (rows != columns)
        YOKE_TRY(order_lines(matrix, columns, columns ? own->columns : own->rows, wanted, NULL));
    if (matched)
        *matched = (rows || !own->rows) && (columns || !own->columns);
    return YOKE_OK;
}
