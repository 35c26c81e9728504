#include "sheet.h"

#include "problem.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LIST_BYTES = 512, NUMBER_BYTES = 21 };

bool meta_name_is_among(const char *name, const char *names)
{
    char key[YOKE_NAME_BYTES] = "|";
    size_t length = 1;
    for (const char *end = name + yoke_column_name_length(name); name < end && length < sizeof key - 2; name++)
        if (isalnum((unsigned char)*name) || (unsigned char)*name > 127)
            key[length++] = (char)tolower((unsigned char)*name);
    key[length] = '|';
    return strstr(names, key) != NULL;
}

char **meta_number_labels(int64_t count)
{
    char **labels = malloc((size_t)count * (sizeof *labels + NUMBER_BYTES) + 1);
    for (int64_t i = 0; labels && i < count; i++) {
        labels[i] = (char *)(labels + count) + i * NUMBER_BYTES;
        snprintf(labels[i], NUMBER_BYTES, "%lld", (long long)i + 1);
    }
    return labels;
}

static bool is_blank(const yoke_column *column)
{
    return column->empty && !column->name[0];
}

static int find_labels(const meta_sheet *sheet, const char *label_names)
{
    for (int i = 0; i < sheet->column_count; i++)
        if (meta_name_is_among(sheet->columns[i].name, label_names))
            return i;
    int first = 0;
    while (first < sheet->column_count - 1 && is_blank(&sheet->columns[first]))
        first++;
    const yoke_column *column = &sheet->columns[first];
    const bool row_names = yoke_table_has_header(sheet->table) && !column->name[0];
    return row_names || (!column->numeric && !column->empty) ? first : -1;
}

yoke_status meta_sheet_open(const char *path, const char *label_names, meta_sheet *sheet)
{
    *sheet = (meta_sheet){ .path = path };
    YOKE_TRY(yoke_table_open(path, &sheet->table));
    sheet->columns = yoke_table_columns(sheet->table);
    sheet->column_count = yoke_table_column_count(sheet->table);
    while (sheet->column_count > 1 && is_blank(&sheet->columns[sheet->column_count - 1]))
        sheet->column_count--;
    sheet->label_column = find_labels(sheet, label_names);
    return YOKE_OK;
}

void meta_sheet_close(meta_sheet *sheet)
{
    yoke_table_close(sheet->table);
    free(sheet->labels);
    *sheet = (meta_sheet){ 0 };
}

static yoke_status read_labels(meta_sheet *sheet)
{
    if (sheet->label_column >= 0)
        return yoke_table_read_text(sheet->table, sheet->label_column, sheet->rows, &sheet->labels);
    sheet->labels = meta_number_labels(sheet->rows);
    return sheet->labels ? YOKE_OK : META_NO_MEMORY();
}

/* ---- Named quantities ---- */

static yoke_status refuse_columns(const meta_sheet *sheet, const meta_quantity *quantities, int count,
                                  const char *fault, const char *name)
{
    char found[LIST_BYTES], known[LIST_BYTES] = "";
    yoke_column_list(sheet->columns, sheet->column_count, found, sizeof found);
    for (int i = 0; i < count; i++)
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", i ? ", " : "", quantities[i].name);
    return YOKE_FAIL(YOKE_INVALID, "%s has %s column \"%s\"; its columns are %s, and numbers belong under %s",
                     sheet->path, fault, name, found, known);
}

/* Sets *index to the quantity's column, or to -1. */
static yoke_status find_quantity(const meta_sheet *sheet, const meta_quantity *quantities, int count, int wanted,
                                 int *index)
{
    *index = -1;
    for (int i = 0; i < sheet->column_count; i++) {
        if (!meta_name_is_among(sheet->columns[i].name, quantities[wanted].aliases))
            continue;
        if (*index >= 0)
            return refuse_columns(sheet, quantities, count, "more than one", quantities[wanted].name);
        *index = i;
    }
    if (*index < 0 && quantities[wanted].required)
        return refuse_columns(sheet, quantities, count, "no", quantities[wanted].name);
    return YOKE_OK;
}

