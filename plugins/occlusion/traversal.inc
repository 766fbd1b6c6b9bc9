// Visits the tree of instances and their trees of clusters from the nearest, and skips what is
// hidden already or too small. An error here can only cost an occluder. See kernels.inc.

// The greatest value of the row's first three numbers over each box.
SIMD_INLINE vf get_max_along(const float row[3], const vf low[3], const vf high[3]) {
    return -get_min_along(row, -1, low, high);
}

// The lanes that are not wholly outside the line at `position` on a screen axis. `sign` is 1 if the
// inside is above it, and otherwise -1.
SIMD_INLINE vi is_inside_line(const screen *view, const model_view *model, int axis, float position,
                              float sign, const vf low[3], const vf high[3]) {
    const float *row = model->rows[axis], *distance = model->rows[2];
    const float slope = view->is_orthographic ? 0 : position;
    const float plane[3] = {sign * (row[0] - slope * distance[0]),
                            sign * (row[1] - slope * distance[1]),
                            sign * (row[2] - slope * distance[2])};
    return get_max_along(plane, low, high) >= sign * (position - slope - row[3]);
}

SIMD_INLINE void push_item(strip *target, const queue_item *item, uint32_t bucket) {
    uint32_t index = target->free_item;
    if (index != 0) target->free_item = target->items[index].next;
    else if (target->item_count < target->item_capacity) index = target->item_count++;
    else return;
    if (target->queued_count++ == 0 || bucket < target->bucket) target->bucket = bucket;
    target->items[index] = *item;
    target->items[index].next = target->buckets[bucket];
    target->buckets[bucket] = (uint16_t)index;
}

SIMD_INLINE queue_item pop_item(strip *target) {
    while (target->buckets[target->bucket] == 0) target->bucket++;
    const uint32_t index = target->buckets[target->bucket];
    const queue_item item = target->items[index];
    target->buckets[target->bucket] = item.next;
    target->items[index].next = (uint16_t)target->free_item;
    target->free_item = index;
    target->queued_count--;
    return item;
}

// Queues the children from lane `first` that are in the strip and large enough.
SIMD_INLINE void queue_children(strip *target, const occluder_bvh_node *node, uint32_t first,
                                uint32_t instance, uint16_t view_index) {
    const screen *view = target->view;
    const model_view *model = &target->views[view_index];
    const float left = (float)target->left, end = (float)target->end, height = (float)view->height;
    vf low[3], high[3], squared_distance = {};
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        low[k] = vf_load(node->bounds.min[k] + first) - model->origin[k];
        high[k] = vf_load(node->bounds.max[k] + first) - model->origin[k];
        const vf gap = vf_max(vf_max(low[k], -high[k]), (vf){});
        squared_distance += gap * gap;
    }
    squared_distance *= model->area_scale;
    const float near_distance = (float)view->min_near_distance;
    const vf area = vf_load(node->areas + first) * model->area_scale;
    const vf area_divisor = view->is_orthographic ? vf_splat(1) : squared_distance;
    const bool accepts_small = target->draw_count < target->small_draw_limit;
    const uint32_t candidates = vi_sign_mask(
        (area > area_divisor * (accepts_small ? target->min_area : target->large_area)) &
        is_inside_line(view, model, 0, left, 1, low, high) &
        is_inside_line(view, model, 0, end, -1, low, high) &
        is_inside_line(view, model, 1, 0, 1, low, high) &
        is_inside_line(view, model, 1, height, -1, low, high) &
        (get_max_along(model->rows[2], low, high) > near_distance));
    if (candidates == 0) return;
    vf minima[2], maxima[2], distance = get_min_along(model->rows[2], 1, low, high),
                             depth = -distance;
    project_box_corners(view->is_orthographic, model->rows, low, high, minima, maxima);
    if (view->is_orthographic)
        squared_distance = vf_max(distance - near_distance, (vf){}) * (distance - near_distance);
    else {
        const vi crosses_eye = distance < near_distance;
#pragma GCC unroll 2
        for (int k = 0; k < 2; k++) {
            minima[k] = vf_select(crosses_eye, (vf){}, minima[k]);
            maxima[k] = vf_select(crosses_eye, vf_splat(FLT_MAX), maxima[k]);
        }
        distance = vf_max(distance, vf_splat(near_distance));
        depth = 1 / distance;
        squared_distance = vf_max(squared_distance, distance * distance);
    }
    const vi lefts = vf_truncate(vf_clamp(minima[0], left, end - 1)),
             rights = vf_truncate(vf_clamp(maxima[0], left, end - 1));
    const vi bottoms = to_pixel(minima[1], view->height), tops = to_pixel(maxima[1], view->height);
    const vi is_small = area <= area_divisor * target->large_area;
    const vi buckets =
        ((vi)vf_abs(vf_select(is_small, area_divisor / area, squared_distance)) >> BUCKET_SHIFT) +
        (is_small & (int32_t)FIRST_SMALL_BUCKET);
    if (!view->is_orthographic)
        depth = vf_select(is_small, depth / SMALL_CLUSTER_DISTANCE_RATIO, depth);
    for (uint32_t lanes = candidates; lanes != 0; lanes &= lanes - 1) {
        const uint32_t lane = (uint32_t)__builtin_ctz(lanes);
        const queue_item item = {(uint16_t)lefts[lane],
                                 (uint16_t)rights[lane],
                                 (uint16_t)bottoms[lane],
                                 (uint16_t)tops[lane],
                                 depth[lane],
                                 node->children[first + lane],
                                 instance,
                                 view_index};
        push_item(target, &item, (uint32_t)buckets[lane]);
    }
}

