/* yoke-meta mapping: tables of times, messages and links in, each task's processor out. */
#include "../../codelets/meta/mapping.h"

#include "../io/csv.h"
#include "../io/matrix.h"
#include "../io/output.h"
#include "problem.h"
#include "sheet.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_SHOWN = 64 };

static struct {
    int64_t tasks, processors;
} given = { .processors = 8 };

static const yoke_option options[] = {
    { .help = "mapping, from TIMES.csv [MESSAGES.csv [LINKS.csv]]:" },
    { "size", "N", "Generate N tasks instead of reading files", .integer = &given.tasks, .min = 1,
      .max = YOKE_MAPPING_MOST_PAIRS },
    { "processors", "N", "And N processors (default: 8)", .integer = &given.processors, .min = 1,
      .max = YOKE_MAPPING_MOST_PROCESSORS },
    { 0 },
};

struct details {
    yoke_mapping_model model;
    double *times, *links;
    yoke_mapping_message *messages;
    meta_sheet tasks; /* its labels name them, and its header the processors */
    char **processor_names;
    double loads[YOKE_MAPPING_MOST_PROCESSORS]; /* scratch space */
};

static void release(void *memory)
{
    struct details *details = memory;
    if (!details)
        return;
    free(details->times);
    free(details->links);
    free(details->messages);
    free(details->processor_names);
    meta_sheet_close(&details->tasks);
    free(details);
}

/* ---- Reading ---- */

static yoke_status read_times(const char *path, struct details *details)
{
    static const char label_names[] = "|task|tasks|name|id|job|";
    meta_sheet *sheet = &details->tasks;
    int width;
    YOKE_TRY(meta_sheet_open(path, label_names, sheet));
    YOKE_TRY(meta_sheet_read_matrix(sheet, &details->times, &width));
    if (!yoke_table_has_header(sheet->table) && sheet->rows > 0 &&
        (!sheet->labels[0][0] || meta_name_is_among(sheet->labels[0], label_names)))
        return META_ROW_FAIL(sheet, 0, "the row seems to be a header; name the processors with words, such as %s",
                             "P1");
    details->model.tasks = sheet->rows;
    details->model.processors = width;
    details->processor_names = meta_number_labels(width);
    if (!details->processor_names)
        return META_NO_MEMORY();
    for (int processor = 0; processor < width; processor++)
        if (meta_sheet_matrix_name(sheet, processor)[0])
            details->processor_names[processor] = (char *)meta_sheet_matrix_name(sheet, processor);

    for (int64_t task = 0; task < sheet->rows; task++) {
        bool can_run = false;
        for (double *time = details->times + task * width; time < details->times + (task + 1) * width; time++) {
            can_run |= !isnan(*time);
            *time = isnan(*time) ? INFINITY : *time;
        }
        if (!can_run)
            return META_ROW_FAIL(sheet, task, "task \"%s\" has no time on any processor", sheet->labels[task]);
    }
    return YOKE_OK;
}

struct entry {
    const char *name;
    int32_t task;
};

static int compare_entries(const void *first, const void *second)
{
    return strcasecmp(((const struct entry *)first)->name, ((const struct entry *)second)->name);
}

/* Fills in the messages' tasks from one of their two columns. */
static yoke_status resolve(const meta_sheet *sheet, char *const *names, const struct entry *entries,
                           struct details *details, bool from)
{
    for (int64_t row = 0; row < sheet->rows; row++) {
        const struct entry wanted = { names[row], 0 };
        const struct entry *found =
            bsearch(&wanted, entries, (size_t)details->model.tasks, sizeof *entries, compare_entries);
        if (!found)
            return META_ROW_FAIL(sheet, row, "%s has no task \"%s\"%s", details->tasks.path, names[row],
                                 details->tasks.label_column < 0 ? "; its rows count from 1" : "");
        *(from ? &details->messages[row].from : &details->messages[row].to) = found->task;
    }
    return YOKE_OK;
}

