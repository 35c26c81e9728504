/* yoke-meta pumps: a table of wells and a table of periods in, a schedule out. */
#include "../../codelets/meta/pumps.h"

#include "../io/csv.h"
#include "../io/output.h"
#include "problem.h"
#include "sheet.h"

#include <stdlib.h>

enum { MOST_SHOWN_WELLS = 60, MOST_SHOWN_PERIODS = 168 };

static struct {
    double demand, period_h;
    int64_t wells, periods;
} given = { .demand = NAN, .period_h = 1, .periods = 24 };

static const yoke_option options[] = {
    { .help = "pumps, from WELLS.csv PERIODS.csv:" },
    { "demand", "VOLUME", "The least volume to pump over all periods", .real = &given.demand, YOKE_NOT_NEGATIVE },
    { "period", "HOURS", "The length of a period (default: 1)", .real = &given.period_h, YOKE_POSITIVE },
    { "size", "N", "Generate N wells instead of reading files", .integer = &given.wells, .min = 1,
      .max = YOKE_PUMPS_MOST_WELLS },
    { "periods", "N", "And N periods (default: 24)", .integer = &given.periods, .min = 1,
      .max = YOKE_PUMPS_MOST_PERIODS },
    { 0 },
};

enum { FLOW, POWER, CONDUCTIVITY, MAX_VOLUME, TARIFF, MIN_FLOW, MAX_CONDUCTIVITY, QUANTITIES };

static const meta_quantity quantities[QUANTITIES] = {
    [FLOW] = { "flow", "|flow|flowrate|", .required = true },
    [POWER] = { "power", "|power|powerkw|kw|", .required = true },
    [CONDUCTIVITY] = { "conductivity", "|conductivity|ec|", .absent = NAN },
    [MAX_VOLUME] = { "max_volume", "|maxvolume|maximumvolume|", .absent = INFINITY },
    [TARIFF] = { "tariff", "|tariff|price|", .required = true, .may_be_negative = true },
    [MIN_FLOW] = { "min_flow", "|minflow|minimumflow|" },
    [MAX_CONDUCTIVITY] = { "max_conductivity", "|maxconductivity|maximumconductivity|maxec|", .absent = INFINITY },
};

struct details {
    yoke_pumps_model model;
    double *values[QUANTITIES];
    char **well_names, **period_names;
};

static void release(void *memory)
{
    struct details *details = memory;
    if (!details)
        return;
    for (int i = 0; i < QUANTITIES; i++)
        free(details->values[i]);
    free(details->well_names);
    free(details->period_names);
    free(details);
}

static const yoke_pumps_model *model_of(const meta_input *input)
{
    return &((const struct details *)input->details)->model;
}

/* ---- Instances ---- */

static yoke_status read_sheet(const char *path, const char *label_names, int first, int end, struct details *details,
                              char ***labels, int64_t *rows)
{
    meta_sheet sheet;
    yoke_status status = meta_sheet_open(path, label_names, &sheet);
    if (status == YOKE_OK)
        status = meta_sheet_read(&sheet, quantities + first, end - first, details->values + first);
    *labels = sheet.labels;
    *rows = sheet.rows;
    sheet.labels = NULL;
    meta_sheet_close(&sheet);
    return status;
}

static yoke_status read_files(char *const *paths, struct details *details)
{
    yoke_pumps_model *model = &details->model;
    YOKE_TRY(read_sheet(paths[0], "|well|pump|name|id|", FLOW, TARIFF, details, &details->well_names, &model->wells));
    YOKE_TRY(read_sheet(paths[1], "|hour|period|time|", TARIFF, QUANTITIES, details, &details->period_names,
                        &model->periods));

    bool limited = false, needed = false;
    for (int64_t period = 0; period < model->periods; period++) {
        limited |= isfinite(details->values[MAX_CONDUCTIVITY][period]);
        needed |= details->values[MIN_FLOW][period] > 0;
    }
    if (isnan(given.demand) && !needed)
        return YOKE_FAIL(YOKE_INVALID, "nothing asks for water; give --demand, or a column min_flow in %s", paths[1]);
    for (int64_t well = 0; details->values[CONDUCTIVITY] && well < model->wells; well++) {
        if (!isnan(details->values[CONDUCTIVITY][well]))
            continue;
        if (limited)
            return YOKE_FAIL(YOKE_INVALID,
                             "%s: well \"%s\" has no conductivity, which the max_conductivity in %s needs", paths[0],
                             details->well_names[well], paths[1]);
        free(details->values[CONDUCTIVITY]);
        details->values[CONDUCTIVITY] = NULL;
    }
    return YOKE_OK;
}

