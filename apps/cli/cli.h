/* The frame of a Yoke program. The program describes itself in a yoke_command, and its main() is one call:
 *
 *     int main(int argc, char **argv) { return yoke_main(&command, argc, argv); }
 *
 * The frame adds the options, messages, report and exit statuses of docs/programs.md, on one rank or many.
 */
#ifndef YOKE_CLI_H
#define YOKE_CLI_H

#include <float.h>
#include <jansson.h>
#include <stdio.h>
#include <yoke/outcome.h>

/* ---- Cases ---- */

/* The options of a program that is `resumable`. */
typedef struct {
    const char *path;   /* --snapshot, or NULL */
    const char *resume; /* --resume, or NULL */
    int64_t every;      /* steps between snapshots, or 0 */
    double every_s;     /* or 0 */
} yoke_snapshots;

/* What a run is to do. Most runs have one case; a program that takes several inputs makes a case of each. */
typedef struct {
    int operand_count;
    char **operands;
    int case_count;  /* 1, unless the program changes it */
    int64_t repeats; /* how often `compute` runs for each case */
    yoke_snapshots snapshots;
} yoke_plan;

/* One input on its way from reading to writing. */
typedef struct {
    yoke_runtime *runtime;
    const yoke_plan *plan;
    int index;
    uint64_t seed;
    bool checked; /* --check was given */
    void *state;  /* the program's own: state_bytes, zeroed before `read` */
    double work;  /* the program sets this, in the numerator of its rate_unit */

    /* A `compute` that reads or writes files adds the time here, on rank 0. The frame zeroes both before each repeat,
     * and moves them from the report's compute_s to its read_s and write_s. */
    double read_s, write_s;
    bool files_in_tasks; /* tasks did that work, and both are sums over the host workers */

    /* For `describe`. */
    FILE *text;     /* takes results for people: stdout, or stderr if an output file goes to stdout */
    json_t *result; /* an empty object, which becomes the report's "result" */
    json_t *digest; /* for yoke_digest_*(); NULL if there is no report */
} yoke_case;

typedef yoke_status yoke_step(yoke_case *run);

/* ---- Options ---- */

/* A kind of output file. Both calls are made on rank 0. */
typedef struct {
    yoke_status (*accept)(const char *path); /* optional: refuses an unknown format, before any work is done */
    yoke_status (*write)(const yoke_case *run, const char *path);
} yoke_output;

/* A row of the table of options. A row with only `help` is a heading, and a row of zeros ends the table. */
typedef struct {
    const char *name;
    const char *value; /* what --help calls the value */
    const char *help;

    /* One of these gives the type, and the variable, which keeps its default unless the option is given. */
    bool *flag;
    int64_t *integer;
    double *real;
    int64_t *bytes; /* a size such as 512M or 1.5G, in powers of 1024 */
    int *choice;    /* the place of the word in `value`, which lists them as "torus|dead" */
    const char **text;
    const yoke_output *output; /* may be given many times */

    /* For numbers. */
    double min, max;       /* inclusive; none if both are 0 */
    const char *unlimited; /* a word that stands for INT64_MAX or infinity */
    int *given;            /* if set, a list may be shorter and come in several options; this counts its numbers */
    int length;            /* if above 1, the variable is an array, and the value a list of so many */
    char separator;        /* of the list; 0 stands for a comma */

    char letter; /* of the short form, if any */
} yoke_option;

/* A range for a row of the table. */
#define YOKE_POSITIVE .min = DBL_MIN, .max = DBL_MAX
#define YOKE_NOT_NEGATIVE .min = 0, .max = DBL_MAX

/* ---- Tuning ---- */

enum { YOKE_MAX_SIZES = 8 };

/* A kind of job, which is tuned by itself. A row of zeros ends the table. Cores, streams and devices are tuned for
 * every kind. */
