/* The command line: the program's table of options and the common one, handed to argp. */
#include "frame.h"

#include <argp.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_COMMON_OPTIONS = 24, SNAPSHOT_ROWS = 5, DEFAULT_SNAPSHOT_S = 300, FIRST_KEY = UCHAR_MAX + 1 };
enum { HELP_INDENT = 29, HELP_MARGIN = 79 };

/* Both tables, and the same in argp's form. Row i has its letter as its key, or else FIRST_KEY + i. */
typedef struct {
    cli_request *request;
    yoke_option common[MAX_COMMON_OPTIONS];
    int own_count, count;
    struct argp_option *rows;
    yoke_status status;
} option_parser;

static const yoke_option *option_at(const option_parser *parser, int row)
{
    return row < parser->own_count ? &parser->request->command->options[row] : &parser->common[row - parser->own_count];
}

static yoke_status create_parser(cli_request *request, option_parser *parser)
{
    yoke_snapshots *snapshots = &request->plan.snapshots;
    const yoke_option common[] = {
        { .help = "Snapshots:" },
        { "snapshot", "FILE", "Save the state in FILE from time to time, and at the end", .text = &snapshots->path },
        { "snapshot-every", "N", "Save it every N steps", .integer = &snapshots->every, .min = 1, .max = 1e15 },
        { "snapshot-seconds", "S", "Save it every S seconds (default: 300)", .real = &snapshots->every_s,
          YOKE_POSITIVE },
        { "resume", "FILE", "Go on from a snapshot, on any number of ranks", .text = &snapshots->resume },

        { .help = "Every Yoke program:" },
        { "report", "FILE", "Write times, load balance and results as JSON", .text = &request->report },
        { "trace", "DIR", "Write DIR/paje.trace, which ViTE opens", .text = &request->trace },
        { "tile", "N", "Size of a task's tile (default: to suit the workers)", .integer = &request->tile, .min = 1,
          .max = INT32_MAX },
        { "repeat", "N", "Compute N times and report the median", .integer = &request->plan.repeats, .min = 1,
          .max = 1e5 },
        { "seed", "N", "Seed of all random numbers (default: 1)", .integer = &request->seed, YOKE_NOT_NEGATIVE },
        { "check", NULL, "Verify the result against a plain reference", .flag = &request->check },
        { "explain", NULL, "Print how it would run and the predicted time, and stop", .flag = &request->explain },
        { "quiet", NULL, "Print no notes, progress or summary", .flag = &request->quiet, .letter = 'q' },
        { "calibration", NULL, "Print the arguments of yoke-calibrate's runs", .flag = &request->calibration },
        { "tuning", NULL, "Print the table of jobs that yoke-tune measures", .flag = &request->tuning },
        { "help", NULL, "Print this help", .flag = &request->help, .letter = 'h' },
        { "version", NULL, "Print the version and what this build includes", .flag = &request->version },
    };
    _Static_assert(sizeof common <= sizeof parser->common, "MAX_COMMON_OPTIONS is too small");

    *parser = (option_parser){ .request = request };
    const int unused = request->command->resumable ? 0 : SNAPSHOT_ROWS;
    memcpy(parser->common, common + unused, sizeof common - unused * sizeof *common);
    for (const yoke_option *own = request->command->options; own && own->help; own++)
        parser->own_count++;
    parser->count = parser->own_count + (int)(sizeof common / sizeof *common) - unused;

    parser->rows = calloc((size_t)parser->count + 1, sizeof *parser->rows);
    if (!parser->rows)
        return CLI_OUT_OF_MEMORY();
    for (int row = 0; row < parser->count; row++) {
        const yoke_option *option = option_at(parser, row);
        const int key = option->letter ? option->letter : FIRST_KEY + row;
        parser->rows[row] =
            (struct argp_option){ option->name, option->name ? key : 0, option->value, 0, option->help, 0 };
    }
    return YOKE_OK;
}

static yoke_status take_option(const option_parser *parser, int row, const char *text)
{
    cli_request *request = parser->request;
    const yoke_option *option = option_at(parser, row);
    if (option->output)
        request->outputs[request->output_count++] = (cli_file){ option, text };
    else if (option->text && row < parser->own_count)
        request->inputs[request->input_count++] = (cli_file){ option, text };
    return cli_set_option(option, text);
}

static yoke_status take_operands(cli_request *request, int count, char **operands)
{
    if (!request->command->usage)
        return YOKE_FAIL(YOKE_INVALID, "\"%s\" is not an option; --help lists them", operands[0]);
    request->plan.operand_count = count;
    request->plan.operands = operands;
    for (int i = 0; i < count; i++)
        request->inputs[request->input_count++] = (cli_file){ NULL, operands[i] };
    return YOKE_OK;
}

