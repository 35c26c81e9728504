/* The caller's matrix: checking it, and turning it the way that the chains walk. */
#include "system.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void *mcsolve_reserve(int64_t count, size_t element_bytes)
{
    const double wanted = (double)count * (double)element_bytes;
    const size_t bytes = count * element_bytes;
    void *memory = wanted < 0x1p60 ? aligned_alloc(64, bytes / 64 * 64 + 64) : NULL;
    if (!memory) {
        yoke_set_error_message("out of memory: %.3g GB more are needed", wanted / 1e9);
        return NULL;
    }
    yoke_prefer_huge_pages(memory, bytes);
    return memory;
}

void *mcsolve_allocate(int64_t count, size_t element_bytes)
{
    void *memory = mcsolve_reserve(count, element_bytes);
    return memory ? memset(memory, 0, count * element_bytes) : NULL;
}

/* `seen` holds the last row, counted from 1, that had each column. */
static yoke_status check_row(const yoke_csr *matrix, int64_t row, int32_t *seen)
{
    for (int64_t k = matrix->row_starts[row]; k < matrix->row_starts[row + 1]; k++) {
        const int64_t column = matrix->columns[k];
        const char *fault = column < 0 || column >= matrix->size ? "lies outside the matrix"
                            : seen[column] == row + 1            ? "is given twice"
                            : !isfinite(matrix->values[k])       ? "is not a finite number"
                                                                 : NULL;
        if (fault)
            return YOKE_FAIL(YOKE_INVALID, "the entry of A in row %" PRId64 ", column %" PRId64 " %s", row + 1,
                             column + 1, fault);
        seen[column] = (int32_t)row + 1;
    }
    return YOKE_OK;
}

yoke_status mcsolve_check_matrix(const yoke_csr *matrix)
{
    if (matrix->size < 1 || matrix->size > YOKE_MCSOLVE_MAX_SIZE)
        return YOKE_FAIL(YOKE_INVALID, "A has %" PRId64 " rows; it must have from 1 to %d", matrix->size,
                         YOKE_MCSOLVE_MAX_SIZE);
    if (!matrix->row_starts || !matrix->columns || !matrix->values)
        return YOKE_FAIL(YOKE_INVALID, "A lacks its row starts, columns or values");
    for (int64_t row = 0; row < matrix->size; row++)
        if (matrix->row_starts[row] < 0 || matrix->row_starts[row] > matrix->row_starts[row + 1])
            return YOKE_FAIL(YOKE_INVALID, "row %" PRId64 " of A starts below 0 or after the next row", row + 1);
    if (matrix->row_starts[matrix->size] > YOKE_MCSOLVE_MAX_SIZE)
        return YOKE_FAIL(YOKE_INVALID, "A has %" PRId64 " non-zeros; the limit is %d", matrix->row_starts[matrix->size],
                         YOKE_MCSOLVE_MAX_SIZE);

    int32_t *seen = mcsolve_allocate(matrix->size, sizeof *seen);
    yoke_status status = seen ? YOKE_OK : YOKE_FAILED;
    for (int64_t row = 0; row < matrix->size && status == YOKE_OK; row++)
        status = check_row(matrix, row, seen);
    free(seen);
    return status;
}

static yoke_status transpose(const yoke_csr *matrix, yoke_csr *result)
{
    const int64_t size = matrix->size, count = matrix->row_starts[size];
    int64_t *starts = mcsolve_allocate(size + 2, sizeof *starts);
    int32_t *columns = mcsolve_allocate(count, sizeof *columns);
    double *values = mcsolve_allocate(count, sizeof *values);
    *result = (yoke_csr){ size, starts, columns, values };
    if (!starts || !columns || !values)
        return YOKE_FAILED;

    /* Entry j + 1 is where row j is being filled, and so ends as the start of row j + 1. */
    for (int64_t k = matrix->row_starts[0]; k < count; k++)
        starts[matrix->columns[k] + 2]++;
    for (int64_t row = 0; row < size; row++)
        starts[row + 2] += starts[row + 1];
    for (int64_t row = 0; row < size; row++)
        for (int64_t k = matrix->row_starts[row]; k < matrix->row_starts[row + 1]; k++) {
            const int64_t place = starts[matrix->columns[k] + 1]++;
            columns[place] = (int32_t)row;
            values[place] = matrix->values[k];
        }
    return YOKE_OK;
}

yoke_status mcsolve_orient(const yoke_csr *matrix, yoke_walk walk, mcsolve_oriented *oriented)
{
    *oriented = (mcsolve_oriented){ .matrix = *matrix, .walk = walk };
    if (walk == YOKE_WALK_COLUMNS)
        YOKE_TRY(transpose(matrix, &oriented->matrix));
    matrix = &oriented->matrix;
    oriented->diagonal = mcsolve_allocate(matrix->size, sizeof(double));
    oriented->sums = mcsolve_allocate(matrix->size, sizeof(double));
    if (!oriented->diagonal || !oriented->sums)
        return YOKE_FAILED;

    for (int64_t row = 0; row < matrix->size; row++) {
        double sum = 0;
        for (int64_t k = matrix->row_starts[row]; k < matrix->row_starts[row + 1]; k++)
            if (matrix->columns[k] == row)
                oriented->diagonal[row] = matrix->values[k];
            else
                sum += fabs(matrix->values[k]);
        oriented->sums[row] = sum / fabs(oriented->diagonal[row]);
    }
    return YOKE_OK;
}

void mcsolve_oriented_free(mcsolve_oriented *oriented)
{
    if (oriented->walk == YOKE_WALK_COLUMNS) {
        free((void *)oriented->matrix.row_starts);
        free((void *)oriented->matrix.columns);
        free((void *)oriented->matrix.values);
    }
    free(oriented->diagonal);
    free(oriented->sums);
    *oriented = (mcsolve_oriented){ 0 };
}
