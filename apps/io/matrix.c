#include "matrix.h"

#include "csv.h"
#include "market.h"
#include "matrix_table.h"
#include "npy.h"
#include "output.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <yoke/shape.h>

/* Rows and columns cost memory even if they are empty, so a side above FREE_SIDE must be borne out by entries. */
enum { FREE_SIDE = 1 << 24, SIDE_PER_ENTRY = 64, FIRST_ENTRIES = 1 << 12 };

static yoke_status no_memory(const char *path)
{
    return YOKE_FAIL(YOKE_FAILED, "not enough memory to read %s", path);
}

static yoke_status check_memory(const char *path, double bytes)
{
    const double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (bytes > installed)
        return YOKE_FAIL(YOKE_INVALID, "%s needs %.3g GB of memory, and this machine has %.3g", path, bytes / 1e9,
                         installed / 1e9);
    return YOKE_OK;
}

static yoke_status not_finite(const char *path, int64_t row, int64_t column)
{
    return YOKE_FAIL(YOKE_INVALID, "%s: entry (%" PRId64 ", %" PRId64 ") is missing or not finite", path, row + 1,
                     column + 1);
}

static bool is_table(const char *path)
{
    return yoke_has_extension(path, ".csv") || yoke_has_extension(path, ".tsv") || yoke_has_extension(path, ".txt");
}

static bool is_market(const char *path)
{
    return !is_table(path) && !yoke_has_extension(path, ".npy");
}

/* ---- Dense ---- */

static yoke_status dense_from_market(struct market *market, yoke_dense *matrix)
{
    const int64_t rows = market->rows, columns = market->columns;
    YOKE_TRY(check_memory(market->path, sizeof(double) * (double)rows * (double)columns));
    double *values = calloc((size_t)(rows * columns), sizeof *values);
    *matrix = (yoke_dense){ rows, columns, values };
    if (!values)
        return no_memory(market->path);
    if (market->array)
        yoke_prefer_huge_pages(values, (size_t)(rows * columns) * sizeof *values);
    for (int64_t i = 0; i < market->count; i++) {
        struct market_entry entry;
        YOKE_TRY(market_next(market, &entry));
        double *value = &values[entry.row * columns + entry.column];
        *value = market->array ? entry.value : *value + entry.value;
        if (!isfinite(*value))
            return not_finite(market->path, entry.row, entry.column);
        if (market->mirror)
            values[entry.column * columns + entry.row] = market->mirror * *value;
    }
    return YOKE_OK;
}

static yoke_status dense_from_npy(const yoke_npy *npy, yoke_dense *matrix)
{
    if (npy->dimensions < 1 || npy->dimensions > 2 || npy->count == 0)
        return YOKE_FAIL(YOKE_INVALID, "%s has %d axes and %" PRId64 " values; a matrix has 1 or 2, and is not empty",
                         npy->path, npy->dimensions, npy->count);
    YOKE_TRY(check_memory(npy->path, sizeof(double) * (double)npy->count));
    *matrix = (yoke_dense){ .rows = npy->shape[0], .columns = npy->count / npy->shape[0] };
    return yoke_npy_read_doubles(npy, &matrix->values);
}

static yoke_status read_dense(const char *path, yoke_dense *matrix, yoke_dense_labels *labels)
{
    yoke_status status;
    if (is_market(path)) {
        struct market market;
        status = market_open(path, &market);
        status = status == YOKE_OK ? dense_from_market(&market, matrix) : status;
        market_close(&market);
        return status;
    }
    if (is_table(path)) {
        status = matrix_from_table(path, matrix, labels);
    } else {
        yoke_npy npy;
        YOKE_TRY(yoke_npy_open(path, &npy));
        status = dense_from_npy(&npy, matrix);
        yoke_npy_close(&npy);
    }
    YOKE_TRY(status);
    for (int64_t i = 0; i < matrix->rows * matrix->columns; i++)
        if (!isfinite(matrix->values[i]))
            return not_finite(path, i / matrix->columns, i % matrix->columns);
    return matrix->rows ? YOKE_OK : YOKE_FAIL(YOKE_INVALID, "%s has no rows of numbers", path);
}

yoke_status yoke_dense_read_labelled(const char *path, yoke_dense *matrix, yoke_dense_labels *labels)
{
    *matrix = (yoke_dense){ 0 };
    const yoke_status status = read_dense(path, matrix, labels);
    if (status != YOKE_OK) {
        free(matrix->values);
        *matrix = (yoke_dense){ 0 };
    }
    return status;
}

