/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/draw/label-painter.h"

#include <math.h>
#include <string.h>

#include "ocl/draw/coverage.h"
#include "ocl/draw/tag.h"
#include "ocl/draw/theme.h"

/* Light enough for dark text; neighbours in the list differ most. */
static const OclColor palette[] = { 0xff4cd9ff, 0xffffd23f, 0xff5ef0a5, 0xffff8fb1, 0xffc3a6ff,
  0xffffa552, 0xffc8f560, 0xff8fb8ff, 0xffff7b6b, 0xff5ee6dc, 0xfff59bff };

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

typedef struct
{
  gchar text[G_ASCII_DTOSTR_BUF_SIZE];
} Score;

static Score
format_score (gfloat value)
{
  Score score = { "?" };

  if (is_probability (value))
    g_snprintf (score.text, sizeof score.text, "%ld%%", lroundf (value * 100));
  else if (isfinite (value))
    g_ascii_formatd (score.text, sizeof score.text, "%.3g", value);
  return score;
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
  const Score number = format_score (label->score);
  g_autoptr (OclPicture) score = ocl_text_render (painter->text, number.text, &style);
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

OclColor
ocl_label_get_color (guint number)
{
  return palette[number % G_N_ELEMENTS (palette)];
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

static void
draw_landmarks (OclCanvas *canvas, const OclLabelledRegion *region)
{
  const gint largest = ocl_canvas_get_text_size (canvas) / 3;
  const gint side = CLAMP (region->box.width / 12, 3, largest);
  const gfloat radius = (gfloat) side / 2;
  g_autoptr (OclPicture) dot = region->n_landmarks > 0 ? ocl_picture_new (side, side) : NULL;

  ocl_picture_fill_polygon (dot, &(OclPoint){ radius, radius }, 1, radius, region->color);
  for (guint i = 0; i < region->n_landmarks; i++) {
    const OclPoint at = region->landmarks[i];

    if (at.x >= 0 && at.y >= 0 && at.x < (gfloat) canvas->width && at.y < (gfloat) canvas->height)
      ocl_canvas_place (
          canvas, dot, (gint) lroundf (at.x - radius), (gint) lroundf (at.y - radius));
  }
}

static void
add_id (OclTagLine *line, gint id)
{
  gchar number[16];

  g_snprintf (number, sizeof number, "#%d", id);
  ocl_tag_line_add_number (line, number);
}

static void
add_score (OclTagLine *line, gfloat value)
{
  const Score score = format_score (value);

  ocl_tag_line_add_words (line, score.text, FALSE);
}

/* A line for the name and for each label, the first with the id and the arrow. NULL if there is
 * nothing to say. */
static OclPicture *
render_tag (OclLabelPainter *painter, const OclCanvas *canvas, const OclLabelledRegion *region)
{
  const guint first_label = region->name != NULL;
  const guint count = MAX (first_label + region->labels.count, 1);
  const gfloat speed = hypotf (region->heading.x, region->heading.y);
  OclTagLine *lines[1 + OCL_MAX_LABELS];

  lines[0] = ocl_tag_line_new (painter->text, canvas, OCL_THEME_DARK_TEXT);
  for (guint i = 1; i < count; i++)
    lines[i] = ocl_tag_line_new (painter->text, canvas, OCL_THEME_DARK_TEXT);

  if (region->has_id)
    add_id (lines[0], region->id);
  if (region->name != NULL)
    ocl_tag_line_add_words (lines[0], region->name, !region->has_id);
  if (region->name != NULL && region->score >= 0)
    add_score (lines[0], region->score);
  for (guint i = first_label; i < count && region->labels.count > 0; i++) {
    const OclLabel *label = &region->labels.items[i - first_label];

    if (label->text != NULL)
      ocl_tag_line_add_words (lines[i], label->text, TRUE);
    add_score (lines[i], label->score);
  }
  if (speed > 0.25f && isfinite (speed))
    ocl_tag_line_add_arrow (lines[0], region->heading);

  OclPicture *tag = ocl_tag_render (lines, count, region->color);
  for (guint i = 0; i < count; i++)
    ocl_tag_line_free (lines[i]);
  return tag;
}

static OclPicture *
render_short_tag (
    OclLabelPainter *painter, const OclCanvas *canvas, const OclLabelledRegion *region)
{
  g_autoptr (OclTagLine) line = ocl_tag_line_new (painter->text, canvas, OCL_THEME_DARK_TEXT);

  add_id (line, region->id);
  return ocl_tag_render (&line, 1, region->color);
}

/* The best of the places that a tag has been offered. */
typedef struct
{
  OclRect place;
  gint64 cost; /* in pixels that it hides */
} Placement;

#define NO_PLACEMENT ((Placement){ .cost = G_MAXINT64 })

static void
offer_place (Placement *best, const OclCanvas *canvas, const OclCoverage *taken, OclRect place,
    gint64 extra_cost)
{
  if (extra_cost >= best->cost)
    return;

  place.x = MAX (MIN (place.x, canvas->width - place.width), 0) & ~1;
  place.y = MAX (MIN (place.y, canvas->height - place.height), 0) & ~1;

  const gint64 cost = ocl_coverage_measure (taken, place) + extra_cost;
  if (cost < best->cost)
    *best = (Placement){ place, cost };
}

/* At a corner of the box, outside or else inside: the first that hides least of what is @taken. */
static Placement
place_tag (const OclCanvas *canvas, OclRect box, const OclPicture *tag, const OclCoverage *taken)
{
  const gint right = box.x + box.width, bottom = box.y + box.height;
  const gint tops[] = { box.y - tag->height + 2, box.y, bottom - 2, bottom - tag->height };
  const gint lefts[] = { box.x, right - tag->width };
  Placement best = NO_PLACEMENT;

  for (guint i = 0; i < 2 * G_N_ELEMENTS (tops); i++) {
    /* Inside a small box a tag would hide the thing itself. */
    const gboolean hides_box = i / 2 % 2 == 1 && box.height < 6 * tag->height;

    offer_place (&best, canvas, taken,
        (OclRect){ lefts[i % 2], tops[i / 2], tag->width, tag->height },
        hides_box ? tag->width * tag->height / 4 : 0);
  }
  return best;
}

/* Whether full tags, each of about 7 squares of the text's size, would cover more than a twelfth of
 * the frame. They then hide the scene even where they do not overlap. */
static gboolean
is_crowd (const OclCanvas *canvas, guint n_regions)
{
  const gint64 unit = ocl_canvas_get_text_size (canvas);

  return n_regions > 8 &&
      n_regions * 7 * unit * unit > (gint64) canvas->width * canvas->height / 12;
}

static void
draw_tag (OclLabelPainter *painter, OclCanvas *canvas, const OclLabelledRegion *region,
    guint n_regions, OclCoverage *taken)
{
  g_autoptr (OclPicture) tag = NULL;
  Placement best = NO_PLACEMENT;
  OclRect box = region->box;

  if (!fit_box (canvas, &box))
    return;

  if (!is_crowd (canvas, n_regions) || !region->has_id)
    tag = render_tag (painter, canvas, region);
  if (tag != NULL)
    best = place_tag (canvas, box, tag, taken);

  /* Up to a tenth is the corner of a neighbour. */
  if (region->has_id && (tag == NULL || best.cost > tag->width * tag->height / 10)) {
    OclPicture *shorter = render_short_tag (painter, canvas, region);

    if (shorter != NULL) {
      ocl_picture_unref (tag);
      tag = shorter;
      best = place_tag (canvas, box, tag, taken);
    }
  }

  if (tag != NULL) {
    ocl_canvas_draw (canvas, tag, best.place);
    ocl_coverage_add (taken, best.place);
  }
}

static OclRect
place_caption (const OclCanvas *canvas, const OclCaption *caption, OclCoverage *taken)
{
  Placement best = NO_PLACEMENT;

  for (guint i = 0; caption->picture != NULL && i < G_N_ELEMENTS (caption->choices); i++)
    offer_place (&best, canvas, taken, caption->choices[i], 0);
  ocl_coverage_add (taken, best.place);
  return best.place;
}

void
ocl_label_painter_draw (OclLabelPainter *painter, OclCanvas *canvas, const OclLabelledFrame *frame)
{
  g_autoptr (OclCoverage) taken = ocl_coverage_new (canvas->width, canvas->height);
  g_autofree OclRect *caption_places = g_new (OclRect, frame->n_captions);
  const OclRect panel = render_panel (painter, canvas, &frame->labels);

  /* What stands still is placed first, so that it does not give way to passers-by. */
  ocl_coverage_add (taken, panel);
  for (guint i = 0; i < frame->n_captions; i++)
    caption_places[i] = place_caption (canvas, &frame->captions[i], taken);

  for (guint i = 0; i < frame->n_regions; i++) {
    OclRect box = frame->regions[i].box;

    if (fit_box (canvas, &box))
      draw_outline (canvas, box, frame->regions[i].color);
    draw_landmarks (canvas, &frame->regions[i]);
  }
  for (guint i = 0; i < frame->n_regions; i++)
    draw_tag (painter, canvas, &frame->regions[i], frame->n_regions, taken);
  for (guint i = 0; i < frame->n_captions; i++)
    ocl_canvas_draw (canvas, frame->captions[i].picture, caption_places[i]);
  ocl_canvas_draw (canvas, painter->panel, panel);
}
