// Checks that a scheme's Cells form a tree, and that each entity is in the deepest Cell that
// accepts it.
#include "conform/checks/test_run.h"

// In test_stage.cell_parents, marks a Cell id that is not in use.
constexpr uint32_t UNUSED_CELL = VC_NONE - 1;

// The approximate number of `accepts` calls on child Cells after each commit. The other scripts
// commit more often.
constexpr uint64_t EDIT_SCRIPT_CALL_BUDGET = 1 << 18;
constexpr uint64_t OTHER_SCRIPT_CALL_BUDGET = 1 << 14;

// A Cell's children, as a linked list. 0, the root's id, ends the list.
typedef struct cell_links {
    uint32_t first_child, next_sibling, child_count;
} cell_links;

static bool read_parents(test_run *run, test_stage *tested, uint32_t cell_limit) {
    uint32_t *parents = tested->cell_parents.items;
    for (uint32_t cell = 0; cell < cell_limit; cell++) {
        vc_cell info;
        parents[cell] =
            vc_scheme_cell(tested->stage, tested->scheme, cell, &info) ? info.parent : UNUSED_CELL;
    }
    if (!CHECK_THAT(run, tested, VC_CHECK_TREE, cell_limit && parents[VC_ROOT] == VC_NONE,
                    "Cell 0 is not a root: it must exist, with VC_NONE as its parent"))
        return false;
    for (uint32_t cell = 1; cell < cell_limit; cell++) {
        uint32_t parent = parents[cell];
        if (parent == VC_NONE)
            return vci_record_check_failure(run, tested, VC_CHECK_TREE, "Cell %u is a second root",
                                            cell);
        if (parent != UNUSED_CELL && (parent >= cell_limit || parents[parent] == UNUSED_CELL))
            return vci_record_check_failure(run, tested, VC_CHECK_TREE,
                                            "Cell %u has the parent %u, which does not exist", cell,
                                            parent);
    }
    return true;
}

// Fills in `links` and `cell_order`. A Cell that is not reached from the root is in a cycle, or
// below one.
static bool order_cells_breadth_first(test_run *run, test_stage *tested, uint32_t cell_limit,
                                      cell_links *links) {
    const uint32_t *parents = tested->cell_parents.items;
    uint32_t *order = tested->cell_order.items, count = 1, used_count = 1;
    for (uint32_t cell = 1; cell < cell_limit; cell++) {
        if (parents[cell] == UNUSED_CELL) continue;
        links[cell].next_sibling = links[parents[cell]].first_child;
        links[parents[cell]].first_child = cell;
        links[parents[cell]].child_count++;
        used_count++;
    }
    order[0] = VC_ROOT;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t child = links[order[i]].first_child; child; child = links[child].next_sibling)
            order[count++] = child;
    tested->cell_order.count = count;
    tested->cell_parents.count = cell_limit;
    return CHECK_THAT(run, tested, VC_CHECK_TREE, count == used_count,
                      "%u Cells are in or below a cycle of parents", used_count - count);
}

static bool check_is_deepest_cell(test_run *run, test_stage *tested, const cell_links *links,
                                  uint32_t cell, uint32_t id) {
    for (uint32_t ancestor = cell; ancestor != VC_NONE;
         ancestor = tested->cell_parents.items[ancestor])
        if (!vc_scheme_accepts(tested->stage, tested->scheme, ancestor, id))
            return vci_record_check_failure(
                run, tested, VC_CHECK_PLACEMENT,
                "entity %u is in Cell %u, but Cell %u does not accept it", id, cell, ancestor);
    // A call for each entity and each child is quadratic in a flat grid, so it is sampled.
    uint64_t call_budget =
        run->scene->script == SCRIPT_EDITS ? EDIT_SCRIPT_CALL_BUDGET : OTHER_SCRIPT_CALL_BUDGET;
    uint64_t stride =
        1 + (uint64_t)links[cell].child_count * run->scene->entity_count / call_budget;
    if ((id + run->result->queries) % stride) return true;
    for (uint32_t child = links[cell].first_child; child; child = links[child].next_sibling)
        if (vc_scheme_accepts(tested->stage, tested->scheme, child, id))
            return vci_record_check_failure(
                run, tested, VC_CHECK_PLACEMENT,
                "entity %u is in Cell %u, but its child, Cell %u, accepts it", id, cell, child);
    return true;
}

static void check_placement(test_run *run, test_stage *tested, const cell_links *links) {
    uint8_t *occurrence_counts = run->kept;
    for (uint32_t id = 0; id < run->reference.entity_limit; id++) occurrence_counts[id] = 0;
    for (uint32_t i = 0; i < tested->cell_order.count; i++) {
        uint32_t cell = tested->cell_order.items[i];
        uint32_t cursor = 0;
        for (uint32_t id; (id = vc_scheme_next_entity(tested->stage, tested->scheme, cell,
                                                      &cursor)) != VC_NONE;) {
            bool is_valid = id < run->reference.entity_limit &&
                            is_assigned_to_cell(&run->reference.entities[id]) &&
                            !occurrence_counts[id]++ &&
                            vc_scheme_cell_of(tested->stage, tested->scheme, id) == cell;
            if (!CHECK_THAT(run, tested, VC_CHECK_PLACEMENT, is_valid,
                            "Cell %u holds entity %u, which was removed or is also in another Cell",
                            cell, id) ||
                (tested->role != OTHER_SIMD &&
                 !check_is_deepest_cell(run, tested, links, cell, id)))
                return;
        }
    }
    for (uint32_t id = 0; id < run->reference.entity_limit; id++)
        CHECK_THAT(run, tested, VC_CHECK_PLACEMENT,
                   occurrence_counts[id] || !is_assigned_to_cell(&run->reference.entities[id]),
                   "entity %u is in no Cell: its Cell %u no longer exists", id,
                   vc_scheme_cell_of(tested->stage, tested->scheme, id));
}

void vci_check_cell_tree(test_run *run, test_stage *tested) {
    uint32_t cell_limit = vc_scheme_cell_limit(tested->stage, tested->scheme);
    cell_links *links = vci_allocate(nullptr, cell_limit, sizeof *links);
    if (!links || !ARRAY_RESERVE(nullptr, tested->cell_parents, cell_limit) ||
        !ARRAY_RESERVE(nullptr, tested->cell_order, cell_limit))
        (void)vci_set_memory_error(&run->result->error);
    else if (read_parents(run, tested, cell_limit) &&
             order_cells_breadth_first(run, tested, cell_limit, links))
        check_placement(run, tested, links);
    vci_free(nullptr, links);
}
