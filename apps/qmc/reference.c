/* --check: the sequences and the integrands straight from their definitions. */
#include "program.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <yoke/shape.h>

/* In coordinates. */
enum { WINDOW = 1 << 14, MOST_REPLAYED = 1 << 28, MOST_TWISTED = 1 << 26, MOST_EVALUATED = 1 << 24 };
enum { WINDOWS = 5, SOBOL_BITS = 52, TWISTER_WORDS = 624, TWISTER_LAG = 397 };

/* ---- The sequences ---- */

static double sobol(const yoke_sobol_direction *row, uint64_t index)
{
    uint64_t numbers[64], sum = 0; /* the direction numbers, as fractions of 2^64 */
    for (int k = 0; k < 64; k++) {
        if (!row || k < row->degree) {
            numbers[k] = (uint64_t)(row ? row->initial[k] : 1) << (63 - k);
        } else {
            numbers[k] = numbers[k - row->degree] ^ numbers[k - row->degree] >> row->degree;
            for (int i = 1; i < row->degree; i++)
                numbers[k] ^= (row->polynomial >> (row->degree - 1 - i) & 1) * numbers[k - i];
        }
        sum ^= ((index ^ index >> 1) >> k & 1) * numbers[k];
    }
    return ldexp((double)(sum >> (64 - SOBOL_BITS)), -SOBOL_BITS);
}

static void list_primes(int count, uint32_t *primes)
{
    uint32_t number = 2;
    for (int found = 0; found < count; number++) {
        bool prime = true;
        for (int i = 0; prime && i < found && primes[i] * primes[i] <= number; i++)
            prime = number % primes[i] != 0;
        if (prime)
            primes[found++] = number;
    }
}

static double radical_inverse(uint64_t base, uint64_t index)
{
    long double sum = 0, weight = 1;
    for (; index; index /= base) {
        weight /= base;
        sum += weight * (index % base);
    }
    return (double)sum;
}

struct twister {
    uint32_t words[TWISTER_WORDS];
    uint64_t drawn; /* words */
};

static void seed_twister(struct twister *twister, uint32_t seed)
{
    twister->drawn = 0;
    for (uint32_t i = 0; i < TWISTER_WORDS; i++) {
        twister->words[i] = seed;
        seed = 1812433253 * (seed ^ seed >> 30) + i + 1;
    }
}

static uint32_t draw(struct twister *twister)
{
    uint32_t *words = twister->words;
    const uint64_t i = twister->drawn++ % TWISTER_WORDS;
    const uint32_t joined = (words[i] & 0x80000000) | (words[(i + 1) % TWISTER_WORDS] & 0x7fffffff);
    uint32_t word = words[i] = words[(i + TWISTER_LAG) % TWISTER_WORDS] ^ joined >> 1 ^ (joined & 1) * 0x9908b0df;
    word ^= word >> 11;
    word ^= word << 7 & 0x9d2c5680;
    word ^= word << 15 & 0xefc60000;
    return word ^ word >> 18;
}

/* Double number `place`, which lies no earlier than the next. */
static double twist(struct twister *twister, uint64_t place)
{
    while (twister->drawn < 2 * place)
        draw(twister);
    const double high = draw(twister) >> 5;
    return ldexp(ldexp(high, 26) + (draw(twister) >> 6), -53);
}

struct plain {
    struct twister twister;
    uint32_t primes[];
};

/* Where the definition is out of reach, a new stream jumps to the point. Indices must rise from call to call. */
static yoke_status expect_point(const struct qmc_job *state, struct plain *plain, uint64_t index, double *point)
{
    const yoke_sequence_spec *spec = &state->spec;
    const uint64_t dimensions = (uint64_t)spec->dimensions;
    if (spec->kind == YOKE_SOBOL && !spec->scrambled && spec->directions) {
        for (uint64_t j = 0; j < dimensions; j++)
            point[j] = sobol(j ? &spec->directions[j - 1] : NULL, index);
    } else if (spec->kind == YOKE_HALTON && !spec->scrambled) {
        for (uint64_t j = 0; j < dimensions; j++)
            point[j] = radical_inverse(plain->primes[j], index);
    } else if (spec->kind == YOKE_MT19937 && spec->seed <= UINT32_MAX && index < MOST_TWISTED / dimensions) {
        for (uint64_t j = 0; j < dimensions; j++)
            point[j] = twist(&plain->twister, index * dimensions + j);
    } else {
        yoke_stream *stream;
        YOKE_TRY(yoke_stream_create(state->sequences[spec->kind], index, 1, &stream));
        yoke_stream_fill(stream, 1, point);
        yoke_stream_free(stream);
    }
    return YOKE_OK;
}

/* Compares points at offsets 0, 1, 3, 7, ... and the last. `points` has room for one more. */
static yoke_status compare_window(const struct qmc_job *state, struct plain *plain, yoke_qmc_range range,
                                  double *points)
{
    const int dimensions = state->spec.dimensions;
    double *expected = points + range.count * dimensions;
    for (int64_t i = 0; i < range.count; i = yoke_max(i + 1, yoke_min(2 * i + 1, range.count - 1))) {
        const uint64_t index = range.first + (uint64_t)i * range.leap;
        YOKE_TRY(expect_point(state, plain, index, expected));
        for (int j = 0; j < dimensions; j++)
            if (!(fabs(points[i * dimensions + j] - expected[j]) <= (state->spec.kind == YOKE_HALTON ? 1e-15 : 0)))
                return YOKE_FAIL(YOKE_FAILED, "check failed: x%d of point %" PRIu64 " is %.17g, not %.17g", j + 1,
                                 index, points[i * dimensions + j], expected[j]);
    }
    return YOKE_OK;
}