typedef struct {
    const char *name;
    const char *arguments; /* of a run on generated input; {size} stands for a size, as a whole number */
    int64_t install[YOKE_MAX_SIZES], validate[YOKE_MAX_SIZES]; /* rising; the sizes to measure, and those to test on */
    /* The work of the case that has been read, in the unit of yoke_codelet.work, or 0 if it is of another kind. The
     * first row with work counts. Called on rank 0 only. */
    double (*work)(const yoke_case *run);
    const char *codelet; /* the name of the busiest, whose stored model predicts the time of an untuned run */
    bool tiles;          /* it calls yoke_tile_size() or yoke_tuned_tile(), or makes a grid */
    bool fuses;          /* it calls yoke_tuned_steps() */
    bool teams;          /* its kernels share a task among a team */
    bool host_only;      /* it has no device kernels */
} yoke_job_kind;

/* The frame chooses how to run a case after `read`. A `read` that itself makes grids or runs jobs calls this before
 * them, as soon as `work` can answer. Later calls do nothing. Collective. */
void yoke_tune_case(yoke_case *run);

/* ---- Commands ---- */

/* The callbacks run in this order, from `read` on once for each case, and all but `compute` are optional. After each,
 * a failure on any rank ends the run on all. */
typedef struct {
    const char *name;
    const char *usage; /* what follows the name and options; a line for each form. NULL: there are no operands */
    const char *doc;
    const char *example;
    /* For yoke-calibrate: a line of arguments for each run. Together they use every codelet, each in well under a
     * second of one core. */
    const char *calibration;
    const yoke_job_kind *tuning; /* for yoke-tune and --explain */
    const yoke_option *options;
    const char *rate_unit; /* "cells/s" */
    const char *no_output; /* a hint for a run without -o */
    size_t state_bytes;
    bool resumable; /* it takes the options of yoke_snapshots, and computes with yoke_follow() */
    /* It follows yoke/outcome.h, and so can be simulated. Only `plan`, `read`, `compute` and `release` then run. */
    bool simulable;

    yoke_status (*plan)(yoke_plan *plan); /* checks the options against each other and the operands */
    /* Names a case in messages. Less any folder and extension, the name replaces {} in the names of outputs. */
    const char *(*case_name)(const yoke_plan *plan, int index);

    yoke_step *read;
    yoke_step *compute; /* is measured, and runs again for each --repeat */
    yoke_step *check;   /* if --check was given */
    /* Here the outputs are written. */
    void (*describe)(yoke_case *run); /* on rank 0 only */
    /* On rank 0 only, for a result that is partial. Its failure ends the run only after all is written. */
    yoke_step *judge;
    void (*release)(yoke_case *run); /* also after a failure */
} yoke_command;

/* Runs the program, and returns its exit status. */
int yoke_main(const yoke_command *command, int argc, char **argv);

/* ---- For the callbacks ---- */

/* A run from step `first` to step `last`. */
typedef struct {
    int64_t first, last;
    int64_t frame_every;                                   /* 0: no frames; else both ends have one too */
    yoke_status (*advance)(yoke_case *run, int64_t steps); /* collective */
    yoke_step *take_frame;                                 /* on rank 0 only */
    yoke_step *save;                                       /* on rank 0 only: writes plan->snapshots.path */
} yoke_course;

/* Advances from stop to stop. Snapshots are saved as the options ask, and at the end. Collective. */
yoke_status yoke_follow(yoke_case *run, const yoke_course *course);

/* The memory that rank 0 may take when it alone holds the data, which is more than its share of its node. Collective.
 */
double yoke_leader_bytes(const yoke_runtime *runtime);

/* Refuses a job that needs more bytes than are available, with "WHAT would take ... GB of memory, ...; ADVICE". */
yoke_status yoke_check_memory(double bytes, double available_bytes, const char *what, const char *advice);

/* JSON values that never fail to be valid: null for a number that is not finite, and ? for bytes that are not UTF-8. */
json_t *yoke_json_real(double value);
json_t *yoke_json_text(const char *text);

/* Record an answer in the report, in a few numbers by which two runs can be compared. Bytes must be identical. Reals
 * may differ by `tolerance` times the largest of them. */
void yoke_digest_bytes(yoke_case *run, const char *name, const void *bytes, size_t count);
void yoke_digest_reals(yoke_case *run, const char *name, const double *values, int64_t count, double tolerance);

/* Item `item` of the random stream `seed`, for generated inputs: 64 bits, or uniform on [0, 1). */
uint64_t yoke_seeded_bits(uint64_t seed, uint64_t item);
double yoke_random_unit(uint64_t seed, uint64_t item);

#endif
