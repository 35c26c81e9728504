/* Fitting the models to a survey, and describing the outcome. */
#include "program.h"

#include <stdio.h>
#include <stdlib.h>

struct results {
    const struct fit_survey *survey;
    yoke_machine machine;
    json_t *models;
    FILE *text;
};

struct constant {
    const char *symbol;
    double value;
};

/* `constants` end with a NULL symbol. */
static void describe(struct results *results, const char *name, const char *formula, yoke_status status,
                     const yoke_fit *fit, const struct constant *constants)
{
    fprintf(results->text, "%s: %s\n", name, formula);
    if (status != YOKE_OK) {
        fprintf(results->text, "  not fitted: %s\n\n", yoke_error_message());
        return;
    }
    json_t *values = json_object();
    for (const struct constant *constant = constants; constant->symbol; constant++) {
        json_object_set_new(values, constant->symbol, json_real(constant->value));
        fprintf(results->text, "%s%s = %.3g", constant == constants ? "  " : ", ", constant->symbol, constant->value);
    }
    fprintf(results->text,
            "\n  fitted to %d timings; on %d held out, the error is %.1f%% on average and %.1f%% at most\n\n",
            fit->fitted, fit->held_out, 100 * fit->mean_error, 100 * fit->worst_error);
    json_array_append_new(results->models,
                          json_pack("{ss ss so si si sf sf}", "name", name, "formula", formula, "constants", values,
                                    "fitted", fit->fitted, "held_out", fit->held_out, "mean_error", fit->mean_error,
                                    "worst_error", fit->worst_error));
}

/* Valid until the next call. */
static struct fit_timings *select_timings(const struct fit_timings *timings, bool (*suits)(const yoke_timing *))
{
    static struct fit_timings selected;
    selected.count = 0;
    for (int i = 0; i < timings->count; i++)
        if (suits(&timings->all[i]))
            selected.all[selected.count++] = timings->all[i];
    return &selected;
}

static bool has_no_teams(const yoke_timing *timing)
{
    return timing->teams.threads == 1;
}

static bool has_no_gpus(const yoke_timing *timing)
{
    return timing->gpus == 0;
}

static void fit_one_level(struct results *results)
{
    struct fit_timings *timings = select_timings(&results->survey->forks, has_no_teams);
    for (int i = 0; i < timings->count; i++)
        timings->all[i].teams = (yoke_teams){ 1, timings->all[i].teams.workers };
    yoke_thread_model model = { 0 };
    yoke_fit fit;
    const yoke_status status = yoke_thread_fit(timings->all, timings->count, &model, &fit);
    describe(results, "threads", "t = k_g N / p + k_p p", status, &fit,
             (struct constant[]){ { "k_g", model.work_s }, { "k_p", model.thread_s }, { 0 } });
}

static void fit_two_levels(struct results *results)
{
    const struct fit_timings *timings = &results->survey->forks;
    yoke_nested_model *model = &results->machine.nested;
    yoke_fit fit;
    const yoke_status status = yoke_nested_fit(timings->all, timings->count, model, &fit);
    describe(
        results, "two levels", "t = k_i W / (p1 p2) + k_1 p1 + k_2 p2", status, &fit,
        (struct constant[]){ { "k_i", model->work_s }, { "k_1", model->task_s }, { "k_2", model->thread_s }, { 0 } });
}

static void fit_numa(struct results *results)
{
    const struct fit_timings *timings = select_timings(&results->survey->products, has_no_gpus);
    yoke_numa_model *model = &results->machine.numa;
    yoke_fit fit;
    const yoke_status status = yoke_numa_fit(timings->all, timings->count, model, &fit);
    char symbols[YOKE_MEMORY_LEVELS][48];
    struct constant constants[YOKE_MEMORY_LEVELS + 1] = { 0 };
    for (int level = 0; level < model->levels; level++) {
        snprintf(symbols[level], sizeof *symbols, "k_%d (to core %d)", level + 1, model->cores[level]);
        constants[level] = (struct constant){ symbols[level], model->flop_s[level] };
    }
    describe(results, "gemm on NUMA", "t = 2 n^3 (a k_numa + (1 - a) k_1) / R", status, &fit, constants);
}

/* The timings leave out the start-up, which would drown the other terms. It is measured by itself. */
static void fit_hybrid(struct results *results)
{
    const struct fit_survey *survey = results->survey;
    const struct fit_timings *timings = select_timings(&survey->products, has_no_teams);
    yoke_hybrid_model *model = &results->machine.hybrid;
    yoke_fit fit;
    const yoke_status status = yoke_hybrid_fit(timings->all, timings->count, model, &fit);
    if (status == YOKE_OK && survey->gpu_overhead_s > survey->overhead_s)
        model->start_s += survey->gpu_overhead_s - survey->overhead_s;
    describe(results, survey->gpus > 0 ? "CPU + GPU" : "CPU + GPU, with no GPU here",
             "t = (t_s + s t_b) / (c + s g) + t_c c + t_g g + t_0", status, &fit,
             (struct constant[]){ { "t_s/flop", model->work_s },
                                  { "t_c", model->core_s },
                                  { survey->gpus > 0 ? "s" : NULL, model->speedup },
                                  { "t_g", model->gpu_s },
                                  { "t_b/byte", model->byte_s },
                                  { "t_0", model->start_s },
                                  { 0 } });
}

static json_t *choose_teams(struct results *results)
{
    json_t *choices = json_array();
    fprintf(results->text, "gemm by the model:\n%7s  %14s  %11s\n", "n", "workers x team", "predicted s");
    for (int size = 0; size < FIT_GEMM_SIZES; size++) {
        const double n = fit_gemm_sizes[size];
        const yoke_teams teams = yoke_numa_best(&results->machine.numa, n);
        const double predicted_s = yoke_numa_time(&results->machine.numa, n, teams);
        fprintf(results->text, "%7.0f  %7d x %-4d  %11.3g\n", n, teams.workers, teams.threads, predicted_s);
        json_array_append_new(choices,
                              json_pack("{si sf si si sf}", "n", fit_gemm_sizes[size], "work", 2 * n * n * n, "workers",
                                        teams.workers, "team", teams.threads, "predicted_s", predicted_s));
    }
    return choices;
}

json_t *fit_results(const struct fit_survey *survey)
{
    char *text = NULL;
    size_t length;
    struct results results = { survey, survey->machine, NULL, open_memstream(&text, &length) };
    if (!results.text)
        return NULL;
    results.models = json_array();
    fit_one_level(&results);
    fit_two_levels(&results);
    fit_numa(&results);
    fit_hybrid(&results);
    json_t *gemm = choose_teams(&results), *constants = json_object();
    fclose(results.text);

    const char *name;
    double *value;
    for (int i = 0; (name = yoke_machine_constant(&results.machine, i, &value)); i++)
        json_object_set_new(constants, name, json_real(*value));
    json_t *all =
        json_pack("{so so so ss}", "constants", constants, "models", results.models, "gemm", gemm, "text", text);
    free(text);
    return all;
}
