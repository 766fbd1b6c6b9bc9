// The scheme, and the parts of the plugin that use all of it.
#ifndef PLUGINS_OCCLUSION_SCHEME_H
#define PLUGINS_OCCLUSION_SCHEME_H

#include "common/spatial/orthant_tree.h"
#include "plugins/occlusion/solid_rasterizer.h"

constexpr uint32_t MAX_STRIP_COUNT = 4;

// The triangles of an entity that is nothing else, has no transform and has never moved. Any other
// entity has a count of 0.
typedef struct static_shape {
    const float *triangles;
    uint32_t count;
    bool is_two_sided;
} static_shape;

// What decides the layout of a query's scratch memory. It has no padding.
typedef struct frame_layout {
    uint32_t width, height, strip_count;
    uint32_t draw_capacity, segment_capacity; // of each strip
    uint32_t packet_count, polygon_capacity;
} frame_layout;

typedef struct occlusion {
    orthant_tree cells;
    const occlusion_kernels *kernels;
    level_solid solid;
    occluder_instance level_instance; // of `solid.clusters`
    occluder_set occluders;
    DYNAMIC_ARRAY(static_shape)
    static_shapes; // by id, with `tests_triangles`; the count is not kept
    // With `tests_triangles`, a bitset of the ids that the map's leaves list, of
    // `solid.surface_limit` bits.
    uint64_t *surface_ids;

    // The options. Each commit chooses a size that is 0.
    uint32_t requested_width, requested_height, budget, seam_budget;
    bool tests_triangles;

    frame_layout layout;
    float cluster_pixel_scale; // of the sizes in tuning.h
} occlusion;

// The start of the scratch memory. No result carries over from one query to the next.
typedef struct frame {
    bool is_rendered; // `begin` clears it
    bool has_projection;
    uint32_t draw_count; // of polygons and clusters
    frame_layout layout;
    screen view;
    solid_rasterizer solid;
    float *samples, *image;
    strip strips[MAX_STRIP_COUNT];
} frame;

// frame.c

// Chooses the buffer and the capacities for the occluders that there are.
void vci_configure_frame(occlusion *scheme);
size_t vci_get_frame_size(const occlusion *scheme);
// Renders the pass's frame, unless that is done. Its pixels are valid only if something was drawn.
frame *vci_render_frame(const occlusion *scheme, const vc_pass *pass);
// Gives each leaking pixel its exact depth now, instead of when an entity needs it.
void vci_close_frame_leaks(const occlusion *scheme, frame *f);

// shapes.c

// Fills in `surface_ids`. Returns false if allocation fails.
[[nodiscard]] bool vci_init_surface_ids(occlusion *scheme);
// Records which of these entities are static shapes. Returns false if allocation fails.
[[nodiscard]] bool vci_update_static_shapes(occlusion *scheme, const uint32_t *ids, uint32_t count);
// Keeps, in place, those of which a triangle may be visible, and those that are more than
// triangles.
uint32_t vci_filter_by_triangles(const occlusion *scheme, const screen *view, uint32_t *ids,
                                 uint32_t count);

// filter.c

void vci_classify_cells(const void *self, const vc_pass *pass, const uint32_t *cells,
                        uint32_t count, uint8_t *visibilities);
uint32_t vci_filter_entities(const void *self, const vc_pass *pass, uint32_t *ids, uint32_t count);

// inspect.c

void vci_explain_occlusion(const void *self, const vc_pass *pass, uint32_t id, char *text,
                           size_t size);
void vci_draw_occluders(const void *self, const vc_pass *pass, const vc_canvas *canvas);
void vci_export_depth_buffer(const void *self, const vc_pass *pass, vc_depth_buffer *buffer);

#endif
