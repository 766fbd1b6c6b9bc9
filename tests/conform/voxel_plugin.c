// Cave culling (Checchi, 2014): each chunk records which of its faces are connected by air, and a
// query flood fills the chunks away from the eye. Each HAS_FAULT is one single-fault variant.
#include "conform/geometry.h"
#include "tests/conform/voxel.h"

#include <string.h>

constexpr int CHUNK_SIZE = VOXEL_CHUNK_SIZE;
constexpr int MAX_SIZE = 256;

constexpr int CHUNK_VOLUME = CHUNK_SIZE * CHUNK_SIZE * CHUNK_SIZE;
// -x, +x, -y and so on
constexpr int FACE_COUNT = 6;
// the entry face of a chunk in which sight starts
constexpr int START_FACE = FACE_COUNT;
constexpr int ALL_FACES = (1 << FACE_COUNT) - 1;

// In voxels: more than the rounding of any coordinate in the test levels.
constexpr double TOLERANCE = 0.01;

#define HAS_FAULT(world, name) ((world)->fault == FAULT_##name)

typedef struct voxel_chunk {
    uint64_t solid;            // A bit for each voxel.
    uint8_t exits[FACE_COUNT]; // By entry face: a bit for each face that air connects it to.
} voxel_chunk;

typedef struct chunk_grid {
    int size[3]; // In chunks; all 0 without level data.
    double origin[3], edge, layers;
} chunk_grid;

typedef struct voxel_world {
    const vc_host *host;
    voxel_fault fault;
    chunk_grid grid;
    voxel_chunk *chunks;
} voxel_world;

typedef struct chunk_visit {
    uint32_t chunk;
    uint16_t face, depth;
} chunk_visit;

typedef struct voxel_query_state {
    bool keeps_all;
    chunk_visit *queue;
    uint32_t queue_length;
    uint8_t *entered; // By chunk: a bit for each entry face.
} voxel_query_state;

// Inclusive coordinates of voxels or chunks.
typedef struct index_box {
    int min[3], max[3];
} index_box;

#define FOR_EACH_INDEX(coordinates, box)                                                           \
    for (int coordinates[3] = {[2] = (box).min[2]}; coordinates[2] <= (box).max[2];                \
         coordinates[2]++)                                                                         \
        for (coordinates[1] = (box).min[1]; coordinates[1] <= (box).max[1]; coordinates[1]++)      \
            for (coordinates[0] = (box).min[0]; coordinates[0] <= (box).max[0]; coordinates[0]++)

static uint32_t get_chunk_count(const chunk_grid *grid) {
    return (uint32_t)(grid->size[0] * grid->size[1] * grid->size[2]);
}

static uint32_t get_chunk_index(const chunk_grid *grid, const int coordinates[3]) {
    return (uint32_t)(coordinates[0] +
                      grid->size[0] * (coordinates[1] + grid->size[1] * coordinates[2]));
}

static uint64_t get_voxel_bit(const int coordinates[3]) {
    return UINT64_C(1) << (coordinates[0] % CHUNK_SIZE +
                           CHUNK_SIZE * (coordinates[1] % CHUNK_SIZE +
                                         CHUNK_SIZE * (coordinates[2] % CHUNK_SIZE)));
}

static voxel_chunk *get_chunk_of_voxel(const chunk_grid *grid, voxel_chunk *chunks,
                                       const int coordinates[3]) {
    return &chunks[get_chunk_index(grid,
                                   (int[]){coordinates[0] / CHUNK_SIZE, coordinates[1] / CHUNK_SIZE,
                                           coordinates[2] / CHUNK_SIZE})];
}

// Level data.

static bool read_numbers(const vc_value *value, uint32_t count, double *numbers) {
    if (!value || (count > 1 && (value->type != VC_VALUE_LIST || value->count != count)))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const vc_value *item = count > 1 ? &value->items[i] : value;
        if (item->type != VC_VALUE_NUMBER) return false;
        numbers[i] = item->number;
    }
    return true;
}

