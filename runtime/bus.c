/* The stored file holds each of StarPU's files followed by a zero byte, and then their CRC. */
#include "bus.h"
#include "files.h"

#include <starpu.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define STAGED_HOST "node"

enum { MAX_BYTES = 1 << 22, MAX_STAGING_PATH = 160 /* StarPU cuts its paths at 256 bytes */ };

enum { PART_KIB = 16 }; /* the most that one of StarPU's files takes for the host, and for each device */

static const char *const parts[] = { "config", "affinity", "latency", "bandwidth", "platform.xml", "platform.v4.xml" };
enum { PART_COUNT = sizeof parts / sizeof *parts };

static char *part_path(const struct bus *bus, int part)
{
    return path_format("%s/bus/" STAGED_HOST ".%s", bus->staging, parts[part]);
}

static char *make_staging(const char *model_directory)
{
    const char *const parents[] = { getenv("TMPDIR"), "/tmp", "/dev/shm", model_directory };
    for (size_t i = 0; i < sizeof parents / sizeof *parents; i++) {
        struct statvfs disk;
        if (!parents[i] || strlen(parents[i]) > MAX_STAGING_PATH || statvfs(parents[i], &disk) != 0 ||
            disk.f_bavail * disk.f_frsize < MAX_BYTES)
            continue;
        char *staging = directory_make_temporary(parents[i], "yoke-");
        if (staging)
            return staging;
    }
    return NULL;
}

static bool is_whole(const char *contents, size_t bytes)
{
    uint32_t checksum;
    if (!contents || bytes < sizeof checksum)
        return false;
    bytes -= sizeof checksum;
    memcpy(&checksum, contents + bytes, sizeof checksum);
    int ends = 0;
    for (size_t i = 0; i < bytes; i++)
        ends += contents[i] == 0;
    return ends == PART_COUNT && checksum == starpu_hash_crc32c_be_n(contents, bytes, 1);
}

static bool unpack(struct bus *bus)
{
    free(bus->contents);
    bus->contents = file_read(bus->stored, MAX_BYTES, &bus->bytes);
    if (!is_whole(bus->contents, bus->bytes))
        return false;
    const char *text = bus->contents;
    for (int part = 0; part < PART_COUNT; part++, text += strlen(text) + 1) {
        char *path = part_path(bus, part);
        file_replace(path, text, strlen(text));
        free(path);
    }
    return true;
}

static void pack(const struct bus *bus)
{
    char *contents = NULL;
    size_t bytes = 0;
    FILE *stream = open_memstream(&contents, &bytes);
    if (!stream)
        return;
    for (int part = 0; part < PART_COUNT; part++) {
        size_t length;
        char *path = part_path(bus, part), *text = file_read(path, MAX_BYTES, &length);
        if (text)
            fwrite(text, 1, length + 1, stream);
        free(text);
        free(path);
    }
    fflush(stream);
    const uint32_t checksum = starpu_hash_crc32c_be_n(contents, bytes, 1);
    fwrite(&checksum, sizeof checksum, 1, stream);
    fclose(stream);
    const bool known = bus->contents && bytes == bus->bytes && memcmp(contents, bus->contents, bytes) == 0;
    if (!known && is_whole(contents, bytes))
        file_replace(bus->stored, contents, bytes);
    free(contents);
}

/* Gives up after a minute, in case the holder has been suspended. */
static int take_lock(const char *stored)
{
    char *path = path_format("%s.lock", stored);
    const int lock = path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666) : -1;
    free(path);
    const double deadline_s = yoke_now_s() + 60;
    while (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK && yoke_now_s() < deadline_s)
        usleep(2000);
    return lock;
}

yoke_status bus_stage(const struct environment *environment, int cuda_devices, int opencl_devices, struct bus *bus)
{
    const int largest_kib = PART_KIB * (1 + cuda_devices + opencl_devices);
    if (file_limit_bytes() < 1024.0 * largest_kib) /* StarPU would abort on reading back what it wrote */
        return YOKE_FAIL(YOKE_FAILED, "ulimit -f leaves no room for temporary files; raise it to %d KiB", largest_kib);
    *bus = (struct bus){ .lock = -1, .staging = make_staging(environment->model_directory) };
    if (!bus->staging)
        return YOKE_FAIL(YOKE_FAILED, "there is no room for temporary files; set TMPDIR to a writable directory");
    if (environment->model_directory) {
        char host[256] = "";
        gethostname(host, sizeof host - 1);
        char *directory = path_format("%s/bus", environment->model_directory);
        if (directory_make(directory))
            bus->stored = path_format("%s/yoke-%s-%dcuda-%dopencl-1.4.%d", directory, host, cuda_devices,
                                      opencl_devices, STARPU_RELEASE_VERSION);
        free(directory);
    }
    if (bus->stored && !unpack(bus)) {
        bus->lock = take_lock(bus->stored);
        unpack(bus);
    }
    environment_override("STARPU_PERF_MODEL_DIR", bus->staging);
    environment_override("STARPU_HOME", bus->staging);
    environment_override("STARPU_HOSTNAME", STAGED_HOST);
    environment_override("STARPU_MPI_HOSTNAMES", "");
    return YOKE_OK;
}

void bus_unstage(struct bus *bus)
{
    if (bus->stored)
        pack(bus);
    if (bus->lock >= 0)
        close(bus->lock);
    directory_remove(bus->staging);
    free(bus->staging);
    free(bus->stored);
    free(bus->contents);
}