static yoke_status resolve_both(const meta_sheet *sheet, const int columns[2], struct entry *entries,
                                struct details *details)
{
    const meta_sheet *tasks = &details->tasks;
    for (int32_t task = 0; task < tasks->rows; task++)
        entries[task] = (struct entry){ tasks->labels[task], task };
    qsort(entries, (size_t)tasks->rows, sizeof *entries, compare_entries);
    for (int64_t i = 1; i < tasks->rows; i++)
        if (compare_entries(&entries[i - 1], &entries[i]) == 0)
            return META_ROW_FAIL(tasks, yoke_max(entries[i - 1].task, entries[i].task),
                                 "there is already a task \"%s\"", entries[i].name);
    for (int end = 0; end < 2; end++) {
        char **names;
        YOKE_TRY(yoke_table_read_text(sheet->table, columns[end], sheet->rows, &names));
        const yoke_status status = resolve(sheet, names, entries, details, end == 0);
        free(names);
        YOKE_TRY(status);
    }
    return YOKE_OK;
}

static yoke_status find_message_columns(const meta_sheet *sheet, int columns[3])
{
    static const char *const names[3] = { "|from|source|sender|", "|to|target|receiver|",
                                          "|volume|time|size|weight|cost|" };
    for (int i = 0; i < 3; i++) {
        int matches = 0;
        columns[i] = i;
        for (int column = 0; column < sheet->column_count; column++)
            if (meta_name_is_among(sheet->columns[column].name, names[i]) && matches++ == 0)
                columns[i] = column;
        if (yoke_table_has_header(sheet->table) ? matches != 1 : sheet->column_count != 3) {
            char list[512];
            yoke_column_list(sheet->columns, sheet->column_count, list, sizeof list);
            return YOKE_FAIL(YOKE_INVALID, "%s needs one each of the columns from, to and volume; it has %s",
                             sheet->path, list);
        }
    }
    return YOKE_OK;
}

static yoke_status read_messages(meta_sheet *sheet, struct details *details, double **volumes)
{
    int columns[3];
    YOKE_TRY(find_message_columns(sheet, columns));
    YOKE_TRY(yoke_table_read(sheet->table, 1, &columns[2], volumes, &sheet->rows));
    details->model.message_count = sheet->rows;
    details->messages = calloc((size_t)sheet->rows + 1, sizeof *details->messages);
    if (!details->messages)
        return META_NO_MEMORY();
    for (int64_t row = 0; row < sheet->rows; row++) {
        details->messages[row].volume = (*volumes)[row];
        if (!((*volumes)[row] >= 0))
            return META_ROW_FAIL(sheet, row, "the volume is %s", isnan((*volumes)[row]) ? "missing" : "negative");
    }
    struct entry *entries = calloc((size_t)details->model.tasks + 1, sizeof *entries);
    const yoke_status status = entries ? resolve_both(sheet, columns, entries, details) : META_NO_MEMORY();
    free(entries);
    return status;
}

/* Where both files name the processors, the links take the order of the times. */
static yoke_status order_links(const meta_sheet *sheet, const struct details *details, const yoke_dense *links)
{
    char *headings[YOKE_MAPPING_MOST_PROCESSORS];
    if (!yoke_table_has_header(details->tasks.table) || links->columns > YOKE_MAPPING_MOST_PROCESSORS)
        return YOKE_OK;
    for (int column = 0; column < links->columns; column++)
        headings[column] = (char *)meta_sheet_matrix_name(sheet, column);
    const yoke_dense_labels labels = { sheet->label_column >= 0 ? sheet->labels : NULL,
                                       yoke_table_has_header(sheet->table) ? headings : NULL };
    bool matched;
    YOKE_TRY(yoke_dense_order_square(links, &labels, details->processor_names, &matched));
    if (!matched)
        return YOKE_FAIL(YOKE_INVALID, "%s must name its rows and columns as %s names the processors, such as \"%s\"",
                         sheet->path, details->tasks.path, details->processor_names[0]);
    return YOKE_OK;
}