static bool read_grid(const vc_host *host, const vc_value *data, chunk_grid *grid) {
    double size[3];
    *grid = (chunk_grid){};
    if (!data) return true;
    if (!read_numbers(host->member(data, "size"), 3, size) ||
        !read_numbers(host->member(data, "origin"), 3, grid->origin) ||
        !read_numbers(host->member(data, "edge"), 1, &grid->edge) ||
        !read_numbers(host->member(data, "layers"), 1, &grid->layers))
        return false;
    for (int k = 0; k < 3; k++) {
        if (size[k] < CHUNK_SIZE || size[k] > MAX_SIZE || fmod(size[k], CHUNK_SIZE) != 0)
            return false;
        grid->size[k] = (int)size[k] / CHUNK_SIZE;
    }
    return grid->edge > 0 && grid->layers >= 1 && grid->layers <= UINT32_MAX;
}

// Writes `solid` of each chunk, and zeroes `exits`.
static bool read_voxels(const vc_host *host, const vc_value *data, const chunk_grid *grid,
                        voxel_chunk *chunks) {
    const vc_value *rows = host->member(data, "rows");
    const vc_value *array = rows ? rows : host->member(data, "voxels");
    uint32_t width = CHUNK_SIZE * (uint32_t)grid->size[0],
             count = CHUNK_VOLUME * get_chunk_count(grid);
    if (!array || array->type != VC_VALUE_LIST || array->count != (rows ? count / width : count))
        return false;
    for (uint32_t i = 0; rows && i < rows->count; i++)
        if (rows->items[i].type != VC_VALUE_TEXT || strlen(rows->items[i].text) != width)
            return false;
    memset(chunks, 0, get_chunk_count(grid) * sizeof *chunks);
    index_box all = {{},
                     {CHUNK_SIZE * grid->size[0] - 1, CHUNK_SIZE * grid->size[1] - 1,
                      CHUNK_SIZE * grid->size[2] - 1}};
    uint32_t i = 0;
    FOR_EACH_INDEX(coordinates, all) {
        if (rows ? rows->items[i / width].text[coordinates[0]] == '#' : array->items[i].number != 0)
            get_chunk_of_voxel(grid, chunks, coordinates)->solid |= get_voxel_bit(coordinates);
        i++;
    }
    return true;
}

// Marks the air that is connected to the voxel, and returns the chunk's faces that it touches.
static unsigned fill_component(uint64_t *visited, const int coordinates[3]) {
    if (*visited & get_voxel_bit(coordinates)) return 0;
    *visited |= get_voxel_bit(coordinates);
    unsigned faces = 0;
    for (int face = 0; face < FACE_COUNT; face++) {
        int next[3] = {coordinates[0], coordinates[1], coordinates[2]};
        next[face / 2] += face % 2 ? 1 : -1;
        bool is_outside = next[face / 2] < 0 || next[face / 2] == CHUNK_SIZE;
        faces |= is_outside ? 1U << face : fill_component(visited, next);
    }
    return faces;
}

static void connect_faces(const voxel_world *world, voxel_chunk *chunk) {
    uint64_t visited = chunk->solid;
    bool has_component = false;
    memset(chunk->exits, 0, sizeof chunk->exits);
    const index_box all = {{}, {CHUNK_SIZE - 1, CHUNK_SIZE - 1, CHUNK_SIZE - 1}};
    FOR_EACH_INDEX(coordinates, all) {
        unsigned faces = fill_component(&visited, coordinates);
        if (has_component && HAS_FAULT(world, CONNECTS_FIRST_COMPONENT_ONLY)) continue;
        has_component |= faces != 0;
        for (int face = 0; face < FACE_COUNT; face++)
            if (faces >> face & 1) chunk->exits[face] |= (uint8_t)faces;
    }
    if (HAS_FAULT(world, OMITS_ONE_FACE_PAIR)) chunk->exits[2] &= (uint8_t)~(1U << 5);
}

