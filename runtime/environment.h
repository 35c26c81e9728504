/* Environment variables: those that users set, and those through which StarPU takes its settings. */
#ifndef RUNTIME_ENVIRONMENT_H
#define RUNTIME_ENVIRONMENT_H

#include <yoke/choice.h>
#include <yoke/codelet.h>

enum { UNSET = -1, MOST_STREAMS = 32 };

struct weights {
    int count; /* 0 if there is no list */
    double *values;
};

struct straggler {
    int rank, worker; /* UNSET: there is none; all of the rank's */
    double factor;
};

struct environment {
    const char *scheduler;
    int cpus, cuda_devices, opencl_devices, mic_workers; /* or UNSET */
    int cuda_limit_mb;                                   /* or 0 */
    int team_size, streams, device_set;                  /* or UNSET; yoke_choice_of() has what holds */
    double tile_factor, fuse_factor;                     /* likewise */
    int threads_per_core;
    bool keeps_binding, opencl_on_cpus;
    int calibrate; /* 0 freezes what is measured, 2 forgets it; otherwise the models go on learning */
    yoke_isa cpu_isa, best_isa;
    bool own_blas; /* Yoke's kernels multiply and solve on cores, and OpenBLAS only does QR */
    bool splits;   /* YOKE_SPLIT is set, to a list, "equal" or "model" */
    bool splits_by_model;
    struct weights split, rank_weights;
    struct straggler straggler;
    double gpu_in_cores;   /* the speed that a platform assumes for a GPU without models, or 0 */
    char *model_directory; /* NULL if the user has no home */
};

/* Checks every variable on which StarPU would abort or quietly do something else. */
yoke_status environment_read(struct environment *environment);
void environment_free(struct environment *environment);

/* That of the fastest host workers. */
yoke_isa environment_host_isa(const struct environment *environment);

/* Sets a variable until environment_restore(). */
void environment_override(const char *name, const char *value);

/* The same, unless the user has set it. */
void environment_default(const char *name, const char *value);

void environment_restore(void);

#endif
