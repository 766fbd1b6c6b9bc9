// Finds the definitions of a map's shaders in a script, which is a sequence of `name { ... }`.
#include "level/formats/quake3/shaders.h"

#include "common/base/ascii.h"
#include "level/formats/quake3/shader_definition.h"

#include <math.h>

constexpr size_t KEY_SIZE = 128;

// The key ignores letter case and the kind of slash.
static void make_key(script_token name, char key[KEY_SIZE]) {
    const size_t length = name.length < KEY_SIZE ? name.length : KEY_SIZE - 1;
    for (size_t i = 0; i < length; i++)
        key[i] = name.text[i] == '\\' ? '/' : ascii_to_lower(name.text[i]);
    key[length] = '\0';
}

static void strip_extension(char *key) {
    char *dot = strrchr(key, '.');
    if (dot && !strchr(dot, '/')) *dot = '\0';
}

uint32_t vci_shader_table_add_name(shader_table *table, const char *name, size_t length) {
    char key[KEY_SIZE];
    make_key((script_token){name, .length = length}, key);
    strip_extension(key);
    const uint32_t index = vci_name_table_insert(&table->names, &table->arena.allocator, key);
    if (index != table->properties.count) return index;
    const shader_properties implicit = {.material.image = table->names.list.items[index]};
    return ARRAY_PUSH(&table->arena.allocator, table->properties, implicit) ? index : VC_NONE;
}

// The game strips an extension from the map's name only, and tells the two slashes apart. A name
// that matches only without those rules clears `is_exact`.
static shader_properties *find_shader(const shader_table *table, script_token name,
                                      bool *is_exact) {
    char key[KEY_SIZE];
    make_key(name, key);
    uint32_t index = vci_name_table_find(&table->names, key);
    *is_exact = index != VC_NONE && !memchr(name.text, '\\', name.length);
    strip_extension(key);
    if (index == VC_NONE) index = vci_name_table_find(&table->names, key);
    return index == VC_NONE ? nullptr : &table->properties.items[index];
}

static void set_material(shader_table *table, shader_properties *shader,
                         const shader_definition *definition) {
    shader->material = definition->shader.material;
    shader->has_material = true;
    char key[KEY_SIZE + sizeof "_up"];
    make_key(definition->image.length ? definition->image : definition->sky_box, key);
    strip_extension(key);
    if (!*key || strcmp(key, "-") == 0) return;
    if (!definition->image.length) memcpy(key + strlen(key), "_up", sizeof "_up");
    shader->material.image = vci_arena_copy_string(&table->arena, key);
}

// Parses the definition that starts at `lexer`, if the map uses `name`.
static void merge_definition(shader_table *table, script_token name, script_lexer *lexer,
                             bool is_script_valid) {
    bool is_exact = false;
    shader_properties *shader = find_shader(table, name, &is_exact);
    if (!shader) return;
    const shader_definition definition = vci_parse_shader_definition(lexer);
    const shader_properties *parsed = &definition.shader;
    const bool is_accepted = is_script_valid && is_exact && !definition.is_rejected;
    if (is_accepted && !shader->has_material) set_material(table, shader, &definition);
    shader->has_two_sided_definition |= parsed->material.two_sided || parsed->is_billboard;
    shader->is_transparent |= parsed->is_transparent;
    shader->has_one_sided_definition |= parsed->has_one_sided_definition || !is_accepted;
    shader->is_decal |= parsed->is_decal;
    shader->is_billboard |= parsed->is_billboard;
    shader->max_normal_offset = fmaxf(shader->max_normal_offset, parsed->max_normal_offset);
    for (int k = 0; k < 3; k++)
        shader->max_axis_offset[k] = fmaxf(shader->max_axis_offset[k], parsed->max_axis_offset[k]);
}

// Returns the end of the closing brace, or null if either brace is missing.
static const char *skip_braced_section(script_lexer *lexer) {
    if (!vci_token_equals(vci_lexer_read_token(lexer), "{")) return nullptr;
    for (size_t depth = 1; lexer->next.text;) {
        const script_token token = vci_lexer_read_token(lexer);
        if (token.length != 1) continue;
        if (*token.text == '{') depth++;
        if (*token.text == '}' && --depth == 0) return token.text + 1;
    }
    return nullptr;
}

typedef struct definition_location {
    script_token name;
    script_lexer body;
} definition_location;

// Merges the definitions of the script, or returns false and merges none if its braces are
// unbalanced.
static bool read_valid_script(shader_table *table, const char *text, size_t size) {
    DYNAMIC_ARRAY(definition_location) used = {};
    bool is_valid = true;
    for (script_lexer lexer = vci_make_lexer(text, size, TOKENS_STRICT);
         is_valid && lexer.next.text;) {
        definition_location location = {vci_lexer_read_token(&lexer)};
        location.body = lexer;
        location.body.end = skip_braced_section(&lexer);
        is_valid = location.body.end != nullptr;
        if (is_valid && find_shader(table, location.name, &(bool){}))
            table->arena.failed |= !ARRAY_PUSH(&table->arena.allocator, used, location);
    }
    for (uint32_t i = 0; is_valid && i < used.count; i++)
        merge_definition(table, used.items[i].name, &used.items[i].body, true);
    ARRAY_FREE(&table->arena.allocator, used);
    return is_valid;
}

// ioquake3 ignores a script with unbalanced braces, but other engines use what they find in it.
// Any name before a brace counts, so that one missing brace hides no later definition.
static void read_invalid_script(shader_table *table, const char *text, size_t size,
                                token_syntax syntax) {
    for (script_lexer lexer = vci_make_lexer(text, size, syntax); lexer.next.text;) {
        const script_token name = vci_lexer_read_token(&lexer);
        if (lexer.next.brace != '{') continue;
        // The body ends before the next name, which keeps the whole pass linear.
        script_lexer body = lexer;
        while (lexer.next.text) {
            script_lexer lookahead = lexer;
            const script_token token = vci_lexer_read_token(&lookahead);
            if (lookahead.next.brace == '{' && find_shader(table, token, &(bool){})) break;
            lexer = lookahead;
        }
        if (lexer.next.text && lexer.next.text > body.position) body.end = lexer.next.text;
        merge_definition(table, name, &body, false);
    }
}

bool vci_shader_table_parse_script(shader_table *table, const char *text, size_t size) {
    table->has_scripts = true;
    if (!read_valid_script(table, text, size)) {
        read_invalid_script(table, text, size, TOKENS_STRICT);
        read_invalid_script(table, text, size, TOKENS_LENIENT);
    }
    return !table->arena.failed;
}

void vci_shader_table_free(shader_table *table) {
    vci_name_table_free(&table->names, &table->arena.allocator);
    ARRAY_FREE(&table->arena.allocator, table->properties);
    vci_arena_free(&table->arena);
}
