/* yoke-meta: an instance of a problem in, and the best solution that the metaheuristic finds out. */
#include "program.h"

#include <stdlib.h>

static yoke_status load(const yoke_case *run, int64_t available_bytes)
{
    struct meta_state *state = run->state;
    const meta_source source = { .runtime = run->runtime,
                                 .path_count = run->plan->operand_count - 1,
                                 .paths = run->plan->operands + 1,
                                 .seed = run->seed,
                                 .available_bytes = available_bytes };
    YOKE_TRY(meta_chosen->load(&source, &state->input));
    return meta_settle_options(&state->input, run->seed, &state->options);
}

static yoke_status read_input(yoke_case *run)
{
    struct meta_state *state = run->state;
    meta_input *input = &state->input;
    const bool leads = yoke_rank(run->runtime) == 0;
    const int64_t available_bytes = yoke_available_bytes(run->runtime);
    YOKE_TRY(yoke_agree(run->runtime, leads ? load(run, available_bytes) : YOKE_OK));

    yoke_broadcast(run->runtime, &state->options, sizeof state->options);
    yoke_broadcast(run->runtime, &input->instance_bytes, sizeof input->instance_bytes);
    if (!leads)
        input->instance = malloc(input->instance_bytes);
    YOKE_TRY(yoke_agree(run->runtime, input->instance ? YOKE_OK : META_NO_MEMORY()));
    yoke_broadcast(run->runtime, input->instance, input->instance_bytes);
    meta_chosen->pose(input->instance, &state->problem);
    state->options.limits.stop = meta_catch_interrupts();
    return YOKE_OK;
}

static yoke_status compute(yoke_case *run)
{
    struct meta_state *state = run->state;
    if (state->result.solution && state->result.ending == YOKE_META_BY_STOP)
        return YOKE_OK; /* an interrupted --repeat keeps what it has */
    yoke_meta_result_free(&state->result);
    YOKE_TRY(yoke_meta_solve(run->runtime, &state->problem, &state->options, &state->result));
    run->work = state->result.last.effort;
    if (state->result.ending == YOKE_META_BY_STOP)
        yoke_note(run->runtime, "interrupted; the result is the best so far");
    return yoke_rank(run->runtime) == 0 ? meta_require_feasible(state) : YOKE_OK;
}

static void release(yoke_case *run)
{
    struct meta_state *state = run->state;
    yoke_meta_result_free(&state->result);
    free(state->input.instance);
    if (state->input.details)
        (meta_chosen->release ? meta_chosen->release : free)(state->input.details);
}

static double work_if(const yoke_case *run, const meta_command *problem)
{
    const struct meta_state *state = run->state;
    return meta_chosen == problem ? yoke_meta_work(&state->problem, &state->options) : 0;
}

static double hub_work(const yoke_case *run)
{
    return work_if(run, &meta_hub);
}

static double mapping_work(const yoke_case *run)
{
    return work_if(run, &meta_mapping);
}

static double pumps_work(const yoke_case *run)
{
    return work_if(run, &meta_pumps);
}

static double sem_work(const yoke_case *run)
{
    return work_if(run, &meta_sem);
}

static const yoke_job_kind kinds[] = {
    { "hub",
      "hub --size {size} --iterations 4",
      { 180, 450 },
      { 300 },
      hub_work,
      "meta_hub_improve",
      .tiles = true,
      .teams = true },
    { "mapping",
      "mapping --size {size} --iterations 4",
      { 50, 72, 105 },
      { 80 },
      mapping_work,
      "meta_mapping_improve",
      .tiles = true,
      .teams = true },
    { "pumps",
      "pumps --size {size} --iterations 4",
      { 8, 14, 24 },
      { 11 },
      pumps_work,
      "meta_pumps_improve",
      .tiles = true,
      .teams = true },
    { "sem",
      "sem --size {size}x10x200 --iterations 4",
      { 3, 5, 8 },
      { 4 },
      sem_work,
      "meta_sem_improve",
      .tiles = true,
      .teams = true,
      .host_only = true },
    { 0 },
};

int main(int argc, char **argv)
{
    const yoke_command command = {
        .name = "yoke-meta",
        .usage = "hub|mapping|pumps|sem INSTANCE...\nhub|mapping|pumps|sem --size SIZE",
        .doc = "Searches for the cheapest solution of a problem with one scheme, whose parameters make it GRASP, a "
               "genetic algorithm, scatter search or a hybrid of them. A seed gives the same answer on any workers "
               "and ranks. Ctrl-C ends the search and writes the best solution so far.",
        .example = "  yoke-meta hub CAB25.txt --hubs 3 --alpha 0.4 -o hubs.csv --convergence cost.svg\n"
                   "  yoke-meta sem kmenta.csv --endogenous consump,price -o model.txt\n"
                   "  mpirun -n 4 yoke-meta sem --size 10x20x1000 --preset ss --seconds 60 --check\n",
        .calibration = "hub --size 100 --iterations 3\n"
                       "mapping --size 60 --iterations 3\n"
                       "pumps --size 8 --iterations 3\n"
                       "sem --size 4x8x200 --iterations 3\n",
        .tuning = kinds,
        .options = meta_list_options(argc, argv),
        .rate_unit = "evaluations/s",
        .state_bytes = sizeof(struct meta_state),
        .plan = meta_plan,
        .read = read_input,
        .compute = compute,
        .check = meta_check,
        .describe = meta_describe,
        .release = release,
    };
    return yoke_main(&command, argc, argv);
}
