// `viscell-demo --verify`: draws entity ids with and without culling, and checks that every pixel
// is the same.
#include "common/base/bitset.h"
#include "common/base/random.h"
#include "demo/app/demo.h"
#include "demo/app/game.h"
#include "demo/app/views.h"
#include "demo/render/id_buffer.h"
#include "demo/render/shadow_check.h"
#include "tools/common/chains.h"
#include "tools/common/declared_walls.h"
#include "tools/common/map_visibility.h"

#include <inttypes.h>

// The unculled images of this many poses are kept, so that each chain is set up once per batch.
constexpr int POSES_PER_BATCH = 32;
constexpr int MAX_PRINTED_DIFFERENCES = 3;

typedef struct chain_totals {
    uint64_t image_count, differing_pixel_count, hidden_pixel_count, drawn_entity_count,
        failed_image_count;
} chain_totals;

typedef struct verification_state {
    const demo_options *options;
    demo_scene *scene;
    game_state game;
    view_set views;
    vc_renderer *renderer;
    vc_query *query;
    id_renderer id_renderer;
    vc_entity shadow_light;
    const vc_bsp *map_tree;
    uint64_t *too_distant_ids; // a bitset, which is empty between uses
} verification_state;

static uint64_t get_pose_seed(const verification_state *verification, uint32_t pose_index) {
    uint64_t seed = verification->options->seed;
    return rng_next(&seed) + pose_index;
}

// Every fifth pose looks at a mirror, if there is one, from the side where the room is.
static viewer_pose choose_verification_pose(const verification_state *verification,
                                            uint32_t pose_index) {
    const demo_scene *scene = verification->scene;
    const uint32_array *mirrors = &scene->ids_by_role[ROLE_MIRROR];
    uint64_t rng_state = get_pose_seed(verification, pose_index);
    if (pose_index % 5 != 4 || !mirrors->count)
        return choose_check_pose(&scene->stats, pose_index, &rng_state);
    vc_box mirror_bounds =
        get_world_bounds(scene->stage, mirrors->items[rng_below(&rng_state, mirrors->count)]);
    return choose_pose_facing(&scene->stats, &mirror_bounds, &rng_state);
}

// Sets the doors, layers and moving entities for the pose, and culls its Views.
static void apply_pose(verification_state *verification, uint32_t pose_index, viewer_pose pose) {
    uint64_t rng_state = ~get_pose_seed(verification, pose_index);
    for (uint32_t i = 0; i < verification->game.doors.count; i++)
        set_door_immediately(&verification->game, i, !should_close_door(pose_index, &rng_state));
    const uint32_t layers = choose_pose_layers(&verification->scene->stats, pose_index, &rng_state);
    for (int kind = 0; kind < VIEW_COUNT; kind++)
        CHECK_OR_EXIT(vc_entity_set_layers(verification->scene->stage,
                                           verification->views.cameras[kind],
                                           layers ? layers : UINT32_MAX, &error));
    verification->game.tick_count = pose_index;
    apply_game_state(&verification->game, verification->scene->stage);
    CHECK_OR_EXIT(aim_view_cameras(
        &verification->views, pose,
        (double)verification->options->width / verification->options->height, pose_index, &error));
    CHECK_OR_EXIT(vc_renderer_frame(verification->renderer, &error));
}

static void print_difference(verification_state *verification, const char *chain,
                             const vc_frame *frame, uint32_t pose_index, uint32_t id) {
    const vc_observer *observer = &frame->eyes->observer;
    vc_explanation explanation = {.text = "it is drawn, but not at the same pixels"};
    entity_name_buffer buffer;
    if (id != VC_NONE)
        CHECK_OR_EXIT(vc_query_explain(verification->query, observer, id, &explanation, &error));
    print_sanitized_line(
        "%s: pose %u, the %s's View from %g,%g,%g toward %.3f,%.3f,%.3f: %s: %s", chain, pose_index,
        frame->name, observer->eye[0], observer->eye[1], observer->eye[2], observer->forward[0],
        observer->forward[1], observer->forward[2],
        id == VC_NONE ? "a wall" : get_entity_name(verification->scene->level, id, buffer),
        explanation.text);
}

static id_images draw_without_culling(verification_state *verification, const vc_eye *eye) {
    const vc_level *level = verification->scene->level;
    uint32_array ids = {};
    entity_mesh entity;
    for (uint32_t id = 0; id < level->entity_count; id++)
        if (get_entity_mesh(level, verification->scene->stage, id, &entity) &&
            entity.info.layers & eye->observer.layers)
            PUSH_OR_EXIT(ids, id);
    id_images images =
        draw_id_images(&verification->id_renderer, eye, (vc_ids){ids.items, ids.count}, true);
    find_pixel_casters(&verification->id_renderer, verification->shadow_light, eye, &images);
    ARRAY_FREE(&default_allocator, ids);
    return images;
}

