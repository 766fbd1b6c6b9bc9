// Helpers for tests that call the conformance library.
#ifndef TESTS_CONFORM_REPORT_H
#define TESTS_CONFORM_REPORT_H

#include "tests/support/test.h"

#include <viscell/conform.h>

// The default timeout is long, because these tests also run under sanitizers and emulators.
static inline vc_conform_report *run_conformance_test(vc_conform_desc desc) {
    vc_conform_report *report = nullptr;
    if (desc.seconds == 0) desc.seconds = 120;
    ASSERT_OK(vc_conform_run(&desc, &report, &error));
    return report;
}

// Unless the condition holds, writes the report and fails.
#define EXPECT_REPORT(report, condition)                                                           \
    do {                                                                                           \
        if (!(condition)) vc_conform_write(report, VC_CONFORM_TEXT, stderr);                       \
        EXPECT(condition, "%s: expected %s", (report)->plugin, #condition);                        \
    } while (0)

#endif
