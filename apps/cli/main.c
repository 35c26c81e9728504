/* The course of a run. Every step ends with the ranks agreeing on its status, so that they always stop together. */
#include "frame.h"

#include "config.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static const char features[] = ""
#ifdef HAVE_MPI
                               " mpi"
#endif
#ifdef HAVE_CUDA
                               " cuda"
#endif
#ifdef HAVE_OPENCL
                               " opencl"
#endif
#ifdef HAVE_GDAL
                               " gdal"
#endif
#ifdef HAVE_NETCDF
                               " netcdf"
#endif
#ifdef HAVE_SANITIZERS
                               " sanitizers"
#endif
    ;

static bool leads(const yoke_runtime *runtime)
{
    return !runtime || yoke_rank(runtime) == 0;
}

static yoke_status flush_stdout(void)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        return YOKE_FAIL(YOKE_FAILED, "cannot write to standard output: %s", strerror(errno));
    return YOKE_OK;
}

static yoke_status take_step(yoke_step *step, yoke_case *run)
{
    return step ? yoke_agree(run->runtime, step(run)) : YOKE_OK;
}

/* ---- Computing ---- */

struct repeat {
    yoke_summary summary;
    double read_s, write_s;
};

static int by_compute_time(const void *a, const void *b)
{
    const double a_s = ((const struct repeat *)a)->summary.compute_s;
    const double b_s = ((const struct repeat *)b)->summary.compute_s;
    return (a_s > b_s) - (a_s < b_s);
}

/* Tasks may have run while files were read or written, so no less remains than the tasks themselves needed. */
static void deduct_files(yoke_summary *summary, double files_s)
{
    double tasks_s = summary->bound_s;
    for (int i = 0; i < summary->worker_count; i++)
        tasks_s = fmax(tasks_s, summary->workers[i].busy_s);
    summary->compute_s = fmax(summary->compute_s - files_s, fmin(tasks_s, summary->compute_s));
    for (int i = 0; i < summary->worker_count; i++)
        summary->workers[i].idle_s = fmax(0, summary->compute_s - summary->workers[i].busy_s);
}

static bool is_host(const yoke_worker_summary *worker)
{
    return strcmp(worker->variant, "cpu") == 0 || strcmp(worker->variant, "mic") == 0;
}

/* Turns the files' sums over the host workers into their share of each worker's time, and takes that out of the
 * figures of the tasks. All of it may have lain on the critical path. */
static void spread_files(struct repeat *repeat)
{
    yoke_summary *summary = &repeat->summary;
    int hosts = 0;
    for (int i = 0; i < summary->worker_count; i++)
        hosts += summary->workers[i].rank == 0 && is_host(&summary->workers[i]);
    if (hosts == 0)
        return;
    const double sum_s = repeat->read_s + repeat->write_s;
    repeat->read_s /= hosts;
    repeat->write_s /= hosts;
    for (int i = 0; i < summary->worker_count; i++)
        if (is_host(&summary->workers[i]))
            summary->workers[i].busy_s = fmax(0, summary->workers[i].busy_s - sum_s / hosts);
    summary->area_bound_s = fmax(0, summary->area_bound_s - sum_s / hosts);
    summary->critical_path_s = fmax(0, summary->critical_path_s - sum_s);
    summary->bound_s = fmax(summary->area_bound_s, summary->critical_path_s);
}

static yoke_status measure_repeats(const cli_request *request, yoke_case *run, struct repeat *repeats)
{
    for (int64_t i = 0; i < request->plan.repeats; i++) {
        run->read_s = run->write_s = 0;
        yoke_measure_begin(run->runtime);
        YOKE_TRY(take_step(request->command->compute, run));
        YOKE_TRY(yoke_measure_end(run->runtime, &repeats[i].summary));
        repeats[i].read_s = run->read_s;
        repeats[i].write_s = run->write_s;
        if (run->files_in_tasks)
            spread_files(&repeats[i]);
        deduct_files(&repeats[i].summary, repeats[i].read_s + repeats[i].write_s);
    }
    return YOKE_OK;
}

/* All figures come from one repeat, so that they fit together: the median, or the faster of the middle two. */
static yoke_status add_median(struct repeat *repeats, int64_t count, cli_totals *totals)
{
    const double init_s = repeats[count - 1].summary.init_s;
    qsort(repeats, (size_t)count, sizeof *repeats, by_compute_time);
    struct repeat *median = &repeats[(count - 1) / 2];
    median->summary.init_s = init_s;
    totals->read_s += median->read_s;
    totals->write_s += median->write_s;
    return cli_add_summary(totals, &median->summary);
}

