/* What the files of yoke-fit share. */
#ifndef FIT_PROGRAM_H
#define FIT_PROGRAM_H

#include <jansson.h>
#include <yoke/time_model.h>

enum { FIT_MOST_TIMINGS = 2048, FIT_GEMM_SIZES = 7 };

/* In rising order. Every other one is held out. */
extern const int fit_gemm_sizes[FIT_GEMM_SIZES];

struct fit_timings {
    int count;
    yoke_timing all[FIT_MOST_TIMINGS];
};

struct fit_survey {
    yoke_machine machine; /* as a run finds it */
    int gpus;
    double timed_s; /* what the last trial spent on its timings */
    double overhead_s,
        gpu_overhead_s; /* the least that a trial spent on starting and stopping, without a GPU and with one */
    struct fit_timings forks, products;
    char failure[1024];
};

/* The workers of one process, and the time that it may take. */
struct fit_trial {
    yoke_teams teams;
    int gpus;
    double budget_s;
};

/* measure.c: runs each trial in a process of its own, which finds `survey` in shared memory. */
yoke_status fit_measure(double budget_s, struct fit_survey *survey);

/* probes.c: each adds to the survey. */
typedef yoke_status fit_probe(yoke_runtime *runtime, const struct fit_trial *trial, struct fit_survey *survey);
fit_probe fit_probe_machine, fit_probe_forks, fit_probe_products;

/* results.c: fits the models, and returns the object that docs/time-models.md describes. */
json_t *fit_results(const struct fit_survey *survey);

#endif
