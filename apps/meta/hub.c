/* yoke-meta hub: the options and results of the p-hub median problem. */
#include "../io/output.h"
#include "hub_files.h"
#include "problem.h"

#include <inttypes.h>
#include <stdlib.h>

static struct {
    int64_t hubs, first_nodes, size;
    double collection, transfer, distribution;
    bool normalise;
} given = { .collection = NAN, .transfer = NAN, .distribution = NAN };

static const yoke_option options[] = {
    { .help = "hub, from an AP or CAB file, or FLOWS.csv DISTANCES.csv:" },
    { "hubs", "P", "How many hubs to open (default: the file's)", .integer = &given.hubs, .min = 1,
      .max = YOKE_HUB_MOST_NODES },
    { "alpha", "A", "Cost factor between hubs (default: the file's)", .real = &given.transfer, YOKE_NOT_NEGATIVE },
    { "collection", "C", "Cost factor from a node to its hub (default: the file's, or 1)", .real = &given.collection,
      YOKE_NOT_NEGATIVE },
    { "distribution", "D", "Cost factor from a hub to its node (default: the file's, or 1)",
      .real = &given.distribution, YOKE_NOT_NEGATIVE },
    { "nodes", "N", "Keep only the first N nodes", .integer = &given.first_nodes, .min = 1,
      .max = YOKE_HUB_MOST_NODES },
    { "normalise", NULL, "Divide the flows by their total, as is done for a CAB file", .flag = &given.normalise },
    { "size", "N", "Generate a network of N nodes", .integer = &given.size, .min = 1, .max = YOKE_HUB_MOST_NODES },
    { 0 },
};

struct details {
    hub_data data;
    yoke_hub_network network; /* points into `data` */
};

static const yoke_hub_network *network_of(const meta_input *input)
{
    return &((const struct details *)input->details)->network;
}

static double total_flow(const double *flows, int64_t nodes)
{
    double total = 0;

    for (int64_t at = 0; at < nodes * nodes; at++)
        total += flows[at];
    return total;
}

/* ---- Loading ---- */

static yoke_status fetch(const meta_source *source, hub_data *data)
{
    if (source->path_count == 0 && given.size) {
        YOKE_TRY(hub_generate(given.size, source->seed, data));
        data->hubs = ceil(sqrt((double)given.size) / 2);
        return YOKE_OK;
    }
    if (source->path_count == 1 && !given.size)
        return hub_read_library_file(source->paths[0], data);
    if (source->path_count == 2 && !given.size)
        return hub_read_matrices(source->paths[0], source->paths[1], data);
    return YOKE_FAIL(YOKE_INVALID, "hub takes an AP or CAB file, or FLOWS.csv DISTANCES.csv, or --size N");
}

static yoke_status keep_first(hub_data *data, int64_t nodes)
{
    if (nodes > data->nodes)
        return YOKE_FAIL(YOKE_INVALID, "--nodes is %" PRId64 ", but the network has %" PRId64, nodes, data->nodes);
    for (int64_t i = 0; i < nodes; i++)
        for (int64_t j = 0; j < nodes; j++) {
            data->flows[i * nodes + j] = data->flows[i * data->nodes + j];
            data->distances[i * nodes + j] = data->distances[i * data->nodes + j];
        }
    data->nodes = nodes;
    return YOKE_OK;
}

static void normalise(hub_data *data)
{
    const double total = total_flow(data->flows, data->nodes);

    for (int64_t at = 0; isnormal(total) && at < data->nodes * data->nodes; at++)
        if (data->flows[at] > 0) /* a negative flow is refused by its own value */
            data->flows[at] /= fabs(total);
}

static double either(double option, double in_file)
{
    return isnan(option) ? in_file : option;
}

static yoke_status settle(const hub_data *data, yoke_hub_network *network)
{
    const double hubs = given.hubs ? (double)given.hubs : data->hubs;

    if (!(hubs >= 1 && hubs <= YOKE_HUB_MOST_NODES && hubs == floor(hubs)))
        return YOKE_FAIL(YOKE_INVALID, "the input gives no usable number of hubs; give --hubs P");
    *network = (yoke_hub_network){
        .nodes = data->nodes,
        .hubs = (int64_t)hubs,
        .flows = data->flows,
        .distances = data->distances,
        .collection = either(given.collection, data->collection),
        .transfer = either(given.transfer, data->transfer),
        .distribution = either(given.distribution, data->distribution),
    };
    if (isnan(network->transfer))
        return YOKE_FAIL(YOKE_INVALID, "the input gives no cost factor between hubs; give --alpha A, such as 0.4");
    return YOKE_OK;
}

