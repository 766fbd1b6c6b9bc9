// Writes a report as text, TAP or JUnit XML. A `line_prefix` parameter is written before each line.
#include "conform/report.h"

#include <errno.h>
#include <inttypes.h>
#include <viscell/replay.h>

static double compute_percentage(uint64_t part, uint64_t whole) {
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void write_verdicts(const char *line_prefix, const char *title, const uint64_t counts[3],
                           FILE *file) {
    uint64_t total = counts[0] + counts[1] + counts[2];
    fprintf(file, "%s%s: %.0f%% invisible, %.0f%% partly visible, %.0f%% fully visible\n",
            line_prefix, title, compute_percentage(counts[VC_INVISIBLE], total),
            compute_percentage(counts[VC_PARTLY_VISIBLE], total),
            compute_percentage(counts[VC_FULLY_VISIBLE], total));
}

static void write_culling_statistics(const vc_conform_report *report, const char *line_prefix,
                                     FILE *file) {
    const vc_conform_culling *culling = &report->culling;
    if (!culling->entities) return;
    fprintf(
        file,
        "%sit keeps %.1f%% of the entities in the observer's volume; the reference sees %.1f%%\n",
        line_prefix, compute_percentage(culling->kept, culling->in_volume),
        compute_percentage(culling->seen, culling->in_volume));
    write_verdicts(line_prefix, "its own verdicts on Cells", culling->own, file);
    write_verdicts(line_prefix, "combined with the volume test", culling->verdicts, file);
    uint64_t cell_count = culling->own[0] + culling->own[1] + culling->own[2];
    if (culling->kept < culling->in_volume) return;
    if (culling->own[VC_PARTLY_VISIBLE] == cell_count)
        fprintf(file, "%sit always says \"partly\", and culls nothing that the volume does not\n",
                line_prefix);
    else fprintf(file, "%sit culls by the volume alone\n", line_prefix);
}

// Writes `text`, which may come from the plugin, on one line, and escapes it if `is_xml`.
static void write_escaped(const char *text, bool is_xml, FILE *file) {
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        if (*byte < ' ') fputc(' ', file);
        else if (is_xml && *byte > '~') fputc('?', file); // It may be invalid or truncated UTF-8.
        else if (is_xml && (*byte == '<' || *byte == '>' || *byte == '&' || *byte == '"'))
            fprintf(file, "&#%d;", *byte);
        else fputc(*byte, file);
    }
}

// Writes the shrunken scene of a failed check. The level writers take a FILE, so their output goes
// through a temporary file to receive its `line_prefix`.
static void write_failing_scene(const full_report *full, vc_check check, const char *line_prefix,
                                bool is_xml, FILE *file) {
    const vc_conform_result *result = &full->report.results[check];
    if (!result->rest) return;
    FILE *temporary_file = tmpfile();
    if (!temporary_file) {
        fprintf(file, "%sthe scene is omitted: tmpfile failed with errno %d\n", line_prefix, errno);
        return;
    }
    vc_error error = {};
    fprintf(temporary_file, "seed %" PRIu64 "\n", full->report.seed);
    if (result->level && full->desc.write_level) {
        fputs("level file:\n", temporary_file);
        if (full->desc.write_level(result->level, temporary_file, &error) != VC_OK)
            fprintf(temporary_file, "\ncannot write the level: %s\n", error.message);
    }
    for (uint32_t i = 0; i < result->line_count && full->desc.write_line; i++) {
        fputs(i ? "" : "camera lines:\n", temporary_file);
        if (full->desc.write_line(&result->lines[i], temporary_file, &error) != VC_OK)
            fprintf(temporary_file, "\ncannot write camera line %u: %s\n", i + 1, error.message);
    }
    fputs(result->rest, temporary_file);
    const bool is_readable = fseek(temporary_file, 0, SEEK_SET) == 0;
    for (int byte, previous_byte = '\n'; is_readable && (byte = fgetc(temporary_file)) != EOF;
         previous_byte = byte) {
        if (previous_byte == '\n') fputs(line_prefix, file);
        if (byte == '\n') fputc(byte, file);
        else write_escaped((char[]){(char)byte, 0}, is_xml, file);
    }
    fclose(temporary_file);
}