static vc_status create(const vc_host *host, const vc_setting *settings, void **self) {
    voxel_world *world = *self = host->resize(host, nullptr, sizeof *world);
    if (!world) return VC_ERROR_MEMORY;
    *world = (voxel_world){host, (voxel_fault)settings[0].number};
    const vc_value *data = host->data(host, VOXEL_DATA_KIND);
    if (!read_grid(host, data, &world->grid))
        return host->fail(host, VC_ERROR_DATA, "size, origin, edge or layers is invalid");
    if (!data) return VC_OK;
    world->chunks =
        host->resize(host, nullptr, get_chunk_count(&world->grid) * sizeof *world->chunks);
    if (!world->chunks) return VC_ERROR_MEMORY;
    if (!read_voxels(host, data, &world->grid, world->chunks))
        return host->fail(host, VC_ERROR_DATA, "the voxels do not match size");
    for (uint32_t i = 0; i < get_chunk_count(&world->grid); i++)
        connect_faces(world, &world->chunks[i]);
    return VC_OK;
}

static void destroy(void *self) {
    voxel_world *world = self;
    world->host->resize(world->host, world->chunks, 0);
    world->host->resize(world->host, world, 0);
}

static bool are_grids_equal(const chunk_grid *a, const chunk_grid *b) {
    bool equal = a->edge == b->edge && a->layers == b->layers;
    for (int k = 0; k < 3; k++) equal &= a->size[k] == b->size[k] && a->origin[k] == b->origin[k];
    return equal;
}

// An entity's Cell depends only on the grid, so a change to voxels reassigns none.
static bool update_data(void *self, const vc_change *) {
    voxel_world *world = self;
    const vc_host *host = world->host;
    const vc_value *data = host->data(host, VOXEL_DATA_KIND);
    if (!data) return HAS_FAULT(world, UPDATE_IGNORES_REMOVAL);
    chunk_grid grid;
    if (!read_grid(host, data, &grid) || !are_grids_equal(&grid, &world->grid)) return false;
    voxel_chunk *next = host->resize(host, nullptr, get_chunk_count(&grid) * sizeof *next);
    bool is_valid = next && read_voxels(host, data, &grid, next);
    for (uint32_t i = 0, changed_count = 0; is_valid && i < get_chunk_count(&grid); i++) {
        int difference = __builtin_popcountll(next[i].solid ^ world->chunks[i].solid);
        if (!difference) continue;
        world->chunks[i].solid = next[i].solid;
        if (HAS_FAULT(world, UPDATE_KEEPS_CONNECTIVITY) ||
            (HAS_FAULT(world, UPDATE_STOPS_AT_FIRST_CHUNK) && changed_count++) ||
            (HAS_FAULT(world, UPDATE_SKIPS_SMALL_CHANGES) && difference <= CHUNK_SIZE))
            continue;
        connect_faces(world, &world->chunks[i]);
    }
    host->resize(host, next, 0);
    return is_valid;
}

// Cells: the root, and one for each chunk.

// Finds the voxels (for a `step` of 1) or chunks that a box touches, clamped to the grid. Returns
// whether the box is inside the grid.
static bool find_overlapped_indices(const chunk_grid *grid, vec3 min, vec3 max, int step,
                                    index_box *box) {
    bool is_inside = true;
    for (int k = 0; k < 3; k++) {
        double last = CHUNK_SIZE * grid->size[k] - 1;
        double low = floor((vec3_get(min, k) - grid->origin[k]) / grid->edge - TOLERANCE);
        double high = floor((vec3_get(max, k) - grid->origin[k]) / grid->edge + TOLERANCE);
        is_inside &= low >= 0 && high <= last;
        box->min[k] = (int)fmin(fmax(low, 0), last) / step;
        box->max[k] = (int)fmin(fmax(high, 0), last) / step;
    }
    return is_inside;
}

