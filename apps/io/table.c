#include "table.h"

#include "cells.h"
#include "text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { FIRST_VALUES = 1 << 12, MOST_VALUES_PER_BYTE = 16, FREE_VALUES = 1 << 22, QUOTED_BYTES = 60 };

struct yoke_table {
    char *path, *text;
    char *names; /* all of them, each with its NUL */
    yoke_column *columns;
    struct row *row; /* scratch space */
    struct layout layout;
};

static yoke_status no_memory(const char *path)
{
    return YOKE_FAIL(YOKE_FAILED, "%s: not enough memory to read it", path);
}

/* ---- Opening ---- */

/* Undoes doubled quotes, and turns line breaks and other control characters into spaces. */
static char *copy_name(char *name, struct cell cell)
{
    for (const char *c = cell.start; c < cell.end; c += c[0] == '"' && c[1] == '"' ? 2 : 1)
        *name++ = (unsigned char)*c < ' ' ? ' ' : *c;
    return name + 1;
}

static yoke_status name_columns(yoke_table *table)
{
    const struct layout *layout = &table->layout;
    const size_t bytes =
        layout->header ? table_split(layout->header, layout->separator, table->row) - layout->header : 0;
    char *name = table->names = calloc(bytes + 1, 1);
    table->columns = calloc((size_t)layout->width, sizeof *table->columns);
    if (!table->names || !table->columns)
        return no_memory(table->path);
    for (int i = 0; i < layout->width; i++) {
        const bool named = layout->header && i >= layout->unnamed;
        table->columns[i] = (yoke_column){ named ? name : "", layout->numeric[i], !layout->filled[i],
                                           layout->header && layout->filled[i] && !layout->quantities[i] };
        if (named)
            name = copy_name(name, table->row->cells[i - layout->unnamed]);
    }
    return YOKE_OK;
}

static yoke_status prepare(yoke_table *table, const char *path)
{
    table->path = strdup(path);
    table->row = malloc(sizeof *table->row);
    if (!table->path || !table->row)
        return no_memory(path);
    YOKE_TRY(yoke_text_load(path, "CSV", &table->text));
    table_find_layout(yoke_text_start(table->text), table->row, &table->layout);
    if (table->layout.width == 0)
        return YOKE_FAIL(YOKE_INVALID, "%s has no rows of numbers separated by commas, semicolons, tabs or spaces",
                         path);
    if (table->layout.width > TABLE_MAX_COLUMNS)
        return YOKE_FAIL(YOKE_INVALID, "%s has more than %d columns", path, TABLE_MAX_COLUMNS);
    return name_columns(table);
}

yoke_status yoke_table_open(const char *path, yoke_table **table)
{
    *table = calloc(1, sizeof **table);
    const yoke_status status = *table ? prepare(*table, path) : no_memory(path);
    if (status != YOKE_OK) {
        yoke_table_close(*table);
        *table = NULL;
    }
    return status;
}

void yoke_table_close(yoke_table *table)
{
    if (!table)
        return;
    free(table->path);
    free(table->text);
    free(table->names);
    free(table->columns);
    free(table->row);
    free(table);
}

/* ---- Choosing columns ---- */

int yoke_table_column_count(const yoke_table *table)
{
    return table->layout.width;
}

bool yoke_table_has_header(const yoke_table *table)
{
    return table->layout.header != NULL;
}

const yoke_column *yoke_table_columns(const yoke_table *table)
{
    return table->columns;
}

void yoke_column_list(const yoke_column *columns, int count, char *list, size_t bytes)
{
    size_t used = 0;
    list[0] = '\0';
    for (int i = 0; i < count && used < bytes; i++)
        used += (size_t)snprintf(list + used, bytes - used, columns[i].name[0] ? "%s%d \"%s\"" : "%s%d%s",
                                 i ? ", " : "", i + 1, columns[i].name);
    if (used >= bytes && bytes >= sizeof "...")
        memcpy(list + bytes - sizeof "...", "...", sizeof "...");
}

size_t yoke_column_name_length(const char *name)
{
    const char *wide = strstr(name, "\xEF\xBC\x88"); /* the bracket of East Asian keyboards */
    const size_t length = strcspn(name, "([");
    return wide && wide < name + length ? (size_t)(wide - name) : length;
}

static int count_matches(const yoke_column *columns, int count, const char *wanted,
                         int (*compare)(const char *, const char *), int *index)
{
    int matches = 0;
    for (int i = 0; i < count; i++)
        if (compare(columns[i].name, wanted) == 0 && matches++ == 0)
            *index = i;
    return matches;
}

