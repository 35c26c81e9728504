#include "cap.h"
#include "simulation.h"

#include <fcntl.h>
#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* Mostly for the records of the tasks that are outstanding. */
static const double reserve_bytes = 64 * MEBIBYTE;

static _Atomic double promised_bytes;

static const struct cap {
    int resource;
    const char *command;
    int column; /* of /proc/self/statm, which counts the pages in use */
} caps[] = { { RLIMIT_AS, "ulimit -v", 0 }, { RLIMIT_DATA, "ulimit -d", 5 } };

/* A simulation's bulk data take addresses but no memory, so it is left to find its own limits. */
static double limit_bytes(const struct cap *cap)
{
    struct rlimit limit;
    const bool set = !SIMULATED && getrlimit(cap->resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    return set ? (double)limit.rlim_cur : INFINITY;
}

/* It allocates nothing, since there may be nothing left. */
static double used_bytes(const struct cap *cap)
{
    char line[256] = "", *rest = line;
    const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    const bool known = read(file, line, sizeof line - 1) > 0;
    close(file);
    long long pages = 0;
    for (int column = 0; known && column <= cap->column; column++)
        pages = strtoll(rest, &rest, 10);
    return (double)pages * (double)sysconf(_SC_PAGESIZE);
}

static double room_bytes(const struct cap *cap)
{
    const double limit = limit_bytes(cap);
    return isinf(limit) ? limit : limit - used_bytes(cap) - reserve_bytes - promised_bytes;
}

bool cap_exists(void)
{
    return isfinite(limit_bytes(&caps[0])) || isfinite(limit_bytes(&caps[1]));
}

double cap_room_bytes(void)
{
    return fmin(room_bytes(&caps[0]), room_bytes(&caps[1]));
}

yoke_status cap_check(double bytes, const char *what)
{
    for (const struct cap *cap = caps; cap < caps + sizeof caps / sizeof *caps; cap++) {
        const double lack = bytes - room_bytes(cap);
        if (lack > 0)
            return YOKE_FAIL(YOKE_FAILED, "not enough memory for %s: %s allows %.0f MiB; raise it by at least %.0f MiB",
                             what, cap->command, limit_bytes(cap) / MEBIBYTE, ceil(lack / MEBIBYTE));
    }
    return YOKE_OK;
}

void cap_promise(double bytes)
{
    promised_bytes = bytes;
}

double cap_thread_bytes(int threads)
{
    size_t stack_bytes = 0;
    pthread_attr_t defaults;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(&defaults, &stack_bytes);
    pthread_attr_destroy(&defaults);
    return threads * ((double)stack_bytes + MEBIBYTE);
}

void cap_restrain_malloc(void)
{
    if (isfinite(limit_bytes(&caps[0])))
        mallopt(M_ARENA_MAX, 1);
}