// The reasons for which one View may lose a surface that the unculled image shows.
typedef struct view_exceptions {
    camera_rays rays;
    bool has_from;
    map_visibility map;
    clipped_walls walls;
} view_exceptions;

// Returns true if the surface at `index` of the unculled images is behind a declared wall, or is
// one that a map's own renderer leaves out.
static bool is_pixel_hidden_on_purpose(const verification_state *verification,
                                       const view_exceptions *exceptions, const id_images *expected,
                                       size_t index) {
    // In scene_stats.unit_length; it covers the rounding of a depth, and of a surface's vertices.
    constexpr double SURFACE_OFFSET = 1.0 / 512;
    const size_t width = (size_t)verification->options->width;
    const size_t column = index % width, row = index % expected->pixel_count / width;
    ray_segment ray;
    if (!get_pixel_ray(&exceptions->rays,
                       (double)(2 * column + 1) / verification->options->width - 1,
                       (double)(2 * row + 1) / verification->options->height - 1, &ray))
        return false;
    const double offset = SURFACE_OFFSET * verification->scene->stats.unit_length;
    const double distance =
        expected->depths[index] / dvec3_dot(dvec3_load(exceptions->rays.w_row), ray.direction);
    if (get_declared_wall_distance(&exceptions->walls, ray) < distance + offset) return true;
    if (!exceptions->has_from) ray.from = 0;
    ray.to = distance - offset;
    return is_culled_by_map(&exceptions->map, dvec3_add_scaled(ray.origin, ray.direction, ray.to),
                            find_solid_entry(verification->map_tree, ray) < INFINITY);
}

static void check_view(verification_state *verification, const char *chain, const vc_frame *frame,
                       uint32_t pose_index, const id_images *expected, chain_totals *totals) {
    const demo_scene *scene = verification->scene;
    id_images actual =
        draw_id_images(&verification->id_renderer, frame->eyes, frame->models, false);
    vc_observer observer = frame->eyes->observer;
    observer.ignore_distance = true;
    vc_ids kept_at_any_distance;
    CHECK_OR_EXIT(vc_query_run(verification->query, &observer, &kept_at_any_distance, &error));
    for (uint32_t i = 0; i < kept_at_any_distance.count; i++)
        bitset_insert(verification->too_distant_ids, kept_at_any_distance.ids[i]);
    for (uint32_t i = 0; i < frame->models.count; i++)
        bitset_remove(verification->too_distant_ids, frame->models.ids[i]);
    // With all layers, a declared wall that has no triangles is an error in the level.
    const bool omits_declared_walls =
        observer.layers != UINT32_MAX &&
        has_undrawn_declared_walls(scene->level, scene->stage, observer.layers);
    view_exceptions exceptions = {
        .rays = make_rays_from_matrices(
            &(vc_camera){.view = frame->eyes->view, .projection = frame->eyes->projection}),
        .has_from = observer.has_from,
        .map =
            create_map_visibility(verification->map_tree, scene->stage, dvec3_load(observer.from))};
    exceptions.walls = find_clipped_walls(scene->level, scene->stage, &exceptions.rays, &observer);

    uint64_t differing_count = 0;
    uint32_t first_lost_id = VC_NONE;
    for (size_t i = 0; i < actual.pixel_count; i++) {
        const size_t index = actual.ids[i] != expected->ids[i] ? i : actual.pixel_count + i;
        if (actual.ids[index] == expected->ids[index]) continue;
        const uint32_t id = expected->ids[index] - 1;
        if (id != VC_NONE &&
            (omits_declared_walls || bitset_contains(verification->too_distant_ids, id) ||
             is_pixel_hidden_on_purpose(verification, &exceptions, expected, index)))
            totals->hidden_pixel_count++;
        else if (!differing_count++) first_lost_id = id;
    }
    bitset_clear_sparse(verification->too_distant_ids, kept_at_any_distance.ids,
                        kept_at_any_distance.count);
    release_map_visibility(&exceptions.map);
    release_clipped_walls(&exceptions.walls);
    release_id_images(&actual);
    totals->image_count++;
    totals->drawn_entity_count += frame->models.count;
    totals->differing_pixel_count += differing_count;
    if (differing_count && totals->failed_image_count++ < MAX_PRINTED_DIFFERENCES)
        print_difference(verification, chain, frame, pose_index, first_lost_id);

    const uint64_t lost_shadow_count = count_lost_shadow_pixels(
        &verification->id_renderer, verification->shadow_light, frame, expected, &first_lost_id);
    totals->differing_pixel_count += lost_shadow_count;
    if (lost_shadow_count && totals->failed_image_count++ < MAX_PRINTED_DIFFERENCES)
        print_sanitized_line("%s: pose %u, the %s's View: the shadow of entity %u is missing",
                             chain, pose_index, frame->name, first_lost_id);
}

