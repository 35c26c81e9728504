/* What the plan, the graph and the kernels share. This file is C, CUDA and OpenCL C at once. */
#ifndef GREEN_TASK_H
#define GREEN_TASK_H

#include <yoke/shape.h>

enum { GREEN_VALUES, GREEN_CENSUS, GREEN_SOURCES, GREEN_OBSERVERS, GREEN_RULES, GREEN_MODES, GREEN_TILES };
enum { GREEN_EWALD, GREEN_KUMMER, GREEN_MODAL, GREEN_METHODS };
enum { GREEN_GROUP_THREADS = 256, GREEN_MOST_GROUP_PAIRS = 4096 };

/* A task counts its pairs by method, and then these. */
enum { GREEN_TERMS = GREEN_METHODS, GREEN_COINCIDENT, GREEN_INVALID, GREEN_COUNTS };

/* Pairs fall into classes by |z - zs|, eight to an octave: the leading bits of that double. */
enum { GREEN_CLASSES = 256, GREEN_CLASS_SHIFT = 49 };

/* How a class of pairs is summed. */
struct green_rule {
    double limit; /* on the squared cut-off of the modes */
    double work;  /* of one pair */
    int32_t method, modes;
    int32_t leader; /* the farthest class that sums the same terms */
    int32_t images; /* of a typical pair */
};

/* The modes up to some cut-off are listed in rows of one m and rising n, so that their sines follow by rotation. */
struct green_mode {
    double cutoff_squared;
    double rate;     /* g if the mode decays, and -|g| if it propagates */
    double weight;   /* 1 / (2 |g|), times the modes' normalisation */
    double gaussian; /* exp(-g^2 / 4 E^2) */
    int32_t n, m;
    int32_t next_row, padding;
};

struct green_args {
    double width, height; /* along x and y */
    double farthest_z;
    double k, split;
    double growth;      /* (k / 2E)^2 */
    double reach;       /* images count while (R E)^2 < reach + lowest_rate |z - zs| */
    double lowest_rate; /* at which G decays along z */
    double work;        /* of this task */
    int64_t class_base;
    int32_t first_mode,
        end_mode;   /* this task's part of the list; the part from 0 also takes the other terms, and counts */
    int32_t orders; /* of the exponential integrals of an image */
    int32_t plates, matrix, by_terms;
    int32_t ewald_quarters; /* Ewald's share of the work */
    int32_t group_pairs;    /* on a device */
};

union green_bits {
    double real;
    int64_t bits;
};

YOKE_INLINE int green_class(int64_t class_base, double dz)
{
    union green_bits distance;
    distance.real = fabs(dz);
    return (int)yoke_max(0, yoke_min((distance.bits >> GREEN_CLASS_SHIFT) - class_base, GREEN_CLASSES - 1));
}

#endif
