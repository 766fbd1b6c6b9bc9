// Deliberately broken plugins, which show that each check can fail.
#ifndef TESTS_CONFORM_BROKEN_H
#define TESTS_CONFORM_BROKEN_H

#include <viscell/conform.h>
#include <viscell/viscell.h>

// broken.c: one fault to inject into `correct_plugin`.
typedef struct broken_plugin {
    const char *name;
    vc_check expected_check;
    const char *expected_message; // A substring of the failure's message.
    vc_plugin callbacks;          // Those that are set replace the correct ones.
} broken_plugin;

constexpr int BROKEN_PLUGIN_COUNT = 24;
extern const broken_plugin broken_plugins[BROKEN_PLUGIN_COUNT];
extern const vc_plugin correct_plugin;
vc_plugin make_broken_plugin(const broken_plugin *broken);

// mutants.c: a shipped plugin that receives slightly wrong data, entity flags or observers.
typedef struct plugin_mutant {
    const char *name, *shipped_name;
    void (*misread_data)(const vc_host *host);
    void (*misread_entity)(uint8_t *flags);
    void (*misread_observer)(vc_observer *observer);
} plugin_mutant;

constexpr int MUTANT_COUNT = 20;
extern const plugin_mutant mutants[MUTANT_COUNT];
// The mutant's state is global, so only one can be in use at a time.
vc_plugin make_mutant_plugin(const plugin_mutant *mutant, const vc_plugin *shipped);

#endif
