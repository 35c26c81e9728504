/* Choosing how to run a case, and telling of it: --tuning, --explain and the report. */
#include "frame.h"

#include <math.h>
#include <string.h>
#include <yoke/time_model.h>

static const char *const source_names[] = {
    [YOKE_BY_DEFAULT] = "default", [YOKE_BY_TUNING] = "tuning", [YOKE_BY_USER] = "user"
};

static bool has_parameter(const yoke_job_kind *kind, yoke_parameter parameter)
{
    const bool has[YOKE_PARAMETERS] = {
        [YOKE_TILE_FACTOR] = kind->tiles, [YOKE_FUSE_FACTOR] = kind->fuses,  [YOKE_CORES] = true,
        [YOKE_TEAM] = kind->teams,        [YOKE_STREAMS] = !kind->host_only, [YOKE_DEVICES] = !kind->host_only,
    };
    return has[parameter];
}

/* ---- The table ---- */

static json_t *list_sizes(const int64_t sizes[YOKE_MAX_SIZES])
{
    json_t *list = json_array();
    for (int i = 0; i < YOKE_MAX_SIZES && sizes[i] > 0; i++)
        json_array_append_new(list, json_integer(sizes[i]));
    return list;
}

static json_t *list_kinds(const yoke_job_kind *kinds)
{
    json_t *list = json_array();
    for (const yoke_job_kind *kind = kinds; kind && kind->name; kind++) {
        json_t *parameters = json_array();
        for (yoke_parameter i = 0; i < YOKE_PARAMETERS; i++)
            if (has_parameter(kind, i))
                json_array_append_new(parameters, json_string(cli_parameter_names[i]));
        json_array_append_new(list, json_pack("{ss ss so so so}", "name", kind->name, "arguments", kind->arguments,
                                              "install", list_sizes(kind->install), "validate",
                                              list_sizes(kind->validate), "parameters", parameters));
    }
    return list;
}

yoke_status cli_print_tuning_table(const yoke_command *command, const yoke_runtime *runtime)
{
    cli_tuning_file file = cli_tuning_locate(command, runtime);
    json_t *table = json_pack("{si so so sO so}", "format", CLI_TUNING_FORMAT, "program", yoke_json_text(command->name),
                              "file", file.path ? yoke_json_text(file.path) : json_null(), "stamp", file.stamp, "kinds",
                              list_kinds(command->tuning));
    const yoke_status status = table ? cli_put_json(stdout, table) : CLI_OUT_OF_MEMORY();
    json_decref(table);
    cli_tuning_free(&file);
    return status;
}

/* ---- Choosing ---- */

static void identify(cli_case *subject)
{
    for (const yoke_job_kind *kind = subject->command->tuning; kind && kind->name; kind++) {
        const double work = kind->work(&subject->run);
        if (work > 0 && isfinite(work)) {
            subject->kind = kind;
            subject->work = work;
            return;
        }
    }
}

void yoke_tune_case(yoke_case *run)
{
    cli_case *subject = (cli_case *)run;
    if (subject->chosen || !subject->command->tuning)
        return;
    subject->chosen = true;
    if (yoke_rank(run->runtime) == 0)
        identify(subject);
    if (subject->kind)
        subject->tuned =
            cli_tuning_look_up(subject->file, subject->kind->name, subject->work / yoke_rank_count(run->runtime),
                               yoke_machine_of(run->runtime)->hybrid.start_s);
    yoke_choose(run->runtime, subject->tuned.value);
}

/* ---- Telling ---- */

