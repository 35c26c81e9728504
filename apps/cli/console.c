/* What a program says on stderr: notes, progress, the summary, errors, and its last words after a signal. */
#include "frame.h"

#include "../io/output.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BAR_WIDTH = 30, MAX_WORKER_LINES = 8 };

/* A job that ends sooner shows no progress. */
static const double progress_delay_s = 0.3, progress_interval_s = 0.1;
static const char erase_line[] = "\r\033[K";

static struct {
    const char *program, *subject;
    bool quiet, terminal;
    json_t *notes; /* its keys are the notes printed so far */
    bool job_running;
    double next_progress_s, span_from, span_to;
    atomic_bool progress_shown;
    char last_words[128];
} console;

void cli_console_open(const char *program, bool quiet)
{
    const char *kind = getenv("TERM");
    console.program = program;
    console.quiet = quiet;
    console.terminal = isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
    console.notes = json_object();
    cli_progress_span(0, 1);
}

static void erase_progress(void)
{
    if (atomic_exchange(&console.progress_shown, false))
        fputs(erase_line, stderr);
}

void cli_console_close(void)
{
    erase_progress();
    json_decref(console.notes);
}

void cli_console_subject(const char *name)
{
    console.subject = name;
    json_object_clear(console.notes);
}

void cli_on_note(void *context, const char *text)
{
    (void)context;
    if (console.quiet || json_object_get(console.notes, text))
        return;
    json_object_set_new_nocheck(console.notes, text, json_true());
    erase_progress();
    fprintf(stderr, "%s: note: %s%s%s\n", console.program, console.subject ? console.subject : "",
            console.subject ? ": " : "", text);
}

void cli_progress_span(double from, double to)
{
    console.span_from = from;
    console.span_to = to;
}

void cli_on_progress(void *context, double fraction)
{
    (void)context;
    if (console.quiet || !console.terminal)
        return;

    fraction = (1 - fraction) * console.span_from + fraction * console.span_to;
    const double now_s = yoke_now_s();
    if (!console.job_running)
        console.next_progress_s = now_s + progress_delay_s;
    console.job_running = fraction < 1;
    if (!console.job_running) {
        erase_progress();
    } else if (now_s >= console.next_progress_s) {
        char bar[BAR_WIDTH + 1] = "";
        memset(bar, '#', (size_t)(fmax(fraction, 0) * BAR_WIDTH));
        console.progress_shown = true;
        fprintf(stderr, "\r%s: [%-*s] %2d%%", console.program, BAR_WIDTH, bar, (int)(100 * fraction));
        console.next_progress_s = now_s + progress_interval_s;
    }
}

void cli_print_error(const char *text)
{
    console.last_words[0] = 0; /* a launcher may now kill this rank, which is no news */
    erase_progress();
    fprintf(stderr, "%s: %s\n", console.program, text);
}

/* ---- The summary ---- */

static double busy_share(const yoke_worker_summary *worker)
{
    return worker->busy_s > 0 ? worker->busy_s / (worker->busy_s + worker->idle_s) : 0;
}

static void print_load(const char *name, const char *variant, int64_t tasks, double share)
{
    char bar[BAR_WIDTH + 1] = "";
    memset(bar, '#', (size_t)lround(fmin(share, 1) * BAR_WIDTH));
    fprintf(stderr, "  %-18.18s %-6s %7" PRId64 " task%s [%-*s] %3.0f%% busy\n", name, variant, tasks,
            tasks == 1 ? " " : "s", BAR_WIDTH, bar, 100 * share);
}

static void print_each_worker(const yoke_summary *summary)
{
    for (int i = 0; i < summary->worker_count; i++) {
        const yoke_worker_summary *worker = &summary->workers[i];
        char name[2 * YOKE_NAME_BYTES];
        const int used = summary->ranks > 1 ? snprintf(name, sizeof name, "rank %d, ", worker->rank) : 0;
        /* A device's model follows in brackets, for which there is no room. */
        snprintf(name + used, sizeof name - used, "%.*s", (int)strcspn(worker->name, "("), worker->name);
        print_load(name, worker->variant, worker->tasks, busy_share(worker));
    }
}

