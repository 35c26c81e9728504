/* Which workers yoke-fit tries. Each trial has a new process, so that it pays a run's real start-up. */
#include "program.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <yoke/shape.h>

enum { MOST_TRIALS = 256, MOST_GPUS = 2 };

static void set_count(const char *variable, int count)
{
    char text[16];
    snprintf(text, sizeof text, "%d", count);
    setenv(variable, text, 1);
}

static yoke_status probe_here(fit_probe *probe, const struct fit_trial *trial, struct fit_survey *survey)
{
    if (trial) {
        set_count("STARPU_NCPU", trial->teams.workers * trial->teams.threads);
        set_count("YOKE_TEAM", trial->teams.threads);
        set_count("STARPU_NCUDA", trial->gpus);
        unsetenv("YOKE_DEVICES");
    }
    set_count("STARPU_NOPENCL", 0);
    yoke_runtime *runtime;
    yoke_status status = yoke_open(NULL, &runtime);
    if (status == YOKE_OK)
        status = probe(runtime, trial, survey);
    snprintf(survey->failure, sizeof survey->failure, "%s", yoke_error_message());
    yoke_close(runtime);
    return status;
}

/* Without a trial, the workers are those that the user's variables give. */
static yoke_status probe_apart(fit_probe *probe, const struct fit_trial *trial, struct fit_survey *survey)
{
    const pid_t child = fork();
    if (child == 0)
        _exit((int)probe_here(probe, trial, survey));
    int outcome;
    if (child < 0 || waitpid(child, &outcome, 0) < 0)
        return YOKE_FAIL(YOKE_FAILED, "cannot run a trial: %s", strerror(errno));
    if (WIFSIGNALED(outcome))
        return YOKE_FAIL(YOKE_FAILED, "a trial was stopped: %s", strsignal(WTERMSIG(outcome)));
    if (WEXITSTATUS(outcome) != YOKE_OK)
        return YOKE_FAIL(WEXITSTATUS(outcome) == YOKE_INVALID ? YOKE_INVALID : YOKE_FAILED, "%s", survey->failure);
    return YOKE_OK;
}

/* Single threads that fill each memory level and half of it, then all cores in ever larger teams, then the GPUs. */
static int list_trials(const struct fit_survey *survey, struct fit_trial trials[MOST_TRIALS])
{
    const yoke_numa_model *numa = &survey->machine.numa;
    const int cores = numa->cores[numa->levels - 1];
    int count = 0;
    for (int level = 0; level < numa->levels; level++) {
        if (level > 0 && numa->cores[level] / 2 > numa->cores[level - 1])
            trials[count++] = (struct fit_trial){ .teams = { numa->cores[level] / 2, 1 } };
        trials[count++] = (struct fit_trial){ .teams = { numa->cores[level], 1 } };
    }
    for (int threads = 2; threads <= cores; threads *= 2)
        trials[count++] = (struct fit_trial){ .teams = { cores / threads, threads } };
    for (int gpus = 1; gpus <= yoke_min(survey->gpus, MOST_GPUS); gpus++) {
        trials[count++] = (struct fit_trial){ .teams = { 0, 1 }, .gpus = gpus };
        if (cores > gpus)
            trials[count++] = (struct fit_trial){ .teams = { cores - gpus, 1 }, .gpus = gpus };
    }
    return count;
}

yoke_status fit_measure(double budget_s, struct fit_survey *survey)
{
    const double forks_share = 0.2, end_s = yoke_now_s() + budget_s;
    YOKE_TRY(probe_apart(fit_probe_machine, NULL, survey));
    struct fit_trial trials[MOST_TRIALS];
    const int count = list_trials(survey, trials);
    for (int i = 0; i < count; i++) {
        struct fit_trial *trial = &trials[i];
        const double own_s = (end_s - yoke_now_s()) / (count - i);
        trial->budget_s = forks_share * own_s;
        if (trial->gpus == 0)
            YOKE_TRY(probe_apart(fit_probe_forks, trial, survey));
        trial->budget_s = (1 - forks_share) * own_s;
        const double begin_s = yoke_now_s();
        YOKE_TRY(probe_apart(fit_probe_products, trial, survey));
        const double overhead_s = yoke_now_s() - begin_s - survey->timed_s;
        double *least_s = trial->gpus > 0 ? &survey->gpu_overhead_s : &survey->overhead_s;
        *least_s = *least_s > 0 ? fmin(*least_s, overhead_s) : overhead_s;
    }
    return YOKE_OK;
}
