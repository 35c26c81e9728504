#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40, MAX_ATTEMPTS = 1000, STREAM_BUFFER_BYTES = 1 << 18 };

/* Static, so that a signal handler can find it. */
static char temporary[PATH_MAX];
static atomic_bool pending;

struct target {
    char path[PATH_MAX]; /* after following links */
    int descriptor;      /* the open file that the path names, or -1 */
    bool exists;
    struct stat old;
};

bool yoke_has_extension(const char *path, const char *extension)
{
    const size_t length = strlen(path), tail = strlen(extension);
    return length >= tail && strcasecmp(path + length - tail, extension) == 0;
}

static yoke_status cannot_write(yoke_status status, const char *path)
{
    return YOKE_FAIL(status, "cannot write %s: %s", path, errno == ENOENT ? "no such directory" : strerror(errno));
}

/* Writes `name` as seen from the directory of `path`. */
static bool beside(char result[PATH_MAX], const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');
    const size_t kept = slash && name[0] != '/' ? (size_t)(slash + 1 - path) : 0;
    if (kept + strlen(name) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    memmove(result, path, kept);
    memcpy(result + kept, name, strlen(name) + 1);
    return true;
}

/* Opening /dev/stdout anew would truncate a file that the shell opened for appending, so its descriptor is used. */
static int named_descriptor(const char *path)
{
    for (int descriptor = STDOUT_FILENO; descriptor < 10; descriptor++) {
        char dev[32], proc[32];
        snprintf(dev, sizeof dev, "/dev/fd/%d", descriptor);
        snprintf(proc, sizeof proc, "/proc/self/fd/%d", descriptor);
        if (strcmp(path, dev) == 0 || strcmp(path, proc) == 0)
            return descriptor;
    }
    return -1;
}

/* Follows links by hand, because realpath() refuses one whose target is yet to be made. Sets errno on failure. */
static bool find_target(const char *path, struct target *target)
{
    target->exists = stat(path, &target->old) == 0;
    if ((!target->exists && (errno != ENOENT || !path[0])) || !beside(target->path, "", path))
        return false;
    for (int links = 0; links < MAX_LINKS; links++) {
        char link[PATH_MAX] = "";
        target->descriptor = named_descriptor(target->path);
        if (target->descriptor >= 0 || readlink(target->path, link, sizeof link - 1) < 0)
            break;
        if (!beside(target->path, target->path, link))
            return false;
    }
    errno = EISDIR;
    return !target->exists || !S_ISDIR(target->old.st_mode);
}

static bool is_stream(const struct target *target)
{
    return target->descriptor >= 0 || (target->exists && !S_ISREG(target->old.st_mode));
}

bool yoke_output_is_stream(const char *path)
{
    struct target target;
    return find_target(path, &target) && is_stream(&target);
}

/* A rename would get around a read-only file, so the file's own permissions are checked. */
static yoke_status find_writable_target(const char *path, struct target *target)
{
    if (!find_target(path, target) || (target->exists && target->descriptor < 0 && access(path, W_OK) != 0))
        return cannot_write(YOKE_INVALID, path);
    return YOKE_OK;
}

/* Unlike mkstemp(), open() gives a new file the permissions that the umask allows. */
static int open_new(const char *name, int flags, const struct target *target)
{
    return open(name, flags | O_WRONLY | O_CLOEXEC, target->exists ? S_IRUSR | S_IWUSR : DEFFILEMODE);
}

static bool create_empty(const char *name, const struct target *target)
{
    const int descriptor = open_new(name, O_CREAT | O_EXCL, target);
    return descriptor >= 0 && close(descriptor) == 0;
}

/* The temporary file is a link to `contents`, or empty if that is NULL. */
static yoke_status create_temporary(const char *path, const struct target *target, const char *contents)
{
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        char name[64];
        snprintf(name, sizeof name, ".yoke-%ld-%d.part", (long)getpid(), attempt);
        if (!beside(temporary, target->path, name))
            break;
        if (contents ? linkat(AT_FDCWD, contents, AT_FDCWD, temporary, AT_SYMLINK_FOLLOW) == 0
                     : create_empty(temporary, target)) {
            pending = true;
            return YOKE_OK;
        }
        if (errno != EEXIST)
            break;
    }
    return cannot_write(errno == ENOSPC || errno == EDQUOT ? YOKE_FAILED : YOKE_INVALID, path);
}

