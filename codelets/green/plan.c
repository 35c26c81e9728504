/* Chooses Ewald's split, and the method and the number of terms for each distance. */
#include "plan.h"

#include <float.h>
#include <inttypes.h>

static const long double pi = 3.14159265358979323846264338327950288L;

/* The work of each part of a pair, in proportion to its time in the host kernel. */
enum {
    PAIR_WORK = 130,
    ROW_WORK = 10,
    DECAY_WORK = 20,
    WAVE_WORK = 26,
    EWALD_DECAY_WORK = 50,
    EWALD_WAVE_WORK = 130,
    IMAGE_WORK = 130,
    POLYLOGARITHM_WORK = 700,
};

/* ---- Modes ---- */

static long double exact_cutoff_squared(const struct green_args *args, int64_t m, int64_t n)
{
    const long double across = args->plates ? 0 : pi * m / args->width, up = pi * n / args->height;
    return across * across + up * up;
}

static double cutoff_squared(const struct green_args *args, int64_t m, int64_t n)
{
    return (double)exact_cutoff_squared(args, m, n);
}

/* The modes of row m up to a squared cut-off. */
static int64_t row_length(const struct green_args *args, int64_t m, double limit)
{
    if (args->plates && m > 1)
        return 0;
    const double estimate = sqrt(fmax(0, limit - cutoff_squared(args, m, 0))) * args->height / (double)pi;
    if (estimate > 2.0 * YOKE_GREEN_MAX_TERMS)
        return YOKE_GREEN_MAX_TERMS + 1;
    int64_t length = (int64_t)estimate + 1;
    while (length > 0 && cutoff_squared(args, m, length) > limit)
        length--;
    return length;
}

/* All the modes up to a squared cut-off, or one more than the most allowed. */
static int32_t count_modes(const struct green_args *args, double limit)
{
    int64_t count = 0, length = 1;
    for (int64_t m = 1; length > 0 && count <= YOKE_GREEN_MAX_TERMS; m++) {
        length = row_length(args, m, limit);
        count += length;
    }
    return (int32_t)yoke_min(count, YOKE_GREEN_MAX_TERMS + 1);
}

/* The squared cut-off of mode number `count` in sorted order, by bisection on the bits of the double. */
static double limit_for(const struct green_args *args, int64_t count)
{
    union green_bits low = { .real = 0 }, high = { .real = 2 * cutoff_squared(args, 1, count) };
    while (high.bits - low.bits > 1) {
        const union green_bits middle = { .bits = low.bits + (high.bits - low.bits) / 2 };
        *(count_modes(args, middle.real) < count ? &low : &high) = middle;
    }
    return high.real;
}

static struct green_mode make_mode(const struct green_args *args, int32_t m, int32_t n, int32_t next_row)
{
    const long double exact = exact_cutoff_squared(args, m, n);
    const double excess = (double)(exact - (long double)args->k * args->k), rate = sqrt(fabs(excess));
    return (struct green_mode){ .cutoff_squared = (double)exact,
                                .rate = copysign(rate, excess),
                                .weight = (args->plates ? 1 : 2 / args->width) / (args->height * rate),
                                .gaussian = exp(-excess / (4 * args->split * args->split)),
                                .n = n,
                                .m = m,
                                .next_row = next_row };
}

/* Where a fixed number of terms ends among modes of equal cut-off, those of lower m are taken. */
void green_list_modes(const struct green_plan *plan, struct green_rule rule, struct green_mode *modes)
{
    const struct green_args *args = &plan->args;
    const double below = nextafter(rule.limit, 0);
    int64_t ties = rule.modes - count_modes(args, below);

    for (int32_t m = 1, listed = 0; listed < rule.modes; m++) {
        const int64_t certain = row_length(args, m, below);
        const int64_t tied = yoke_min(ties, row_length(args, m, rule.limit) - certain);
        const int32_t next_row = listed + (int32_t)(certain + tied);
        ties -= tied;
        for (int32_t n = 1; listed < next_row; n++)
            modes[listed++] = make_mode(args, m, n, next_row);
    }
}

/* ---- Rules ---- */

double green_class_distance(const struct green_plan *plan, int index)
{
    return index == 0 ? 0 : (union green_bits){ .bits = (plan->args.class_base + index) << GREEN_CLASS_SHIFT }.real;
}

static struct green_rule make_rule(const struct green_plan *plan, int method, double limit)
{
    const struct green_args *args = &plan->args;
    const int32_t modes = plan->problem.terms ? (int32_t)plan->problem.terms : count_modes(args, limit);
    const double waves = (double)yoke_min(modes, plan->propagating_modes), decays = modes - waves;
    double work = args->plates ? PAIR_WORK : 1.3 * PAIR_WORK + ROW_WORK * sqrt(modes * args->width / args->height);

