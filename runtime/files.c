#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

char *path_format(const char *format, ...)
{
    char *path;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&path, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : path;
}

locale_t enter_c_locale(void)
{
    static locale_t c_locale;
    if (!c_locale)
        c_locale = newlocale(LC_ALL_MASK, "C", NULL);
    return uselocale(c_locale);
}

char *file_read(const char *path, size_t limit, size_t *bytes)
{
    struct stat status;
    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *contents = NULL;
    if (fstat(fileno(file), &status) == 0 && (size_t)status.st_size <= limit) /* it may have been replaced since */
        contents = malloc(status.st_size + 1);
    if (contents) {
        *bytes = fread(contents, 1, status.st_size, file);
        contents[*bytes] = 0;
    }
    fclose(file);
    return contents;
}

static bool make_parent(const char *path)
{
    char *copy = strdup(path);
    const bool made = copy && directory_make(dirname(copy));
    free(copy);
    return made;
}

bool directory_make(const char *path)
{
    if (!path || !*path)
        return false;
    struct stat status;
    if (stat(path, &status) == 0) {
        errno = ENOTDIR;
        return S_ISDIR(status.st_mode);
    }
    return errno == ENOENT && make_parent(path) && (mkdir(path, 0777) == 0 || errno == EEXIST);
}

bool file_replace(const char *path, const void *contents, size_t bytes)
{
    if (!path || !make_parent(path))
        return false;
    char *temporary = path_format("%s~XXXXXX", path);
    const int descriptor = temporary ? mkostemp(temporary, O_CLOEXEC) : -1;
    FILE *file = descriptor >= 0 ? fdopen(descriptor, "w") : NULL;
    bool written = file && fchmod(descriptor, 0644) == 0 && fwrite(contents, 1, bytes, file) == bytes;
    written = file && fclose(file) == 0 && written && rename(temporary, path) == 0;
    if (!written && descriptor >= 0)
        unlink(temporary);
    free(temporary);
    return written;
}

double file_limit_bytes(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? (double)limit.rlim_cur : INFINITY;
}

char *directory_make_temporary(const char *parent, const char *prefix)
{
    char *path = parent ? path_format("%s/%sXXXXXX", parent, prefix) : NULL;
    if (path && mkdtemp(path))
        return path;
    free(path);
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void directory_remove(const char *path)
{
    if (path)
        nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
