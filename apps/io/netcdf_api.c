/* Loads netCDF, and finds the variable that a name means. */
#include "netcdf_api.h"

#include <yoke/library.h>

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

struct netcdf_functions nc;

yoke_status netcdf_load(void)
{
    static bool found;
    if (found)
        return YOKE_OK;
    static const yoke_library wanted = { "netCDF", "install it, or use .npy files", NETCDF_SONAME, NETCDF_LIBDIR,
                                         96 << 20 };
    void *library;
    YOKE_TRY(yoke_library_load(&wanted, &library));
    /* HDF5 would crash at exit over a file that it could not close, as on a full disk. */
    int (*skip_clean_up)(void) = (int (*)(void))dlsym(library, "H5dont_atexit");
    if (skip_clean_up)
        skip_clean_up();
    found = true;
#define NETCDF_FIND(name) found = found && (nc.name = (__typeof__(nc.name))dlsym(library, "nc_" #name));
    NETCDF_FUNCTIONS(NETCDF_FIND)
    return found ? YOKE_OK : YOKE_FAIL(YOKE_FAILED, "cannot load netCDF (%s); %s", dlerror(), wanted.remedy);
}

yoke_status netcdf_local_path(const char *path, char local[PATH_MAX])
{
    struct stat file;
    if (!realpath(path, local) || stat(local, &file) != 0)
        return YOKE_FAIL(YOKE_INVALID, "cannot open %s: %s", path, strerror(errno));
    return S_ISREG(file.st_mode) ? YOKE_OK : YOKE_FAIL(YOKE_INVALID, "%s is not a regular file", path);
}

/* ---- Variables ---- */

bool netcdf_describe(int file, int id, netcdf_variable *variable)
{
    *variable = (netcdf_variable){ .file = file, .id = id };
    bool known = nc.inq_varndims(file, id, &variable->rank) == NC_NOERR && variable->rank <= NETCDF_MAX_RANK &&
                 nc.inq_var(file, id, variable->name, &variable->type, NULL, variable->dimensions,
                            &variable->attribute_count) == NC_NOERR;
    for (int i = 0; known && i < variable->rank; i++)
        known = nc.inq_dim(file, variable->dimensions[i], NULL, &variable->lengths[i]) == NC_NOERR;
    return known;
}

bool netcdf_coordinate(const netcdf_variable *variable, int axis, netcdf_variable *coordinate)
{
    char name[NC_MAX_NAME + 1];
    int id;
    return nc.inq_dim(variable->file, variable->dimensions[axis], name, NULL) == NC_NOERR &&
           nc.inq_varid(variable->file, name, &id) == NC_NOERR && netcdf_describe(variable->file, id, coordinate) &&
           coordinate->rank == 1 && coordinate->dimensions[0] == variable->dimensions[axis];
}

const char *netcdf_text(const netcdf_variable *variable, const char *attribute, char text[NETCDF_TEXT_BYTES])
{
    nc_type type;
    size_t length;
    char *string;
    memset(text, 0, NETCDF_TEXT_BYTES);
    if (nc.inq_att(variable->file, variable->id, attribute, &type, &length) != NC_NOERR)
        return text;
    if (type == NC_CHAR && length < NETCDF_TEXT_BYTES)
        nc.get_att_text(variable->file, variable->id, attribute, text);
    if (type == NC_STRING && length == 1 &&
        nc.get_att_string(variable->file, variable->id, attribute, &string) == NC_NOERR) {
        snprintf(text, NETCDF_TEXT_BYTES, "%s", string ? string : "");
        nc.free_string(1, &string);
    }
    return text;
}

bool netcdf_refers_to(const netcdf_variable *variable, const char *name)
{
    static const char *const links[] = { "coordinates", "bounds", "grid_mapping" };
    char text[NETCDF_TEXT_BYTES], *rest;
    for (size_t i = 0; i < sizeof links / sizeof *links; i++) {
        netcdf_text(variable, links[i], text);
        for (const char *word = strtok_r(text, " :", &rest); word; word = strtok_r(NULL, " :", &rest))
            if (strcmp(word, name) == 0)
                return true;
    }
    return false;
}

/* ---- Choosing one ---- */

static bool is_numeric(const netcdf_variable *variable)
{
    return variable->type != NC_CHAR && variable->type < NC_STRING;
}

/* Whether it is an array of numbers that does not just describe another. */
static bool is_data(const netcdf_variable *variable, int count)
{
    netcdf_variable other;
    if (variable->rank == 0 || !is_numeric(variable) ||
        (netcdf_coordinate(variable, 0, &other) && other.id == variable->id))
        return false;
    for (int id = 0; id < count; id++)
        if (netcdf_describe(variable->file, id, &other) && netcdf_refers_to(&other, variable->name))
            return false;
    return true;
}