/* Whether the run is like those that were measured, so that their times hold for it. */
static bool runs_as_tuned(const cli_case *subject, const yoke_choice *choice)
{
    const double *tuned = subject->tuned.value;
    const json_t *stamp = subject->file->stamp;
    const double all_cores = json_number_value(json_object_get(stamp, "cores"));
    bool same = subject->tuned.compute_s > 0 && subject->tile == 0;
    for (yoke_parameter i = 0; i < YOKE_DEVICES; i++) {
        const double fallback = i == YOKE_CORES ? all_cores : 1;
        same &= choice->source[i] == (tuned[i] > 0 ? YOKE_BY_TUNING : YOKE_BY_DEFAULT) ||
                choice->value[i] == (tuned[i] > 0 ? tuned[i] : fallback);
    }
    const bool on_cores = choice->value[YOKE_DEVICES] <= YOKE_DEVICES_CPU && !subject->tuned.on_gpu;
    return same && (on_cores || choice->value[YOKE_DEVICES] == tuned[YOKE_DEVICES]);
}

static json_t *value_of(const yoke_choice *choice, yoke_parameter parameter)
{
    const double value = choice->value[parameter];
    if (parameter == YOKE_DEVICES)
        return json_string(yoke_device_set_name((yoke_device_set)value));
    return parameter < YOKE_CORES ? json_real(value) : json_integer((json_int_t)value);
}

json_t *cli_describe_choice(const cli_case *subject)
{
    if (!subject->kind)
        return json_null();
    const yoke_choice choice = yoke_choice_of(subject->run.runtime);
    json_t *values = json_object(), *sources = json_object();
    for (yoke_parameter i = 0; i < YOKE_PARAMETERS; i++) {
        json_object_set_new(values, cli_parameter_names[i], value_of(&choice, i));
        json_object_set_new(sources, cli_parameter_names[i], json_string(source_names[choice.source[i]]));
    }
    double predicted_s = subject->tuned.compute_s;
    const char *predicted_by = "tuning";
    if (!runs_as_tuned(subject, &choice)) {
        bool measured;
        predicted_s = yoke_estimate_s(subject->run.runtime, subject->kind->codelet, subject->work, &measured);
        predicted_by = measured ? "model" : "nominal";
    }
    return json_pack("{ss sf so so so ss}", "kind", subject->kind->name, "work", subject->work, "choice", values,
                     "source", sources, "predicted_s", yoke_json_real(predicted_s), "predicted_by", predicted_by);
}

static const char *basis_of(const char *predicted_by)
{
    if (strcmp(predicted_by, "tuning") == 0)
        return "from tuned runs";
    if (strcmp(predicted_by, "model") == 0)
        return "from the stored model of its codelet on the cores";
    return "roughly, from the cores' nominal rate; yoke-tune measures it";
}

void cli_explain(const cli_case *subject, const json_t *description, FILE *text)
{
    if (!json_is_object(description)) {
        fprintf(text, "%s has no tuning table for this job, so it runs with the defaults\n", subject->command->name);
        return;
    }
    const yoke_choice choice = yoke_choice_of(subject->run.runtime);
    fprintf(text, "%-12s %s, %.3g operations\n", "job", subject->kind->name, subject->work);
    for (yoke_parameter i = 0; i < YOKE_PARAMETERS; i++) {
        if (!has_parameter(subject->kind, i) && choice.source[i] != YOKE_BY_USER)
            continue;
        const char *name = cli_parameter_names[i], *source = source_names[choice.source[i]];
        if (i == YOKE_DEVICES)
            fprintf(text, "%-12s %-8s %s\n", name, yoke_device_set_name((yoke_device_set)choice.value[i]), source);
        else if (i == YOKE_TILE_FACTOR && subject->tile > 0)
            fprintf(text, "%-12s %-8lld %s\n", "tile", (long long)subject->tile, source);
        else
            fprintf(text, "%-12s %-8.4g %s\n", name, choice.value[i], source);
    }
    fprintf(text, "%-12s %.3g s, %s\n", "predicted", json_number_value(json_object_get(description, "predicted_s")),
            basis_of(json_string_value(json_object_get(description, "predicted_by"))));
    if (subject->tuned.compute_s > 0)
        fprintf(text, "%-12s %s\n", "file", subject->file->path);
}
