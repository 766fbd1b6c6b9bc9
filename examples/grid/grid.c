/* A uniform grid, as a viscell plugin. It only says which Cell each entity belongs in: the core
   stores the entities, keeps the bounds of each Cell's content, and does the culling. */
#include <math.h>
#include <viscell/cell.h>

enum { MAX_CELL_COUNT = 1 << 16 };

/* Cell 0 is the root, and the cubes are its children. */
typedef struct uniform_grid {
    const vc_host *host;
    double entities_per_cell;    /* the target average */
    double origin[3], cell_size; /* the grid's lowest corner, and the length of a cube's edge */
    uint32_t size[3];            /* in cubes */
} uniform_grid;

static vc_status create(const vc_host *host, const vc_setting *settings, void **self) {
    uniform_grid *grid = *self = host->resize(host, NULL, sizeof *grid);
    if (!grid) return VC_ERROR_MEMORY;
    *grid = (uniform_grid){.host = host, .entities_per_cell = settings[0].number};
    return VC_OK;
}

static void destroy(void *self) {
    const vc_host *host = ((uniform_grid *)self)->host;
    host->resize(host, self, 0);
}

static double get_center(const vc_box *box, int axis) {
    return ((double)box->min[axis] + box->max[axis]) / 2;
}

static uint32_t cell_limit(const void *self) {
    const uniform_grid *grid = self;
    return 1 + grid->size[0] * grid->size[1] * grid->size[2];
}

/* Fits the grid to the entities: at first, and whenever their count has doubled or fallen to a
 * third. */
static vc_status divide(void *self, uint32_t cell, const uint32_t *ids, uint32_t count) {
    if (cell != VC_ROOT) return VC_OK;
    uniform_grid *grid = self;
    double extent[3], target_cell_count = fmin(count / grid->entities_per_cell, MAX_CELL_COUNT);
    for (int axis = 0; axis < 3; axis++) {
        double low = INFINITY, high = -INFINITY;
        for (uint32_t i = 0; i < count; i++) {
            low = fmin(low, get_center(&grid->host->world->boxes[ids[i]], axis));
            high = fmax(high, get_center(&grid->host->world->boxes[ids[i]], axis));
        }
        grid->origin[axis] = count ? low : 0;
        extent[axis] = count ? high - low : 0;
    }
    grid->cell_size = 2 * fmax(fmax(extent[0], extent[1]), extent[2]);
    grid->size[0] = grid->size[1] = grid->size[2] = grid->cell_size > 0;
    while (grid->cell_size > 0 && cell_limit(grid) <= target_cell_count) {
        grid->cell_size *= 0.9;
        for (int axis = 0; axis < 3; axis++)
            grid->size[axis] = 1 + (uint32_t)(extent[axis] / grid->cell_size);
    }
    return VC_OK;
}

/* Returns the cube that contains the entity's center, or the root for an entity that is outside the
 * grid or larger than a cube.
 */
static uint32_t find_cell(const uniform_grid *grid, uint32_t id) {
    const vc_box *box = &grid->host->world->boxes[id];
    uint32_t index = 0;
    for (int axis = 0; axis < 3; axis++) {
        double offset = get_center(box, axis) - grid->origin[axis],
               width = (double)box->max[axis] - box->min[axis];
        if (offset < 0 || width >= grid->cell_size || offset / grid->cell_size >= grid->size[axis])
            return VC_ROOT;
        index = index * grid->size[axis] + (uint32_t)(offset / grid->cell_size);
    }
    return 1 + index;
}

static vc_status place(void *self, const uint32_t *ids, uint32_t count, uint32_t *cells) {
    for (uint32_t i = 0; i < count; i++) cells[i] = find_cell(self, ids[i]);
    return VC_OK;
}

static bool describe_cell(const void *self, uint32_t cell, vc_cell *info) {
    info->parent = cell == VC_ROOT ? VC_NONE : VC_ROOT;
    return cell < cell_limit(self);
}

static bool accepts(const void *self, uint32_t cell, uint32_t id) {
    return cell == VC_ROOT || cell == find_cell(self, id);
}

static const vc_option options[] = {
    {.name = "crowd", .help = "entities per cube", .fallback = 256, .min = 1, .max = 1e6}, {0}};

VC_PLUGIN(grid) = {
    VC_PLUGIN_HEAD,        .name = "grid",     .summary = "a uniform grid of cubes",
    .options = options,    .create = create,   .destroy = destroy,
    .divide = divide,      .place = place,     .cell_limit = cell_limit,
    .cell = describe_cell, .accepts = accepts, .flags = VC_PLUGIN_MAY_FLATTEN,
};
