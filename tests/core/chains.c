// Tests plugin loading, chain parsing, and how the core runs a scheme at each index of a chain.
#include "tests/support/scene.h"

// A plugin with two Cells under the root, for even and odd ids. The odd one is invisible.
static vc_status assign_by_parity(void *, const uint32_t *ids, uint32_t count, uint32_t *cells) {
    while (count--) cells[count] = 1 + ids[count] % 2;
    return VC_OK;
}

static uint32_t get_parity_cell_limit(const void *) { return 3; }
static bool accepts_by_parity(const void *, uint32_t cell, uint32_t id) {
    return !cell || cell == 1 + id % 2;
}

static bool get_cell_info(const void *, uint32_t cell, vc_cell *info) {
    info->parent = cell ? VC_ROOT : VC_NONE;
    return true;
}

static bool get_cyclic_cell_info(const void *, uint32_t cell, vc_cell *info) {
    info->parent = cell ? 3 - cell : VC_NONE;
    return true;
}

static void classify_by_parity(const void *, const vc_pass *, const uint32_t *cells, uint32_t count,
                               uint8_t *out) {
    static const uint8_t visibility[] = {VC_PARTLY_VISIBLE, VC_FULLY_VISIBLE, VC_INVISIBLE};

    while (count--) out[count] = visibility[cells[count]];
}

static vc_status create_with_host(const vc_host *host, const vc_setting *settings, void **self) {
    *self = (void *)host;
    const vc_value *step = host->member(host->data(host, "acme.thirds/1"), "step");
    if (step && step->number != settings[0].number)
        return host->fail(host, VC_ERROR_DATA, "the step is %g", step->number);
    return VC_OK;
}

// Culls every third id.
static uint32_t gather_except_every_third(const void *self, const vc_pass *pass, uint32_t *out) {
    const vc_host *host = self;
    uint32_t count = host->cull_cell(host, &pass->observer->volume, VC_ROOT, true, out),
             kept_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (out[i] % 3) out[kept_count++] = out[i];
    return kept_count;
}

static bool return_true(const void *) { return true; }

#define PARITY_CALLBACKS                                                                           \
    .place = assign_by_parity, .cell_limit = get_parity_cell_limit, .accepts = accepts_by_parity
static const vc_plugin even_plugin = {VC_PLUGIN_HEAD, "even", PARITY_CALLBACKS,
                                      .cell = get_cell_info, .verdicts = classify_by_parity};
static const vc_plugin ring_plugin = {VC_PLUGIN_HEAD, "ring", PARITY_CALLBACKS,
                                      .cell = get_cyclic_cell_info};
static const vc_plugin thirds_plugin = {VC_PLUGIN_HEAD,
                                        "thirds",
                                        .options =
                                            (const vc_option[]){{"step", "", 3, .max = 9}, {}},
                                        .reads = (const char *const[]){"acme.thirds/1", nullptr},
                                        .create = create_with_host,
                                        .needs_screen = return_true,
                                        .gather = gather_except_every_third};

static vc_stage *create_filled_stage(const char *chain) {
    static const vc_plugin *const linked[] = {&even_plugin, &ring_plugin, &thirds_plugin, nullptr};
    vc_stage *stage = nullptr;
    uint64_t seed = 1;
    ASSERT_OK(vc_stage_create(&(vc_stage_desc){.chain = chain, .plugins = linked}, &stage, &error));
    for (int i = 0; i < 600; i++)
        ASSERT_OK(vc_entity_add(stage, &(vc_entity_desc){.bounds = test_make_random_box(&seed, 10)},
                                nullptr, &error));
    ASSERT_OK(vc_stage_commit(stage, &error));
    return stage;
}

