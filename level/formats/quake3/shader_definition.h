// Parses one definition of a shader script: `{ keywords { stage } { stage } }`.
#ifndef LEVEL_FORMATS_QUAKE3_SHADER_DEFINITION_H
#define LEVEL_FORMATS_QUAKE3_SHADER_DEFINITION_H

#include "level/formats/quake3/lexer.h"
#include "level/formats/quake3/shaders.h"

typedef struct shader_definition {
    shader_properties shader; // Without `material.image`.
    script_token image, sky_box;
    bool is_rejected; // The game draws its default shader instead: opaque and one-sided.
} shader_definition;

// Consumes `lexer` from the opening brace to the closing one, or to an unknown keyword.
shader_definition vci_parse_shader_definition(script_lexer *lexer);

#endif