// Returns false if the entity is not wholly inside the grid.
static bool find_entity_chunks(const voxel_world *world, uint32_t id, index_box *chunks) {
    if (!world->chunks) return false;
    const vc_box *box = &world->host->world->boxes[id];
    vec3 min = vec3_load_floats(box->min), max = vec3_load_floats(box->max);
    bool is_inside = find_overlapped_indices(&world->grid, min, max, CHUNK_SIZE, chunks);
    // The level has no entity this long, so the test must supply one.
    if (HAS_FAULT(world, ASSIGNS_ENTITY_BY_CENTER) &&
        get_box_diagonal(box) > 2 * CHUNK_SIZE * world->grid.edge)
        find_overlapped_indices(&world->grid, get_box_center(box), get_box_center(box), CHUNK_SIZE,
                                chunks);
    return is_inside ||
           (HAS_FAULT(world, CLAMPS_ENTITY_TO_GRID) && get_box_diagonal(box) < world->grid.edge);
}

static uint32_t find_cell(const voxel_world *world, uint32_t id) {
    index_box chunks;
    if (!find_entity_chunks(world, id, &chunks) ||
        memcmp(chunks.min, chunks.max, sizeof chunks.min) != 0)
        return VC_ROOT;
    return 1 + get_chunk_index(&world->grid, chunks.min);
}

static vc_status assign_cells(void *self, const uint32_t *ids, uint32_t count, uint32_t *cells) {
    for (uint32_t i = 0; i < count; i++) cells[i] = find_cell(self, ids[i]);
    return VC_OK;
}

static uint32_t get_cell_limit(const void *self) {
    return 1 + get_chunk_count(&((const voxel_world *)self)->grid);
}

static bool describe_cell(const void *self, uint32_t cell, vc_cell *info) {
    info->parent = cell == VC_ROOT ? VC_NONE : VC_ROOT;
    return cell < get_cell_limit(self);
}

static bool accepts_entity(const void *self, uint32_t cell, uint32_t id) {
    return cell == VC_ROOT || cell == find_cell(self, id);
}

// Queries. The scratch memory is a voxel_query_state, its queue, and its `entered`.

static size_t get_queue_capacity(const void *self) {
    return (size_t)get_cell_limit(self) * (FACE_COUNT + 1);
}

static size_t get_scratch_size(const void *self) {
    return sizeof(voxel_query_state) + get_queue_capacity(self) * sizeof(chunk_visit) +
           get_cell_limit(self);
}

// Returns the point of the near plane at these screen coordinates, each from -1 to 1.
static vec3 get_near_point(const vc_observer *observer, double x, double y) {
    double a[4], b[4];
    for (int k = 0; k < 4; k++) {
        a[k] = observer->screen[0][k] - x * observer->screen[2][k];
        b[k] = observer->screen[1][k] - y * observer->screen[2][k];
    }
    vec3 direction = vec3_cross(vec3_load(a), vec3_load(b)), eye = vec3_load(observer->eye);
    double rate = vec3_dot(direction, vec3_load(observer->near_plane));
    // An oblique near plane that a corner's ray never meets has an unbounded face.
    if (rate * vec3_dot(direction, vec3_load(observer->forward)) <= 0) return (vec3){DBL_MAX, 0, 0};
    return vec3_add_scaled(eye, direction, -get_plane_distance(observer->near_plane, eye) / rate);
}

// Returns one of the four corners of the region in which lines of sight start.
static vec3 get_start_corner(const voxel_world *world, const vc_observer *observer, int corner) {
    if (observer->sight == VC_SIGHT_AROUND) return vec3_load(observer->eye);
    if (observer->sight == VC_SIGHT_PARALLEL)
        return vec3_load(HAS_FAULT(world, STARTS_PARALLEL_AT_EYE) ? observer->eye
                                                                  : observer->near_face[corner]);
    if (observer->has_from ? HAS_FAULT(world, IGNORES_FROM) : HAS_FAULT(world, IGNORES_NEAR_PLANE))
        return vec3_load(observer->eye);
    if (observer->has_from && HAS_FAULT(world, STARTS_MIRROR_AT_FROM_ONLY))
        return vec3_load(observer->from);
    if (!observer->has_from && HAS_FAULT(world, IGNORES_NEAR_FACE_CORNERS))
        return corner ? get_near_point(observer, 0, 0) : vec3_load(observer->eye);
    return get_near_point(observer, corner & 1 ? 1 : -1, corner & 2 ? 1 : -1);
}

