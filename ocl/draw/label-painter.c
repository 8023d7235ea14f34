/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/draw/label-painter.h"

#include <math.h>
#include <string.h>

#include "ocl/draw/coverage.h"
#include "ocl/draw/theme.h"

/* Light enough for dark text; neighbours in the list differ most. */
static const OclColor palette[] = { 0xff4cd9ff, 0xffffd23f, 0xff5ef0a5, 0xffff8fb1, 0xffc3a6ff,
  0xffffa552, 0xffc8f560, 0xff8fb8ff };

struct _OclLabelPainter
{
  OclText *text;
  OclPicture *panel;
};

OclLabelPainter *
ocl_label_painter_new (OclText *text)
{
  OclLabelPainter *painter = g_new0 (OclLabelPainter, 1);

  painter->text = text;
  return painter;
}

void
ocl_label_painter_free (OclLabelPainter *painter)
{
  ocl_picture_unref (painter->panel);
  g_free (painter);
}

static gboolean
is_probability (gfloat score)
{
  return score >= 0 && score <= 1;
}

static OclPicture *
render_score (OclLabelPainter *painter, gfloat score, const OclTextStyle *style)
{
  gchar text[G_ASCII_DTOSTR_BUF_SIZE] = "?";

  if (is_probability (score))
    g_snprintf (text, sizeof text, "%ld%%", lroundf (score * 100));
  else if (isfinite (score))
    g_ascii_formatd (text, sizeof text, "%.3g", score);
  return ocl_text_render (painter->text, text, style);
}

/* The label, its score at the right, and a bar of the score's length under both. */
static void
draw_panel_row (OclLabelPainter *painter, OclRect row, gint unit, const OclLabel *label)
{
  const gboolean best = label->is_best;
  const gint bar = MAX (2, unit / 7), score_width = unit * 7 / 2;
  OclTextStyle style = { unit, row.width - score_width, best,
    best ? OCL_THEME_TEXT : OCL_THEME_FAINT_TEXT };
  g_autoptr (OclPicture) name = ocl_text_render (painter->text, label->text, &style);
  g_autoptr (OclPicture) score = render_score (painter, label->score, &style);
  OclRect track = { row.x, row.y + row.height - bar, row.width, bar };

  ocl_picture_draw (painter->panel, name, row.x, row.y);
  ocl_picture_draw (painter->panel, score, row.x + row.width - ocl_text_get_width (score), row.y);
  ocl_picture_fill_box (painter->panel, track, bar / 2, ocl_color_fade (OCL_THEME_TEXT, 0.16f));
  if (is_probability (label->score)) {
    track.width = (gint) lroundf (label->score * (gfloat) row.width);
    ocl_picture_fill_box (
        painter->panel, track, bar / 2, ocl_color_fade (palette[0], best ? 1 : 0.7f));
  }
}

/* Renders the panel and returns its place, which is empty if there is none. */
static OclRect
render_panel (OclLabelPainter *painter, const OclCanvas *canvas, const OclLabels *labels)
{
  const gint unit = ocl_canvas_get_text_size (canvas);
  const gint margin = MIN (unit * 3 / 4, MIN (canvas->width, canvas->height) / 16) & ~1;
  const gint padding = unit * 2 / 3, gap = unit / 5;
  const gint row_height = ocl_text_get_height (unit) + MAX (2, unit / 7);
  /* One width for all labels, so that the panel does not twitch from frame to frame. */
  const gint width = MIN (unit * 20, canvas->width - 2 * margin) & ~1;

  const gint count = MIN ((gint) labels->count, MAX (canvas->height / 2 / (row_height + gap), 1));
  if (count == 0)
    return (OclRect){ 0 };

  const gint height = (count * (row_height + gap) - gap + padding * 3 / 2) & ~1;
  ocl_picture_reuse (&painter->panel, width, height);
  if (painter->panel == NULL)
    return (OclRect){ 0 };

  memset (painter->panel->pixels, 0, (gsize) width * height * sizeof (OclColor));
  ocl_picture_fill_box (
      painter->panel, (OclRect){ 0, 0, width, height }, unit * 2 / 5, OCL_THEME_PANEL);
  for (gint i = 0; i < count; i++) {
    OclRect row = { padding, padding / 2 + i * (row_height + gap), width - 2 * padding,
      row_height };
    draw_panel_row (painter, row, unit, &labels->items[i]);
  }
  return (OclRect){ margin, margin, width, height };
}

static OclColor
get_color (const OclLabelledRegion *region)
{
  return palette[(guint) region->id % G_N_ELEMENTS (palette)];
}

/* The part of @box in view, grown to even pixels so that subsampled chroma keeps the edges sharp.
 */
static gboolean
fit_box (const OclCanvas *canvas, OclRect *box)
{
  gint left = MAX (box->x, 0) & ~1, top = MAX (box->y, 0) & ~1;
  gint64 right = MIN (((gint64) box->x + box->width + 1) & ~1, canvas->width);
  gint64 bottom = MIN (((gint64) box->y + box->height + 1) & ~1, canvas->height);

  if (box->width <= 0 || box->height <= 0 || right <= left || bottom <= top)
    return FALSE;
  *box = (OclRect){ left, top, (gint) right - left, (gint) bottom - top };
  return TRUE;
}

