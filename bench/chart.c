/* Reads the benchmarks' report, and draws each ratio that has a target of at least 1 as a bar in an
   SVG chart. */
#include "bench/harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int MAX_BAR_COUNT = 100;
constexpr int ROW_HEIGHT = 20;
constexpr int TOP_MARGIN = 52;
constexpr int LEFT_MARGIN = 420;
constexpr int DECADE_WIDTH = 170;
constexpr int WIDTH = LEFT_MARGIN + 3 * DECADE_WIDTH;

typedef struct chart_bar {
    char label[BENCH_LABEL_WIDTH + 1], baseline_name[BENCH_BASELINE_WIDTH + 1];
    double ratio, target;
} chart_bar;

static bool read_bar(const char *line, chart_bar *out) {
    const char *target = strstr(line, "x  (target "), *ratio = target;
    if (!target || target - line < BENCH_BASELINE_COLUMN + BENCH_BASELINE_WIDTH) return false;
    while (ratio[-1] != ' ') ratio--;
    snprintf(out->label, sizeof out->label, "%.*s", BENCH_LABEL_WIDTH, line + 2);
    snprintf(out->baseline_name, sizeof out->baseline_name, "%.*s", BENCH_BASELINE_WIDTH,
             line + BENCH_BASELINE_COLUMN);
    out->ratio = strtod(ratio, nullptr);
    out->target = strtod(target + strlen("x  (target "), nullptr);
    return out->target >= 1 && !strpbrk(line, "<&");
}

static double get_x_position(double ratio) {
    return LEFT_MARGIN + DECADE_WIDTH * log10(fmax(ratio, 1));
}

int main() {
    static chart_bar bars[MAX_BAR_COUNT];
    int count = 0;
    for (char line[256]; count < MAX_BAR_COUNT && fgets(line, sizeof line, stdin);)
        count += read_bar(line, &bars[count]);
    int bottom = TOP_MARGIN + ROW_HEIGHT * count;
    printf("<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' "
           "font-family='sans-serif' font-size='12'>\n"
           "<rect width='100%%' height='100%%' fill='white'/>\n"
           "<text x='%d' y='20' font-size='14'>Times as fast as the peer; the black mark is the "
           "target</text>\n",
           WIDTH, bottom + ROW_HEIGHT, LEFT_MARGIN);
    for (int tick = 1; tick <= 100; tick *= 10)
        printf("<path d='M%.0f %dV%d' stroke='#ccc'/><text x='%.0f' y='%d' "
               "text-anchor='middle'>%d</text>\n",
               get_x_position(tick), TOP_MARGIN - 6, bottom, get_x_position(tick), TOP_MARGIN - 10,
               tick);
    for (int i = 0; i < count; i++) {
        const chart_bar *current = &bars[i];
        int y = TOP_MARGIN + ROW_HEIGHT * i;
        printf("<text x='8' y='%d'>%s</text><text x='%d' y='%d' text-anchor='end' "
               "fill='#666'>%s</text>\n",
               y + 13, current->label, LEFT_MARGIN - 8, y + 13, current->baseline_name);
        printf("<rect x='%d' y='%d' width='%.0f' height='14' fill='%s'/><path d='M%.0f %dv18' "
               "stroke='black'/>"
               "<text x='%.0f' y='%d'>%.1f</text>\n",
               LEFT_MARGIN, y + 2, get_x_position(current->ratio) - LEFT_MARGIN,
               current->ratio < current->target ? "#e8964f" : "#6aa5d8",
               get_x_position(current->target), y,
               get_x_position(fmax(current->ratio, current->target)) + 5, y + 13, current->ratio);
    }
    printf("</svg>\n");
    return 0;
}
