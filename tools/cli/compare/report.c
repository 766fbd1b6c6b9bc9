// Prints a comparison as a table or as JSON.
#include "level/formats/json/json_string.h"
#include "tools/cli/compare/comparison.h"

#include <inttypes.h>
#include <string.h>

static uint64_t count_triangles(const vc_level *level) {
    uint64_t count = 0;
    for (uint32_t id = 0; id < level->entity_count; id++)
        count += level->entities[id].triangle_count;
    return count;
}

static void print_conclusion(const chain_comparison *comparison) {
    bool has_hidden = false;
    for (uint32_t i = 0; i < comparison->results.count; i++) {
        const chain_result *result = &comparison->results.items[i];
        has_hidden |= result->hidden_count != 0;
        if (!result->first_miss) continue;
        print_sanitized_line("The first miss of %s is at %s", result->chain, result->first_miss);
    }
    if (!HAS_RAY_CASTER) puts("This build has no Embree, so it cannot count what is missed.");
    if (has_hidden)
        puts(comparison->has_occluders
                 ? "Hidden on purpose: beyond a group's distance, behind a door with no geometry, "
                   "or behind a declared wall whose occluder is not drawn."
                 : "Hidden on purpose: the level declares walls, but has no occluders to stop "
                   "rays.");
    const chain_result *best_chain = find_best_chain(comparison);
    if (best_chain)
        printf("Use %s: it makes the cheapest frame, at %g us per entity and %d ns per triangle.\n",
               best_chain->chain, ENTITY_COST_NS / 1000.0, TRIANGLE_COST_NS);
    else puts("No chain is safe to use on this level.");
}

void print_table(const chain_comparison *comparison) {
    static const char reference_name[] = "(what rays see)";
    int name_width = (int)strlen(reference_name);
    for (uint32_t i = 0; i < comparison->results.count; i++) {
        int length = (int)strlen(comparison->results.items[i].chain);
        if (length > name_width) name_width = length;
    }
    print_sanitized("%s", comparison->path);
    printf(": %u entities, %" PRIu64 " triangles, %u camera%s, %s\n\n",
           comparison->level->entity_count, count_triangles(comparison->level),
           comparison->cameras.count, comparison->cameras.count == 1 ? "" : "s",
           vc_simd_name(VC_SIMD_BEST));
    printf("%-*s  %8s  %9s  %10s  %7s  %10s\n", name_width, "", "us a", "entities", "triangles", "",
           "hidden on");
    printf("%-*s  %8s  %9s  %10s  %7s  %10s\n", name_width, "chain", "query", "kept", "kept",
           "missed", "purpose");
    for (uint32_t i = 0; i < comparison->results.count; i++) {
        const chain_result *result = &comparison->results.items[i];
        printf("%-*s  %8.1f  %9.0f  %10.0f", name_width, result->chain, result->mean_ns / 1000,
               result->mean_entity_count, result->mean_triangle_count);
        if (HAS_RAY_CASTER)
            printf("  %7" PRIu64 "  %10" PRIu64 "\n", result->missed_count, result->hidden_count);
        else printf("  %7s  %10s\n", "?", "?");
    }
    if (HAS_RAY_CASTER)
        printf("%-*s  %8s  %9.0f  %10.0f\n", name_width, reference_name, "",
               comparison->reference.mean_entity_count, comparison->reference.mean_triangle_count);
    putchar('\n');
    print_conclusion(comparison);
}

static json_t *make_count_or_null(uint64_t count) {
    return HAS_RAY_CASTER ? json_integer((json_int_t)count) : json_null();
}

static json_t *make_string_or_null(const char *text) {
    return text ? make_json_string(text) : json_null();
}

void print_json(const chain_comparison *comparison) {
    json_t *rows = json_array();
    for (uint32_t i = 0; i < comparison->results.count; i++) {
        const chain_result *result = &comparison->results.items[i];
        json_t *row = json_pack(
            "{so sf sf sf so so so}", "chain", make_string_or_null(result->chain), "ns",
            result->mean_ns, "entities", result->mean_entity_count, "triangles",
            result->mean_triangle_count, "missed", make_count_or_null(result->missed_count),
            "hidden_on_purpose", make_count_or_null(result->hidden_count), "first_miss",
            make_string_or_null(result->first_miss));
        if (json_array_append_new(rows, row)) exit_with_error("out of memory");
    }
    json_t *reference =
        HAS_RAY_CASTER ? json_pack("{sf sf}", "entities", comparison->reference.mean_entity_count,
                                   "triangles", comparison->reference.mean_triangle_count)
                       : json_null();
    const chain_result *best_chain = find_best_chain(comparison);
    json_t *document =
        json_pack("{so sI sI sI ss so so so}", "level", make_string_or_null(comparison->path),
                  "entities", (json_int_t)comparison->level->entity_count, "triangles",
                  (json_int_t)count_triangles(comparison->level), "cameras",
                  (json_int_t)comparison->cameras.count, "simd", vc_simd_name(VC_SIMD_BEST), "seen",
                  reference, "chains", rows, "use",
                  make_string_or_null(best_chain ? best_chain->chain : nullptr));
    if (!document) exit_with_error("out of memory");
    json_dumpf(document, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(8));
    putchar('\n');
    json_decref(document);
}