static void open_node(strip *target, const occluder_bvh_node *node, uint32_t instance,
                      uint16_t view_index) {
    for (uint32_t first = 0; first < VC_LANES && node->areas[first] > 0; first += SIMD_WIDTH)
        queue_children(target, node, first, instance, view_index);
}

// An item far behind every sample could at best plug a leak, which the exact test does for less.
SIMD_INLINE bool is_item_visible(const strip *target, const queue_item *item) {
    const screen *view = target->view;
    const pixel_rect rect = {item->left, item->right, item->bottom, item->top};
    if (!is_rect_open(view, view->pixels, rect, item->depth)) return false;
    return !target->is_begun || view->is_orthographic || target->max_exact_draw_count == 0 ||
           is_rect_open(view, view->samples, rect, item->depth * LEAK_DISTANCE_RATIO);
}

SIMD_INLINE const occluder_instance *get_instance(const strip *target, uint32_t index) {
    return index == LEVEL_INSTANCE ? target->level_instance
                                   : &target->occluders->instances.items[index];
}

// Turns an item for an instance into one for the root of its mesh. Returns false to skip it.
SIMD_INLINE bool enter_instance(strip *target, queue_item *item) {
    item->instance = item->child & ~BVH_LEAF;
    const occluder_instance *instance = get_instance(target, item->instance);
    item->child = instance->root;
    if (!(instance->layers & target->layers)) return false;
    if (!instance->has_transform) return true;
    if (target->view_count == target->view_capacity) return false;
    vc_shape shape;
    target->occluders->host->get_occluder_mesh(target->occluders->host, instance->entity, &shape);
    item->view_index = (uint16_t)target->view_count++;
    return vci_set_model_view(&target->views[item->view_index], target->view, shape.transform);
}

// Returns the item's node or cluster, and starts to fetch it.
SIMD_INLINE const void *prefetch_item(const strip *target, const queue_item *item) {
    const void *data;
    if (item->instance == VC_NONE) data = &target->occluders->tree.nodes.items[item->child];
    else {
        const cluster_mesh *mesh = get_instance(target, item->instance)->mesh;
        data = item->child & BVH_LEAF ? (const void *)get_mesh_cluster(mesh, item->child)
                                      : &get_mesh_nodes(mesh)[item->child];
    }
    const size_t size =
        item->child & BVH_LEAF ? get_leaf_size(item->child) : sizeof(occluder_bvh_node);
    for (size_t offset = 0; offset < size; offset += CACHE_LINE_SIZE)
        __builtin_prefetch((const char *)data + offset);
    return data;
}

// Each item is visited one step after it is chosen, so that its memory has time to arrive.
static void visit_items(strip *target) {
    queue_item current = {}, next = {};
    const void *current_data = nullptr;
    do {
        const void *next_data = nullptr;
        while (next_data == nullptr && target->queued_count > 0) {
            next = pop_item(target);
            const bool is_needed = target->bucket < FIRST_SMALL_BUCKET ||
                                   target->draw_count < target->small_draw_limit;
            if (is_needed && !is_strip_full(target) && is_item_visible(target, &next) &&
                (next.instance != VC_NONE || !(next.child & BVH_LEAF) ||
                 enter_instance(target, &next)))
                next_data = prefetch_item(target, &next);
        }
        if (current_data != nullptr && current.child & BVH_LEAF)
            draw_cluster(target, current_data, &target->views[current.view_index],
                         get_instance(target, current.instance));
        else if (current_data != nullptr)
            open_node(target, current_data, current.instance, current.view_index);
        current = next;
        current_data = next_data;
    } while (current_data != nullptr || target->queued_count > 0);
}

// A pixel beside an open one is most likely on a silhouette, and not worth the exact test. So each
// sample falls to the farthest of its four neighbors in the strip.
static void erode_samples(const strip *target) {
    const size_t height = target->view->height, count = (target->end - target->left) * height;
    float *samples = target->view->samples + target->left * height;
    const float *pixels = target->view->pixels + target->left * height;
    float *copy = memcpy(target->seam_depths, samples, count * sizeof *samples);
    for (size_t column = 0; column < count; column += height) {
        const float *left = copy + (column > 0 ? column - height : column);
        const float *right = copy + (column + height < count ? column + height : column);
        for (size_t y = 0; y < height; y += SIMD_WIDTH) {
            const vi rows = get_indices_from((uint32_t)y);
            const float *center = copy + column + y;
            vf sample = vf_min(vf_load(center), vf_min(vf_load(left + y), vf_load(right + y)));
            sample = vf_select(rows > 0, vf_min(sample, vf_load(center - 1)), sample);
            sample =
                vf_select(rows < (int32_t)height - 1, vf_min(sample, vf_load(center + 1)), sample);
            vf_store(samples + column + y, vf_max(sample, vf_load(pixels + column + y)));
        }
    }
}

static void draw_strip(strip *target) {
    target->draw_count = target->segments.count = target->depth_count = target->free_item = 0;
    target->item_count = target->view_count = 1;
    target->is_begun = target->has_neighbors;
    if (target->is_begun) begin_strip(target);
    if (!vci_set_model_view(target->views, target->view, nullptr)) return;
    const instance_tree *tree = &target->occluders->tree;
    if (tree->instance_count > 0) open_node(target, &tree->nodes.items[tree->root], VC_NONE, 0);
    if (target->level_instance != nullptr) {
        const queue_item root = {(uint16_t)target->left,
                                 (uint16_t)(target->end - 1),
                                 0,
                                 (uint16_t)(target->view->height - 1),
                                 FLT_MAX,
                                 target->level_instance->root,
                                 LEVEL_INSTANCE};
        push_item(target, &root, 0);
    }
    visit_items(target);
    if (target->is_begun) erode_samples(target);
    while (target->used_slot_count > 0)
        target->edge_keys[target->used_slots[--target->used_slot_count]] = 0;
}
