/* Paje traces. Each rank records with FxT into a hidden directory inside the trace directory. Rank 0 then receives
 * the recordings, so that the ranks need share no disk, and StarPU merges them.
 *
 * Simulated ranks have one environment, through which StarPU learns of the directory, so they all use rank 0's. */
#include "files.h"
#include "ranks.h"
#include "runtime.h"
#include "simulation.h"

#include <yoke/outcome.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define RECORDING "fxt"

enum { MAX_PATH_BYTES = 900 /* StarPU cuts the recording's path at 1024 */ };

/* What yoke_abandon() removes: the recording under the name that it has before and after MPI starts, and its folder. */
static char unfinished[3][MAX_PATH_BYTES + 64];

void yoke_abandon(void)
{
    unlink(unfinished[0]);
    unlink(unfinished[1]);
    rmdir(unfinished[2]);
}

#ifdef STARPU_USE_FXT

/* Collective in a simulation. */
static char *make_recording_directory(const yoke_runtime *runtime)
{
    const char *parent = runtime->settings.trace_directory;
    char *made = NULL;
    errno = ENAMETOOLONG;
    if ((!SIMULATED || runtime->rank == 0) && strlen(parent) < MAX_PATH_BYTES && directory_make(parent))
        made = directory_make_temporary(parent, ".recording-");
    if (!SIMULATED)
        return made;

    const int cause = errno;
    char path[sizeof *unfinished];
    snprintf(path, sizeof path, "%s", made ? made : "");
    free(made);
    ranks_broadcast(0, path, sizeof path);
    errno = cause;
    return *path ? strdup(path) : NULL;
}

#endif

yoke_status trace_open(yoke_runtime *runtime)
{
    const char *directory = runtime->settings.trace_directory;
    if (!directory)
        return YOKE_OK;
#ifdef STARPU_USE_FXT
    if (runtime->rank_count > STARPU_FXT_MAX_FILES)
        return YOKE_FAIL(YOKE_INVALID, "StarPU merges the traces of at most %d ranks", STARPU_FXT_MAX_FILES);
    runtime->raw_trace_directory = make_recording_directory(runtime);
    if (!runtime->raw_trace_directory)
        return YOKE_FAIL(YOKE_INVALID, "%s: cannot write a trace there: %s", directory, strerror(errno));
    for (int i = 0; i < 2; i++)
        snprintf(unfinished[i], sizeof unfinished[i], "%s/" RECORDING "_%d", runtime->raw_trace_directory,
                 i * runtime->rank);
    snprintf(unfinished[2], sizeof unfinished[2], "%s", runtime->raw_trace_directory);
    return YOKE_OK;
#else
    return YOKE_FAIL(YOKE_INVALID,
                     "this StarPU was built without FxT, so it cannot trace; tools/setup builds one that can");
#endif
}

void trace_arm(const yoke_runtime *runtime)
{
    if (!runtime->raw_trace_directory)
        return;
    environment_override("STARPU_FXT_TRACE", "1");
    environment_override("STARPU_FXT_PREFIX", runtime->raw_trace_directory);
    environment_override("STARPU_FXT_SUFFIX", RECORDING);
    environment_override("STARPU_GENERATE_TRACE", "0");
    if (SIMULATED && runtime->rank_count > 16) {
        /* FxT takes twice its buffer of 64 MiB on each rank, and these ranks are all on one machine. */
        char mebibytes[16];
        snprintf(mebibytes, sizeof mebibytes, "%d", 1024 / runtime->rank_count);
        environment_default("STARPU_TRACE_BUFFER_SIZE", mebibytes);
    }
}

#ifdef STARPU_USE_FXT

static char *recording_path(const yoke_runtime *runtime, int rank)
{
    return path_format("%s/" RECORDING "_%d", runtime->raw_trace_directory, rank);
}

static yoke_status failure(const yoke_runtime *runtime)
{
    return YOKE_FAIL(YOKE_FAILED, "%s: cannot write the trace: %s", runtime->settings.trace_directory, strerror(errno));
}