static void write_failure(const full_report *full, vc_check check, const char *line_prefix,
                          FILE *file) {
    if (!full->report.results[check].failed) return;
    fputs(line_prefix, file);
    write_escaped(full->report.results[check].message, false, file);
    fputc('\n', file);
    write_failing_scene(full, check, line_prefix, false, file);
}

static void write_summary(const vc_conform_report *report, const char *line_prefix, FILE *file) {
    write_culling_statistics(report, line_prefix, file);
    fputs(line_prefix, file);
    write_escaped(report->plugin, false, file);
    if (report->failures) fprintf(file, " fails %u of %d checks", report->failures, VC_CHECK_COUNT);
    else fputs(" conforms", file);
    fprintf(file, " (seed %" PRIu64 ", %u scenes, %u observers)\n", report->seed, report->scenes,
            report->queries);
}

static void write_text(const full_report *full, FILE *file) {
    for (vc_check check = 0; check < VC_CHECK_COUNT; check++) {
        const vc_conform_result *result = &full->report.results[check];
        fprintf(file, "%-5s%-12s%s\n",
                result->failed ? "FAIL"
                : result->ran  ? "ok"
                               : "-",
                result->name, result->rule);
        write_failure(full, check, "     ", file);
    }
    fputc('\n', file);
    write_summary(&full->report, "", file);
}

static void write_tap(const full_report *full, FILE *file) {
    fprintf(file, "TAP version 13\n1..%d\n", VC_CHECK_COUNT);
    for (vc_check check = 0; check < VC_CHECK_COUNT; check++) {
        const vc_conform_result *result = &full->report.results[check];
        fprintf(file, "%s %d - %s: %s%s\n", result->failed ? "not ok" : "ok", (int)check + 1,
                result->name, result->rule, result->ran ? "" : " # SKIP not applicable");
        write_failure(full, check, "# ", file);
    }
    write_summary(&full->report, "# ", file);
}

static void write_junit(const full_report *full, FILE *file) {
    const vc_conform_report *report = &full->report;
    int skipped_count = 0;
    for (int check = 0; check < VC_CHECK_COUNT; check++)
        skipped_count += !report->results[check].ran;
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"", file);
    write_escaped(report->plugin, true, file);
    fprintf(file, "\" tests=\"%d\" failures=\"%u\" errors=\"0\" skipped=\"%d\">\n", VC_CHECK_COUNT,
            report->failures, skipped_count);
    fprintf(file, "<properties><property name=\"seed\" value=\"%" PRIu64 "\"/></properties>\n",
            report->seed);
    for (vc_check check = 0; check < VC_CHECK_COUNT; check++) {
        const vc_conform_result *result = &report->results[check];
        fputs("<testcase classname=\"", file);
        write_escaped(report->plugin, true, file);
        fprintf(file, "\" name=\"%s: %s\">%s", result->name, result->rule,
                result->ran ? "" : "<skipped/>");
        if (result->failed) {
            fputs("<failure message=\"", file);
            write_escaped(result->message, true, file);
            fputs("\">\n", file);
            write_failing_scene(full, check, "", true, file);
            fputs("</failure>", file);
        }
        fputs("</testcase>\n", file);
    }
    fputs("<system-out>\n", file);
    write_culling_statistics(report, "", file);
    fputs("</system-out>\n</testsuite>\n</testsuites>\n", file);
}

void vc_conform_write(const vc_conform_report *report, vc_conform_format format, FILE *file) {
    if (report == nullptr || file == nullptr) return;
    const full_report *full = (const full_report *)report;
    if (format == VC_CONFORM_TAP) write_tap(full, file);
    else if (format == VC_CONFORM_JUNIT) write_junit(full, file);
    else write_text(full, file);
}