TEST_EACH(chain_returns_intersection_of_its_schemes, 3) {
    static const char *const orders[] = {"even,thirds", " Thirds , EVEN ",
                                         "octree:leaf=20,thirds:step=3.0,even"};
    vc_stage *stage = create_filled_stage(orders[_i]), *reference_stage = create_filled_stage("");
    vc_query *query = nullptr, *reference_query = nullptr;
    ASSERT_OK(vc_query_create(stage, &query, &error));
    ASSERT_OK(vc_query_create(reference_stage, &reference_query, &error));
    vc_observer observers[3];
    ASSERT_OK(vc_observer_look(&observers[0], &(vc_look){.eye = {0, 0, 12}}, &error));
    ASSERT_OK(vc_observer_point_light(&observers[1], (float[3]){}, 9, &error));
    ASSERT_OK(vc_observer_sphere(&observers[2], (float[3]){}, 9, &error));
    for (int i = 0; i < 3; i++) {
        vc_ids reference_ids, kept_ids;
        uint32_t expected_count = 0;
        ASSERT_OK(vc_query_run(reference_query, &observers[i], &reference_ids, &error));
        ASSERT_OK(vc_query_run(query, &observers[i], &kept_ids, &error));
        for (const uint32_t *id = reference_ids.ids; id < reference_ids.ids + reference_ids.count;
             id++) {
            bool passes = i == 2 || (*id % 2 == 0 && *id % 3); // A range query ignores plugins.
            EXPECT(test_contains_id(kept_ids, *id) == passes, "observer %d, entity %u", i, *id);
            expected_count += passes;
        }
        EXPECT(expected_count > 20 && kept_ids.count == expected_count, "%u, not %u",
               kept_ids.count, expected_count);
    }
    vc_query_destroy(query);
    vc_query_destroy(reference_query);
    vc_stage_destroy(stage);
    vc_stage_destroy(reference_stage);
}

TEST(invalid_chain_reports_cause_and_keeps_old_chain) {
    static const struct {
        const char *chain, *expected_text;
        vc_status status;
    } cases[] = {
        {"octtree", "did you mean \"octree\"", VC_ERROR_UNKNOWN},
        {"octree.so", "write ./octree.so", VC_ERROR_UNKNOWN},
        {"octree:dept=3", "octree: unknown option \"dept\"; did you mean \"depth\"",
         VC_ERROR_UNKNOWN},
        {"octree:depth=2.5", "whole number from 0 to 64", VC_ERROR_ARGUMENT},
        {"octree:depth", "needs a value", VC_ERROR_ARGUMENT},
        {"quadtree:up=w", "stage|x|y|z", VC_ERROR_ARGUMENT},
        {"even,,even", "entry 2", VC_ERROR_ARGUMENT},
        {"even,even,even,even,even,even,even,even,even", "at most 8", VC_ERROR_LIMIT},
        {"even,ring", "ring: the parents of Cell 1 form a cycle", VC_ERROR_PLUGIN},
        {"/no/such/plugin.so", "/no/such/plugin.so", VC_ERROR_PLUGIN},
    };
    vc_stage *stage = create_filled_stage("octree");
    for (size_t i = 0; i < countof(cases); i++)
        ASSERT_FAILS(cases[i].status, cases[i].expected_text,
                     vc_stage_set_chain(stage, cases[i].chain, &error));
    ASSERT_FAILS(
        VC_ERROR_PLUGIN, "no viscell_plugin",
        vc_stage_set_chain(stage, test_get_build_path("core/.libs/libviscell.so"), &error));
    ck_assert_str_eq(vc_stage_chain(stage), "octree");
    ASSERT_OK(vc_stage_set_chain(stage, test_get_build_path("plugins/.libs/quadtree.so"), &error));
    ck_assert_str_eq(vc_scheme_plugin(stage, 0)->name, "quadtree");
    vc_stage_destroy(stage);
}

TEST(plugin_descriptor_is_rejected_for_wrong_abi_or_size) {
    vc_plugin plugin = even_plugin;
    vc_stage *stage = nullptr;
    const vc_stage_desc desc = {.plugins = (const vc_plugin *const[]){&plugin, nullptr}};
    plugin.abi++;
    ASSERT_FAILS(VC_ERROR_PLUGIN, "ABI version 2", vc_stage_create(&desc, &stage, &error));
    plugin = even_plugin;
    plugin.size += 8;
    ASSERT_FAILS(VC_ERROR_PLUGIN, "newer viscell", vc_stage_create(&desc, &stage, &error));
    plugin.size = 16;
    ASSERT_FAILS(VC_ERROR_PLUGIN, "size is 16", vc_stage_create(&desc, &stage, &error));
    plugin = even_plugin;
    plugin.accepts = nullptr;
    ASSERT_FAILS(VC_ERROR_PLUGIN, "`accepts`", vc_stage_create(&desc, &stage, &error));
}