yoke_status yoke_dense_read(const char *path, yoke_dense *matrix)
{
    return yoke_dense_read_labelled(path, matrix, NULL);
}

/* ---- Sparse ---- */

/* The non-zeros as a file lists them. The list grows as they come, whatever a header promises. */
struct entries {
    const char *path;
    int64_t rows, columns, count, room;
    int mirror;
    struct market_entry *list;
};

static yoke_status add_entry(struct entries *entries, struct market_entry entry)
{
    if (entry.value == 0)
        return YOKE_OK;
    if (entries->count == entries->room) {
        entries->room = yoke_max(FIRST_ENTRIES, 2 * entries->room);
        struct market_entry *list = realloc(entries->list, (size_t)entries->room * sizeof *list);
        if (!list)
            return no_memory(entries->path);
        entries->list = list;
    }
    entries->list[entries->count++] = entry;
    return YOKE_OK;
}

static yoke_status entries_from_market(struct market *market, struct entries *entries)
{
    const int64_t side = yoke_max(market->rows, market->columns);
    if (side > FREE_SIDE && side / SIDE_PER_ENTRY > market->count)
        return YOKE_FAIL(YOKE_INVALID, "%s:%" PRId64 ": a side of %" PRId64 " needs at least %" PRId64 " entries",
                         market->path, market->line, side, side / SIDE_PER_ENTRY);
    *entries = (struct entries){ market->path, market->rows, market->columns, .mirror = market->mirror };
    for (int64_t i = 0; i < market->count; i++) {
        struct market_entry entry;
        YOKE_TRY(market_next(market, &entry));
        YOKE_TRY(add_entry(entries, entry));
    }
    return YOKE_OK;
}

static yoke_status entries_from_dense(const char *path, const yoke_dense *dense, struct entries *entries)
{
    if (yoke_max(dense->rows, dense->columns) > INT32_MAX)
        return YOKE_FAIL(YOKE_INVALID, "%s has more than %d rows or columns", path, INT32_MAX);
    *entries = (struct entries){ .path = path, .rows = dense->rows, .columns = dense->columns };
    const double *value = dense->values;
    for (int32_t row = 0; row < dense->rows; row++)
        for (int32_t column = 0; column < dense->columns; column++)
            YOKE_TRY(add_entry(entries, (struct market_entry){ row, column, *value++ }));
    return YOKE_OK;
}

static yoke_status read_entries(const char *path, struct entries *entries)
{
    if (is_market(path)) {
        struct market market;
        yoke_status status = market_open(path, &market);
        status = status == YOKE_OK ? entries_from_market(&market, entries) : status;
        market_close(&market);
        return status;
    }
    yoke_dense dense;
    YOKE_TRY(yoke_dense_read(path, &dense));
    const yoke_status status = entries_from_dense(path, &dense, entries);
    free(dense.values);
    return status;
}

static void place_entry(const yoke_sparse *matrix, int32_t row, int32_t column, double value)
{
    const int64_t place = --matrix->row_starts[row];
    matrix->entry_columns[place] = column;
    matrix->values[place] = value;
}

/* A stable counting sort. Each row fills from its end, which leaves the cursors at the starts. */
static yoke_status sort_into_rows(const struct entries *entries, yoke_sparse *matrix)
{
    int64_t *starts = calloc((size_t)entries->rows + 1, sizeof *starts);
    *matrix = (yoke_sparse){ .rows = entries->rows, .columns = entries->columns, .row_starts = starts };
    if (!starts)
        return no_memory(entries->path);
    for (int64_t i = 0; i < entries->count; i++) {
        starts[entries->list[i].row]++;
        if (entries->mirror && entries->list[i].row != entries->list[i].column)
            starts[entries->list[i].column]++;
    }
    for (int64_t row = 0; row < matrix->rows; row++)
        starts[row + 1] += starts[row];
    const size_t count = (size_t)starts[matrix->rows] + 1;
    matrix->entry_columns = calloc(count, sizeof(int32_t));
    matrix->values = calloc(count, sizeof(double));
    if (!matrix->entry_columns || !matrix->values)
        return no_memory(entries->path);
    yoke_prefer_huge_pages(matrix->entry_columns, count * sizeof(int32_t));
    yoke_prefer_huge_pages(matrix->values, count * sizeof(double));
    for (int64_t i = entries->count - 1; i >= 0; i--) {
        const struct market_entry entry = entries->list[i];
        place_entry(matrix, entry.row, entry.column, entry.value);
        if (entries->mirror && entry.row != entry.column)
            place_entry(matrix, entry.column, entry.row, entries->mirror * entry.value);
    }
    return YOKE_OK;
}