/* Collective. */
static yoke_status bring_recording(yoke_runtime *runtime, int rank)
{
    char *path = recording_path(runtime, rank);
    size_t bytes = 0;
    char *contents = runtime->rank == rank ? file_read(path, SIZE_MAX, &bytes) : NULL;
    ranks_broadcast(rank, &bytes, sizeof bytes);
    if (runtime->rank == 0)
        contents = malloc(bytes + 1);
    const bool involved = runtime->rank == 0 || runtime->rank == rank;
    yoke_status status = yoke_agree(runtime, involved && !contents ? failure(runtime) : YOKE_OK);
    if (status == YOKE_OK && involved) {
        ranks_copy(rank, 0, contents, bytes);
        if (runtime->rank == 0 && !file_replace(path, contents, bytes))
            status = failure(runtime);
    }
    free(contents);
    free(path);
    return yoke_agree(runtime, status);
}

/* StarPU and FxT do not check their writes, and a cut recording makes StarPU abort. */
static bool has_room(const char *directory)
{
    struct statvfs disk;
    const bool full = statvfs(directory, &disk) == 0 && disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < 1 << 16;
    errno = ENOSPC;
    return !full;
}

/* A file as large as ulimit -f allows has been cut there. */
static bool is_uncut(const char *path)
{
    struct stat file;
    if (!path || stat(path, &file) != 0)
        return false;
    errno = EFBIG;
    return (double)file.st_size < file_limit_bytes();
}

static bool recordings_are_uncut(const yoke_runtime *runtime)
{
    bool uncut = true;
    for (int rank = 0; uncut && rank < runtime->rank_count; rank++) {
        char *path = recording_path(runtime, rank);
        uncut = is_uncut(path);
        free(path);
    }
    return uncut;
}

static void convert(const yoke_runtime *runtime, struct starpu_fxt_options *options, const char *paje_path)
{
    *options = (struct starpu_fxt_options){ .out_paje_path = (char *)paje_path,
                                            .tasks_path = (char *)"/dev/null", /* evictions go there unchecked */
                                            .per_task_colour = 1,
                                            .no_counter = 1,
                                            .no_flops = 1,
                                            .no_events = 1,
                                            .no_acquire = 1,
                                            .ninputfiles = runtime->rank_count };
    for (int rank = 0; rank < runtime->rank_count; rank++)
        options->filenames[rank] = recording_path(runtime, rank);
    starpu_fxt_generate_trace(options);
    for (int rank = 0; rank < runtime->rank_count; rank++)
        free(options->filenames[rank]);
}

/* Adds an empty container, whose name viewers show beside those of the ranks. */
static bool mark_as_simulated(const char *paje_path)
{
    const char *platform = yoke_simulated_platform();
    FILE *file = fopen(paje_path, "a");
    if (!file)
        return false;
    /* Paje has no way to put a quotation mark or a line break in a name. */
    const int length = (int)strcspn(platform, "\"\r\n");
    fprintf(file, "7\t0.0\tsimulated\tP\tMPIroot\t\"simulated on %.*s\"\n", length, platform);
    return fclose(file) == 0;
}

static yoke_status merge(const yoke_runtime *runtime)
{
    const char *raw = runtime->raw_trace_directory;
    char *merged = path_format("%s/paje.trace", raw);
    char *destination = path_format("%s/paje.trace", runtime->settings.trace_directory);
    struct starpu_fxt_options *options = malloc(sizeof *options);
    bool written = merged && destination && options && has_room(raw) && recordings_are_uncut(runtime);
    if (written) {
        convert(runtime, options, merged);
        written = (!SIMULATED || mark_as_simulated(merged)) && has_room(raw) && is_uncut(merged) &&
                  rename(merged, destination) == 0;
    }
    const yoke_status status = written ? YOKE_OK : failure(runtime);
    free(options);
    free(destination);
    free(merged);
    return status;
}

static yoke_status write_trace(yoke_runtime *runtime)
{
    if (SIMULATED)
        YOKE_TRY(yoke_agree(runtime, YOKE_OK)); /* by then every recording is complete */
    for (int rank = 1; !SIMULATED && rank < runtime->rank_count; rank++)
        YOKE_TRY(bring_recording(runtime, rank));
    return yoke_agree(runtime, runtime->rank == 0 ? merge(runtime) : YOKE_OK);
}

#endif

yoke_status trace_close(yoke_runtime *runtime, bool recorded)
{
    yoke_status status = YOKE_OK;
#ifdef STARPU_USE_FXT
    if (runtime->raw_trace_directory && recorded)
        status = write_trace(runtime);
#else
    (void)recorded;
#endif
    if (!SIMULATED || runtime->rank == 0)
        directory_remove(runtime->raw_trace_directory);
    free(runtime->raw_trace_directory);
    return status;
}