static yoke_status choose_variable(const char *path, int file, const char *wanted, netcdf_variable *variable)
{
    int id, count = 0, candidates = 0;
    if (wanted && nc.inq_varid(file, wanted, &id) == NC_NOERR && netcdf_describe(file, id, variable))
        return is_numeric(variable) ? YOKE_OK : YOKE_FAIL(YOKE_INVALID, "%s:%s does not hold numbers", path, wanted);

    char names[400] = "";
    nc.inq_nvars(file, &count);
    for (id = 0; id < count; id++) {
        netcdf_variable next;
        if (!netcdf_describe(file, id, &next) || !is_data(&next, count))
            continue;
        const size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", candidates++ ? ", " : "", next.name);
        *variable = next;
    }
    if (candidates == 0)
        return YOKE_FAIL(YOKE_INVALID, "%s has no array of data in its root group", path);
    if (wanted)
        return YOKE_FAIL(YOKE_INVALID, "%s has no variable \"%s\"; it has %s", path, wanted, names);
    if (candidates > 1)
        return YOKE_FAIL(YOKE_INVALID, "%s has several variables (%s); choose one as %s:NAME", path, names, path);
    return YOKE_OK;
}

static bool starts_with_time(const netcdf_variable *variable)
{
    char text[NETCDF_TEXT_BYTES] = "";
    netcdf_variable coordinate;
    if (variable->rank < 2)
        return false;
    nc.inq_dim(variable->file, variable->dimensions[0], text, NULL);
    return variable->rank > YOKE_VOLUME_AXES || strcasecmp(text, "time") == 0 || strcasecmp(text, "t") == 0 ||
           (netcdf_coordinate(variable, 0, &coordinate) && strstr(netcdf_text(&coordinate, "units", text), " since "));
}

static yoke_status choose_record(const char *path, const char *wanted, netcdf_variable *variable)
{
    variable->first_axis = wanted || starts_with_time(variable);
    const int axes = variable->rank - variable->first_axis;
    if (axes < 1 || axes > YOKE_VOLUME_AXES)
        return YOKE_FAIL(YOKE_INVALID, "%s:%s has %d axes besides time; 1 to 3 are read", path, variable->name,
                         axes < 0 ? 0 : axes);
    if (!variable->first_axis)
        return YOKE_OK;

    const long long records = (long long)variable->lengths[0];
    char *end = NULL;
    const long long record = wanted ? strtoll(wanted, &end, 10) : 0;
    if (wanted ? end == wanted || *end || record >= records || record < -records : records != 1)
        return YOKE_FAIL(YOKE_INVALID, "%s:%s has %lld records; choose one, as in %s:%s:0, or :-1 for the last", path,
                         variable->name, records, path, variable->name);
    variable->record = (size_t)(record < 0 ? record + records : record);
    return YOKE_OK;
}

/* The library reads zeros beyond the end of a file in a classic format. */
static yoke_status refuse_truncated(const char *path, int file)
{
    int format = 0, count = 0;
    struct stat status;
    nc.inq_format(file, &format);
    if (format == NC_FORMAT_NETCDF4 || format == NC_FORMAT_NETCDF4_CLASSIC || stat(path, &status) != 0)
        return YOKE_OK;

    double least_bytes = 0;
    nc.inq_nvars(file, &count);
    for (int id = 0; id < count; id++) {
        netcdf_variable variable;
        size_t value_bytes;
        if (!netcdf_describe(file, id, &variable) || nc.inq_type(file, variable.type, NULL, &value_bytes) != NC_NOERR)
            continue;
        double bytes = (double)value_bytes;
        for (int i = 0; i < variable.rank; i++)
            bytes *= (double)variable.lengths[i];
        least_bytes += bytes;
    }
    return least_bytes < (double)status.st_size ? YOKE_OK : YOKE_FAIL(YOKE_INVALID, "%s is cut short", path);
}

/* Cuts up to two suffixes from `path` until it names a file, so that a file's own name may hold colons. */
static void split_name(char *path, const char **variable, const char **record)
{
    *variable = *record = NULL;
    for (char *colon; !*record && access(path, F_OK) != 0 && (colon = strrchr(path, ':')) && !strchr(colon, '/');) {
        *colon = '\0';
        *record = *variable;
        *variable = colon + 1;
    }
}

yoke_status netcdf_open(const char *name, netcdf_variable *variable)
{
    char path[PATH_MAX], local[PATH_MAX];
    const char *wanted, *record;
    int file;
    snprintf(path, sizeof path, "%s", name);
    split_name(path, &wanted, &record);
    YOKE_TRY(netcdf_local_path(path, local));
    YOKE_TRY(netcdf_load());
    const int code = nc.open(local, NC_NOWRITE, &file);
    if (code != NC_NOERR)
        return YOKE_FAIL(YOKE_INVALID, "cannot read %s (%s); give a netCDF or .npy file", path, nc.strerror(code));

    yoke_status status = refuse_truncated(path, file);
    if (status == YOKE_OK)
        status = choose_variable(path, file, wanted, variable);
    if (status == YOKE_OK)
        status = choose_record(path, record, variable);
    if (status != YOKE_OK)
        nc.close(file);
    return status;
}
