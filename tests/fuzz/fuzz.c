/* Feeds libFuzzer's inputs to one reader: fuzz LIBFUZZER-OPTION... -ignore_remaining_args=1 READER ARGUMENT...
 *
 * A reader is a program, which runs up to the end of its `read` step, or one of the functions below. Each input becomes
 * the file whose name starts with "input", or the argument TEXT. */
#include "../../apps/cli/frame.h"
#include "../../apps/io/axes.h"
#include "../../apps/io/image.h"
#include "../../apps/io/life_rule.h"
#include "../../apps/io/number.h"
#include "../../runtime/history.h"

#include <ctype.h>
#include <fcntl.h>
#include <math.h>
#include <sanitizer/asan_interface.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

/* The readers are told of so little memory that one which takes no notice meets libFuzzer's limit. */
enum { MEMORY_BYTES = 32 << 20, INPUT_BYTES = 1 << 16 };

static struct {
    yoke_status (*read)(void);
    yoke_runtime *runtime;
    yoke_command command;
    cli_request request;
    char *path; /* NULL if the input is an argument */
    int file;
    _Alignas(8) char text[INPUT_BYTES];
    long accepted;
    uint8_t good[INPUT_BYTES]; /* the latest input that was accepted */
    size_t good_bytes;
} target;

static void require(bool truth, const char *what)
{
    if (truth)
        return;
    fprintf(stderr, "fuzz: expected %s; the last message is \"%s\"\n", what, yoke_error_message());
    abort();
}

/* ---- What local.mk puts in the place of the real calls ---- */

int64_t fuzz_available_bytes(const yoke_runtime *runtime)
{
    (void)runtime;
    return MEMORY_BYTES;
}

long fuzz_sysconf(int name)
{
    return name == _SC_PAGESIZE ? getpagesize() : name == _SC_PHYS_PAGES ? MEMORY_BYTES / getpagesize() : 1;
}

int yoke_main(const yoke_command *command, int argc, char **argv)
{
    target.command = *command;
    return (int)cli_parse(&target.command, argc, argv, &target.request);
}

/* ---- Readers ---- */

static yoke_status read_as_program(void)
{
    struct sigaction interrupt; /* a program may catch it */
    sigaction(SIGINT, NULL, &interrupt);
    cli_case subject = { .run = { .runtime = target.runtime,
                                  .plan = &target.request.plan,
                                  .state = calloc(1, target.command.state_bytes) },
                         .command = &target.command,
                         .file = &(cli_tuning_file){ 0 } };
    const yoke_status status = target.command.read(&subject.run);
    target.command.release(&subject.run);
    free(subject.run.state);
    sigaction(SIGINT, &interrupt, NULL);
    return status;
}

/* yoke-isodata leaves the pixels to its tasks. */
static yoke_status read_image(void)
{
    yoke_image_file file;
    yoke_status status = yoke_image_open(target.path, &(yoke_image_choice){ .band_axis = YOKE_BANDS_LAST }, &file);
    if (status == YOKE_OK) {
        const size_t count = (size_t)(file.shape.rows * file.shape.columns);
        void *pixels = malloc(count * (size_t)file.shape.bands * yoke_pixel_bytes(file.shape.type));
        uint8_t *valid = memset(malloc(count), 1, count);
        status = yoke_image_read(&file, 0, file.shape.rows, pixels, valid);
        free(pixels);
        free(valid);
    }
    yoke_image_close(&file);
    return status;
}

static yoke_status read_number(void)
{
    double value, again;
    char *end, written[YOKE_NUMBER_BYTES];
    if (!yoke_parse_number(target.text, strchr(target.text, '\0'), &value))
        return YOKE_FAIL(YOKE_INVALID, "no number");
    const double plain = strtod(target.text, &end);
    require(*end || plain == value, "the value that strtod() gives");
    require(yoke_parse_number(written, yoke_format_number(written, value), &again) && again == value, "a round trip");
    return YOKE_OK;
}

static yoke_status read_values(void)
{
    const yoke_volume volume = { .dimensions = 3, .size = { 4, 5, 6 } };
    int64_t integers[3];
    double reals[3];
    int place = 0;
    const yoke_option options[] = {
        { "integer", .integer = integers, .unlimited = "never" },
        { "size", "AxBxC", .integer = integers, .min = 1, .max = 1e9, .length = 3, .separator = 'x' },
        { "list", "A,B,C", .real = reals, YOKE_POSITIVE, .length = 3, .given = &place },
        { "bytes", .bytes = integers },
        { "choice", "torus|dead", .choice = &place },
    };
    int taken = 0;
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        taken += cli_set_option(&options[i], target.text) == YOKE_OK;
    taken += yoke_axes_edges(target.text, "open", volume.dimensions, integers) == YOKE_OK;
    taken += yoke_slice_parse(target.text, &volume, &(yoke_slice){ 0 }) == YOKE_OK;
    taken += yoke_universe_parse(target.text, &(yoke_universe){ 0 }) == YOKE_OK;
    return taken ? YOKE_OK : YOKE_INVALID;
}

static yoke_status read_tuning(void)
{
    cli_tuning_file file = { .path = strdup(target.path), .stamp = json_pack("{si}", "cores", 2) };
    cli_tuning_read(&(yoke_command){ .name = "tuned" }, target.runtime, &file);
    cli_tuning_set_machine(&file, target.runtime);
    for (int power = 0; power < 12; power++) {
        const cli_point point = cli_tuning_look_up(&file, "plus", pow(10, power), power % 2);
        for (int i = 0; i < YOKE_PARAMETERS; i++)
            require(point.value[i] >= 0, "no negative or undefined parameter");
        require(point.compute_s >= 0 && isfinite(point.compute_s), "a finite time");
    }
    const yoke_status status = file.contents ? YOKE_OK : YOKE_FAIL(YOKE_INVALID, "damaged");
    cli_tuning_free(&file);
    return status;
}