yoke_status qmc_check_points(yoke_case *run)
{
    const struct qmc_job *state = run->state;
    const bool leads = yoke_rank(run->runtime) == 0;
    const int64_t count = qmc_options.count, windows = yoke_min(WINDOWS, count);
    const int64_t length = yoke_min(yoke_divide_up(WINDOW, state->spec.dimensions), count / windows);
    const uint64_t leap = (uint64_t)qmc_options.leap;

    struct plain *plain = calloc(1, sizeof *plain + (size_t)state->spec.dimensions * sizeof *plain->primes);
    double *points = malloc((size_t)((length + 1) * state->spec.dimensions) * sizeof *points);
    const bool ready = plain && points;
    if (ready) {
        seed_twister(&plain->twister, (uint32_t)state->spec.seed);
        list_primes(state->spec.kind == YOKE_HALTON ? state->spec.dimensions : 0, plain->primes);
    }
    yoke_status status =
        yoke_agree(run->runtime, ready ? YOKE_OK : YOKE_FAIL(YOKE_FAILED, "not enough memory for --check"));
    for (int64_t i = 0; ready && status == YOKE_OK && i < windows; i++) {
        const int64_t offset = (count - length) * i / yoke_max(1, windows - 1);
        const yoke_qmc_range range = { qmc_options.start + (uint64_t)offset * leap, leap, length };
        status = yoke_qmc_points(run->runtime, state->sequences[state->spec.kind], range, points, NULL);
        if (status == YOKE_OK)
            status = yoke_agree(run->runtime, leads ? compare_window(state, plain, range, points) : YOKE_OK);
    }
    free(plain);
    free(points);
    YOKE_TRY(status);

    const bool whole = run->work <= MOST_REPLAYED;
    if (leads && whole)
        YOKE_TRY(qmc_replay_points(state, NULL, NULL));
    yoke_note(run->runtime, "check passed: sampled points%s", whole ? ", and the checksum of all" : "");
    return YOKE_OK;
}

/* ---- The integrands ---- */

static double factor(yoke_qmc_integrand integrand, int dimensions, double x)
{
    switch (integrand) {
    case YOKE_QMC_F1:
        return x * x * x + 0.75;
    case YOKE_QMC_F2:
        return fabs(4 * x - 2);
    case YOKE_QMC_F3:
        return M_PI_2 * sin(M_PI * fmin(x, 1 - x));
    default:
        return (1 + 1.0 / dimensions) * pow(x, 1.0 / dimensions);
    }
}

static double evaluate(const yoke_qmc_problem *problem, int dimensions, const double *point)
{
    double value = 1;
    if (problem->function)
        problem->function(1, dimensions, point, &value, problem->context);
    for (int j = 0; !problem->function && j < dimensions; j++)
        value *= factor(problem->integrand, dimensions, point[j]);
    return value;
}

/* The mean over the first points of the first replicate, by a plain loop. */
static yoke_status average(struct qmc_job *state, int64_t count, double *mean, double *mean_magnitude)
{
    yoke_stream *stream;
    YOKE_TRY(yoke_stream_create(state->sequences[state->spec.kind], state->problem.first, 1, &stream));
    double *point = malloc((size_t)state->spec.dimensions * sizeof *point);
    const yoke_status status = point ? YOKE_OK : YOKE_FAIL(YOKE_FAILED, "not enough memory for --check");
    long double sum = 0, magnitudes = 0;
    for (int64_t i = 0; point && i < count; i++) {
        yoke_stream_fill(stream, 1, point);
        const double value = evaluate(&state->problem, state->spec.dimensions, point);
        sum += value;
        magnitudes += fabs(value);
    }
    *mean = (double)(sum / count);
    *mean_magnitude = (double)(magnitudes / count);
    free(point);
    yoke_stream_free(stream);
    return status;
}

static yoke_status compare(const char *what, double actual, double expected, double scale)
{
    if (fabs(actual - expected) <= 1e-10 * scale + DBL_MIN)
        return YOKE_OK;
    return YOKE_FAIL(YOKE_FAILED, "check failed: %s is %.17g, not %.17g", what, actual, expected);
}

/* Streams give only the first replicate, so the workers integrate that one alone, for comparison with a plain loop.
 * Then a job of all replicates that ends at the same stage must give the run's own estimate there. */
yoke_status qmc_check_integral(yoke_case *run)
{
    struct qmc_job *state = run->state;
    const yoke_sequence *sequence = state->sequences[state->spec.kind];
    const yoke_qmc_integral *integral = &state->integrals[state->spec.kind];
    const yoke_qmc_stage *stage = &integral->stages[integral->stage_count - 1];
    while (stage > integral->stages && stage->points > MOST_EVALUATED / state->spec.dimensions / integral->replicates)
        stage--;

    yoke_qmc_problem problem = state->problem;
    problem.points = stage->points;
    problem.replicates = 1;
    yoke_qmc_integral again;
    double mean = 0, scale = 0;
    YOKE_TRY(yoke_agree(run->runtime, average(state, stage->points, &mean, &scale)));
    YOKE_TRY(yoke_qmc_integrate(run->runtime, sequence, &problem, &again));
    YOKE_TRY(yoke_agree(run->runtime, compare("the first replicate's mean", again.estimate, mean, scale)));

    problem.replicates = integral->replicates;
    YOKE_TRY(yoke_qmc_integrate(run->runtime, sequence, &problem, &again));
    scale = fmax(scale, fabs(again.estimate) + again.stages[again.stage_count - 1].spread);
    YOKE_TRY(compare("the estimate", stage->estimate, again.estimate, scale));
    yoke_note(run->runtime, "check passed: the first %" PRId64 " points", stage->points);
    return YOKE_OK;
}