TEST(new_data_reaches_its_schemes_at_next_commit) {
    vc_stage *stage = create_filled_stage("thirds");
    vc_value step = {VC_VALUE_NUMBER, .key = "step", .number = 4},
             object = {VC_VALUE_OBJECT, 1, .items = &step};
    ASSERT_OK(vc_stage_set_data(stage, "acme.thirds/1", &object, &error));
    step.number = 3; // The Stage has its own copy.
    ASSERT_FAILS(VC_ERROR_DATA, "thirds: the step is 4", vc_stage_commit(stage, &error));
    ASSERT_OK(vc_stage_set_data(stage, "acme.thirds/1", &object, &error));
    ASSERT_OK(vc_stage_commit(stage, &error));
    object.items = &object;
    object.key = "itself";
    ASSERT_FAILS(VC_ERROR_LIMIT, "nested",
                 vc_stage_set_data(stage, "acme.thirds/1", &object, &error));
    ASSERT_FAILS(VC_ERROR_UNKNOWN, VC_DATA_ROOMS,
                 vc_stage_set_data(stage, "viscell.room/1", nullptr, &error));
    vc_stage_destroy(stage);
}

constexpr uint32_t CHILD_CELL_COUNT = 9000;

// A plugin that gives each entity its own Cell under the root.
static vc_status assign_own_cell(void *, const uint32_t *ids, uint32_t count, uint32_t *cells) {
    while (count--) cells[count] = 1 + ids[count];
    return VC_OK;
}

static uint32_t get_own_cell_limit(const void *) { return 1 + CHILD_CELL_COUNT; }
static bool accepts_own_cell(const void *, uint32_t cell, uint32_t id) {
    return !cell || cell == 1 + id;
}

TEST_EACH(cell_tracks_moves_with_thousands_of_children_or_entities, 2) {
    static const vc_plugin own_cell_plugin = {
        VC_PLUGIN_HEAD,           .name = "alone",
        .place = assign_own_cell, .cell_limit = get_own_cell_limit,
        .cell = get_cell_info,    .accepts = accepts_own_cell};
    vc_stage *stage = nullptr;
    vc_query *query = nullptr;
    uint64_t seed = 1;
    ASSERT_OK(vc_stage_create(
        &(vc_stage_desc){.chain = _i ? "alone" : "",
                         .plugins = (const vc_plugin *[]){&own_cell_plugin, nullptr}},
        &stage, &error));
    ASSERT_OK(vc_query_create(stage, &query, &error));
    for (uint32_t id = 0; id < CHILD_CELL_COUNT; id++)
        ASSERT_OK(vc_entity_add(
            stage, &(vc_entity_desc){.bounds = test_make_random_box(&seed, 100)}, nullptr, &error));
    for (int frame = 0; frame < 20; frame++) {
        ASSERT_OK(vc_stage_commit(stage, &error));
        vc_look look = test_make_random_look(&seed, 300);
        test_assert_frustum_result(query, stage, &look, 1e-2);
        vc_observer sphere;
        vc_ids found;
        vc_entity_info info;
        ASSERT_OK(
            vc_entity_describe(stage, vc_stage_entity(stage, (uint32_t)frame), &info, &error));
        ASSERT_OK(vc_observer_sphere(&sphere, info.bounds.min, (float)(frame * frame) / 4, &error));
        ASSERT_OK(vc_query_run(query, &sphere, &found, &error));
        EXPECT(test_contains_id(found, (uint32_t)frame), "frame %d", frame);
        // A plane that culls nothing must not change the result.
        sphere.volume.planes[sphere.volume.plane_count++][3] = 1;
        uint32_t count = found.count;
        ASSERT_OK(vc_query_run(query, &sphere, &found, &error));
        ck_assert_uint_eq(count, found.count);
        for (int i = 0; i < 30; i++) {
            vc_box box = test_make_random_box(&seed, 300);
            ASSERT_OK(vc_entity_set_bounds(
                stage, vc_stage_entity(stage, rng_below(&seed, CHILD_CELL_COUNT)), &box, &error));
        }
    }
    vc_query_destroy(query);
    vc_stage_destroy(stage);
}

TEST(standard_builders_set_their_chains) {
    const vc_builder builders[] = {vc_builder_one_cell(), vc_builder_quadtree(VC_AXIS_Z),
                                   vc_builder_octree()};
    static const char *const expected_chains[] = {"", "quadtree", "octree"};
    for (size_t i = 0; i < countof(builders); i++) {
        vc_stage *stage = nullptr;
        ASSERT_OK(vc_stage_build(&builders[i], nullptr, &stage, &error));
        ck_assert_str_eq(vc_stage_chain(stage), expected_chains[i]);
        ck_assert_int_eq(vc_stage_up(stage), i == 1 ? VC_AXIS_Z : VC_AXIS_Y);
        vc_stage_destroy(stage);
    }
}
