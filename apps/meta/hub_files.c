#include "hub_files.h"

#include "../io/csv.h"
#include "../io/matrix.h"
#include "../io/output.h"
#include "../io/text.h"
#include "problem.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

enum { TRAILER = 4 }; /* the number of hubs and the three factors */
static const double AP_TRAILER[TRAILER] = { NAN, 3, 0.75, 2 }, CAB_TRAILER[TRAILER] = { NAN, 1, NAN, 1 };

static void set_trailer(hub_data *data, const double *trailer)
{
    data->hubs = trailer[0];
    data->collection = trailer[1];
    data->transfer = trailer[2];
    data->distribution = trailer[3];
}

static yoke_status allocate(hub_data *data, int64_t nodes)
{
    data->nodes = nodes;
    data->flows = malloc((size_t)(nodes * nodes) * sizeof(double));
    data->distances = malloc((size_t)(nodes * nodes) * sizeof(double));
    return data->flows && data->distances ? YOKE_OK : META_NO_MEMORY();
}

/* The AP files give coordinates in thousandths of the unit of distance. */
static void measure(hub_data *data, const double *places)
{
    for (int64_t i = 0; i < data->nodes; i++)
        for (int64_t j = 0; j < data->nodes; j++) {
            const double x = places[2 * i] - places[2 * j], y = places[2 * i + 1] - places[2 * j + 1];
            data->distances[i * data->nodes + j] = sqrt(x * x + y * y) / 1000;
        }
}

/* ---- OR-Library's files ---- */

struct words {
    const char *path, *text, *next;
};

/* Steps over any lines of title, up to the first that starts with a number. */
static const char *skip_titles(const char *line)
{
    for (double number;; line += strcspn(line, "\r\n")) {
        line += strspn(line, BLANKS);
        if (!*line || yoke_parse_number(line, line + strcspn(line, BLANKS), &number))
            return line;
    }
}

static int64_t count_words(const char *text)
{
    int64_t count = 0;

    for (; *text; count++) {
        text += strcspn(text, BLANKS);
        text += strspn(text, BLANKS);
    }
    return count;
}

static yoke_status take(struct words *words, int64_t count, double *values)
{
    for (int64_t i = 0; i < count; i++) {
        const char *word = words->next, *end = word + strcspn(word, BLANKS);
        if (!yoke_parse_number(word, end, &values[i])) {
            int64_t line = 1;
            for (const char *at = words->text; at < word; at++)
                line += at[0] == '\n' || (at[0] == '\r' && at[1] != '\n');
            return YOKE_FAIL(YOKE_INVALID, "%s:%" PRId64 ": \"%.*s\" is not a number", words->path, line,
                             (int)yoke_min(end - word, 40), word);
        }
        words->next = end + strspn(end, BLANKS);
    }
    return YOKE_OK;
}

static yoke_status take_ap(struct words *words, hub_data *data)
{
    double places[2 * YOKE_HUB_MOST_NODES] = { 0 };

    set_trailer(data, AP_TRAILER);
    YOKE_TRY(take(words, 2 * data->nodes, places));
    measure(data, places);
    return take(words, data->nodes * data->nodes, data->flows);
}

static yoke_status take_cab(struct words *words, hub_data *data)
{
    set_trailer(data, CAB_TRAILER);
    YOKE_TRY(take(words, data->nodes * data->nodes, data->flows));
    YOKE_TRY(take(words, data->nodes * data->nodes, data->distances));
    data->normalised = !*words->next;
    return YOKE_OK;
}

static yoke_status take_file(struct words *words, hub_data *data)
{
    double first = 0, trailer[TRAILER];

    if (*words->next)
        YOKE_TRY(take(words, 1, &first));
    if (first < 1 || first > YOKE_HUB_MOST_NODES || first != floor(first))
        return YOKE_FAIL(YOKE_INVALID,
                         "%s does not start with a number of nodes from 1 to %d, as AP and CAB files do; give matrices "
                         "as two files, FLOWS DISTANCES",
                         words->path, YOKE_HUB_MOST_NODES);

    const int64_t n = (int64_t)first, count = count_words(words->next), ap = 2 * n + n * n, cab = 2 * n * n;
    const bool is_ap = count == ap || count == ap + TRAILER, is_cab = count == cab || count == cab + TRAILER;
    if (!is_ap && !is_cab)
        return YOKE_FAIL(YOKE_INVALID,
                         "%s: %" PRId64 " values follow the number of nodes, %" PRId64 "; an AP file has %" PRId64
                         " and a CAB file %" PRId64 ", or 4 more with the number of hubs and the factors",
                         words->path, count, n, ap, cab);
    if (is_ap && is_cab)
        return YOKE_FAIL(YOKE_INVALID, "%s: with 2 nodes, AP and CAB files look alike; give two matrices", words->path);
    YOKE_TRY(allocate(data, n));
    YOKE_TRY(is_ap ? take_ap(words, data) : take_cab(words, data));
    if (*words->next) {
        YOKE_TRY(take(words, TRAILER, trailer));
        set_trailer(data, trailer);
    }
    return YOKE_OK;
}

