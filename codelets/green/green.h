/* Scalar Green's functions between parallel plates and in a rectangular guide.
 *
 * (laplacian + k^2) G = -delta, with G = 0 on the walls and the time factor exp(-i omega t). For exp(+j omega t), take
 * the complex conjugate. The walls of the plates are at y = 0 and a, and x is ignored. Those of the guide are at x = 0
 * and a, and at y = 0 and b. Both run along z. Any unit of length will do.
 *
 * On a wall G is exactly 0. Elsewhere, at coincident points, its real part is +infinity and its imaginary part is the
 * finite limit. A point outside the walls or not finite, and a k within rounding of a cut-off, are YOKE_INVALID.
 * The values are then undefined.
 *
 * Accuracy. With D the longer side, the error of a value is within
 *
 *     (tolerance + 1e-14 (1 + k (|z - zs| + D))) (|G| + S),
 *
 * where S, the size of the terms, is 1 between plates, and in a guide 1 over the lesser of the shorter side and the
 * points' distance. The error is thus small against |G| except where G is far below S: near a wall or a node. Below the
 * first cut-off, where G decays along z, the series are cut off relative to that decay. Where k is within a small share
 * d of a cut-off, S grows by 1 / sqrt(d), and the first factor by LDBL_EPSILON / d. The variants agree within it.
 *
 * Ewald's split is E = max(3 / a, k / 3) between plates, and max(sqrt(8 / ab), k / 3, lowest cut-off / 4) in a guide.
 * Its two sums therefore never cancel by more than exp(9 / 4), at any frequency. A split of the caller's own may be as
 * low as k / 6, which costs three digits more. Kummer's method, which is never chosen automatically, adds an error of
 * 1e-15 (k a)^2.
 *
 * Limits. A guide's sides differ by a factor of at most 10000, and |z| is within 1e12 sides and 1e12 / k. Ewald's
 * method takes about 4 times the propagating modes between plates and 15 times in a guide, which YOKE_GREEN_MAX_TERMS
 * bounds.
 */
#ifndef YOKE_GREEN_H
#define YOKE_GREEN_H

#include <yoke/yoke.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { YOKE_GREEN_PLATES, YOKE_GREEN_GUIDE } yoke_green_geometry;

typedef enum {
    YOKE_GREEN_AUTOMATIC, /* for each pair the cheaper of Ewald and modal; Ewald if `terms` or `split` is set */
    YOKE_GREEN_EWALD,     /* a spectral sum over the modes, sorted by cut-off, plus a spatial sum over the images */
    YOKE_GREEN_KUMMER, /* plates only: the modal series less its asymptote to order k^2; modal from |z - zs| near a / 3
                        */
    YOKE_GREEN_MODAL,  /* the plain series, which needs more terms the nearer z - zs is to 0 */
} yoke_green_method;

#define YOKE_GREEN_DEFAULT_TOLERANCE 1e-13

/* A series that would need more terms than this to meet the tolerance is refused. */
enum { YOKE_GREEN_MAX_TERMS = 1 << 22 };

/* Zeros from `method` on are the defaults. */
typedef struct {
    yoke_green_geometry geometry;
    double a, b; /* b is ignored for plates */
    double k;    /* the wavenumber, 0 or more */
    yoke_green_method method;
    double tolerance; /* from 1e-16 to 0.1: what is left out of each series, relative to its leading terms */
    int64_t terms;    /* if set, every pair sums so many modes; Ewald's images still follow the tolerance */
    double split;     /* Ewald's E, an inverse length; refused if so small against k that the sums would cancel */
} yoke_green_problem;

typedef struct {
    double x, y, z;
} yoke_green_point;

/* Laid out like C's double complex and NumPy's complex128. */
typedef struct {
    double re, im;
} yoke_green_value;

typedef struct {
    int64_t terms;                                  /* modes, and a typical number of images, over all pairs */
    int64_t ewald_pairs, kummer_pairs, modal_pairs; /* by the method that they took */
    int64_t coincident_pairs;
    int64_t propagating_modes;
    double split;  /* the E that Ewald's method uses */
    bool by_terms; /* the tasks shared out the terms, as the pairs were few and their series long */
} yoke_green_report;

/* Checks a problem, and a point against a valid problem, as the calls below do. For a caller that can name the place.
 */
yoke_status yoke_green_check(const yoke_green_problem *problem);
yoke_status yoke_green_check_point(const yoke_green_problem *problem, yoke_green_point point);

/* values[i] = G(observers[i], sources[i]). The problem and the counts must be the same on every rank. The points and
 * `values` are used on rank 0 only, and may be NULL elsewhere. Every rank gets the report, unless it passes NULL. The
 * tile setting counts pairs. Collective. */
yoke_status yoke_green_pairs(yoke_runtime *runtime, const yoke_green_problem *problem, int64_t count,
                             const yoke_green_point *sources, const yoke_green_point *observers,
                             yoke_green_value *values, yoke_green_report *report);

/* The same for all pairs: values[i * observer_count + j] = G(observers[j], sources[i]). */
yoke_status yoke_green_matrix(yoke_runtime *runtime, const yoke_green_problem *problem, int64_t source_count,
                              const yoke_green_point *sources, int64_t observer_count,
                              const yoke_green_point *observers, yoke_green_value *values, yoke_green_report *report);

/* What the time of either call follows, in operations, from a sample of the pairs: those of a matrix, or else of a list
 * of `observer_count`. 0 for a problem that is refused. It needs no runtime. */
double yoke_green_work(const yoke_green_problem *problem, bool matrix, int64_t source_count,
                       const yoke_green_point *sources, int64_t observer_count, const yoke_green_point *observers);

#ifdef __cplusplus
}
#endif

#endif
