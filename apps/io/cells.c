/* libcsv is not used: it copies every cell, and knows neither runs of blanks nor comments. */
#include "cells.h"

#include "number.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

static const char no_break_space[] = "\xC2\xA0";

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static bool ends_line(char c)
{
    return c == '\n' || c == '\r' || c == '\0';
}

static const char *skip_blanks(const char *text, char separator)
{
    while (*text == ' ' || (*text == '\t' && separator != '\t'))
        text++;
    return text;
}

static const char *skip_line_end(const char *text)
{
    return text + (text[0] == '\r' && text[1] == '\n' ? 2 : text[0] != '\0');
}

const char *table_next_line(const char *text)
{
    return skip_line_end(text + strcspn(text, "\r\n"));
}

/* A cell such as #N/A, #DIV/0! or #NAME?, which a spreadsheet saves for a formula that failed. */
static bool is_formula_error(const char *text, char separator)
{
    const char *mark = text + 1 + strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    return strncmp(text, "#N/A", 4) == 0 ||
           (mark > text + 1 && (*mark == '!' || *mark == '?') && (mark[1] == separator || ends_line(mark[1])));
}

bool table_is_comment(const char *text, char separator)
{
    text = skip_blanks(text, separator);
    return text[0] == '#' && (text[1] != separator || separator == ' ') && !is_formula_error(text, separator);
}

/* Returns the quote that closes the cell at `text`, or NULL if the cell is not properly quoted. */
static const char *closing_quote(const char *text, char separator)
{
    const char *quote = *text == '"' ? strchr(text + 1, '"') : NULL;
    while (quote && quote[1] == '"')
        quote = strchr(quote + 2, '"');
    if (!quote)
        return NULL;
    const char *after = skip_blanks(quote + 1, separator);
    return ends_line(*after) || *after == separator || (separator == ' ' && after > quote + 1) ? quote : NULL;
}

static struct cell trim(const char *start, const char *end)
{
    while (start < end && (is_blank(*start) || memcmp(start, no_break_space, 2) == 0))
        start += is_blank(*start) ? 1 : 2;
    while (start < end && (is_blank(end[-1]) || (end - start >= 2 && memcmp(end - 2, no_break_space, 2) == 0)))
        end -= is_blank(end[-1]) ? 1 : 2;
    return (struct cell){ start, end };
}

const char *table_split(const char *text, char separator, struct row *row)
{
    const char stops[] = { '\n', '\r', separator, separator == ' ' ? '\t' : '\0', '\0' };
    row->count = row->filled = 0;
    for (text = skip_blanks(text, separator);;) {
        const char *quote = closing_quote(text, separator), *end = quote ? quote : text + strcspn(text, stops);
        const struct cell cell = trim(quote ? text + 1 : text, end);
        row->count += row->count <= TABLE_MAX_COLUMNS;
        row->cells[row->count - 1] = cell;
        if (cell.start < cell.end)
            row->filled = row->count;
        text = skip_blanks(quote ? quote + 1 : end, separator);
        if (ends_line(*text))
            return skip_line_end(text);
        if (separator != ' ')
            text = skip_blanks(text + 1, separator);
    }
}

bool table_cell_is_among(struct cell cell, const char *const *words, size_t count)
{
    const size_t length = (size_t)(cell.end - cell.start);
    for (size_t i = 0; i < count; i++)
        if (strlen(words[i]) == length && strncasecmp(cell.start, words[i], length) == 0)
            return true;
    return false;
}

static const char *skip_digits(const char *text, const char *end)
{
    while (text < end && isdigit((unsigned char)*text))
        text++;
    return text;
}

/* As in 1,234.5 or 1.234.567. A plain blank is left out, because it may as well separate cells. */
static bool is_grouped_by(struct cell cell, const char *separator)
{
    const ptrdiff_t length = (ptrdiff_t)strlen(separator);
    const char *first = cell.start + (*cell.start == '-'), *text = skip_digits(first, cell.end), *lead_end = text;
    while (cell.end - text > length && memcmp(text, separator, (size_t)length) == 0 &&
           skip_digits(text + length, cell.end) - text == length + 3)
        text += length + 3;
    if (lead_end == first || lead_end - first > 3 || text == lead_end)
        return false;
    return text == cell.end ||
           ((*text == '.' || *text == ',') && *text != *separator && skip_digits(text + 1, cell.end) == cell.end);
}

bool table_cell_is_unreadable_number(struct cell cell)
{
    static const char *const separators[] = { ",", ".", "'", no_break_space, "\xE2\x80\xAF" /* a narrow one */ };
    for (size_t i = 0; i < sizeof separators / sizeof *separators; i++)
        if (is_grouped_by(cell, separators[i]))
            return true;
    return *cell.start == '#' && is_formula_error(cell.start, *cell.end);
}

static bool means_missing(struct cell cell)
{
    static const char *const words[] = { "",     "NA",   "NaN", "-NaN", "N/A", "#N/A", "n.a.", "<NA>",
                                         "null", "None", "\\N", "-",    "--",  ".",    "?" };
    return table_cell_is_among(cell, words, sizeof words / sizeof *words);
}

enum cell_kind table_cell(const struct row *row, int column, double *value)
{
    if (column < row->filled && yoke_parse_number(row->cells[column].start, row->cells[column].end, value))
        return CELL_NUMBER;
    *value = NAN;
    return column >= row->filled || means_missing(row->cells[column]) ? CELL_MISSING : CELL_TEXT;
}