static void
draw_outline (OclCanvas *canvas, OclRect box, OclColor color)
{
  const gint line = MAX (2, ocl_canvas_get_text_size (canvas) / 7 & ~1);
  const gint across = MIN (line, box.height), down = MIN (line, box.width);

  ocl_canvas_fill (canvas, (OclRect){ box.x, box.y, box.width, across }, color);
  ocl_canvas_fill (
      canvas, (OclRect){ box.x, box.y + box.height - across, box.width, across }, color);
  ocl_canvas_fill (canvas, (OclRect){ box.x, box.y, down, box.height }, color);
  ocl_canvas_fill (canvas, (OclRect){ box.x + box.width - down, box.y, down, box.height }, color);
}

/* One line per label, the first with the arrow. NULL if there is nothing to say. */
static OclPicture *
render_tag (OclLabelPainter *painter, const OclCanvas *canvas, const OclLabelledRegion *region)
{
  const gint size = MAX (10, ocl_canvas_get_text_size (canvas) * 6 / 7), padding = size * 2 / 5;
  const gint line = ocl_text_get_height (size), lines = MAX ((gint) region->labels.count, 1);
  const gfloat speed = hypotf (region->heading.x, region->heading.y);
  const gint arrow = speed > 0.25f && isfinite (speed) ? size + padding : 0;
  const OclTextStyle bold = { size, MIN (size * 20, canvas->width * 2 / 3), TRUE,
    OCL_THEME_DARK_TEXT };
  const OclTextStyle plain = { size, bold.max_width, FALSE, OCL_THEME_DARK_TEXT };
  OclPicture *names[OCL_MAX_LABELS] = { NULL }, *scores[OCL_MAX_LABELS] = { NULL };
  g_autofree gchar *name =
      region->is_tracked ? g_strdup_printf ("#%d", region->id) : g_strdup (region->name);
  gint width = 0;

  for (gint i = 0; i < lines; i++) {
    const gchar *text = region->labels.count > 0 ? region->labels.items[i].text : name;
    if (text != NULL)
      names[i] = ocl_text_render (painter->text, text, &bold);
    if (region->labels.count > 0)
      scores[i] = render_score (painter, region->labels.items[i].score, &plain);
    width = MAX (width,
        ocl_text_get_width (names[i]) + (scores[i] != NULL ? padding + scores[i]->width : 0));
  }

  const gint whole = (width + arrow + (width > 0 ? 2 : 1) * padding + 1) & ~1;
  OclPicture *tag = width + arrow > 0 ? ocl_picture_new (whole, lines * line) : NULL;

  ocl_picture_fill_box (tag, (OclRect){ 0, 0, whole, lines * line }, size / 5, get_color (region));
  for (gint i = 0; i < lines; i++) {
    ocl_picture_draw (tag, names[i], padding, i * line);
    ocl_picture_draw (tag, scores[i], padding + width - ocl_text_get_width (scores[i]), i * line);
    ocl_picture_unref (names[i]);
    ocl_picture_unref (scores[i]);
  }
  if (arrow > 0) {
    gfloat gain = (gfloat) size * 0.9f / speed;
    ocl_picture_draw_arrow (tag,
        (OclPoint){ (gfloat) (whole - padding) - (gfloat) size / 2, (gfloat) line / 2 },
        (OclPoint){ region->heading.x * gain, region->heading.y * gain }, (gfloat) size / 6,
        OCL_THEME_DARK_TEXT, FALSE);
  }
  return tag;
}

/* At a corner of the box, outside or else inside: the first that hides least of what is @taken. */
static OclRect
place_tag (const OclCanvas *canvas, OclRect box, const OclPicture *tag, const OclCoverage *taken)
{
  const gint right = box.x + box.width, bottom = box.y + box.height;
  const gint tops[] = { box.y - tag->height + 2, box.y, bottom - 2, bottom - tag->height };
  const gint lefts[] = { box.x, right - tag->width };
  gint64 least = G_MAXINT64;
  OclRect best = { 0 };

  for (guint i = 0; i < 2 * G_N_ELEMENTS (tops) && least > 0; i++) {
    OclRect place = { MAX (MIN (lefts[i % 2], canvas->width - tag->width), 0) & ~1,
      MAX (MIN (tops[i / 2], canvas->height - tag->height), 0) & ~1, tag->width, tag->height };
    /* Inside a small box a tag would hide the thing itself. */
    gboolean hides_box = i / 2 % 2 == 1 && box.height < 6 * tag->height;
    gint64 overlap =
        ocl_coverage_measure (taken, place) + (hides_box ? tag->width * tag->height / 4 : 0);

    if (overlap < least) {
      least = overlap;
      best = place;
    }
  }
  return best;
}

void
ocl_label_painter_draw (OclLabelPainter *painter, OclCanvas *canvas, const OclLabels *labels,
    const OclLabelledRegion *regions, guint count)
{
  g_autoptr (OclCoverage) taken = ocl_coverage_new (canvas->width, canvas->height);
  const OclRect panel = render_panel (painter, canvas, labels);

  ocl_coverage_add (taken, panel);

  for (guint i = 0; i < count; i++) {
    OclRect box = regions[i].box;
    if (fit_box (canvas, &box))
      draw_outline (canvas, box, get_color (&regions[i]));
  }

  for (guint i = 0; i < count; i++) {
    OclRect box = regions[i].box;
    g_autoptr (OclPicture) tag =
        fit_box (canvas, &box) ? render_tag (painter, canvas, &regions[i]) : NULL;
    if (tag != NULL) {
      OclRect place = place_tag (canvas, box, tag, taken);
      ocl_canvas_draw (canvas, tag, place);
      ocl_coverage_add (taken, place);
    }
  }
  ocl_canvas_draw (canvas, painter->panel, panel);
}