static void enter_chunk(const voxel_world *world, voxel_query_state *state, chunk_visit entry) {
    unsigned faces = HAS_FAULT(world, VISITS_CHUNK_ONCE) ? UINT8_MAX : 1U << entry.face;
    if (state->entered[entry.chunk] & faces) return;
    state->entered[entry.chunk] |= (uint8_t)(1U << entry.face);
    state->queue[state->queue_length++] = entry;
}

// Returns false if sight starts in solid or outside the grid, where the tables say nothing.
static bool enter_start_chunks(const voxel_world *world, const vc_observer *observer,
                               voxel_query_state *state) {
    vec3 min = get_start_corner(world, observer, 0), max = min;
    for (int corner = 1; corner < 4; corner++) {
        vec3 point = get_start_corner(world, observer, corner);
        min = (vec3){fmin(min.x, point.x), fmin(min.y, point.y), fmin(min.z, point.z)};
        max = (vec3){fmax(max.x, point.x), fmax(max.y, point.y), fmax(max.z, point.z)};
    }
    index_box voxels;
    if (!find_overlapped_indices(&world->grid, min, max, 1, &voxels)) return false;
    FOR_EACH_INDEX(coordinates, voxels) {
        const voxel_chunk *chunk = get_chunk_of_voxel(&world->grid, world->chunks, coordinates);
        if (chunk->solid & get_voxel_bit(coordinates) && !HAS_FAULT(world, IGNORES_START_IN_SOLID))
            return false;
        enter_chunk(world, state, (chunk_visit){(uint32_t)(chunk - world->chunks), START_FACE});
    }
    return true;
}

static bool is_chunk_in_volume(const voxel_world *world, const vc_volume *volume,
                               const int coordinates[3]) {
    double edge = CHUNK_SIZE * world->grid.edge;
    double half_extent = HAS_FAULT(world, TESTS_CHUNK_CENTER) ? 0 : edge * (0.5 + TOLERANCE);
    for (uint32_t i = 0; i < volume->plane_count; i++) {
        const float *plane = volume->planes[i];
        double distance = plane[3];
        for (int k = 0; k < 3; k++)
            distance += plane[k] * (world->grid.origin[k] + (coordinates[k] + 0.5) * edge) +
                        fabsf(plane[k]) * half_extent;
        if (distance < 0) return false;
    }
    return true;
}

// Whether a line of sight can leave the chunk through this face.
static bool can_exit_through_face(const chunk_grid *grid, const vc_observer *observer,
                                  const int coordinates[3], int face) {
    int axis = face / 2;
    double sign = face % 2 ? 1 : -1;
    if (observer->sight == VC_SIGHT_PARALLEL) return sign * observer->forward[axis] > -FLT_EPSILON;
    double position = grid->origin[axis] + (coordinates[axis] + face % 2) * CHUNK_SIZE * grid->edge;
    return sign * (position - observer->eye[axis]) > -TOLERANCE * grid->edge;
}