    if (method == GREEN_EWALD)
        work += EWALD_WAVE_WORK * waves + EWALD_DECAY_WORK * decays + IMAGE_WORK * plan->images;
    else
        work += WAVE_WORK * waves + DECAY_WORK * decays;
    if (method == GREEN_KUMMER)
        work += DECAY_WORK * (double)modes + POLYLOGARITHM_WORK;
    const int32_t images = method == GREEN_EWALD ? (int32_t)plan->images : 0;
    return (struct green_rule){ .limit = limit, .work = work, .method = method, .modes = modes, .images = images };
}

/* A mode is left out where it has decayed by the tolerance against the slowest. Close by, the many modes beyond it add
 * up to more than it, which the logarithm allows for. */
static double modal_limit(const struct green_plan *plan, double dz)
{
    const struct green_args *args = &plan->args;
    const double crowding = args->plates ? 0 : log1p(1 / (dz * sqrt(cutoff_squared(args, 1, 1))));
    const double rate = args->lowest_rate + (crowding - log(plan->problem.tolerance)) / dz;
    return rate * rate + args->k * args->k;
}

/* What is left of Kummer's series beyond the cut-off q is under (k / q)^4 / 10. */
static double kummer_limit(const struct green_plan *plan)
{
    const struct green_args *args = &plan->args;
    return cutoff_squared(args, 1, 2) + args->k * args->k * (4 + sqrt(0.1 / plan->problem.tolerance));
}

static double ewald_limit(const struct green_plan *plan)
{
    const struct green_args *args = &plan->args;
    return 4 * args->split * args->split * (args->reach - args->growth) + args->lowest_rate * args->lowest_rate +
           args->k * args->k;
}

static struct green_rule choose_rule(const struct green_plan *plan, int index, struct green_rule ewald)
{
    const yoke_green_problem *problem = &plan->problem;
    const double dz = green_class_distance(plan, index), limit = problem->terms ? ewald.limit : modal_limit(plan, dz);

    if (problem->method == YOKE_GREEN_EWALD)
        return ewald;
    /* Farther off, the plain series is as short as Kummer's, and the closed form's expansion would not converge. */
    if (problem->method == YOKE_GREEN_KUMMER && dz * pi < problem->a)
        return make_rule(plan, GREEN_KUMMER, problem->terms ? limit : fmin(limit, kummer_limit(plan)));
    const struct green_rule modal = make_rule(plan, GREEN_MODAL, limit);
    const bool ewald_is_better = ewald.work < modal.work && ewald.modes <= YOKE_GREEN_MAX_TERMS;
    return problem->method == YOKE_GREEN_AUTOMATIC && ewald_is_better ? ewald : modal;
}

/* From far to near. Once a class takes Ewald's method or is refused, so are all nearer ones. */
static void choose_rules(struct green_plan *plan)
{
    const int64_t terms = plan->problem.terms;
    const struct green_rule ewald =
        make_rule(plan, GREEN_EWALD, terms ? limit_for(&plan->args, terms) : ewald_limit(plan));
    struct green_rule rule = { .method = GREEN_MODAL, .modes = -1 };

    for (int index = GREEN_CLASSES - 1; index >= 0; index--) {
        if (rule.method != GREEN_EWALD && rule.modes <= YOKE_GREEN_MAX_TERMS) {
            const struct green_rule own = choose_rule(plan, index, ewald);
            if (own.method != rule.method || own.modes != rule.modes) {
                rule = own;
                rule.leader = index;
            }
        }
        plan->rules[index] = rule;
    }
}

/* ---- The problem ---- */

static yoke_status check_side(const char *name, double side)
{
    if (!(side >= 1e-50 && side <= 1e50))
        return YOKE_FAIL(YOKE_INVALID, "the side %s is %g; it must be positive, from 1e-50 to 1e50", name, side);
    return YOKE_OK;
}

static yoke_status check_settings(const yoke_green_problem *problem)
{
    const bool guide = problem->geometry == YOKE_GREEN_GUIDE;

    if (!guide && problem->geometry != YOKE_GREEN_PLATES)
        return YOKE_FAIL(YOKE_INVALID, "there is no geometry numbered %d", (int)problem->geometry);
    if ((unsigned)problem->method > YOKE_GREEN_MODAL)
        return YOKE_FAIL(YOKE_INVALID, "there is no method numbered %d", (int)problem->method);
    if (guide && problem->method == YOKE_GREEN_KUMMER)
        return YOKE_FAIL(YOKE_INVALID, "Kummer's method is for plates only; use Ewald's in a guide");
    YOKE_TRY(check_side("a", problem->a));
    if (guide)
        YOKE_TRY(check_side("b", problem->b));
    if (guide && fmax(problem->a / problem->b, problem->b / problem->a) > 1e4)
        return YOKE_FAIL(YOKE_INVALID, "the sides are %g and %g; one may be at most 10000 times the other", problem->a,
                         problem->b);
    if (!(problem->k >= 0 && isfinite(problem->k)))
        return YOKE_FAIL(YOKE_INVALID, "the wavenumber k is %g; it must be finite, and 0 or more", problem->k);
    if (problem->tolerance != 0 && !(problem->tolerance >= 1e-16 && problem->tolerance <= 0.1))
        return YOKE_FAIL(YOKE_INVALID, "the tolerance is %g; it must be from 1e-16 to 0.1", problem->tolerance);
    if (problem->terms < 0 || problem->terms > YOKE_GREEN_MAX_TERMS)
        return YOKE_FAIL(YOKE_INVALID, "the number of terms is %" PRId64 "; it must be from 1 to %d", problem->terms,
                         YOKE_GREEN_MAX_TERMS);
    return YOKE_OK;
}