static yoke_status compute(const cli_request *request, yoke_case *run, cli_totals *totals)
{
    struct repeat *repeats = calloc((size_t)request->plan.repeats, sizeof *repeats);
    if (!repeats)
        return yoke_agree(run->runtime, CLI_OUT_OF_MEMORY());

    yoke_status status = yoke_agree(run->runtime, YOKE_OK);
    if (status == YOKE_OK)
        status = measure_repeats(request, run, repeats);
    if (status == YOKE_OK)
        status = yoke_agree(run->runtime, add_median(repeats, request->plan.repeats, totals));
    for (int64_t i = 0; i < request->plan.repeats; i++)
        yoke_summary_free(&repeats[i].summary);
    free(repeats);
    return status;
}

/* ---- A case ---- */

/* Returns the stream for the case's results, with its name there if there are several. */
static FILE *begin_text(const cli_request *request, const yoke_case *run)
{
    FILE *text = cli_writes_to_stdout(request) ? stderr : stdout;
    if (request->plan.case_count > 1)
        fprintf(text, "%s%s\n", run->index ? "\n" : "", cli_case_name(request, run->index));
    return text;
}

/* A prediction may read a model's file, so it is made only for those who ask. */
static yoke_status predict(const cli_request *request, const cli_case *subject, cli_totals *totals)
{
    if (!request->explain && !request->report)
        return YOKE_OK;
    json_t *description = cli_describe_choice(subject);
    if (json_array_append_new(totals->choices, description) != 0)
        return CLI_OUT_OF_MEMORY();
    if (request->explain)
        cli_explain(subject, description, begin_text(request, &subject->run));
    return flush_stdout();
}

static yoke_status publish(const cli_request *request, yoke_case *run, cli_totals *totals)
{
    totals->work += run->work;
    run->result = json_object();
    if (json_array_append_new(totals->results, run->result) != 0)
        return CLI_OUT_OF_MEMORY();
    if (request->plan.case_count > 1)
        json_object_set_new(run->result, "name", yoke_json_text(cli_case_name(request, run->index)));
    if (yoke_simulated_platform())
        return YOKE_OK;

    const double start_s = yoke_now_s();
    YOKE_TRY(cli_write_outputs(request, run));
    totals->write_s += yoke_now_s() - start_s;

    run->text = begin_text(request, run);
    run->digest = request->report ? totals->digest : NULL;
    if (request->command->describe)
        request->command->describe(run);
    if (request->command->judge && totals->verdict == YOKE_OK) {
        totals->verdict = request->command->judge(run);
        snprintf(totals->complaint, sizeof totals->complaint, "%s", yoke_error_message());
    }
    return flush_stdout();
}

static yoke_status take_steps(const cli_request *request, cli_case *subject, cli_totals *totals)
{
    yoke_case *run = &subject->run;
    const double start_s = yoke_now_s();
    YOKE_TRY(take_step(request->command->read, run));
    totals->read_s += yoke_now_s() - start_s;

    yoke_tune_case(run);
    YOKE_TRY(yoke_agree(run->runtime, leads(run->runtime) ? predict(request, subject, totals) : YOKE_OK));
    if (request->explain)
        return YOKE_OK;

    yoke_status status = compute(request, run, totals);
    if (status == YOKE_OK && request->check)
        status = take_step(request->command->check, run);
    if (status != YOKE_OK && request->command->case_name) /* the library does not know where its input came from */
        return YOKE_FAIL(status, "%s: %s", cli_case_name(request, run->index), yoke_error_message());
    YOKE_TRY(status);
    return yoke_agree(run->runtime, leads(run->runtime) ? publish(request, run, totals) : YOKE_OK);
}

static yoke_status run_case(const cli_request *request, yoke_runtime *runtime, const cli_tuning_file *file, int index,
                            cli_totals *totals)
{
    cli_case subject = { .command = request->command, .file = file, .tile = request->tile };
    yoke_case *run = &subject.run;
    *run = (yoke_case){ .runtime = runtime,
                        .plan = &request->plan,
                        .index = index,
                        .seed = (uint64_t)request->seed,
                        .checked = request->check,
                        .state = calloc(1, request->command->state_bytes + 1) };
    if (request->plan.case_count > 1)
        cli_console_subject(cli_case_name(request, index));

    yoke_status status = yoke_agree(runtime, run->state ? YOKE_OK : CLI_OUT_OF_MEMORY());
    if (status == YOKE_OK)
        status = take_steps(request, &subject, totals);
    if (run->state && request->command->release)
        request->command->release(run);
    free(run->state);
    cli_console_subject(NULL);
    return status;
}

