/* What the measured points of a tuning file say about work of another size. */
#include "frame.h"

#include <math.h>

/* Whether devices or more cores pay is known only for work within this factor of what was measured. */
enum { REACH = 4 };

struct node {
    int cores, gpus;
    double start_s; /* of a GPU */
};

static double geometric_mean(double low, double high, double share)
{
    return low == high ? low : low * pow(high / low, share);
}

/* A time is a fixed cost and a cost per unit of work, so it follows the line through two points. */
static double time_on_line(const cli_point *low, const cli_point *high, double work)
{
    return low->compute_s + (high->compute_s - low->compute_s) * ((work - low->work) / (high->work - low->work));
}

static cli_point scaled(const cli_point *measured, double work)
{
    cli_point point = *measured;
    point.compute_s *= work / measured->work;
    return point;
}

/* Numbers that suit teams say nothing about single cores, so one of the points holds. Nor is it known where between
 * them a departure stops beating the default, which therefore keeps the middle. */
static cli_point either(const cli_point *low, const cli_point *high, double share)
{
    const double border = cli_point_departs(low) == cli_point_departs(high) ? 1 / 2.0
                          : cli_point_departs(low)                          ? 1 / 3.0
                                                                            : 2 / 3.0;
    return share < border ? *low : *high;
}

static cli_point blend(const cli_point *low, const cli_point *high, double share, int all_cores)
{
    cli_point point = share < 0.5 ? *low : *high;
    for (yoke_parameter i = 0; i <= YOKE_CORES; i++) {
        const double fallback = i == YOKE_CORES ? all_cores : 1;
        if (low->value[i] > 0 || high->value[i] > 0)
            point.value[i] = geometric_mean(low->value[i] > 0 ? low->value[i] : fallback,
                                            high->value[i] > 0 ? high->value[i] : fallback, share);
    }
    point.value[YOKE_TEAM] = fmax(low->value[YOKE_TEAM], high->value[YOKE_TEAM]);
    point.value[YOKE_CORES] = point.team * round(point.value[YOKE_CORES] / point.team);
    return point;
}

/* One of the points ran on a GPU and the other did not. */
static cli_point sooner(const cli_point *gpu, const cli_point *cores, double work, double start_s)
{
    cli_point with = scaled(gpu, work), without = scaled(cores, work);
    with.value[YOKE_DEVICES] = with.value[YOKE_DEVICES] > 0 ? with.value[YOKE_DEVICES] : YOKE_DEVICES_ALL;
    without.value[YOKE_DEVICES] = YOKE_DEVICES_CPU;
    return with.compute_s + start_s < without.compute_s ? with : without;
}

static cli_point between(const cli_point *low, const cli_point *high, double work, const struct node *node)
{
    if (low->on_gpu != high->on_gpu)
        return low->on_gpu ? sooner(low, high, work, node->start_s) : sooner(high, low, work, node->start_s);
    const double share = log(work / low->work) / log(high->work / low->work);
    const bool alike =
        low->team == high->team && (!low->on_gpu || low->value[YOKE_DEVICES] == high->value[YOKE_DEVICES]);
    cli_point point = alike ? blend(low, high, share, node->cores) : either(low, high, share);
    point.compute_s = time_on_line(low, high, work);
    return point;
}

static cli_point below(const cli_point *first, const cli_point *second, double work)
{
    if (first->on_gpu && work * REACH < first->work)
        return (cli_point){ 0 };
    cli_point point = scaled(first, work);
    if (second->work > first->work && second->on_gpu == first->on_gpu)
        point.compute_s = fmin(fmax(time_on_line(first, second, work), point.compute_s), first->compute_s);
    return point;
}

static cli_point above(const cli_point *last, double work, int all_cores)
{
    cli_point point = scaled(last, work);
    if (work <= last->work * REACH || point.on_gpu)
        return point;
    point.value[YOKE_DEVICES] = 0;
    if (point.value[YOKE_CORES] > 0 && point.value[YOKE_CORES] < all_cores) {
        point.compute_s *= point.value[YOKE_CORES] / all_cores;
        point.value[YOKE_CORES] = point.value[YOKE_TEAM] = 0;
    }
    return point;
}

/* A job that the cores finish before a GPU is up goes without one. For a longer one, what was measured on the cores
 * alone holds only near a point, where the GPU was tried too. */
static cli_point mind_gpu(cli_point point, bool near, const struct node *node)
{
    if (node->gpus == 0 || point.on_gpu || point.compute_s == 0)
        return point;
    if (!near && point.compute_s > node->start_s)
        return (cli_point){ 0 };
    if (point.compute_s <= node->start_s)
        point.value[YOKE_DEVICES] = YOKE_DEVICES_CPU;
    return point;
}

cli_point cli_tuning_look_up(const cli_tuning_file *file, const char *kind, double work, double start_s)
{
    const json_t *points = json_object_get(json_object_get(file->contents, "kinds"), kind);
    const struct node node = { (int)json_integer_value(json_object_get(file->stamp, "cores")),
                               (int)json_integer_value(json_object_get(file->stamp, "gpus")), start_s };
    cli_point low, high;
    if (!cli_point_read(json_array_get(points, 0), &low))
        return (cli_point){ 0 };
    for (size_t i = 1; cli_point_read(json_array_get(points, i), &high); i++) {
        if (work < high.work)
            return mind_gpu(work < low.work ? below(&low, &high, work) : between(&low, &high, work, &node), true,
                            &node);
        low = high;
    }
    return mind_gpu(work < low.work ? below(&low, &low, work) : above(&low, work, node.cores), work <= low.work * REACH,
                    &node);
}
