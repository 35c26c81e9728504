/* What the files of the frame share. */
#ifndef YOKE_CLI_FRAME_H
#define YOKE_CLI_FRAME_H

#include "cli.h"

#include <yoke/choice.h>

/* ---- options.c ---- */

/* A file that the command line names. */
typedef struct {
    const yoke_option *option; /* NULL for an operand */
    const char *path;
} cli_file;

typedef struct {
    const yoke_command *command;
    bool help, version, calibration, tuning, explain, check, quiet;
    int64_t tile, seed;
    const char *report, *trace;
    yoke_plan plan;
    int input_count, output_count;
    cli_file *inputs; /* whatever may name one: the operands, and the values of the program's text options */
    cli_file *outputs;
} cli_request;

/* Prints nothing, because the rank is not known yet. Free the request even if this fails. */
yoke_status cli_parse(const yoke_command *command, int argc, char **argv, cli_request *request);
bool cli_only_asks(const cli_request *request); /* about the program, which then computes nothing */
void cli_request_free(cli_request *request);
yoke_status cli_print_help(const yoke_command *command);

/* ---- values.c ---- */

/* Sets the variable of an option from the user's text. */
yoke_status cli_set_option(const yoke_option *option, const char *text);

/* ---- outputs.c ---- */

const char *cli_case_name(const cli_request *request, int index);

/* Refuses outputs that cannot be written, or that would replace an input or each other. */
yoke_status cli_check_outputs(const cli_request *request);
yoke_status cli_write_outputs(const cli_request *request, const yoke_case *run);
const char *cli_report_path(const cli_request *request);
bool cli_writes_to_stdout(const cli_request *request);

/* ---- tuning_file.c ---- */

enum { CLI_TUNING_FORMAT = 1 };

extern const char *const cli_parameter_names[YOKE_PARAMETERS];

typedef struct {
    char *path;       /* NULL if tuning is off, or the user has no home */
    json_t *stamp;    /* of this machine and build */
    json_t *contents; /* NULL unless they have been read, and hold here */
} cli_tuning_file;

/* The best way to do so much work, and its time. A value of 0 stands for the default. */
typedef struct {
    double work, compute_s, value[YOKE_PARAMETERS];
    double team; /* as it ran, by default or not */
    bool on_gpu; /* likewise */
} cli_point;

cli_tuning_file cli_tuning_locate(const yoke_command *command, const yoke_runtime *runtime);

/* A file that exists and cannot be used gets a note. */
void cli_tuning_read(const yoke_command *command, const yoke_runtime *runtime, cli_tuning_file *file);
void cli_tuning_free(cli_tuning_file *file);

/* Gives the time models the constants that rank 0's file has. Collective. */
void cli_tuning_set_machine(const cli_tuning_file *file, yoke_runtime *runtime);

/* False for anything but a sound point. */
bool cli_point_read(const json_t *json, cli_point *point);

/* Whether it sets a factor, the cores or the team, any of which sets the default team aside. */
bool cli_point_departs(const cli_point *point);

/* ---- tuning_points.c ---- */

/* All zeros if the file has nothing for the kind. Starting a GPU takes `start_s`. */
cli_point cli_tuning_look_up(const cli_tuning_file *file, const char *kind, double work, double start_s);

/* ---- tuning.c ---- */

/* A case as the frame sees it. */
typedef struct {
    yoke_case run; /* first, so that the callbacks' pointer leads here */
    const yoke_command *command;
    const cli_tuning_file *file;
    int64_t tile; /* --tile */
    bool chosen;
    /* On rank 0, once chosen. */
    const yoke_job_kind *kind; /* NULL if the table has none for it */
    double work;
    cli_point tuned;
} cli_case;

yoke_status cli_print_tuning_table(const yoke_command *command, const yoke_runtime *runtime);

/* The report's "tuning", and the same for people. On rank 0 only. */
json_t *cli_describe_choice(const cli_case *subject);
void cli_explain(const cli_case *subject, const json_t *description, FILE *text);

/* ---- report.c ---- */

/* The sum over the cases so far. */
typedef struct {
    yoke_summary summary; /* its arrays come from malloc */
    double read_s, write_s, work;
    json_t *results, *choices, *digest; /* arrays */
    yoke_status verdict;                /* the first failure of the command's `judge` */
    char complaint[1024];
} cli_totals;

yoke_status cli_add_summary(cli_totals *totals, const yoke_summary *part);
void cli_totals_free(cli_totals *totals);
yoke_status cli_put_json(FILE *stream, const void *json);
yoke_status cli_write_report(const cli_request *request, const cli_totals *totals);

/* ---- console.c ---- */

/* Everything on stderr goes through the console, which is the process's as stderr is. */
void cli_console_open(const char *program, bool quiet);
void cli_console_close(void);

/* Names the case that later notes are about; NULL for none. */
void cli_console_subject(const char *name);
void cli_on_note(void *context, const char *text);
void cli_on_progress(void *context, double fraction);

/* Says which part of the progress bar the next jobs stand for. */
void cli_progress_span(double from, double to);
void cli_print_error(const char *text);
void cli_print_summary(const yoke_command *command, const cli_totals *totals);

/* Makes an interruption remove the file being written and end the process, with a message if `speak`. */
void cli_catch_signals(bool speak);

/* Passes on a failed allocation. */
#define CLI_OUT_OF_MEMORY() YOKE_FAIL(YOKE_FAILED, "out of memory")

#endif
