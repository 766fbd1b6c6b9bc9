// Runs shell commands with captured output, and writes the test levels.
#include "tests/tools/shell.h"

#include <sys/wait.h>

static const char *read_temp_file(char **text, const char *name) {
    FILE *file = fopen(test_get_temp_path(name), "rb");
    size_t size = 0;
    free(*text);
    *text = nullptr;
    EXPECT(file, "cannot read %s", name);
    ssize_t length = getdelim(text, &size, 0, file);
    fclose(file);
    return length < 0 ? "" : *text;
}

shell_result run_shell(const char *format, ...) {
    static char *output, *error_output;
    char *command, *script;
    va_list arguments;
    va_start(arguments, format);
    EXPECT(vasprintf(&command, format, arguments) >= 0, "out of memory");
    va_end(arguments);
    EXPECT(asprintf(&script,
                    "cd '%s' && PATH=\"$VISCELL_BUILD:$PATH\" && "
                    "FAULTY=\"$VISCELL_BUILD/tests/tools/.libs/faulty.so\" && "
                    "OVERCULLING=\"$VISCELL_BUILD/tests/tools/.libs/overculling.so\" && (%s\n) "
                    "</dev/null >out 2>err",
                    test_get_temp_path("."), command) >= 0,
           "out of memory");
    int wait_status =
        system(script); // NOLINT(bugprone-command-processor): the tests are shell lines
    free(command);
    free(script);
    return (shell_result){WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : -1,
                          read_temp_file(&output, "out"), read_temp_file(&error_output, "err")};
}

void write_json(const char *name, const char *text) {
    char *copy = strdup(text);
    for (char *quote = copy; (quote = strchr(quote, '\''));) *quote = '"';
    test_write_temp_file(name, copy, strlen(copy));
    free(copy);
}

void write_house() {
    write_json("house.json", "{'viscell': 1, 'cells': ['portal'], 'entities': ["
                             "{'name': 'chair', 'min': [6, 0, 4.5], 'max': [6.5, 0.5, 5.5]},"
                             "{'name': 'desk', 'min': [15, 0, 4.5], 'max': [16, 1.5, 5.5]},"
                             "{'name': 'vase', 'min': [11, 0, 0.5], 'max': [12, 1, 1.5]},"
                             "{'name': 'wall', 'occluder': true, 'two_sided': true, 'triangles': ["
                             "10,0,0, 10,3,0, 10,3,4, 10,0,0, 10,3,4, 10,0,4,"
                             "10,0,6, 10,3,6, 10,3,10, 10,0,6, 10,3,10, 10,0,10,"
                             "10,2,4, 10,3,4, 10,3,6, 10,2,4, 10,3,6, 10,2,6]}],"
                             "'rooms': [{'name': 'west', 'min': [0, 0, 0], 'max': [10, 3, 10]},"
                             "{'name': 'east', 'min': [10, 0, 0], 'max': [20, 3, 10]}],"
                             "'portals': [{'rooms': ['west', 'east'], 'door': 'hatch',"
                             "'points': [[10, 0, 4], [10, 0, 6], [10, 2, 6], [10, 2, 4]]}]}");
    write_json("open", "{'eye': [2, 1, 5], 'target': [9, 1, 5]}\n");
    write_json("closed", "{'eye': [2, 1, 5], 'target': [9, 1, 5], 'closed': ['hatch']}\n");
}

void write_courtyard() {
    char text[8192] =
        "{'viscell': 1, 'entities': ["
        "{'occluder': true, 'two_sided': true, 'triangles': [0,-50,-90, 0,-50,90, 0,90,0]},"
        "{'occluder': true, 'triangles': [-90,-50,0, 90,-50,0, 0,90,0]},"
        "{'occluder': true, 'triangles': [-90,0,-50, 0,0,90, 90,0,-50]}";
    for (int x = -9; x < 9; x += 3)
        for (int z = -9; z < 9; z += 3)
            vci_append_format(text, sizeof text,
                              ", {'min': [%d, 0.5, %d], 'max': [%d, 1.5, %d], 'layers': 2}", x + 1,
                              z + 1, x + 2, z + 2);
    vci_append_format(text, sizeof text, "]}");
    write_json("courtyard.json", text);
}