static void verify_pose_batch(verification_state *verification, const name_table *chains,
                              chain_totals *totals, uint32_t first, uint32_t count) {
    constexpr int CHECKED_VIEW_COUNT = VIEW_MIRROR + 1;
    id_images expected[POSES_PER_BATCH][CHECKED_VIEW_COUNT] = {};
    viewer_pose poses[POSES_PER_BATCH];
    for (uint32_t i = 0; i < count; i++)
        poses[i] = choose_verification_pose(verification, first + i);
    for (uint32_t chain_index = 0; chain_index < chains->list.count; chain_index++) {
        CHECK_OR_EXIT(vc_stage_set_chain(verification->scene->stage,
                                         chains->list.items[chain_index], &error));
        for (uint32_t i = 0; i < count; i++) {
            apply_pose(verification, first + i, poses[i]);
            for (int kind = 0; kind < CHECKED_VIEW_COUNT; kind++) {
                const vc_frame *frame = vc_view_frame(verification->views.views[kind]);
                // A mirror that the player cannot see has no side that is known to be its front.
                if (!frame || (kind == VIEW_MIRROR &&
                               !shows_opaque_entity(&expected[i][VIEW_MAIN],
                                                    verification->views.surface_ids[kind])))
                    continue;
                if (!expected[i][kind].ids)
                    expected[i][kind] = draw_without_culling(verification, frame->eyes);
                check_view(verification, chains->list.items[chain_index], frame, first + i,
                           &expected[i][kind], &totals[chain_index]);
            }
        }
    }
    for (uint32_t i = 0; i < count; i++)
        for (int kind = 0; kind < CHECKED_VIEW_COUNT; kind++) release_id_images(&expected[i][kind]);
}

static bool print_totals(const verification_state *verification, const char *chain,
                         const chain_totals *totals) {
    printf("%s: %" PRIu64 " pixels differ in %u poses and %" PRIu64 " mirror Views; %" PRIu64
           " are hidden on purpose; %" PRIu64 " of %u entities are drawn on average\n",
           chain, totals->differing_pixel_count, verification->options->verify_pose_count,
           totals->image_count - verification->options->verify_pose_count,
           totals->hidden_pixel_count, totals->drawn_entity_count / totals->image_count,
           verification->scene->level->entity_count);
    return !totals->differing_pixel_count;
}

int run_verification(const demo_options *options, gl_window *, demo_scene *scene) {
    verification_state verification = {.options = options,
                                       .scene = scene,
                                       .game = create_game(scene),
                                       .views = add_view_cameras(scene)};
    name_table chains = {};
    if (options->chain) add_chain(&chains, options->chain);
    else add_applicable_chains(&chains, &scene->stats, scene->level->chain);
    verification.shadow_light = add_shadow_check_light(scene);
    verification.map_tree = find_map_tree(scene->level);
    verification.too_distant_ids = allocate_zeroed(
        bitset_word_count(vc_stage_id_limit(scene->stage)), sizeof *verification.too_distant_ids);
    verification.id_renderer = create_id_renderer(scene, options->width, options->height);
    CHECK_OR_EXIT(vc_renderer_create(nullptr, nullptr, &verification.renderer, &error));
    CHECK_OR_EXIT(
        create_views(&verification.views, verification.renderer, (void *[VIEW_COUNT]){}, &error));
    CHECK_OR_EXIT(vc_query_create(scene->stage, &verification.query, &error));

    chain_totals *totals = allocate_zeroed(chains.list.count, sizeof *totals);
    for (uint32_t first = 0; first < options->verify_pose_count; first += POSES_PER_BATCH)
        verify_pose_batch(&verification, &chains, totals, first,
                          SDL_min(options->verify_pose_count - first, POSES_PER_BATCH));
    bool passed = true;
    for (uint32_t chain_index = 0; chain_index < chains.list.count; chain_index++)
        passed &= print_totals(&verification, chains.list.items[chain_index], &totals[chain_index]);

    free(totals);
    free(verification.too_distant_ids);
    vc_query_destroy(verification.query);
    vc_renderer_destroy(verification.renderer);
    release_id_renderer(&verification.id_renderer);
    release_game(&verification.game);
    vci_name_table_free(&chains, &default_allocator);
    return passed ? EXIT_SUCCESS : EXIT_CHECK_FAILED;
}