static yoke_status read_model(void)
{
    static struct history_file file;
    return history_read(target.path, &file) ? YOKE_OK : YOKE_FAIL(YOKE_INVALID, "damaged");
}

typedef int program(int argc, char **argv);
program main_2sls, main_green, main_isodata, main_krige, main_life, main_mcsolve, main_meta, main_mpdata, main_qmc;

static const struct {
    const char *name;
    yoke_status (*read)(void);
    program *start;
} readers[] = {
    { "2sls", read_as_program, main_2sls },
    { "green", read_as_program, main_green },
    { "isodata", read_as_program, main_isodata },
    { "krige", read_as_program, main_krige },
    { "life", read_as_program, main_life },
    { "mcsolve", read_as_program, main_mcsolve },
    { "meta", read_as_program, main_meta },
    { "mpdata", read_as_program, main_mpdata },
    { "qmc", read_as_program, main_qmc },
    { "image", read_image, NULL },
    { "model", read_model, NULL },
    { "number", read_number, NULL },
    { "tuning", read_tuning, NULL },
    { "values", read_values, NULL },
};

/* ---- Inputs ---- */

/* No changed part of a snapshot would get past its checksum. The layout is that of docs/files.md. */
static void mend_snapshot(char *bytes, size_t count)
{
    enum { HEADER = 32, LENGTH = 16, CHECKSUM = 24 };
    for (uint64_t at = HEADER, length; at + HEADER <= count; at += HEADER + length) {
        memcpy(&length, bytes + at + LENGTH, sizeof length);
        if (length > count - at - HEADER)
            return;
        const uint64_t checksum = crc32_z(0, (const Bytef *)bytes + at + HEADER, length);
        memcpy(bytes + at + CHECKSUM, &checksum, sizeof checksum);
    }
}

static void put_input(const uint8_t *bytes, size_t count)
{
    ASAN_UNPOISON_MEMORY_REGION(target.text, sizeof target.text);
    *(char *)mempcpy(target.text, bytes, count) = '\0';
    ASAN_POISON_MEMORY_REGION(target.text + count + 1, sizeof target.text - count - 1);
    if (strncmp(target.text, "YOKESNAP", 8) == 0)
        mend_snapshot(target.text, count);
    if (target.path)
        require(pwrite(target.file, target.text, count, 0) == (ssize_t)count &&
                    ftruncate(target.file, (off_t)count) == 0,
                "to write the input");
}

/* Puts a number from the edge of some range in the place of the first number from `at` on. */
static size_t replace_number(uint8_t *bytes, size_t count, size_t room, size_t at, unsigned choice)
{
    static const char *const edges[] = {
        "0", "1", "2", "-1", "64", "65537", "2147483647", "4294967297", "9223372036854775807", "1e308", "1e-308", "NA"
    };
    const char *edge = edges[choice % (sizeof edges / sizeof *edges)];
    while (at < count && !isdigit(bytes[at]))
        at++;
    size_t end = at;
    while (end < count && (isdigit(bytes[end]) || bytes[end] == '.'))
        end++;
    const size_t length = strlen(edge), total = count - (end - at) + length;
    if (total > room)
        return count;
    memmove(bytes + at + length, bytes + end, count - end);
    while (*edge)
        bytes[at++] = (uint8_t)*edge++;
    return total;
}

static void print_accepted(void)
{
    fprintf(stderr, "stat::accepted: %ld\n", target.accepted);
}

/* ---- libFuzzer's entries ---- */

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    char **words = *argv, **const end = words + *argc;
    while (words < end && strcmp(*words++, "-ignore_remaining_args=1") != 0)
        continue;
    size_t row = 0;
    while (words < end && row < sizeof readers / sizeof *readers && strcmp(readers[row].name, *words) != 0)
        row++;
    require(words < end && row < sizeof readers / sizeof *readers, "the name of a reader");
    target.read = readers[row].read;

    strcpy(target.text, "1"); /* for the checks of the command line */
    for (char **word = words; word < end; word++)
        if (strcmp(*word, "TEXT") == 0)
            *word = target.text;
        else if (strncmp(*word, "input", 5) == 0)
            target.path = *word;
    target.file = target.path ? open(target.path, O_WRONLY | O_CREAT, 0644) : -1;
    require(!readers[row].start || readers[row].start((int)(end - words), words) == 0, "a valid command line");
    require(yoke_open(NULL, &target.runtime) == YOKE_OK, "a runtime");
    return atexit(print_accepted);
}

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t count, size_t room);

/* Nearly all of the corpus is refused early, so half of the inputs start from one that was accepted. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t count, size_t room, unsigned seed)
{
    if (rand_r(&seed) % 2 && target.good_bytes > 0 && target.good_bytes <= room)
        memcpy(bytes, target.good, count = target.good_bytes);
    if (rand_r(&seed) % 3)
        return LLVMFuzzerMutate(bytes, count, room);
    const size_t at = (size_t)rand_r(&seed) % (count + 1);
    return replace_number(bytes, count, room, at, (unsigned)rand_r(&seed));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count)
{
    if (count >= INPUT_BYTES)
        return 0;
    put_input(bytes, count);
    yoke_set_error_message("%s", "");
    const yoke_status status = target.read();
    const char *message = yoke_error_message();
    if (status == YOKE_OK) {
        target.accepted++;
        memcpy(target.good, bytes, target.good_bytes = count);
    }
    require(status == YOKE_OK || (status == YOKE_INVALID && *message), "a result, or a message about bad input");
    require(status == YOKE_OK || !target.path || !strchr(message, '\n'), "a message of one line");
    return 0;
}
