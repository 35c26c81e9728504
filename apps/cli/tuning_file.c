/* The tuning file of docs/tuning.md: where it is, and whether it holds here. */
#include "frame.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <yoke/time_model.h>

enum { LARGEST_FILE_BYTES = 1 << 20 };

const char *const cli_parameter_names[YOKE_PARAMETERS] = {
    [YOKE_TILE_FACTOR] = "tile_factor",
    [YOKE_FUSE_FACTOR] = "fuse_factor",
    [YOKE_CORES] = "cores",
    [YOKE_TEAM] = "team",
    [YOKE_STREAMS] = "streams",
    [YOKE_DEVICES] = "devices",
};

/* ---- The place and the stamp ---- */

static char *path_of(const char *program, const yoke_stamp *stamp)
{
    const char *folder = getenv("YOKE_TUNING");
    const bool named = folder && *folder;
    if (named ? strcasecmp(folder, "off") == 0 : !stamp->model_directory)
        return NULL;

    char words[4 * YOKE_NAME_BYTES], hardware[sizeof words];
    snprintf(words, sizeof words, "%s %s %dc %dg %s", stamp->processor, stamp->isa, stamp->cores, stamp->gpus,
             stamp->gpu);
    int length = 0;
    for (const char *c = words; *c; c++) {
        if (!isascii(*c) || !isalnum(*c))
            continue;
        if (length > 0 && !(isascii(c[-1]) && isalnum(c[-1])))
            hardware[length++] = '-';
        hardware[length++] = *c;
    }
    char *path;
    const int written = asprintf(&path, "%s%s/%s.%.*s.json", named ? folder : stamp->model_directory,
                                 named ? "" : "/tuning", program, length, hardware);
    return written < 0 ? NULL : path;
}

cli_tuning_file cli_tuning_locate(const yoke_command *command, const yoke_runtime *runtime)
{
    const yoke_stamp stamp = yoke_stamp_of(runtime, (const void *)command->compute);
    return (cli_tuning_file){
        .path = path_of(command->name, &stamp),
        .stamp =
            json_pack("{so ss si si so ss}", "processor", yoke_json_text(stamp.processor), "isa", stamp.isa, "cores",
                      stamp.cores, "gpus", stamp.gpus, "gpu", yoke_json_text(stamp.gpu), "kernels", stamp.kernels),
    };
}

void cli_tuning_free(cli_tuning_file *file)
{
    free(file->path);
    json_decref(file->stamp);
    json_decref(file->contents);
}

/* ---- Reading ---- */

static bool read_parameter(const json_t *json, yoke_parameter parameter, double *value)
{
    if (parameter == YOKE_DEVICES) {
        for (yoke_device_set set = 0; json_is_string(json) && set < YOKE_DEVICE_SETS; set++)
            if (strcmp(json_string_value(json), yoke_device_set_name(set)) == 0) {
                *value = set;
                return true;
            }
        return false;
    }
    *value = json_number_value(json);
    if (parameter == YOKE_TILE_FACTOR || parameter == YOKE_FUSE_FACTOR)
        return *value >= 1.0 / YOKE_LARGEST_FACTOR && *value <= YOKE_LARGEST_FACTOR;
    return *value >= 1 && *value == floor(*value);
}

bool cli_point_departs(const cli_point *point)
{
    bool any = false;
    for (yoke_parameter i = 0; i <= YOKE_TEAM; i++)
        any |= point->value[i] > 0;
    return any;
}

/* Products and ratios of a few such figures stay finite. */
static bool is_plausible(double figure)
{
    return figure >= 1e-30 && figure <= 1e30;
}

bool cli_point_read(const json_t *json, cli_point *point)
{
    *point = (cli_point){ .work = json_number_value(json_object_get(json, "work")),
                          .compute_s = json_number_value(json_object_get(json, "compute_s")) };
    for (yoke_parameter i = 0; i < YOKE_PARAMETERS; i++) {
        const json_t *value = json_object_get(json, cli_parameter_names[i]);
        if (value && !read_parameter(value, i, &point->value[i]))
            return false;
    }
    const json_t *defaults = json_object_get(json, "defaults");
    const double devices = point->value[YOKE_DEVICES];
    point->team = fmax(1, cli_point_departs(point) ? point->value[YOKE_TEAM]
                                                   : json_number_value(json_object_get(defaults, "team")));
    point->on_gpu = devices > 0 ? devices > YOKE_DEVICES_CPU : json_is_true(json_object_get(defaults, "gpu"));
    return is_plausible(point->work) && is_plausible(point->compute_s);
}

static bool are_points(const json_t *points)
{
    cli_point point = { 0 };
    for (size_t i = 0; i < json_array_size(points); i++) {
        const double work_before = point.work;
        if (!cli_point_read(json_array_get(points, i), &point) || point.work <= work_before)
            return false;
    }
    return json_is_array(points);
}

/* What is wrong with the contents, or NULL. */
static const char *fault_of(const cli_tuning_file *file, const char *program)
{
    const json_t *stamp = json_object_get(file->contents, "stamp");
    const json_int_t format = json_integer_value(json_object_get(file->contents, "format"));
    const char *owner = json_string_value(json_object_get(file->contents, "program")), *key;
    json_t *kinds = json_object_get(file->contents, "kinds"), *value;
    if (format > CLI_TUNING_FORMAT)
        return "is of a later format";
    if (format < 1 || !owner || !json_is_object(stamp) || !json_is_object(kinds))
        return "is damaged";
    if (strcmp(owner, program) != 0)
        return "is another program's";
    json_object_foreach(file->stamp, key,
                        value) if (!json_equal(value, json_object_get(stamp, key))) return strcmp(key, "kernels") == 0
        ? "was measured with another build"
        : "was measured on other hardware";
    json_object_foreach(kinds, key, value) if (!are_points(value)) return "is damaged";
    json_object_foreach(json_object_get(file->contents, "constants"), key,
                        value) if (!json_is_number(value) || json_number_value(value) < 0) return "is damaged";
    return NULL;
}

void cli_tuning_read(const yoke_command *command, const yoke_runtime *runtime, cli_tuning_file *file)
{
    struct stat status;
    if (!file->path || stat(file->path, &status) != 0)
        return;
    if (S_ISREG(status.st_mode) && status.st_size <= LARGEST_FILE_BYTES)
        file->contents = json_load_file(file->path, 0, NULL);
    const char *fault = file->contents ? fault_of(file, command->name) : "is damaged or unreadable";
    if (!fault)
        return;
    yoke_note(runtime, "%s %s, so the defaults hold; yoke-tune replaces it", file->path, fault);
    json_decref(file->contents);
    file->contents = NULL;
}

void cli_tuning_set_machine(const cli_tuning_file *file, yoke_runtime *runtime)
{
    const json_t *constants = json_object_get(file->contents, "constants");
    yoke_machine machine = *yoke_machine_of(runtime);
    const char *name;
    double *value;
    for (int i = 0; (name = yoke_machine_constant(&machine, i, &value)); i++)
        if (json_object_get(constants, name))
            *value = json_number_value(json_object_get(constants, name));
    yoke_machine_set(runtime, &machine);
}
