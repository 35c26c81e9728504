/* The table of classes: written by --signatures, and read back by --init. */
#include "program.h"

#include "../io/csv.h"
#include "../io/output.h"
#include "../io/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Writing ---- */

static yoke_status put_signatures(FILE *stream, const void *content)
{
    const struct isodata_state *state = content;
    const yoke_isodata_result *result = &state->result;
    const int bands = state->source.shape.bands;
    fputs("class,count", stream);
    for (int i = 0; i < 2 * bands; i++)
        fprintf(stream, ",%s%d", i < bands ? "band" : "sd", isodata_band_number(&state->source, i % bands));
    putc('\n', stream);
    for (int64_t k = 0; k < result->classes; k++) {
        fprintf(stream, "%" PRId64 ",%" PRId64 ",", k + 1, result->counts[k]);
        for (int band = 0; band < bands; band++)
            yoke_csv_put_number(stream, result->means[k * bands + band], ',');
        for (int band = 0; band < bands; band++)
            yoke_csv_put_number(stream, result->sds[k * bands + band], band + 1 < bands ? ',' : '\n');
    }
    return YOKE_OK;
}

static yoke_status accept_signatures(const char *path)
{
    if (yoke_has_extension(path, ".csv") || yoke_output_is_stream(path))
        return YOKE_OK;
    return YOKE_FAIL(YOKE_INVALID, "%s: signatures are CSV; end the name with .csv", path);
}

static yoke_status write_signatures(const yoke_case *run, const char *path)
{
    return yoke_output_write(path, put_signatures, run->state);
}

const yoke_output isodata_signatures_output = { accept_signatures, write_signatures };

/* ---- Reading ---- */

/* 3 for "band3", "Band 3" or "BAND_3", and 0 for other names. */
static long band_in_name(const char *name)
{
    if (strncasecmp(name, "band", 4) != 0)
        return 0;
    char *end;
    const long number = strtol(name + 4 + strspn(name + 4, " _."), &end, 10);
    return *end ? 0 : number;
}

/* Each of these finders returns how many columns it could have taken, and leaves -1 for a band that it lacks. */
static int find_by_name(const yoke_column *columns, int count, const struct isodata_source *source, int *chosen)
{
    int found = 0;
    for (int i = 0; i < count; i++) {
        const long number = band_in_name(columns[i].name);
        found += number > 0;
        for (int band = 0; number > 0 && band < source->shape.bands; band++)
            chosen[band] = number == isodata_band_number(source, band) ? i : chosen[band];
    }
    return found;
}

static int find_by_place(const yoke_column *columns, int count, int bands, int *chosen)
{
    int found = 0;
    for (int i = 0; i < count; i++) {
        if (!columns[i].numeric || strcasecmp(columns[i].name, "class") == 0 ||
            strcasecmp(columns[i].name, "count") == 0)
            continue;
        if (found < bands)
            chosen[found] = i;
        found++;
    }
    return found;
}

static yoke_status find_columns(const char *path, const yoke_table *table, const struct isodata_source *source,
                                int *chosen)
{
    const yoke_column *columns = yoke_table_columns(table);
    const int count = yoke_table_column_count(table), bands = source->shape.bands;
    for (int band = 0; band < bands; band++)
        chosen[band] = -1;
    const int named = find_by_name(columns, count, source, chosen);
    const int found = named ? named : find_by_place(columns, count, bands, chosen);
    if (found != bands && !(named && source->choice.bands))
        return YOKE_FAIL(YOKE_INVALID,
                         "%s has means of %d bands, and the image has %d; give a row for each class and "
                         "a column for each band",
                         path, found, bands);
    for (int band = 0; band < bands; band++)
        if (chosen[band] < 0)
            return YOKE_FAIL(YOKE_INVALID, "%s has no column band%d", path, isodata_band_number(source, band));
    return YOKE_OK;
}

static yoke_status take_means(const char *path, const yoke_table *table, double *const *columns, int64_t rows,
                              struct isodata_state *state)
{
    const int bands = state->source.shape.bands;
    if (rows < 1 || rows > YOKE_ISODATA_MAX_CLASSES)
        return YOKE_FAIL(YOKE_INVALID, "%s has %" PRId64 " classes; give 1 to %d", path, rows,
                         YOKE_ISODATA_MAX_CLASSES);
    for (int64_t k = 0; k < rows; k++)
        for (int band = 0; band < bands; band++) {
            if (isnan(columns[band][k]))
                return YOKE_FAIL(YOKE_INVALID,
                                 "%s:%ld: class %" PRId64 " has no mean for band %d; fill it in, or delete the row",
                                 path, yoke_table_line(table, k), k + 1, isodata_band_number(&state->source, band));
            state->initial_means[k * bands + band] = columns[band][k];
        }
    state->method.classes = (int)rows;
    return YOKE_OK;
}

yoke_status isodata_read_means(const char *path, struct isodata_state *state)
{
    const int bands = state->source.shape.bands;
    int chosen[YOKE_ISODATA_MAX_BANDS];
    double *columns[YOKE_ISODATA_MAX_BANDS] = { 0 };
    int64_t rows;
    yoke_table *table;
    YOKE_TRY(yoke_table_open(path, &table));
    yoke_status status = find_columns(path, table, &state->source, chosen);
    if (status == YOKE_OK)
        status = yoke_table_read(table, bands, chosen, columns, &rows);
    if (status == YOKE_OK)
        status = take_means(path, table, columns, rows, state);
    for (int band = 0; band < bands; band++)
        free(columns[band]);
    yoke_table_close(table);
    return status;
}