/* The workers of a variant together, and the least busy of them, which is what shows an imbalance. */
static void print_variant(const yoke_summary *summary, const char *variant)
{
    const yoke_worker_summary *idlest = NULL;
    int count = 0;
    int64_t tasks = 0;
    double shares = 0;
    for (const yoke_worker_summary *worker = summary->workers; worker < summary->workers + summary->worker_count;
         worker++)
        if (strcmp(worker->variant, variant) == 0) {
            count++;
            tasks += worker->tasks;
            shares += busy_share(worker);
            idlest = idlest && busy_share(idlest) <= busy_share(worker) ? idlest : worker;
        }
    if (!idlest)
        return;

    char name[YOKE_NAME_BYTES];
    snprintf(name, sizeof name, "%d worker%s", count, count == 1 ? "" : "s");
    print_load(name, variant, tasks, shares / count);
    if (count > 1)
        print_load("  the least busy", "", idlest->tasks, busy_share(idlest));
}

static void print_rate(double rate, const char *unit)
{
    static const char *const prefixes[] = { "", "k ", "M ", "G ", "T ", "P " };
    size_t power = 0;
    for (; rate >= 999.5 && power + 1 < sizeof prefixes / sizeof *prefixes; power++)
        rate /= 1000;
    fprintf(stderr, ", %.3g %s%s", rate, prefixes[power], unit);
}

void cli_print_summary(const yoke_command *command, const cli_totals *totals)
{
    static const char *const variants[] = { "cpu", "mic", "cuda", "opencl" };
    const yoke_summary *summary = &totals->summary;
    if (console.quiet)
        return;

    erase_progress();
    fprintf(stderr, "%s: ", console.program);
    if (yoke_simulated_platform())
        fprintf(stderr, "simulated on %s: ", yoke_simulated_platform());
    fprintf(stderr, "computed in %.3g s", summary->compute_s);
    if (command->rate_unit)
        print_rate(totals->work / summary->compute_s, command->rate_unit);
    fprintf(stderr, " (start %.2f s, read %.2f s, write %.2f s)\n", summary->init_s, totals->read_s, totals->write_s);
    if (yoke_simulated_assumptions())
        fprintf(stderr, "  assumed: %s\n", yoke_simulated_assumptions());
    if (summary->blas[0])
        fprintf(stderr, "  BLAS kernel %s\n", summary->blas);
    fprintf(stderr, "  scheduler %s, %d rank%s, lower bound %.3g s%s\n", summary->scheduler, summary->ranks,
            summary->ranks == 1 ? "" : "s", summary->bound_s,
            summary->calibrated         ? ""
            : yoke_simulated_platform() ? ", some times extrapolated"
                                        : ", models still calibrating");
    if (summary->worker_count <= MAX_WORKER_LINES)
        print_each_worker(summary);
    else
        for (size_t i = 0; i < sizeof variants / sizeof *variants; i++)
            print_variant(summary, variants[i]);
}

/* ---- Signals ---- */

static void say_safely(const char *text)
{
    const ssize_t written = write(STDERR_FILENO, text, strlen(text));
    (void)written; /* there is nowhere left to complain */
}

/* Dying by the signal itself, rather than exiting, is what makes a shell's loop stop at Ctrl-C. */
static void on_signal(int number)
{
    static atomic_flag ending = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&ending))
        return;
    yoke_output_abandon();
    yoke_abandon();
    if (console.progress_shown)
        say_safely(erase_line);
    say_safely(console.last_words);
    signal(number, SIG_DFL);
    raise(number);
}

void cli_catch_signals(bool speak)
{
    static const int endings[] = { SIGINT, SIGTERM, SIGHUP };
    if (speak)
        snprintf(console.last_words, sizeof console.last_words, "%.100s: interrupted\n", console.program);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        struct sigaction action;
        sigaction(endings[i], NULL, &action);
        if (action.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(endings[i], &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_RESTART }, NULL);
    }
}