yoke_status yoke_column_find(const char *path, const yoke_column *columns, int count, const char *wanted, int *index)
{
    int matches = count_matches(columns, count, wanted, strcmp, index);
    if (matches == 0)
        matches = count_matches(columns, count, wanted, strcasecmp, index);
    char *end, list[1024];
    const long number = strtol(wanted, &end, 10);
    if (matches == 0 && *end == '\0' && number >= 1 && number <= count) {
        *index = (int)number - 1;
        matches = 1;
    }
    if (matches == 1)
        return YOKE_OK;
    yoke_column_list(columns, count, list, sizeof list);
    return YOKE_FAIL(YOKE_INVALID, "%s has %s column \"%s\"; choose by name or number from %s", path,
                     matches ? "more than one" : "no", wanted, list);
}

/* ---- Reading ---- */

static long line_of(const yoke_table *table, const char *place)
{
    long line = 1;
    for (const char *c = table->text; c < place; c++)
        line += c[0] == '\n' || (c[0] == '\r' && c[1] != '\n');
    return line;
}

static yoke_status bad_cell(const yoke_table *table, struct cell cell, int column, const char *advice)
{
    char label[2 * QUOTED_BYTES], value[QUOTED_BYTES + 1] = "";
    if (table->columns[column].name[0])
        snprintf(label, sizeof label, "\"%.*s\"", QUOTED_BYTES, table->columns[column].name);
    else
        snprintf(label, sizeof label, "%d", column + 1);
    copy_name(value,
              (struct cell){ cell.start, cell.end - cell.start > QUOTED_BYTES ? cell.start + QUOTED_BYTES : cell.end });
    return YOKE_FAIL(YOKE_INVALID, "%s:%ld: column %s holds \"%s\"%s", table->path, line_of(table, cell.start), label,
                     value, advice);
}

/* How the numbers use one of the two marks, point and comma. */
struct mark {
    char sign;
    struct cell first; /* that has it */
    int column;
    bool decimal; /* some number shows that it does not separate thousands */
};

static void observe_mark(struct mark *mark, struct cell cell, int column)
{
    const char *sign = mark->decimal ? NULL : memchr(cell.start, mark->sign, (size_t)(cell.end - cell.start));
    if (!sign)
        return;
    if (!mark->first.start)
        *mark = (struct mark){ mark->sign, cell, column, false };
    const char *digits = cell.start + strspn(cell.start, "+-");
    mark->decimal = cell.end - sign != 4 || sign == digits || sign - digits > 3 || *digits == '0';
}

/* "1,234" is taken for a decimal if other numbers prove it, or if that is the custom with this separator and the
 * other mark does not occur. */
static yoke_status check_marks(const yoke_table *table, const struct mark *usual, const struct mark *other)
{
    if (other->first.start && !other->decimal)
        return bad_cell(table, other->first, other->column,
                        ", which may have a thousands separator or a decimal mark; save the file with commas between "
                        "cells, decimal points and no thousands separators");
    if (other->first.start && usual->first.start && !usual->decimal)
        return bad_cell(table, usual->first, usual->column,
                        ", but other numbers have another decimal mark; use one mark and no thousands separators");
    return YOKE_OK;
}

/* Between blanks an empty cell leaves no trace, so a short row cannot be matched to the columns. */
static yoke_status check_width(const yoke_table *table, const struct row *row)
{
    const struct layout *layout = &table->layout;
    if (row->filled <= layout->width && (layout->separator != ' ' || row->filled == layout->width))
        return YOKE_OK;
    return YOKE_FAIL(YOKE_INVALID, "%s:%ld: the row has %d cells but the table has %d columns; %s", table->path,
                     line_of(table, row->cells[0].start), row->filled, layout->width,
                     row->filled < layout->width ? "write NA for a missing value"
                                                 : "put quotes around a cell that holds the separator");
}

/* Text that stops in the middle of a row has lost its end. A footnote without a line break holds no number. */
static yoke_status check_end(const yoke_table *table, const struct row *row, const char *read_to)
{
    const struct layout *layout = &table->layout;
    if (*read_to || strchr("\r\n", read_to[-1]) || row->count >= layout->width || !layout->filled[layout->width - 1])
        return YOKE_OK;
    double value;
    for (int column = 0; column < row->count; column++)
        if (table_cell(row, column, &value) == CELL_NUMBER)
            return YOKE_FAIL(
                YOKE_INVALID,
                "%s:%ld: the file stops after %d of the row's %d cells, so it seems to be cut short; if it "
                "is whole, end it with a line break",
                table->path, line_of(table, row->cells[0].start), row->count, layout->width);
    return YOKE_OK;
}

/* Cuts the next row of data, or returns NULL. In a first column of labels, "#12" is a label and not a comment. */
static const char *next_row(const struct layout *layout, const char *text, struct row *row)
{
    while (*text) {
        const bool comment = table_is_comment(text, layout->separator);
        const char *next = table_split(text, layout->separator, row);
        if (comment ? !layout->numeric[0] && text[1] != ' ' && row->count == layout->width : row->filled > 0)
            return next;
        text = comment ? table_next_line(text) : next;
    }
    return NULL;
}