void yoke_output_abandon(void)
{
    if (pending)
        unlink(temporary);
    pending = false;
}

yoke_status yoke_output_check(const char *path)
{
    struct target target;
    YOKE_TRY(find_writable_target(path, &target));
    if (!is_stream(&target))
        YOKE_TRY(create_temporary(path, &target, NULL));
    yoke_output_abandon();
    return YOKE_OK;
}

/* GDAL trusts these files over the raster itself, so those of the old raster must go. */
static void replace_side_files(const char *path)
{
    static const char *const suffixes[] = { ".aux.xml", ".ovr", ".msk" };
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        char fresh[PATH_MAX + 16], stale[PATH_MAX + 16];
        snprintf(fresh, sizeof fresh, "%s%s", temporary, suffixes[i]);
        snprintf(stale, sizeof stale, "%s%s", path, suffixes[i]);
        if (rename(fresh, stale) != 0)
            unlink(stale);
    }
}

static yoke_status commit(const char *path, const struct target *target)
{
    if (target->exists) {
        /* Only root may give a file away, and some file systems have no permissions: neither is worth a failure. */
        if (chown(temporary, target->old.st_uid, target->old.st_gid) != 0)
            (void)!chown(temporary, (uid_t)-1, target->old.st_gid);
        chmod(temporary, target->old.st_mode & ACCESSPERMS);
    }
    if (rename(temporary, target->path) != 0)
        return cannot_write(YOKE_FAILED, path);
    pending = false;
    replace_side_files(path);
    if (strcmp(path, target->path) != 0)
        replace_side_files(target->path);
    return YOKE_OK;
}

yoke_status yoke_output_write_by_name(const char *path, yoke_file_writer *writer, const void *content)
{
    struct target target;
    YOKE_TRY(find_writable_target(path, &target));
    if (is_stream(&target))
        return YOKE_FAIL(YOKE_INVALID, "cannot write %s: this format needs a regular file", path);
    YOKE_TRY(create_temporary(path, &target, NULL));
    yoke_status status = writer(temporary, content);
    if (status == YOKE_OK)
        status = commit(path, &target);
    yoke_output_abandon();
    return status;
}

struct job {
    const char *path;
    yoke_writer *writer;
    const void *content;
};

static yoke_status fill_and_close(FILE *stream, const struct job *job)
{
    static char buffer[STREAM_BUFFER_BYTES];
    if (!stream)
        return cannot_write(YOKE_FAILED, job->path);
    setvbuf(stream, buffer, _IOFBF, sizeof buffer);
    const yoke_status status = job->writer(stream, job->content);
    const bool broken = ferror(stream);
    if (fclose(stream) != 0 || broken)
        return cannot_write(YOKE_FAILED, job->path);
    return status;
}

static yoke_status fill_file(const char *name, const void *job)
{
    return fill_and_close(fopen(name, "we"), job);
}

static yoke_status fill_descriptor(int descriptor, const struct job *job)
{
    const int copy = dup(descriptor);
    return fill_and_close(copy < 0 ? NULL : fdopen(copy, "w"), job);
}

/* The file gets a name only once it is whole, so that not even SIGKILL leaves a part of it. Some file systems, such as
 * NFS, have no files without names. */
static yoke_status replace_file(const struct target *target, const struct job *job)
{
    char folder[PATH_MAX], contents[32];
    const int descriptor = beside(folder, target->path, ".") ? open_new(folder, O_TMPFILE, target) : -1;
    snprintf(contents, sizeof contents, "/proc/self/fd/%d", descriptor);
    yoke_status status;
    if (access(contents, F_OK) != 0)
        status = yoke_output_write_by_name(job->path, fill_file, job);
    else if ((status = fill_descriptor(descriptor, job)) == YOKE_OK &&
             (status = create_temporary(job->path, target, contents)) == YOKE_OK)
        status = commit(job->path, target);
    yoke_output_abandon();
    if (descriptor >= 0)
        close(descriptor);
    return status;
}

yoke_status yoke_output_write(const char *path, yoke_writer *writer, const void *content)
{
    const struct job job = { path, writer, content };
    struct target target;
    YOKE_TRY(find_writable_target(path, &target));
    if (!is_stream(&target))
        return replace_file(&target, &job);
    if (target.descriptor < 0)
        return fill_file(path, &job);
    fflush(NULL); /* what was printed earlier comes first */
    return fill_descriptor(target.descriptor, &job);
}
