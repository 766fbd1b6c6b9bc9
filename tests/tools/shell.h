// Runs the built programs from a shell, as a user would, and writes the levels that their tests
// share.
#ifndef TESTS_TOOLS_SHELL_H
#define TESTS_TOOLS_SHELL_H

#include "common/base/message.h"
#include "tests/support/test.h"

typedef struct shell_result {
    int status;
    const char *output, *error_output; // valid until the next run
} shell_result;

// Runs a shell command in the temporary directory, with the build directory first in PATH.
// $OVERCULLING is a plugin that culls every third entity, visible or not, and $FAULTY is
// tests/tools/faulty.c.
PRINTF_FORMAT(1, 2) shell_result run_shell(const char *format, ...);

// Writes a file in the temporary directory, with each ' replaced by ".
void write_json(const char *name, const char *text);

// Writes house.json: the rooms west and east, with a wall and the door "hatch" between them. Also
// writes the camera files "open" and "closed", which look at that door from the west.
void write_house();

// Writes courtyard.json: a floor and two crossing walls in layer 1, one of them one-sided, among
// boxes in layer 2. Each fault of $FAULTY culls a visible box there.
void write_courtyard();

#define EXPECT_EXIT(run, expected_status)                                                          \
    EXPECT((run).status == (expected_status), "exit %d: %.900s%.900s", (run).status, (run).output, \
           (run).error_output)
#define EXPECT_CONTAINS(text, expected_text)                                                       \
    EXPECT(strstr(text, expected_text), "no \"%s\" in: %.1800s", expected_text, text)

#endif