/* A spreadsheet's last row may sum up the others, and would pass for one more measurement. */
static yoke_status check_last_label(const yoke_table *table, struct cell label)
{
    static const char *const words[] = { "total", "totals", "grand total", "sum", "mean", "average" };
    if (table_cell_is_among(label, words, sizeof words / sizeof *words))
        return bad_cell(table, label, 0, ", so the row seems to sum up the others; delete it or rename it");
    return YOKE_OK;
}

/* The cells that a short row lacks cost memory and no text, so a small file could ask for any amount. */
static yoke_status check_fill(const yoke_table *table, const char *read_to, int64_t values)
{
    if (values <= FREE_VALUES + MOST_VALUES_PER_BYTE * (read_to - table->text))
        return YOKE_OK;
    return YOKE_FAIL(YOKE_INVALID, "%s:%ld: most rows so far have cells for only a few of the table's %d columns",
                     table->path, line_of(table, table->row->cells[0].start), table->layout.width);
}

static yoke_status grow(const yoke_table *table, int arrays, int width, double **values, int64_t *room)
{
    *room = *room ? 2 * *room : 1 + FIRST_VALUES / (arrays * width + 1);
    for (int i = 0; i < arrays; i++) {
        double *larger = realloc(values[i], (size_t)(*room * width) * sizeof *larger);
        if (!larger)
            return no_memory(table->path);
        values[i] = larger;
    }
    return YOKE_OK;
}

/* A block is one array of neighbouring columns, from chosen[0] on. */
static yoke_status read_rows(const yoke_table *table, int count, const int *chosen, bool block, double **values,
                             int64_t *rows)
{
    struct row *row = table->row;
    struct mark point = { .sign = '.' }, comma = { .sign = ',' };
    struct cell label = { table->text, table->text };
    int64_t room = 0;
    for (const char *text = table->layout.data; (text = next_row(&table->layout, text, row)); ++*rows) {
        YOKE_TRY(check_width(table, row));
        YOKE_TRY(check_end(table, row, text));
        YOKE_TRY(check_fill(table, text, *rows * count));
        label = row->cells[0];
        if (*rows == room)
            YOKE_TRY(grow(table, block ? 1 : count, block ? count : 1, values, &room));
        for (int i = 0; i < count; i++) {
            const int column = block ? chosen[0] + i : chosen[i];
            const enum cell_kind kind =
                table_cell(row, column, block ? &values[0][*rows * count + i] : &values[i][*rows]);
            if (kind == CELL_TEXT)
                return bad_cell(table, row->cells[column], column,
                                block
                                    ? "; write a plain number without units or thousands separators"
                                    : "; write a plain number without units or thousands separators, or leave the cell "
                                      "empty or write NA to skip the row");
            if (kind == CELL_NUMBER) {
                observe_mark(&point, row->cells[column], column);
                observe_mark(&comma, row->cells[column], column);
            }
        }
    }
    YOKE_TRY(check_last_label(table, label));
    return table->layout.separator == ';' ? check_marks(table, &comma, &point) : check_marks(table, &point, &comma);
}

yoke_status yoke_table_read(const yoke_table *table, int count, const int *chosen, double **values, int64_t *rows)
{
    *rows = 0;
    for (int i = 0; i < count; i++)
        values[i] = NULL;
    const yoke_status status = read_rows(table, count, chosen, false, values, rows);
    for (int i = 0; i < count && status != YOKE_OK; i++) {
        free(values[i]);
        values[i] = NULL;
    }
    return status;
}

yoke_status yoke_table_read_block(const yoke_table *table, int first, int count, double **values, int64_t *rows)
{
    *rows = 0;
    *values = NULL;
    const yoke_status status = read_rows(table, count, &first, true, values, rows);
    if (status != YOKE_OK) {
        free(*values);
        *values = NULL;
    }
    return status;
}

yoke_status yoke_table_read_text(const yoke_table *table, int column, int64_t rows, char ***texts)
{
    const char *text = table->layout.data;
    *texts = calloc((size_t)rows * (sizeof **texts + 1) + strlen(text) + 1, 1);
    if (!*texts)
        return no_memory(table->path);
    char *name = (char *)(*texts + rows);
    for (int64_t i = 0; i < rows; i++) {
        text = text ? next_row(&table->layout, text, table->row) : NULL;
        (*texts)[i] = name;
        name = text && column < table->row->count ? copy_name(name, table->row->cells[column]) : name + 1;
    }
    return YOKE_OK;
}

long yoke_table_line(const yoke_table *table, int64_t row)
{
    const char *text = table->layout.data;
    for (int64_t i = 0; i <= row && text; i++)
        text = next_row(&table->layout, text, table->row);
    return text ? line_of(table, table->row->cells[0].start) : 0;
}
