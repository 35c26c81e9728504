/* yoke-fit: measures this machine and fits the time models to it. */
#include "program.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static const char help[] = "Usage: yoke-fit [OPTION...]\n"
                           "Times threads and matrix products on this node, fits Yoke's time models, and\n"
                           "prints their constants and their errors on sizes that were held out. yoke-tune\n"
                           "runs it, and stores the constants for the programs.\n"
                           "\n"
                           "Options:\n"
                           "      --budget=SECONDS  Leave out the sizes that would take longer (default: 10)\n"
                           "      --json            Print JSON\n"
                           "  -h, --help            Print this help\n"
                           "      --version         Print the version\n"
                           "\n"
                           "Example:\n"
                           "  yoke-fit --budget 60\n"
                           "\n"
                           "Exit status: 0 done, 1 failed, 2 bad usage.\n";

struct request {
    int json, help, version;
    double budget_s;
};

static yoke_status parse(int argc, char **argv, struct request *request)
{
    const struct option options[] = {
        { "budget", required_argument, NULL, 'b' },
        { "help", no_argument, NULL, 'h' },
        { "json", no_argument, &request->json, 1 },
        { "version", no_argument, &request->version, 1 },
        { 0 },
    };
    int key, next = 1;
    for (; (key = getopt_long(argc, argv, "+:h", options, NULL)) != -1 && key != '?'; next = optind) {
        char *end = NULL;
        if (key == 'b')
            request->budget_s = strtod(optarg, &end);
        if (key == ':' || (end && *end) || !(request->budget_s > 0))
            return YOKE_FAIL(YOKE_INVALID, "--budget needs a number of seconds above 0");
        request->help |= key == 'h';
    }
    return next < argc ? YOKE_FAIL(YOKE_INVALID, "\"%s\" is not an option; --help lists them", argv[next]) : YOKE_OK;
}

static yoke_status fit(const struct request *request)
{
    struct fit_survey *survey = mmap(NULL, sizeof *survey, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (survey == MAP_FAILED)
        return YOKE_FAIL(YOKE_FAILED, "out of memory");
    const yoke_status status = fit_measure(request->budget_s, survey);
    json_t *results = status == YOKE_OK ? fit_results(survey) : NULL;
    munmap(survey, sizeof *survey);
    if (!results)
        return status == YOKE_OK ? YOKE_FAIL(YOKE_FAILED, "out of memory") : status;
    if (request->json) {
        json_dumpf(results, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
        putchar('\n');
    } else {
        fputs(json_string_value(json_object_get(results, "text")), stdout);
    }
    json_decref(results);
    return YOKE_OK;
}

static yoke_status run(int argc, char **argv)
{
    struct request request = { .budget_s = 10 };
    YOKE_TRY(parse(argc, argv, &request));
    if (request.help)
        fputs(help, stdout);
    else if (request.version)
        printf("yoke-fit (Yoke) %s\n", yoke_version());
    else
        YOKE_TRY(fit(&request));
    if (fflush(stdout) == 0 && !ferror(stdout))
        return YOKE_OK;
    return YOKE_FAIL(YOKE_FAILED, "cannot write to standard output: %s", strerror(errno));
}

int main(int argc, char **argv)
{
    const yoke_status status = run(argc, argv);
    if (status != YOKE_OK)
        fprintf(stderr, "yoke-fit: %s\n", yoke_error_message());
    return (int)status;
}