/* ---- A run ---- */

static yoke_status conclude(const cli_request *request, const cli_totals *totals)
{
    if (request->report)
        YOKE_TRY(cli_write_report(request, totals));
    if (request->explain)
        return YOKE_OK;
    cli_print_summary(request->command, totals);
    if (yoke_simulated_platform()) {
        if (request->output_count > 0 || request->plan.snapshots.path)
            cli_on_note(NULL, "a simulation computes no results, so no result file or snapshot was written");
        return YOKE_OK;
    }
    if (request->command->no_output && request->output_count == 0 && !request->report)
        cli_on_note(NULL, request->command->no_output);
    return totals->verdict == YOKE_OK ? YOKE_OK : YOKE_FAIL(totals->verdict, "%s", totals->complaint);
}

static yoke_status run_cases(const cli_request *request, yoke_runtime *runtime)
{
    cli_totals totals = { .results = json_array(), .choices = json_array(), .digest = json_array() };
    cli_tuning_file file = { 0 };
    if (leads(runtime) && request->command->tuning) {
        file = cli_tuning_locate(request->command, runtime);
        cli_tuning_read(request->command, runtime, &file);
    }
    cli_tuning_set_machine(&file, runtime);
    yoke_status status = yoke_agree(runtime, leads(runtime) ? cli_check_outputs(request) : YOKE_OK);
    for (int index = 0; status == YOKE_OK && index < request->plan.case_count; index++)
        status = run_case(request, runtime, &file, index, &totals);
    if (status == YOKE_OK)
        status = yoke_agree(runtime, leads(runtime) ? conclude(request, &totals) : YOKE_OK);
    cli_tuning_free(&file);
    cli_totals_free(&totals);
    return status;
}

static yoke_status introduce(const cli_request *request, const yoke_runtime *runtime)
{
    if (request->help)
        YOKE_TRY(cli_print_help(request->command));
    else if (request->tuning)
        YOKE_TRY(cli_print_tuning_table(request->command, runtime));
    else if (request->calibration)
        fputs(request->command->calibration ? request->command->calibration : "", stdout);
    else
        printf("%s (Yoke) %s\nbuilt with:%s\n", request->command->name, yoke_version(), features);
    return flush_stdout();
}

/* Opens the runtime even for --help or bad usage, because only it knows which rank should speak. */
static yoke_status start(const cli_request *request, yoke_status usage, yoke_runtime **runtime)
{
    const bool runs = usage == YOKE_OK && !cli_only_asks(request);
    const yoke_settings settings = { .tile = request->tile,
                                     .trace_directory = runs && !request->explain ? request->trace : NULL,
                                     .on_note = runs ? cli_on_note : NULL,
                                     .on_progress = cli_on_progress };
    char complaint[1024];
    snprintf(complaint, sizeof complaint, "%s", yoke_error_message());

    signal(SIGXFSZ, SIG_IGN); /* a limit on file size then fails the write, which cleans up */
    const yoke_status opened = yoke_open(&settings, runtime);
    cli_catch_signals(leads(*runtime));
    if (usage != YOKE_OK)
        return YOKE_FAIL(usage, "%s", complaint);
    if (runs || request->tuning)
        YOKE_TRY(opened);
    if (!runs)
        return leads(*runtime) ? introduce(request, *runtime) : YOKE_OK;
    return run_cases(request, *runtime);
}

int yoke_main(const yoke_command *command, int argc, char **argv)
{
    cli_request request;
    const yoke_status usage = cli_parse(command, argc, argv, &request);
    cli_console_open(command->name, request.quiet);

    yoke_runtime *runtime = NULL;
    const yoke_status ran = start(&request, usage, &runtime);
    const bool speaks = leads(runtime);
    /* Said before closing: a launcher kills the other ranks as soon as one exits with an error. */
    if (ran != YOKE_OK && speaks)
        cli_print_error(yoke_error_message());
    const yoke_status closed = yoke_close(runtime);
    if (ran == YOKE_OK && closed != YOKE_OK && speaks)
        cli_print_error(yoke_error_message());

    cli_console_close();
    cli_request_free(&request);
    return (int)(ran != YOKE_OK ? ran : closed);
}