static yoke_status refuse_strangers(const meta_sheet *sheet, const meta_quantity *quantities, int count)
{
    for (int i = 0; i < sheet->column_count; i++) {
        const yoke_column *column = &sheet->columns[i];
        bool known = i == sheet->label_column || !column->numeric || column->empty || (i == 0 && !column->name[0]);
        for (int j = 0; j < count; j++)
            known |= meta_name_is_among(column->name, quantities[j].aliases);
        if (!known)
            return refuse_columns(sheet, quantities, count, "the unknown", column->name);
    }
    return YOKE_OK;
}

static yoke_status complete(const meta_sheet *sheet, const meta_quantity *quantity, double *values)
{
    for (int64_t row = 0; row < sheet->rows; row++) {
        if (isnan(values[row]) && quantity->required)
            return META_ROW_FAIL(sheet, row, "the %s is missing", quantity->name);
        if (values[row] < 0 && !quantity->may_be_negative)
            return META_ROW_FAIL(sheet, row, "the %s is %g, but cannot be negative", quantity->name, values[row]);
        values[row] = isnan(values[row]) ? quantity->absent : values[row];
    }
    return YOKE_OK;
}

yoke_status meta_sheet_read(meta_sheet *sheet, const meta_quantity *quantities, int count, double **values)
{
    /* The columns are read together, so that one's decimal marks can settle another's. */
    int index[count], chosen[count], present = 0;
    double *read[count];
    for (int i = 0; i < count; i++) {
        YOKE_TRY(find_quantity(sheet, quantities, count, i, &index[i]));
        if (index[i] >= 0)
            chosen[present++] = index[i];
    }
    YOKE_TRY(refuse_strangers(sheet, quantities, count));
    YOKE_TRY(yoke_table_read(sheet->table, present, chosen, read, &sheet->rows));
    for (int i = count - 1; i >= 0; i--)
        values[i] = index[i] >= 0 ? read[--present] : malloc((size_t)(sheet->rows + 1) * sizeof **values);
    for (int i = 0; i < count; i++) {
        if (!values[i])
            return META_NO_MEMORY();
        for (int64_t row = 0; index[i] < 0 && row < sheet->rows; row++)
            values[i][row] = NAN;
        YOKE_TRY(complete(sheet, &quantities[i], values[i]));
    }
    return read_labels(sheet);
}

/* ---- Matrices ---- */

const char *meta_sheet_matrix_name(const meta_sheet *sheet, int column)
{
    return sheet->columns[sheet->matrix_column + column].name;
}

/* The labels, remarks, or the unnamed row numbers before the labels. */
static bool is_margin(const meta_sheet *sheet, int index)
{
    const yoke_column *column = &sheet->columns[index];
    return index == sheet->label_column || column->words || (index < sheet->label_column && !column->name[0]);
}

yoke_status meta_sheet_read_matrix(meta_sheet *sheet, double **values, int *width)
{
    int first = 0, end = sheet->column_count;
    while (first < end && is_margin(sheet, first))
        first++;
    while (first < end && is_margin(sheet, end - 1))
        end--;
    if (first < sheet->label_column && sheet->label_column < end)
        return YOKE_FAIL(YOKE_INVALID, "%s: column \"%s\" names the rows, so it must come first or last", sheet->path,
                         sheet->columns[sheet->label_column].name);
    sheet->matrix_column = first;
    *width = end - first;
    if (*width == 0)
        return YOKE_FAIL(YOKE_INVALID, "%s has names but no column of numbers", sheet->path);
    YOKE_TRY(yoke_table_read_block(sheet->table, first, *width, values, &sheet->rows));
    const double *value = *values;
    for (int64_t row = 0; row < sheet->rows; row++)
        for (int column = first; column < end; column++, value++)
            if (*value < 0)
                return META_ROW_FAIL(sheet, row, "column %d holds %g, but cannot be negative", column + 1, *value);
    return read_labels(sheet);
}
