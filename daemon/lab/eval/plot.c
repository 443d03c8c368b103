#include "lab/eval/plot.h"

#include <math.h>
#include <stdio.h>

#include "base/files.h"

enum {
    MARGIN_PX = 60,
    CHART_PX = 400,
    PANEL_PX = CHART_PX + 3 * MARGIN_PX / 2,
    LEGEND_PX = 240,
    LINE_PX = 18,
    TICKS = 5
};

struct chart {
    const char *across, *upward; /* what the axes show */
    double widest;
    void (*trace)(FILE *svg, const struct chart *chart, const struct scores *scores,
                  const struct label_scores *label);
};

/* Labels are the user's text. */
static void put_text(FILE *svg, double x, double y, const char *attributes, const char *text)
{
    fprintf(svg, "<text x='%g' y='%g' %s>", x, y, attributes);
    for (; *text; text++)
        if (strchr("<>&", *text))
            fprintf(svg, "&#%d;", *text);
        else
            fputc(*text, svg);
    fputs("</text>\n", svg);
}

static void put_pen(FILE *svg, const struct scores *scores, const struct label_scores *label)
{
    const int golden_angle_deg = 137;
    if (label == &scores->all)
        fputs("<path fill='none' stroke='black' stroke-width='3' d='", svg);
    else
        fprintf(svg, "<path fill='none' stroke='hsl(%d,70%%,45%%)' stroke-width='1.5' d='",
                (int)(label - scores->labels) * golden_angle_deg % 360);
}

/* Goes across to `x`, then up to the share `y`. */
static void put_step(FILE *svg, const struct chart *chart, double x, double y)
{
    if (x <= chart->widest)
        fprintf(svg, "H%.1fV%.1f", CHART_PX * x / chart->widest, CHART_PX * (1 - y));
}

static void trace_recall(FILE *svg, const struct chart *chart, const struct scores *scores,
                         const struct label_scores *label)
{
    double right = 0, wrong = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&label->outcomes, struct outcome); i++)
        if (BUFFER_ITEMS(&label->outcomes, struct outcome)[i].is_right)
            put_step(svg, chart, wrong / (double)scores->frame_count, ++right / (double)label->true_count);
        else
            wrong++;
    if (label->true_count > 0)
        fprintf(svg, "H%d", CHART_PX);
}

static void trace_poses(FILE *svg, const struct chart *chart,
                        const struct scores *scores __attribute__((unused)), const struct label_scores *label)
{
    for (size_t i = 0; i < BUFFER_COUNT(&label->poses, struct pose_error); i++)
        put_step(svg, chart, BUFFER_ITEMS(&label->poses, struct pose_error)[i].diameters,
                 (double)(i + 1) / (double)label->pose_count);
    if (label->pose_count > 0)
        fprintf(svg, "H%d", CHART_PX);
}

static const struct label_scores *label_at(const struct scores *scores, size_t index)
{
    return index < scores->label_count ? &scores->labels[index] : &scores->all;
}

static void put_chart(FILE *svg, const struct chart *chart, const struct scores *scores, int left_px)
{
    fprintf(svg, "<g transform='translate(%d,%d)'>\n", left_px, MARGIN_PX / 2);
    for (int tick = 0; tick <= TICKS; tick++) {
        int at_px = CHART_PX * tick / TICKS;
        fprintf(svg, "<path stroke='#ddd' d='M%d,0V%dM0,%dH%d'/>\n", at_px, CHART_PX, at_px, CHART_PX);
        fprintf(svg, "<text x='%d' y='%d' text-anchor='middle'>%g</text>\n", at_px, CHART_PX + LINE_PX,
                chart->widest * tick / TICKS);
        fprintf(svg, "<text x='-6' y='%d' dy='4' text-anchor='end'>%g</text>\n", CHART_PX - at_px,
                (double)tick / TICKS);
    }
    put_text(svg, CHART_PX / 2.0, CHART_PX + 2.3 * LINE_PX, "text-anchor='middle'", chart->across);
    put_text(svg, -CHART_PX / 2.0, -2.3 * LINE_PX, "text-anchor='middle' transform='rotate(-90)'",
             chart->upward);
    for (size_t i = 0; i <= scores->label_count; i++) {
        put_pen(svg, scores, label_at(scores, i));
        fprintf(svg, "M0,%d", CHART_PX);
        chart->trace(svg, chart, scores, label_at(scores, i));
        fputs("'/>\n", svg);
    }
    fputs("</g>\n", svg);
}

static void put_plot(FILE *svg, const struct scores *scores)
{
    static const struct chart boxes = {"false detections a frame", "recall", 1, trace_recall},
                              poses = {"pose error, in diameters", "share of poses within it", 0.25,
                                       trace_poses};
    int charts = (scores->all.true_count > 0) + (scores->all.pose_count > 0),
        legend_px = MARGIN_PX + charts * PANEL_PX;
    fprintf(svg,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%g' font-family='sans-serif' "
            "font-size='13'>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n",
            legend_px + LEGEND_PX, fmax(PANEL_PX, MARGIN_PX + LINE_PX * (double)scores->label_count));
    if (scores->all.true_count > 0)
        put_chart(svg, &boxes, scores, MARGIN_PX);
    if (scores->all.pose_count > 0)
        put_chart(svg, &poses, scores, legend_px - PANEL_PX);
    int y_px = MARGIN_PX / 2 - LINE_PX;
    for (size_t i = 0; i <= scores->label_count; i++) {
        if (label_at(scores, i)->true_count == 0)
            continue;
        y_px += LINE_PX;
        put_pen(svg, scores, label_at(scores, i));
        fprintf(svg, "M%d,%dh%d'/>\n", legend_px - MARGIN_PX, y_px, MARGIN_PX / 2);
        put_text(svg, legend_px - MARGIN_PX / 3.0, y_px, "dy='4'", label_at(scores, i)->label);
    }
    fputs("</svg>\n", svg);
}

int plot_scores(const struct scores *scores, const char *path, struct error *error)
{
    char *text = NULL;
    size_t size = 0;
    FILE *svg = open_memstream(&text, &size);
    put_plot(svg, scores);
    fclose(svg);
    int status = file_write_atomic(path, text, size, FILE_KEEP_EXISTING, error);
    free(text);
    return status;
}