static yoke_status check_frequency(struct green_plan *plan)
{
    const struct green_args *args = &plan->args;
    const double below = args->k * args->k * (1 - 4 * DBL_EPSILON), above = args->k * args->k * (1 + 4 * DBL_EPSILON);

    plan->propagating_modes = count_modes(args, above);
    if (plan->propagating_modes > YOKE_GREEN_MAX_TERMS)
        return YOKE_FAIL(YOKE_INVALID,
                         "at k = %g more than %d modes propagate; check that k and the sides share a unit", args->k,
                         YOKE_GREEN_MAX_TERMS);
    for (int64_t m = 1, n; (n = row_length(args, m, above)) > 0; m++)
        if (n > row_length(args, m, below))
            return YOKE_FAIL(YOKE_INVALID,
                             "k = %.17g is at the cut-off of mode (%" PRId64 ", %" PRId64
                             "), where G is infinite; move k to either side",
                             args->k, args->plates ? 0 : m, n);
    return YOKE_OK;
}

/* The first choice balances the work of the two sums. Both have terms of exp((k / 2E)^2) times G that cancel, so E
 * rises with k, and likewise with the lowest cut-off in a flat guide. */
static yoke_status choose_split(struct green_plan *plan, double lowest_cutoff)
{
    struct green_args *args = &plan->args;
    const double given = plan->problem.split, area = args->width * args->height;
    const double balanced = args->plates ? 3 / args->height : sqrt(8 / area);
    const double least = fmax(args->k / 6, lowest_cutoff / 10), most = 1e6 * fmax(lowest_cutoff, args->k);

    if (given != 0 && !(given >= least && given <= most))
        return YOKE_FAIL(YOKE_INVALID, "the split is %g; for these sides and k it must be from %g to %g", given, least,
                         most);
    args->split = given != 0 ? given : fmax(balanced, fmax(args->k / 3, lowest_cutoff / 4));
    args->growth = pow(args->k / (2 * args->split), 2);
    args->reach = args->growth - log(plan->problem.tolerance) + 1;
    args->orders = 1;
    double factor = args->growth;
    while (factor > 0.01 * plan->problem.tolerance)
        factor *= args->growth / ++args->orders;

    const double radius = sqrt(args->reach) / args->split;
    const double along_y = 2 * ceil(radius / args->height);
    plan->images = args->plates ? along_y : fmax(4, 0.75 * along_y * 2 * ceil(radius / args->width));
    return YOKE_OK;
}

double green_farthest_z(double height, double k)
{
    const double most = 1e12; /* sides or radians */
    return most * fmin(height, 1 / fabs(k));
}

static yoke_status set_up(const yoke_green_problem *problem, struct green_plan *plan)
{
    const bool plates = problem->geometry == YOKE_GREEN_PLATES;
    struct green_args *args = &plan->args;

    YOKE_TRY(check_settings(problem));
    plan->problem = *problem;
    if (problem->tolerance == 0)
        plan->problem.tolerance = YOKE_GREEN_DEFAULT_TOLERANCE;
    if (problem->method == YOKE_GREEN_AUTOMATIC && (problem->terms || problem->split != 0))
        plan->problem.method = YOKE_GREEN_EWALD;
    *args = (struct green_args){
        .width = problem->a, .height = plates ? problem->a : problem->b, .k = problem->k, .plates = plates
    };
    args->farthest_z = green_farthest_z(args->height, args->k);
    YOKE_TRY(check_frequency(plan));

    /* The classes span 24 octaves below the first mode's length, and 8 above. */
    const double lowest = cutoff_squared(args, 1, 1);
    args->class_base = ((union green_bits){ .real = 0x1p-24 / sqrt(lowest) }.bits) >> GREEN_CLASS_SHIFT;
    args->lowest_rate = sqrt(fmax(0, lowest - args->k * args->k));
    return choose_split(plan, sqrt(lowest));
}

yoke_status green_make_plan(const yoke_green_problem *problem, struct green_plan *plan)
{
    YOKE_TRY(set_up(problem, plan));
    choose_rules(plan);
    return YOKE_OK;
}

yoke_status yoke_green_check(const yoke_green_problem *problem)
{
    struct green_plan plan;
    return set_up(problem, &plan);
}