/* Sums each row's entries by column, and keeps those that do not cancel. `sums` is all zeros between rows. */
static yoke_status merge_duplicates(const char *path, const yoke_sparse *matrix, double *sums)
{
    int64_t kept = 0;
    for (int64_t row = 0; row < matrix->rows; row++) {
        const int64_t first = matrix->row_starts[row], end = matrix->row_starts[row + 1];
        for (int64_t i = first; i < end; i++)
            sums[matrix->entry_columns[i]] += matrix->values[i];
        matrix->row_starts[row] = kept;
        for (int64_t i = first; i < end; i++) {
            const int32_t column = matrix->entry_columns[i];
            if (!isfinite(sums[column]))
                return not_finite(path, row, column);
            matrix->entry_columns[kept] = column;
            matrix->values[kept] = sums[column];
            kept += sums[column] != 0;
            sums[column] = 0;
        }
    }
    matrix->row_starts[matrix->rows] = kept;
    return YOKE_OK;
}

yoke_status yoke_sparse_read(const char *path, yoke_sparse *matrix)
{
    struct entries entries = { 0 };
    *matrix = (yoke_sparse){ 0 };
    yoke_status status = read_entries(path, &entries);
    if (status == YOKE_OK)
        status = sort_into_rows(&entries, matrix);
    free(entries.list);
    if (status == YOKE_OK) {
        double *sums = calloc((size_t)matrix->columns + 1, sizeof *sums);
        status = sums ? merge_duplicates(path, matrix, sums) : no_memory(path);
        free(sums);
    }
    if (status != YOKE_OK)
        yoke_sparse_free(matrix);
    return status;
}

void yoke_sparse_free(yoke_sparse *matrix)
{
    free(matrix->row_starts);
    free(matrix->entry_columns);
    free(matrix->values);
    *matrix = (yoke_sparse){ 0 };
}

/* ---- Writing ---- */

static yoke_status put_market(FILE *stream, const void *content)
{
    const yoke_dense *matrix = content;
    fprintf(stream, "%%%%MatrixMarket matrix array real general\n%" PRId64 " %" PRId64 "\n", matrix->rows,
            matrix->columns);
    for (int64_t column = 0; column < matrix->columns && !ferror(stream); column++)
        for (int64_t row = 0; row < matrix->rows; row++)
            yoke_csv_put_number(stream, matrix->values[row * matrix->columns + column], '\n');
    return YOKE_OK;
}

static yoke_status put_npy(FILE *stream, const void *content)
{
    const yoke_dense *matrix = content;
    yoke_npy_put_header(stream, "f8", 2, (const int64_t[]){ matrix->rows, matrix->columns });
    fwrite(matrix->values, sizeof(double), (size_t)(matrix->rows * matrix->columns), stream);
    return YOKE_OK;
}

static yoke_status put_csv(FILE *stream, const void *content)
{
    const yoke_dense *matrix = content;
    const double *value = matrix->values;
    for (int64_t row = 0; row < matrix->rows && !ferror(stream); row++)
        for (int64_t column = 1; column <= matrix->columns; column++)
            yoke_csv_put_number(stream, *value++, column < matrix->columns ? ',' : '\n');
    return YOKE_OK;
}

static yoke_writer *writer_for(const char *path)
{
    if (yoke_has_extension(path, ".npy"))
        return put_npy;
    if (yoke_has_extension(path, ".csv"))
        return put_csv;
    return yoke_has_extension(path, ".mtx") || yoke_output_is_stream(path) ? put_market : NULL;
}

yoke_status yoke_dense_accept(const char *path)
{
    return writer_for(path) ? YOKE_OK : YOKE_FAIL(YOKE_INVALID, "%s: a matrix is written as .mtx, .npy or .csv", path);
}

yoke_status yoke_dense_write(const char *path, const yoke_dense *matrix)
{
    YOKE_TRY(yoke_dense_accept(path));
    return yoke_output_write(path, writer_for(path), matrix);
}