/* One triangle is enough. */
static yoke_status read_links(meta_sheet *sheet, struct details *details, double **links)
{
    char *const *names = details->processor_names;
    int width;
    YOKE_TRY(meta_sheet_read_matrix(sheet, links, &width));
    if (width != details->model.processors || sheet->rows != width)
        return YOKE_FAIL(YOKE_INVALID,
                         "%s has %lld rows of %d links, but needs a row and a column for each of the %lld "
                         "processors, with 0 on the diagonal",
                         sheet->path, (long long)sheet->rows, width, (long long)details->model.processors);
    YOKE_TRY(order_links(sheet, details, &(yoke_dense){ width, width, *links }));
    for (int64_t row = 0; row < width; row++) {
        for (int64_t column = 0; column < row; column++) {
            double *lower = *links + row * width + column, *upper = *links + column * width + row;
            if (isnan(*lower) ? isnan(*upper) : !isnan(*upper) && *lower != *upper)
                return YOKE_FAIL(YOKE_INVALID,
                                 "%s: the link between \"%s\" and \"%s\" needs one time for both directions",
                                 sheet->path, names[column], names[row]);
            *lower = *upper = fmax(*lower, *upper);
        }
    }
    return YOKE_OK;
}

static yoke_status read_with(yoke_status (*reader)(meta_sheet *, struct details *, double **), const char *path,
                             struct details *details, double **values)
{
    meta_sheet sheet;
    yoke_status status = meta_sheet_open(path, "|processor|name|id|", &sheet);
    if (status == YOKE_OK)
        status = reader(&sheet, details, values);
    meta_sheet_close(&sheet);
    return status;
}

static yoke_status read_files(const meta_source *source, struct details *details)
{
    double *volumes = NULL;
    YOKE_TRY(read_times(source->paths[0], details));
    const yoke_status status =
        source->path_count > 1 ? read_with(read_messages, source->paths[1], details, &volumes) : YOKE_OK;
    free(volumes);
    YOKE_TRY(status);
    return source->path_count > 2 ? read_with(read_links, source->paths[2], details, &details->links) : YOKE_OK;
}

/* Tasks on a square mesh, and processors of unequal speeds in nodes of four with faster links. */
static yoke_status generate(uint64_t seed, struct details *details)
{
    const int64_t tasks = given.tasks, processors = given.processors, side = (int64_t)ceil(sqrt((double)tasks));
    if (tasks * processors > YOKE_MAPPING_MOST_PAIRS)
        return YOKE_FAIL(YOKE_INVALID, "--size times --processors may be at most %d", YOKE_MAPPING_MOST_PAIRS);
    details->model = (yoke_mapping_model){ .tasks = tasks, .processors = processors };
    details->times = malloc((size_t)(tasks * processors) * sizeof *details->times);
    details->links = malloc((size_t)(processors * processors) * sizeof *details->links);
    details->messages = malloc((size_t)(2 * tasks) * sizeof *details->messages);
    details->tasks.labels = meta_number_labels(tasks);
    details->processor_names = meta_number_labels(processors);
    if (!details->times || !details->links || !details->messages || !details->tasks.labels || !details->processor_names)
        return META_NO_MEMORY();

    for (int64_t i = 0; i < tasks * processors; i++)
        details->times[i] =
            floor((10 + 90 * yoke_random_unit(seed, i / processors)) *
                  (1 + 3 * yoke_random_unit(seed + 1, i % processors)) * (1 + yoke_random_unit(seed + 2, i)));
    for (int64_t i = 0; i < processors * processors; i++)
        details->links[i] = i / processors / 4 == i % processors / 4 ? 1 : 3;
    for (int64_t i = 0; i < 2 * tasks; i++) {
        const int64_t from = i / 2, to = from + (i % 2 ? side : 1);
        if (to < tasks && (i % 2 || to % side))
            details->messages[details->model.message_count++] =
                (yoke_mapping_message){ (int32_t)from, (int32_t)to, floor(1 + 15 * yoke_random_unit(seed + 3, i)) };
    }
    return YOKE_OK;
}

