/* Measurements: each rank's counts, gathered and merged into one summary. */
#include "blas/setup.h"
#include "bound.h"
#include "model.h"
#include "ranks.h"
#include "simulation.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One footprint on one rank. */
struct record {
    char codelet[YOKE_NAME_BYTES];
    uint32_t footprint;
    uintptr_t phase;                /* 0 on several ranks, which may be in different phases at one time */
    struct tally of[VARIANT_COUNT]; /* `fastest` is INFINITY for a variant that cannot run it there */
};

void yoke_measure_begin(yoke_runtime *runtime)
{
    for (int i = 0; i < runtime->workers.count; i++) {
        runtime->workers.all[i].tasks = 0;
        runtime->workers.all[i].work = runtime->workers.all[i].busy_s = 0;
    }
    for (struct model *model = runtime->models; model; model = model->next)
        for (struct footprint *footprint = model->footprints; footprint; footprint = footprint->next) {
            footprint->runs_with = NULL;
            for (enum variant variant = 0; variant < VARIANT_COUNT; variant++)
                footprint->of[variant].tally = (struct tally){ 0 };
        }
    ranks_min(0); /* a barrier */
    runtime->measurement = (struct measurement){ .begin_s = yoke_now_s(), .init_before_s = runtime->init_s };
}

static bool make_record(const struct model *model, struct footprint *footprint, struct record *record)
{
    int64_t tasks = 0;
    *record = (struct record){ .footprint = footprint->key,
                               .phase = model->runtime->rank_count == 1 ? (uintptr_t)model_phase(footprint) : 0 };
    snprintf(record->codelet, sizeof record->codelet, "%s", model->codelet->name);
    for (enum variant variant = 0; variant < VARIANT_COUNT; variant++)
        tasks += footprint->of[variant].tally.tasks;
    for (enum variant variant = 0; tasks > 0 && variant < VARIANT_COUNT; variant++) {
        record->of[variant] = footprint->of[variant].tally;
        const bool runs = model_runs_on(model, variant) || record->of[variant].tasks > 0;
        record->of[variant].fastest = runs ? model_fastest(model, footprint, variant) : INFINITY;
    }
    return tasks > 0;
}

static struct record *gather_records(const yoke_runtime *runtime, int *total)
{
    int count = 0;
    for (const struct model *model = runtime->models; model; model = model->next)
        for (const struct footprint *footprint = model->footprints; footprint; footprint = footprint->next)
            count++;
    struct record *own = calloc(count + 1, sizeof *own);
    count = 0;
    for (const struct model *model = runtime->models; own && model; model = model->next)
        for (struct footprint *footprint = model->footprints; footprint; footprint = footprint->next)
            count += make_record(model, footprint, &own[count]);
    struct record *all = ranks_min(own != NULL) && own ? ranks_gather(own, count, sizeof *own, false, total) : NULL;
    free(own);
    return all;
}

static yoke_worker_summary *gather_workers(const yoke_runtime *runtime, double compute_s, int *total)
{
    yoke_worker_summary own[STARPU_NMAXWORKERS];
    for (int i = 0; i < runtime->workers.count; i++) {
        const struct worker *worker = &runtime->workers.all[i];
        own[i] = (yoke_worker_summary){ .rank = runtime->rank,
                                        .threads = variant_is_device(worker->variant) ? 1 : runtime->workers.team_size,
                                        .tasks = worker->tasks,
                                        .work = worker->work,
                                        .busy_s = worker->busy_s,
                                        .idle_s = fmax(0, compute_s - worker->busy_s) };
        memcpy(own[i].name, worker->name, sizeof own[i].name);
        snprintf(own[i].variant, sizeof own[i].variant, "%s", variant_name(worker->variant));
    }
    return ranks_gather(own, runtime->workers.count, sizeof *own, false, total);
}

static int compare_records(const void *first, const void *second)
{
    const struct record *a = first, *b = second;
    const int by_name = strcmp(a->codelet, b->codelet);
    return by_name ? by_name : (a->footprint > b->footprint) - (a->footprint < b->footprint);
}

/* Merges the sorted records of each footprint into one load, and returns the number of loads. */
static int list_loads(const struct record *records, int count, const int64_t *workers, struct load *loads)
{
    int load_count = 0;
    for (int first = 0, end; first < count; first = end) {
        double work = 0, fastest[VARIANT_COUNT] = { INFINITY, INFINITY, INFINITY, INFINITY }, overall = INFINITY;
        for (end = first; end < count && compare_records(&records[first], &records[end]) == 0; end++) {
            for (enum variant variant = 0; variant < VARIANT_COUNT; variant++) {
                work += records[end].of[variant].work;
                fastest[variant] = fmin(fastest[variant], records[end].of[variant].fastest);
                overall = fmin(overall, fastest[variant]);
            }
        }
        /* A host variant that only other ranks have could have run it too, at a pace that is not known here. */
        for (enum variant variant = 0; variant < VARIANT_COUNT; variant++) {
            const bool unknown = isinf(fastest[variant]) && workers[variant] > 0 && !variant_is_device(variant);
            loads[load_count].time_s[variant] = work * (unknown ? overall : fastest[variant]);
        }
        loads[load_count++].phase = records[first].phase;
    }
    return load_count;
}