/* The limits are loosened until a random schedule meets them, so the instance is feasible. */
static void generate_limits(uint64_t seed, struct details *details)
{
    double *const *values = details->values;
    yoke_pumps_model *model = &details->model;
    double total_flow = 0;
    for (int64_t well = 0; well < model->wells; well++)
        total_flow += values[FLOW][well];
    for (int64_t period = 0; period < model->periods; period++) {
        double flow = 0, salt = 0;
        for (int64_t well = 0; well < model->wells; well++) {
            if (well != period % model->wells && yoke_random_unit(seed + 1, period * model->wells + well) < 0.45)
                continue;
            flow += values[FLOW][well];
            salt += values[FLOW][well] * values[CONDUCTIVITY][well];
            values[MAX_VOLUME][well] += 1.3 * values[FLOW][well] * model->period_h;
        }
        const double hour = fmod((double)period * model->period_h, 24);
        values[TARIFF][period] = hour < 8 ? 0.08 : (hour >= 10 && hour < 14) || (hour >= 18 && hour < 22) ? 0.21 : 0.13;
        values[MIN_FLOW][period] = fmin(flow, floor(0.2 * total_flow));
        values[MAX_CONDUCTIVITY][period] = fmax(2000, ceil(salt / flow));
        model->demand += 0.9 * flow * model->period_h;
    }
}

static yoke_status generate(uint64_t seed, struct details *details)
{
    double **values = details->values;
    details->model.wells = given.wells;
    details->model.periods = given.periods;
    details->well_names = meta_number_labels(given.wells);
    details->period_names = meta_number_labels(given.periods);
    for (int i = 0; i < QUANTITIES; i++) {
        values[i] = calloc((size_t)(i < TARIFF ? given.wells : given.periods), sizeof **values);
        if (!values[i] || !details->well_names || !details->period_names)
            return META_NO_MEMORY();
    }
    for (int64_t well = 0; well < given.wells; well++) {
        values[FLOW][well] = floor(50 + 200 * yoke_random_unit(seed, 3 * well));
        values[POWER][well] = floor(values[FLOW][well] * (0.3 + 0.6 * yoke_random_unit(seed, 3 * well + 1)));
        values[CONDUCTIVITY][well] = floor(500 + 3000 * yoke_random_unit(seed, 3 * well + 2));
    }
    generate_limits(seed, details);
    return YOKE_OK;
}

static yoke_status load(const meta_source *source, meta_input *input)
{
    if (source->path_count != (given.wells ? 0 : 2))
        return YOKE_FAIL(YOKE_INVALID, "pumps takes either two files, of the wells and of the periods, or --size");
    struct details *details = input->details = calloc(1, sizeof *details);
    if (!details)
        return META_NO_MEMORY();

    yoke_pumps_model *model = &details->model;
    model->period_h = given.period_h;
    YOKE_TRY(given.wells ? generate(source->seed, details) : read_files(source->paths, details));
    model->demand = isnan(given.demand) ? model->demand : given.demand;
    model->flow = details->values[FLOW];
    model->power = details->values[POWER];
    model->conductivity = details->values[CONDUCTIVITY];
    model->max_volume = details->values[MAX_VOLUME];
    model->tariff = details->values[TARIFF];
    model->min_flow = details->values[MIN_FLOW];
    model->max_conductivity = details->values[MAX_CONDUCTIVITY];
    model->well_names = (const char *const *)details->well_names;
    model->period_names = (const char *const *)details->period_names;
    return yoke_pumps_pack(model, &input->instance, &input->instance_bytes);
}

/* ---- Schedules ---- */

static double real_cost(const meta_input *input, int64_t cost)
{
    return yoke_pumps_real_cost(input->instance, cost);
}