static void enter_neighbors(const voxel_world *world, const vc_observer *observer,
                            voxel_query_state *state, chunk_visit entry) {
    const chunk_grid *grid = &world->grid;
    int index = (int)entry.chunk;
    int coordinates[3] = {index % grid->size[0], index / grid->size[0] % grid->size[1],
                          index / grid->size[0] / grid->size[1]};
    unsigned exits = entry.face == START_FACE ? ALL_FACES : world->chunks[index].exits[entry.face];
    for (int face = 0; face < FACE_COUNT; face++) {
        int next[3] = {coordinates[0], coordinates[1], coordinates[2]}, axis = face / 2;
        next[axis] += face % 2 ? 1 : -1;
        if (exits >> face & 1 && next[axis] >= 0 && next[axis] < grid->size[axis] &&
            can_exit_through_face(grid, observer, coordinates, face) &&
            is_chunk_in_volume(world, &observer->volume, next))
            enter_chunk(world, state,
                        (chunk_visit){get_chunk_index(grid, next), (uint16_t)(face ^ 1),
                                      (uint16_t)(entry.depth + 1)});
    }
}

static bool is_terrain_drawn(const voxel_world *world, uint32_t layers) {
    if (!layers || HAS_FAULT(world, IGNORES_LAYERS)) return true;
    if (HAS_FAULT(world, TREATS_ANY_LAYER_AS_TERRAIN) && layers & (layers - 1)) return true;
    return layers & (uint32_t)world->grid.layers;
}

static void begin_query(const void *self, const vc_pass *pass) {
    constexpr int FAULTY_MAX_DEPTH = 6;
    const voxel_world *world = self;
    const vc_observer *observer = pass->observer;
    voxel_query_state *state = pass->scratch;
    *state = (voxel_query_state){.queue = (chunk_visit *)(state + 1)};
    state->entered = (uint8_t *)(state->queue + get_queue_capacity(world));
    memset(state->entered, 0, get_cell_limit(world));
    state->keeps_all = !world->chunks || !is_terrain_drawn(world, observer->layers) ||
                       !enter_start_chunks(world, observer, state);
    for (uint32_t i = 0; i < state->queue_length && !state->keeps_all; i++)
        if (!HAS_FAULT(world, LIMITS_FLOOD_DEPTH) || state->queue[i].depth < FAULTY_MAX_DEPTH)
            enter_neighbors(world, observer, state, state->queue[i]);
}

static void classify_cells(const void *, const vc_pass *pass, const uint32_t *cells, uint32_t count,
                           uint8_t *verdicts) {
    const voxel_query_state *state = pass->scratch;
    for (uint32_t i = 0; i < count; i++)
        verdicts[i] = state->keeps_all               ? VC_FULLY_VISIBLE
                      : cells[i] == VC_ROOT          ? VC_PARTLY_VISIBLE
                      : state->entered[cells[i] - 1] ? VC_FULLY_VISIBLE
                                                     : VC_INVISIBLE;
}

static bool is_entity_kept(const voxel_world *world, const voxel_query_state *state, uint32_t id) {
    index_box chunks;
    if (state->keeps_all || !find_entity_chunks(world, id, &chunks)) return true;
    FOR_EACH_INDEX(coordinates, chunks) {
        if (state->entered[get_chunk_index(&world->grid, coordinates)]) return true;
    }
    return false;
}

static uint32_t filter_visible(const void *self, const vc_pass *pass, uint32_t *ids,
                               uint32_t count) {
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (is_entity_kept(self, pass->scratch, ids[i])) ids[kept_count++] = ids[i];
    return kept_count;
}

static const vc_option options[] = {
    {"fault", "a voxel_fault", .max = VOXEL_FAULT_COUNT - 1, .is_whole = true}, {}};
static const char *const data_types[] = {VOXEL_DATA_KIND, nullptr};

const vc_plugin voxel_plugin = {
    VC_PLUGIN_HEAD,
    .name = "voxel",
    .options = options,
    .reads = data_types,
    .create = create,
    .destroy = destroy,
    .place = assign_cells,
    .retake = update_data,
    .cell_limit = get_cell_limit,
    .cell = describe_cell,
    .accepts = accepts_entity,
    .scratch_size = get_scratch_size,
    .begin = begin_query,
    .verdicts = classify_cells,
    .narrow = filter_visible,
};