/* Sums the sorted records of each codelet by variant. */
static void list_codelets(const struct record *records, int count, yoke_summary *summary)
{
    for (int first = 0, end = 0; first < count; first = end) {
        for (enum variant variant = 0; variant < VARIANT_COUNT; variant++) {
            yoke_codelet_summary sum = { 0 };
            for (end = first; end < count && strcmp(records[first].codelet, records[end].codelet) == 0; end++) {
                const struct tally *tally = &records[end].of[variant];
                sum.tasks += tally->tasks;
                sum.measured_s += tally->measured_s;
                sum.predicted_s += tally->predicted_s;
                summary->calibrated &= tally->guessed_tasks == 0;
            }
            memcpy(sum.name, records[first].codelet, sizeof sum.name);
            snprintf(sum.variant, sizeof sum.variant, "%s", variant_name(variant));
            if (sum.tasks > 0)
                summary->codelets[summary->codelet_count++] = sum;
        }
    }
}

/* A real run measures what it lacks, but a simulation is only as good as its models. */
static void note_unmodelled(const yoke_runtime *runtime, const struct record *records, int count)
{
    double all_s = 0;
    for (const struct record *record = records; record < records + count; record++)
        for (enum variant variant = 0; variant < VARIANT_COUNT; variant++)
            all_s += record->of[variant].measured_s;
    for (enum variant variant = 0; variant < VARIANT_COUNT; variant++) {
        double guessed_s = 0;
        char names[ERROR_BYTES / 2] = "";
        const char *last = "";
        for (const struct record *record = records; record < records + count; record++) {
            guessed_s += record->of[variant].unmodelled_s;
            if (record->of[variant].unmodelled_s == 0 || strcmp(record->codelet, last) == 0)
                continue;
            const size_t used = strlen(names);
            snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "", last = record->codelet);
        }
        if (*names)
            yoke_note(runtime,
                      "the platform has no %s model for tasks of %s, so their times are guesses (%.0f%% of all); "
                      "run the program on that hardware, and then yoke-calibrate --export",
                      variant_name(variant), names, fmax(1, 100 * guessed_s / all_s));
    }
}

static yoke_status add_records(const yoke_runtime *runtime, struct record *records, int count, yoke_summary *summary)
{
    struct load *loads = calloc(count + 1, sizeof *loads);
    summary->codelets = calloc((size_t)VARIANT_COUNT * count + 1, sizeof *summary->codelets);
    const bool allocated = records && loads && summary->codelets && summary->workers;
    if (allocated) {
        const int64_t *workers = runtime->workers.of_variant_everywhere;
        qsort(records, count, sizeof *records, compare_records);
        list_codelets(records, count, summary);
        if (SIMULATED)
            note_unmodelled(runtime, records, count);
        summary->area_bound_s = area_bound_s(loads, list_loads(records, count, workers, loads), workers);
        summary->bound_s = fmax(summary->area_bound_s, summary->critical_path_s);
    }
    free(loads);
    return allocated ? YOKE_OK : YOKE_FAIL(YOKE_FAILED, "out of memory");
}

yoke_status yoke_measure_end(yoke_runtime *runtime, yoke_summary *summary)
{
    const struct measurement *measurement = &runtime->measurement;
    const double compute_s = yoke_now_s() - measurement->begin_s - (runtime->init_s - measurement->init_before_s);
    double longest[] = { runtime->init_s, compute_s, measurement->critical_path_s };
    ranks_max(longest, 3);
    *summary = (yoke_summary){ .ranks = runtime->rank_count,
                               .calibrated = true,
                               .init_s = longest[0],
                               .compute_s = longest[1],
                               .critical_path_s = longest[2],
                               .bytes_transferred = measurement->bytes_transferred };
    ranks_sum(&summary->bytes_transferred, 1);
    snprintf(summary->scheduler, sizeof summary->scheduler, "%s", runtime->environment.scheduler);
    snprintf(summary->cpu_isa, sizeof summary->cpu_isa, "%s", isa_name(runtime->environment.cpu_isa));
    ranks_broadcast(0, summary->cpu_isa, sizeof summary->cpu_isa);
    if (runtime->workers.blas != YOKE_NO_BLAS)
        blas_name(runtime, summary->blas);
    ranks_broadcast(0, summary->blas, sizeof summary->blas);
    summary->workers = gather_workers(runtime, summary->compute_s, &summary->worker_count);

    int count = 0;
    struct record *records = gather_records(runtime, &count);
    const yoke_status status = yoke_agree(runtime, add_records(runtime, records, count, summary));
    free(records);
    if (status != YOKE_OK)
        yoke_summary_free(summary);
    return status;
}

void yoke_summary_free(yoke_summary *summary)
{
    free(summary->workers);
    free(summary->codelets);
    *summary = (yoke_summary){ 0 };
}