static error_t on_key(int key, char *text, struct argp_state *state)
{
    option_parser *parser = state->input;
    if (key == ARGP_KEY_ARGS) {
        parser->status = take_operands(parser->request, state->argc - state->next, state->argv + state->next);
        return parser->status ? EINVAL : 0;
    }
    for (int row = 0; row < parser->count; row++)
        if (parser->rows[row].name && parser->rows[row].key == key) {
            parser->status = take_option(parser, row, text);
            return parser->status ? EINVAL : 0;
        }
    return ARGP_ERR_UNKNOWN;
}

/* getopt prints its complaints, which every rank would repeat. glibc lets a program point stderr elsewhere. */
static yoke_status parse_silently(option_parser *parser, int argc, char **argv)
{
    char complaint[1024] = "";
    FILE *const real_stderr = stderr, *const capture = fmemopen(complaint, sizeof complaint - 1, "w");
    if (!capture)
        return CLI_OUT_OF_MEMORY();

    const struct argp argp = { .options = parser->rows, .parser = on_key };
    stderr = capture;
    const error_t error = argp_parse(&argp, argc, argv, ARGP_NO_EXIT | ARGP_NO_HELP, NULL, parser);
    stderr = real_stderr;
    fclose(capture);
    if (!error || parser->status)
        return parser->status;

    const char *colon = strstr(complaint, ": "), *cause = colon ? colon + 2 : complaint;
    return YOKE_FAIL(YOKE_INVALID, "%.*s; --help lists the options", (int)strcspn(cause, "\n"), cause);
}

static yoke_status plan_snapshots(yoke_snapshots *snapshots)
{
    const bool timed = snapshots->every > 0 || snapshots->every_s > 0;
    if (timed && !snapshots->path)
        return YOKE_FAIL(YOKE_INVALID, "--snapshot-every and --snapshot-seconds need --snapshot FILE");
    if (snapshots->path && !timed)
        snapshots->every_s = DEFAULT_SNAPSHOT_S;
    return YOKE_OK;
}

bool cli_only_asks(const cli_request *request)
{
    return request->help || request->version || request->calibration || request->tuning;
}

yoke_status cli_parse(const yoke_command *command, int argc, char **argv, cli_request *request)
{
    *request = (cli_request){ .command = command, .seed = 1, .plan = { .case_count = 1, .repeats = 1 } };
    request->inputs = calloc((size_t)argc, sizeof *request->inputs);
    request->outputs = calloc((size_t)argc, sizeof *request->outputs);
    if (!request->inputs || !request->outputs)
        return CLI_OUT_OF_MEMORY();

    option_parser parser;
    YOKE_TRY(create_parser(request, &parser));
    const yoke_status status = parse_silently(&parser, argc, argv);
    free(parser.rows);
    YOKE_TRY(status);

    if (cli_only_asks(request))
        return YOKE_OK;
    if (request->check && !command->check)
        return YOKE_FAIL(YOKE_INVALID, "this program has no reference to --check against");
    if (yoke_simulated_platform() && !command->simulable)
        return YOKE_FAIL(YOKE_INVALID, "this program cannot be simulated, because its tasks depend on what earlier "
                                       "ones compute; run it on a real machine");
    request->check &= !yoke_simulated_platform();
    YOKE_TRY(plan_snapshots(&request->plan.snapshots));
    return command->plan ? command->plan(&request->plan) : YOKE_OK;
}

void cli_request_free(cli_request *request)
{
    free(request->inputs);
    free(request->outputs);
}

/* Goes on from `column`, and keeps the text between `indent` and the margin. */
static void print_wrapped(const char *text, int column, int indent)
{
    while (*(text += strspn(text, " "))) {
        const int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > HELP_MARGIN) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%.*s", column < indent ? indent - column : column > 0, "", length, text);
        text += length;
    }
    putchar('\n');
}

static void print_option(const yoke_option *option)
{
    int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    column += printf("--%s%s%s", option->name, option->value ? "=" : "", option->value ? option->value : "");
    if (column + 2 > HELP_INDENT) {
        putchar('\n');
        column = 0;
    }
    print_wrapped(option->help, column, HELP_INDENT);
}

/* argp would sort the options, but a row's help often builds on the row before it. */
yoke_status cli_print_help(const yoke_command *command)
{
    cli_request unused = { .command = command };
    option_parser parser;
    YOKE_TRY(create_parser(&unused, &parser));
    const struct argp argp = { .options = parser.rows, .args_doc = command->usage, .doc = command->doc };
    argp_help(&argp, stdout, ARGP_HELP_SHORT_USAGE | ARGP_HELP_PRE_DOC, (char *)command->name);
    free(parser.rows);

    for (int row = 0; row < parser.count; row++) {
        const yoke_option *option = option_at(&parser, row);
        if (row == 0 || !option->name)
            putchar('\n');
        if (option->name)
            print_option(option);
        else
            print_wrapped(option->help, 0, 1);
    }
    if (command->example)
        printf("\nExamples:\n%s", command->example);
    printf("\nExit status: 0 done, 1 the run or its check failed, 2 bad usage or input.\n");
    return YOKE_OK;
}