static yoke_status load(const meta_source *source, meta_input *input)
{
    struct details *details = input->details = calloc(1, sizeof *details);

    if (!details)
        return META_NO_MEMORY();
    YOKE_TRY(fetch(source, &details->data));
    if (given.first_nodes)
        YOKE_TRY(keep_first(&details->data, given.first_nodes));
    if (given.normalise || details->data.normalised)
        normalise(&details->data);
    YOKE_TRY(settle(&details->data, &details->network));

    const yoke_status status = yoke_hub_instance(&details->network, &input->instance, &input->instance_bytes);
    if (status == YOKE_OK || source->path_count == 0)
        return status;
    const bool two = source->path_count == 2;
    return YOKE_FAIL(status, "%s%s%s: %s", source->paths[0], two ? " and " : "", two ? source->paths[1] : "",
                     yoke_error_message());
}

static void release(void *memory)
{
    struct details *details = memory;

    free(details->data.flows);
    free(details->data.distances);
    free(details);
}

static void tune(const meta_input *input, yoke_meta_options *scheme)
{
    yoke_hub_tune(input->instance, scheme);
}

/* ---- Results ---- */

static double real_cost(const meta_input *input, int64_t cost)
{
    return yoke_hub_real_cost(input->instance, cost);
}

static yoke_status check(const meta_answer *answer)
{
    const yoke_hub_network *network = network_of(answer->input);
    const int32_t *hub_of = answer->solution;
    int64_t hubs = 0;

    for (int64_t i = 0; i < network->nodes; i++) {
        if (hub_of[i] < 0 || hub_of[i] >= network->nodes || hub_of[hub_of[i]] != hub_of[i])
            return YOKE_FAIL(YOKE_FAILED, "node %" PRId64 " goes to node %d, which is no hub", i + 1, hub_of[i] + 1);
        hubs += hub_of[i] == i;
    }
    if (hubs != network->hubs)
        return YOKE_FAIL(YOKE_FAILED, "the solution has %" PRId64 " hubs, not %" PRId64, hubs, network->hubs);

    const double exact = yoke_hub_cost(network, hub_of), searched = real_cost(answer->input, answer->cost);
    if (!(fabs(exact - searched) <= yoke_hub_rounding(answer->input->instance)))
        return YOKE_FAIL(YOKE_FAILED, "the solution costs %.12g, but the search had %.12g", exact, searched);
    return YOKE_OK;
}

static void describe(const meta_answer *answer, FILE *text, json_t *result)
{
    const yoke_hub_network *network = network_of(answer->input);
    const double cost = yoke_hub_cost(network, answer->solution), flow = total_flow(network->flows, network->nodes);
    json_t *hubs = json_array(), *solution = json_array();

    fprintf(text, "%" PRId64 " nodes, %" PRId64 " hubs: cost %.10g", network->nodes, network->hubs, cost);
    if (flow > 0 && fabs(flow - 1) > 1e-9)
        fprintf(text, ", or %.10g a unit of flow", cost / flow);
    for (int32_t node = 0; node < network->nodes; node++) {
        json_array_append_new(solution, json_integer(answer->solution[node] + 1));
        if (answer->solution[node] != node)
            continue;
        json_array_append_new(hubs, json_integer(node + 1));
        fprintf(text, "\nhub %d:", node + 1);
        for (int32_t i = 0; i < network->nodes; i++)
            if (answer->solution[i] == node)
                fprintf(text, " %d", i + 1);
    }
    fputc('\n', text);
    json_object_set_new(result, "cost", yoke_json_real(cost));
    json_object_set_new(result, "cost_per_flow", yoke_json_real(cost / flow));
    json_object_set_new(result, "solution", solution);
    json_object_set_new(result, "hubs", hubs);
}

static yoke_status put_allocation(FILE *stream, const void *content)
{
    const meta_answer *answer = content;

    fputs("node,hub\n", stream);
    for (int64_t i = 0; i < answer->length; i++)
        fprintf(stream, "%" PRId64 ",%d\n", i + 1, answer->solution[i] + 1);
    return YOKE_OK;
}

static yoke_status write_allocation(const meta_answer *answer, const char *path)
{
    return yoke_output_write(path, put_allocation, answer);
}

static yoke_status save(const meta_input *input, const char *path)
{
    return hub_write_library_file(path, network_of(input));
}

const meta_command meta_hub = {
    .name = "hub",
    .options = options,
    .cost_name = "cost",
    .load = load,
    .release = release,
    .pose = yoke_hub_problem,
    .tune = tune,
    .real_cost = real_cost,
    .check = check,
    .describe = describe,
    .write = write_allocation,
    .save = save,
};