static yoke_status load(const meta_source *source, meta_input *input)
{
    if (source->path_count > 3 || (source->path_count > 0) == (given.tasks > 0))
        return YOKE_FAIL(YOKE_INVALID,
                         "mapping takes either a file of times, with others of messages and links if there "
                         "are any, or --size");
    struct details *details = input->details = calloc(1, sizeof *details);
    if (!details)
        return META_NO_MEMORY();
    YOKE_TRY(given.tasks ? generate(source->seed, details) : read_files(source, details));
    details->model.times = details->times;
    details->model.messages = details->messages;
    details->model.links = details->links;
    return yoke_mapping_pack(&details->model, &input->instance, &input->instance_bytes);
}

/* ---- Mappings ---- */

static double real_cost(const meta_input *input, int64_t cost)
{
    return yoke_mapping_real_cost(input->instance, cost);
}

static yoke_status check(const meta_answer *answer)
{
    struct details *details = answer->input->details;
    const double makespan = yoke_mapping_loads(&details->model, answer->solution, details->loads);
    if (!isfinite(makespan) || !(fabs(makespan - real_cost(answer->input, answer->cost)) <= 1e-4 * makespan))
        return YOKE_FAIL(YOKE_FAILED, "the makespan is %.10g, but the search took it for %.10g", makespan,
                         real_cost(answer->input, answer->cost));
    return YOKE_OK;
}

static void describe(const meta_answer *answer, FILE *text, json_t *result)
{
    struct details *details = answer->input->details;
    const yoke_mapping_model *model = &details->model;
    json_t *solution = json_array(), *loads = json_array();
    json_object_set_new(result, "cost", yoke_json_real(yoke_mapping_loads(model, answer->solution, details->loads)));
    for (int64_t task = 0; task < model->tasks; task++)
        json_array_append_new(solution, json_integer(answer->solution[task] + 1));
    for (int64_t processor = 0; processor < model->processors; processor++) {
        json_array_append_new(loads, yoke_json_real(details->loads[processor]));
        if (model->processors > MOST_SHOWN)
            continue;
        const char *before = ":";
        fprintf(text, "processor %s has a load of %.10g", details->processor_names[processor],
                details->loads[processor]);
        for (int64_t task = 0; task < model->tasks && model->tasks <= MOST_SHOWN; task++) {
            if (answer->solution[task] != processor)
                continue;
            fprintf(text, "%s %s", before, details->tasks.labels[task]);
            before = ",";
        }
        fputc('\n', text);
    }
    json_object_set_new(result, "solution", solution);
    json_object_set_new(result, "loads", loads);
}

static yoke_status put_mapping(FILE *stream, const void *content)
{
    const meta_answer *answer = content;
    const struct details *details = answer->input->details;
    fputs("task,processor,time\n", stream);
    for (int64_t task = 0; task < answer->length; task++) {
        yoke_csv_put_text(stream, details->tasks.labels[task]);
        fputc(',', stream);
        yoke_csv_put_text(stream, details->processor_names[answer->solution[task]]);
        fputc(',', stream);
        yoke_csv_put_number(stream, details->times[task * details->model.processors + answer->solution[task]], '\n');
    }
    return YOKE_OK;
}

static yoke_status write_mapping(const meta_answer *answer, const char *path)
{
    return yoke_output_write(path, put_mapping, answer);
}

const meta_command meta_mapping = {
    .name = "mapping",
    .options = options,
    .cost_name = "makespan",
    .load = load,
    .release = release,
    .pose = yoke_mapping_pose,
    .real_cost = real_cost,
    .check = check,
    .describe = describe,
    .write = write_mapping,
};