yoke_status hub_read_library_file(const char *path, hub_data *data)
{
    char *text;

    YOKE_TRY(yoke_text_load(path, "an AP or CAB file", &text));
    struct words words = { path, text, skip_titles(yoke_text_start(text)) };
    const yoke_status status = take_file(&words, data);
    free(text);
    return status;
}

static void put_matrix(FILE *stream, const double *values, int64_t nodes)
{
    for (int64_t at = 0; at < nodes * nodes; at++)
        yoke_csv_put_number(stream, values[at], (at + 1) % nodes ? ' ' : '\n');
}

static yoke_status put_network(FILE *stream, const void *content)
{
    const yoke_hub_network *network = content;
    const double trailer[TRAILER] = { (double)network->hubs, network->collection, network->transfer,
                                      network->distribution };

    fprintf(stream, "%" PRId64 "\n", network->nodes);
    put_matrix(stream, network->flows, network->nodes);
    put_matrix(stream, network->distances, network->nodes);
    for (int i = 0; i < TRAILER; i++)
        yoke_csv_put_number(stream, trailer[i], '\n');
    return YOKE_OK;
}

yoke_status hub_write_library_file(const char *path, const yoke_hub_network *network)
{
    return yoke_output_write(path, put_network, network);
}

/* ---- Two matrices ---- */

static yoke_status read_square(const char *path, yoke_dense *matrix, yoke_dense_labels *labels)
{
    YOKE_TRY(yoke_dense_read_labelled(path, matrix, labels));
    if (matrix->rows != matrix->columns)
        return YOKE_FAIL(YOKE_INVALID, "%s has %" PRId64 " rows and %" PRId64 " columns; it needs one of each a node",
                         path, matrix->rows, matrix->columns);
    return YOKE_OK;
}

/* The nodes are numbered as the rows of the flows are. Labels tell where they lie on the other three sides. */
static yoke_status read_pair(const char *const paths[2], yoke_dense matrices[2], yoke_dense_labels labels[2])
{
    for (int i = 0; i < 2; i++)
        YOKE_TRY(read_square(paths[i], &matrices[i], &labels[i]));
    if (matrices[0].rows != matrices[1].rows)
        return YOKE_FAIL(YOKE_INVALID, "%s has %" PRId64 " nodes, but %s has %" PRId64, paths[0], matrices[0].rows,
                         paths[1], matrices[1].rows);
    bool matched;
    YOKE_TRY(yoke_dense_order_square(&matrices[0], &labels[0], labels[0].rows, &matched));
    YOKE_TRY(yoke_dense_order_square(&matrices[1], &labels[1], matched ? labels[0].rows : labels[0].columns, &matched));
    return matched ? YOKE_OK : yoke_dense_order_square(&matrices[1], &labels[1], labels[1].rows, NULL);
}

yoke_status hub_read_matrices(const char *flows_path, const char *distances_path, hub_data *data)
{
    yoke_dense matrices[2] = { 0 };
    yoke_dense_labels labels[2] = { 0 };
    const yoke_status status = read_pair((const char *[]){ flows_path, distances_path }, matrices, labels);

    set_trailer(data, CAB_TRAILER);
    data->nodes = matrices[0].rows;
    data->flows = matrices[0].values;
    data->distances = matrices[1].values;
    yoke_dense_labels_free(&labels[0]);
    yoke_dense_labels_free(&labels[1]);
    return status;
}

/* ---- Generated networks ---- */

yoke_status hub_generate(int64_t nodes, uint64_t seed, hub_data *data)
{
    double places[2 * YOKE_HUB_MOST_NODES] = { 0 }, sizes[YOKE_HUB_MOST_NODES];
    uint64_t drawn = 0;

    YOKE_TRY(allocate(data, nodes));
    set_trailer(data, AP_TRAILER);
    for (int64_t i = 0; i < nodes; i++) {
        places[2 * i] = 1e5 * yoke_random_unit(seed, drawn++);
        places[2 * i + 1] = 1e5 * yoke_random_unit(seed, drawn++);
        sizes[i] = 1 / (0.02 + yoke_random_unit(seed, drawn++));
    }
    measure(data, places);
    for (int64_t i = 0; i < nodes; i++)
        for (int64_t j = 0; j < nodes; j++)
            data->flows[i * nodes + j] =
                sizes[i] * sizes[j] * (0.5 + yoke_random_unit(seed, drawn++)) / (20 + data->distances[i * nodes + j]);
    return YOKE_OK;
}
