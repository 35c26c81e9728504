/* Reads Sobol direction numbers in the format of Joe and Kuo: a heading, then rows "d s a m_1 .. m_s" from d = 2. */
#include "program.h"

#include "../io/number.h"
#include "../io/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEADING_CELLS = 3, MAX_DEGREE = YOKE_SOBOL_MAX_DEGREE };

/* A spreadsheet may have saved the file. */
static const char separators[] = " \t,;\"";

/* Words may follow a complete row, as a remark. */
static yoke_status parse_row(char *line, int dimension, yoke_sobol_direction *row)
{
    unsigned long cells[LEADING_CELLS + MAX_DEGREE] = { 0 };
    int count = 0;
    for (char *rest, *cell = strtok_r(line, separators, &rest); cell; cell = strtok_r(NULL, separators, &rest)) {
        double number;
        const bool is_number = yoke_parse_number(cell, cell + strlen(cell), &number);
        if (!is_number && (unsigned long)count == LEADING_CELLS + cells[1])
            break;
        if (!is_number || number < 0 || number > UINT32_MAX || number != floor(number))
            return YOKE_FAIL(YOKE_INVALID,
                             "\"%.40s\" is not a whole number below 2^32; a row is d, s, a and m_1 to m_s", cell);
        if (count == LEADING_CELLS + MAX_DEGREE)
            return YOKE_FAIL(YOKE_INVALID, "a row may have at most %d initial numbers", MAX_DEGREE);
        cells[count++] = (unsigned long)number;
    }
    if (cells[0] != (unsigned long)dimension)
        return YOKE_FAIL(YOKE_INVALID,
                         "the row is for dimension %lu, but %d comes next; a row is d, s, a and m_1 to m_s", cells[0],
                         dimension);
    const int degree = count - LEADING_CELLS;
    if (degree < 1 || cells[1] != (unsigned long)degree)
        return YOKE_FAIL(YOKE_INVALID, "the row has %d numbers; it needs d, s, a and m_1 to m_s, with s = %lu", count,
                         cells[1]);
    if (cells[2] >> (degree - 1))
        return YOKE_FAIL(YOKE_INVALID, "a is %lu; it must be below 2^%d", cells[2], degree - 1);

    *row = (yoke_sobol_direction){ .degree = degree, .polynomial = (uint32_t)cells[2] };
    for (int i = 1; i <= degree; i++) {
        const unsigned long initial = cells[LEADING_CELLS + i - 1];
        if (initial % 2 == 0 || initial >> i)
            return YOKE_FAIL(YOKE_INVALID, "m_%d is %lu; it must be odd and below 2^%d", i, initial, i);
        row->initial[i - 1] = (uint32_t)initial;
    }
    return YOKE_OK;
}

static yoke_status parse_rows(const char *path, char *text, int dimensions, yoke_sobol_direction *rows)
{
    int known = 1; /* the first dimension has no row */
    for (long number = 1; known < dimensions && *text; number++) {
        char *line = text + strspn(text, separators), *end = line + strcspn(line, "\r\n");
        text = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
        *end = '\0';
        if (!*line || (known == 1 && !isdigit((unsigned char)*line)))
            continue;
        if (parse_row(line, known + 1, &rows[known - 1]) != YOKE_OK)
            return YOKE_FAIL(YOKE_INVALID, "%s:%ld: %s", path, number, yoke_error_message());
        known++;
    }
    if (known == 1 && dimensions > 1)
        return YOKE_FAIL(YOKE_INVALID, "%s has no rows of d, s, a and m_1 to m_s", path);
    if (known < dimensions)
        return YOKE_FAIL(YOKE_INVALID, "%s ends at dimension %d, but --dimensions is %d", path, known, dimensions);
    return YOKE_OK;
}

yoke_status qmc_read_directions(const char *path, int dimensions, yoke_sobol_direction *rows)
{
    char *text;
    YOKE_TRY(yoke_text_load(path, "plain text", &text));
    const yoke_status status = parse_rows(path, (char *)yoke_text_start(text), dimensions, rows);
    free(text);
    return status;
}