static yoke_status check(const meta_answer *answer)
{
    const yoke_pumps_model *model = model_of(answer->input);
    double price, turnover = 0;
    if (yoke_pumps_verify(model, answer->solution, &price) != YOKE_OK)
        return YOKE_FAIL(YOKE_FAILED, "the schedule is not feasible: %s", yoke_error_message());
    for (int64_t cell = 0; cell < answer->length; cell++)
        turnover += fabs(model->tariff[cell / model->wells]) * model->power[cell % model->wells] * model->period_h;
    if (!(fabs(price - real_cost(answer->input, answer->cost)) <= 1e-7 * turnover))
        return YOKE_FAIL(YOKE_FAILED, "the schedule costs %.10g, but the search took it for %.10g", price,
                         real_cost(answer->input, answer->cost));
    return YOKE_OK;
}

static yoke_status explain(const meta_input *input, const int32_t *solution)
{
    double price;
    if (yoke_pumps_verify(model_of(input), solution, &price) == YOKE_OK)
        return YOKE_FAIL(YOKE_FAILED, "found no feasible schedule; the nearest misses a limit by under a billionth");
    return YOKE_FAIL(YOKE_FAILED, "found no feasible schedule, though a longer search may; in the nearest, %s",
                     yoke_error_message());
}

static void describe(const meta_answer *answer, FILE *text, json_t *result)
{
    const yoke_pumps_model *model = model_of(answer->input);
    const bool shown = model->wells <= MOST_SHOWN_WELLS && model->periods <= MOST_SHOWN_PERIODS;
    double price = 0, volume = 0, energy_kwh = 0;
    if (shown)
        fprintf(text, "%-16s %10s %12s %10s  wells\n", "period", "flow", "conductivity", "cost");
    for (int64_t period = 0; period < model->periods; period++) {
        const yoke_pumps_period blend = yoke_pumps_survey(model, answer->solution, period);
        price += blend.price;
        volume += blend.flow * model->period_h;
        energy_kwh += blend.energy_kwh;
        if (!shown)
            continue;
        fprintf(text, "%-16s %10.6g ", model->period_names[period], blend.flow);
        if (isnan(blend.conductivity))
            fprintf(text, "%12s", "-");
        else
            fprintf(text, "%12.6g", blend.conductivity);
        fprintf(text, " %10.6g  ", blend.price);
        for (int64_t well = 0; well < model->wells; well++)
            fputc(answer->solution[period * model->wells + well] ? '#' : '.', text);
        fputc('\n', text);
    }
    fprintf(text, "volume %.10g for a demand of %.10g, with %.10g kWh\n", volume, model->demand, energy_kwh);
    json_object_set_new(result, "cost", yoke_json_real(price));
    json_object_set_new(result, "volume", yoke_json_real(volume));
    json_object_set_new(result, "energy_kwh", yoke_json_real(energy_kwh));
}

static yoke_status put_schedule(FILE *stream, const void *content)
{
    const meta_answer *answer = content;
    const yoke_pumps_model *model = model_of(answer->input);
    fputs("period,", stream);
    for (int64_t well = 0; well < model->wells; well++) {
        yoke_csv_put_text(stream, model->well_names[well]);
        fputc(',', stream);
    }
    fputs("flow,conductivity,energy_kwh,cost\n", stream);
    for (int64_t period = 0; period < model->periods; period++) {
        const yoke_pumps_period blend = yoke_pumps_survey(model, answer->solution, period);
        yoke_csv_put_text(stream, model->period_names[period]);
        fputc(',', stream);
        for (int64_t well = 0; well < model->wells; well++)
            fputs(answer->solution[period * model->wells + well] ? "1," : "0,", stream);
        yoke_csv_put_number(stream, blend.flow, ',');
        yoke_csv_put_number(stream, blend.conductivity, ',');
        yoke_csv_put_number(stream, blend.energy_kwh, ',');
        yoke_csv_put_number(stream, blend.price, '\n');
    }
    return YOKE_OK;
}

static yoke_status write_schedule(const meta_answer *answer, const char *path)
{
    return yoke_output_write(path, put_schedule, answer);
}

const meta_command meta_pumps = {
    .name = "pumps",
    .options = options,
    .cost_name = "cost",
    .load = load,
    .release = release,
    .pose = yoke_pumps_pose,
    .real_cost = real_cost,
    .check = check,
    .describe = describe,
    .write = write_schedule,
    .explain = explain,
};
