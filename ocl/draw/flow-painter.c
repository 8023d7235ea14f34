/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/draw/flow-painter.h"

#include <math.h>
#include <string.h>

#include "ocl/draw/legend.h"
#include "ocl/draw/rows.h"
#include "ocl/draw/theme.h"
#include "ocl/draw/wheel.h"
#include "ocl/image/affine-motion.h"

/* Colours are looked up by the vector. Odd, so that no motion has an entry of its own. */
#define WHEEL_SIDE 255

/* A finer grid is thinned out to about this many cells: those of 1080p at the default grid. */
#define MAX_SHADED_CELLS 140000

/* Arrows are drawn once for each direction and length; 5 degrees move a tip by under a pixel. */
#define ARROW_DIRECTIONS 72
#define ARROW_LENGTHS 12

/* As shares of the scale: below the first nothing is shown, from the second on all of alpha. */
#define FADE_BEGIN 0.08f
#define FADE_END 0.35f

struct _OclFlowPainter
{
  gfloat scale; /* 0 before the first frame */
  OclLegend *legend;
  OclPicture *shade; /* one pixel per cell */
  OclColor ramp[256]; /* opaque */
  GArray *relative; /* OclPoint: the vectors without the camera's motion */

  /* Made when first needed, for this alpha and spacing. */
  gfloat alpha;
  gint spacing;
  OclColor *wheel;
  OclStamp *arrows[ARROW_DIRECTIONS * ARROW_LENGTHS];
  OclStamp *dots[ARROW_DIRECTIONS];
};

/* Red for no confidence, through amber to green. */
static OclColor
get_ramp_color (guint level)
{
  const OclColor stops[] = { 0xffe0194b, 0xffffb020, 0xff2fd08a };
  guint share = level % 128 * 2;

  return 0xff000000 |
      (ocl_color_scale (stops[level / 128] & 0xfefefe, 256 - share) +
          ocl_color_scale (stops[level / 128 + 1] & 0xfefefe, share));
}

OclFlowPainter *
ocl_flow_painter_new (OclText *text)
{
  OclFlowPainter *painter = g_new0 (OclFlowPainter, 1);

  painter->legend = ocl_legend_new (text);
  painter->relative = g_array_new (FALSE, FALSE, sizeof (OclPoint));
  for (guint level = 0; level < G_N_ELEMENTS (painter->ramp); level++)
    painter->ramp[level] = get_ramp_color (level);
  return painter;
}

static void
clear_caches (OclFlowPainter *painter)
{
  g_clear_pointer (&painter->wheel, g_free);
  for (guint i = 0; i < G_N_ELEMENTS (painter->arrows); i++)
    g_clear_pointer (&painter->arrows[i], ocl_stamp_free);
  for (guint i = 0; i < G_N_ELEMENTS (painter->dots); i++)
    g_clear_pointer (&painter->dots[i], ocl_stamp_free);
}

void
ocl_flow_painter_free (OclFlowPainter *painter)
{
  clear_caches (painter);
  ocl_legend_free (painter->legend);
  ocl_picture_unref (painter->shade);
  g_array_unref (painter->relative);
  g_free (painter);
}

void
ocl_flow_painter_reset (OclFlowPainter *painter)
{
  painter->scale = 0;
}

static gfloat
get_length (const gfloat *vector)
{
  return sqrtf (vector[0] * vector[0] + vector[1] * vector[1]);
}

/* The length that only the fastest 2% of a sample of the field pass. */
static gfloat
measure_motion (const OclField *field)
{
  enum
  {
    SIDE = 48,
    PER_OCTAVE = 16,
    BINS = 14 * PER_OCTAVE /* 1...16384 pixels */
  };
  guint histogram[BINS] = { 0 };

  for (gint i = 0; i < SIDE * SIDE; i++) {
    gsize column = (gsize) (i % SIDE * 2 + 1) * field->grid_width / (2 * (gsize) SIDE);
    gsize row = (gsize) (i / SIDE * 2 + 1) * field->grid_height / (2 * (gsize) SIDE);
    gfloat length = get_length (field->vectors + 2 * (row * field->grid_width + column));
    histogram[length > 1 ? ocl_field_clamp_index (log2f (length) * PER_OCTAVE, BINS) : 0]++;
  }

  gint bin = BINS - 1;
  for (guint faster = histogram[bin]; faster < SIDE * SIDE / 50;)
    faster += histogram[--bin];
  return exp2f (((gfloat) bin + 0.5f) / PER_OCTAVE);
}

/* The scale rises within a few frames and sinks over a second or two. Its floor keeps it from
 * sinking to the noise of a still scene, which would then be shown in full colour. */
static gfloat
follow_scale (OclFlowPainter *painter, const OclField *field)
{
  gfloat least = MAX (4, hypotf ((gfloat) field->width, (gfloat) field->height) / 300);
  gfloat wanted = measure_motion (field);

  wanted = MAX (wanted, least);
  if (painter->scale == 0)
    painter->scale = wanted;
  painter->scale *= powf (wanted / painter->scale, wanted > painter->scale ? 0.3f : 0.04f);
  return painter->scale;
}

static const OclColor *
get_wheel (OclFlowPainter *painter)
{
  const gint radius = WHEEL_SIDE / 2;

  if (painter->wheel != NULL)
    return painter->wheel;

  OclColor *next = painter->wheel = g_new (OclColor, (gsize) WHEEL_SIDE * WHEEL_SIDE);
  for (gint row = -radius; row <= radius; row++) {
    for (gint column = -radius; column <= radius; column++) {
      gfloat x = (gfloat) column / (gfloat) radius, y = (gfloat) row / (gfloat) radius;
      gfloat fade = (hypotf (x, y) - FADE_BEGIN) / (FADE_END - FADE_BEGIN);
      fade = CLAMP (fade, 0, 1);
      *next++ = ocl_color_fade (
          ocl_wheel_get_color (x, y), painter->alpha * fade * fade * (3 - 2 * fade));
    }
  }
  return painter->wheel;
}

static gboolean
is_clear (const OclPicture *picture)
{
  for (gsize i = 0; i < (gsize) picture->width * picture->height; i++) {
    if (picture->pixels[i] != 0)
      return FALSE;
  }
  return TRUE;
}

static gint
round_position (gfloat position)
{
  return (gint) lroundf (CLAMP (position, -1e6f, 1e6f));
}

/* The cells from one that is shown to the next. */
static gint
get_step (const OclField *field)
{
  const gint step =
      (gint) ceil (sqrt ((gdouble) field->grid_width * field->grid_height / MAX_SHADED_CELLS));

  return MIN (step, MIN (field->grid_width, field->grid_height));
}

/* The cells of @field that are shown, less the camera's motion. Valid until the next call. */
static OclField
subtract_camera (OclFlowPainter *painter, const OclField *field)
{
  const OclAffineMotion camera = ocl_affine_motion_from_camera (field->camera, field->on_reference);
  const gint step = get_step (field);
  OclField relative = *field;

  relative.grid_width /= step;
  relative.grid_height /= step;
  relative.cell_width *= (gfloat) step;
  relative.cell_height *= (gfloat) step;
  relative.confidence = NULL;
  g_array_set_size (painter->relative, (guint) relative.grid_width * relative.grid_height);
  relative.vectors = (gfloat *) painter->relative->data;

  OclPoint *next = (OclPoint *) painter->relative->data;

  for (gint y = 0, row = step / 2; y < relative.grid_height; y++, row += step) {
    for (gint x = 0, column = step / 2; x < relative.grid_width; x++, column += step) {
      const gfloat *vector = field->vectors + 2 * ((gsize) row * field->grid_width + column);
      const OclPoint motion = ocl_affine_motion_at (&camera,
          (OclPoint){ field->grid_x + ((gfloat) column + 0.5f) * field->cell_width,
              field->grid_y + ((gfloat) row + 0.5f) * field->cell_height });

      *next++ = (OclPoint){ vector[0] - motion.x, vector[1] - motion.y };
    }
  }
  return relative;
}

/* Colours every cell, by its motion if @scale is set and else by its confidence. */
static void
draw_shade (OclFlowPainter *painter, OclCanvas *canvas, const OclField *field, gfloat scale)
{
  const gint step = get_step (field);

  ocl_picture_reuse (&painter->shade, field->grid_width / step, field->grid_height / step);
  OclPicture *shade = painter->shade;
  if (shade == NULL)
    return;

  /* Doubt is what matters, so it is what shows most. */
  OclColor ramp[256];
  for (guint level = 0; level < G_N_ELEMENTS (ramp); level++)
    ramp[level] =
        ocl_color_fade (painter->ramp[level], painter->alpha * (1 - (gfloat) level / 400));

  for (gint y = 0; y < shade->height; y++) {
    OclColor *row = shade->pixels + (gsize) y * shade->width;
    gsize cell = (gsize) (y * step + step / 2) * field->grid_width + step / 2;

    if (scale > 0)
      ocl_row_look_up (row, field->vectors + 2 * cell, step, (WHEEL_SIDE - 1) / (2 * scale),
          get_wheel (painter), WHEEL_SIDE, shade->width);
    for (gint x = 0; scale == 0 && x < shade->width; x++, cell += step)
      row[x] = ramp[ocl_field_clamp_index (
          field->confidence != NULL ? field->confidence[cell] * 256 : 256, 256)];
  }

  if (!is_clear (shade))
    ocl_canvas_draw (canvas, shade,
        (OclRect){ round_position (field->grid_x), round_position (field->grid_y),
            round_position ((gfloat) field->grid_width * field->cell_width),
            round_position ((gfloat) field->grid_height * field->cell_height) });
}

static guint
get_direction (const gfloat *vector)
{
  gfloat turn = atan2f (vector[1], vector[0]) / (2 * (gfloat) G_PI);
  return (guint) ((turn + 1) * ARROW_DIRECTIONS + 0.5f) % ARROW_DIRECTIONS;
}

static OclPoint
get_unit_vector (guint direction)
{
  gfloat angle = 2 * (gfloat) G_PI * (gfloat) direction / ARROW_DIRECTIONS;
  return (OclPoint){ cosf (angle), sinf (angle) };
}

/* Thin marks need more opacity than a wash, and a lighter blue than the wheel's rim has. */
static OclColor
get_mark_color (const OclFlowPainter *painter, guint direction)
{
  OclPoint unit = get_unit_vector (direction);
  return ocl_color_fade (ocl_wheel_get_color (unit.x * 0.6f, unit.y * 0.6f), painter->alpha * 1.6f);
}

/* A stamp's centre is then on an even pixel, where it can be drawn exactly. */
static gint
get_stamp_size (gfloat size)
{
  return 4 * (gint) ceilf (size / 4);
}

static OclStamp *
get_arrow (OclFlowPainter *painter, guint direction, guint size)
{
  OclStamp **stamp = &painter->arrows[direction * ARROW_LENGTHS + size];

  if (*stamp == NULL) {
    gfloat share = (gfloat) (size + 1) / ARROW_LENGTHS, spacing = (gfloat) painter->spacing;
    gfloat length = spacing * (0.22f + 0.7f * share);
    gfloat thickness = MAX (1.3f, spacing * (0.05f + 0.03f * share));
    OclPoint unit = get_unit_vector (direction), vector = { unit.x * length, unit.y * length };
    gint width = get_stamp_size (MAX (fabsf (vector.x), 4 * thickness) + 2 * thickness + 2);
    gint height = get_stamp_size (MAX (fabsf (vector.y), 4 * thickness) + 2 * thickness + 2);
    OclPicture *picture = ocl_picture_new (width, height);

    ocl_picture_draw_arrow (picture, (OclPoint){ (gfloat) width / 2, (gfloat) height / 2 }, vector,
        thickness, get_mark_color (painter, direction), TRUE);
    *stamp = ocl_stamp_new (picture);
  }
  return *stamp;
}

static OclStamp *
get_dot (OclFlowPainter *painter, guint direction)
{
  if (painter->dots[direction] == NULL) {
    gfloat radius = MAX (2, (gfloat) painter->spacing / 20);
    gint side = get_stamp_size (2 * radius + 3);
    OclPoint centre = { (gfloat) side / 2, (gfloat) side / 2 };
    OclPicture *picture = ocl_picture_new (side, side);
    OclColor color = get_mark_color (painter, direction);

    ocl_picture_fill_polygon (
        picture, &centre, 1, radius + 1, ocl_color_scale (OCL_THEME_SHADOW, color >> 24));
    ocl_picture_fill_polygon (picture, &centre, 1, radius, color);
    painter->dots[direction] = ocl_stamp_new (picture);
  }
  return painter->dots[direction];
}

/* A line from where a point was in the reference to a dot where it is now. */
static void
draw_line (OclFlowPainter *painter, const OclSurface *surface, const OclField *field,
    OclPoint point, const gfloat *vector)
{
  guint direction = get_direction (vector);
  gfloat sign = field->on_reference ? 1 : -1;
  OclPoint other = { point.x + sign * vector[0], point.y + sign * vector[1] };
  OclPoint now = field->on_reference ? other : point;

  ocl_surface_stroke (surface, point, other, MAX (0.7f, (gfloat) painter->spacing / 70),
      get_mark_color (painter, direction));
  ocl_surface_stamp (
      surface, get_dot (painter, direction), round_position (now.x), round_position (now.y));
}

static gint
get_first_mark (gint size, gint spacing)
{
  return (size - (MAX (size / spacing, 1) - 1) * spacing) / 2 & ~1;
}

/* Arrows or lines, on a lattice that is centred in the frame. */
static void
draw_marks (OclFlowPainter *painter, OclCanvas *canvas, const OclField *field, gfloat scale,
    gboolean as_lines)
{
  const gint spacing = painter->spacing;
  const gint left = get_first_mark (canvas->width, spacing),
             top = get_first_mark (canvas->height, spacing);

  for (gint y = top; y <= canvas->height - top; y += spacing) {
    for (gint x = left; x <= canvas->width - left; x += spacing) {
      OclPoint point = { (gfloat) x, (gfloat) y };
      const gfloat *vector = field->vectors + 2 * ocl_field_get_cell (field, point.x, point.y);
      gfloat length = get_length (vector), share = length / scale;
      gfloat column = (point.x - field->grid_x) / field->cell_width;
      gfloat row = (point.y - field->grid_y) / field->cell_height;

      if (!isfinite (length) || (share < 1.5f * FADE_BEGIN && !(as_lines && length >= 1)) ||
          column < 0 || row < 0 || column > (gfloat) field->grid_width ||
          row > (gfloat) field->grid_height)
        continue;

      const OclSurface *surface = ocl_canvas_get_surface (canvas);
      if (surface == NULL)
        return;
      if (as_lines)
        draw_line (painter, surface, field, point, vector);
      else
        ocl_surface_stamp (surface,
            get_arrow (painter, get_direction (vector),
                ocl_field_clamp_index (share * ARROW_LENGTHS, ARROW_LENGTHS)),
            x, y);
    }
  }
}

static void
draw_field (
    OclFlowPainter *painter, OclCanvas *canvas, const OclField *field, const OclFlowStyle *style)
{
  /* Matches can lie anywhere, and many long lines hide one another. */
  const gfloat units = style->view != OCL_FLOW_VIEW_LINES ? 1.4f : field->is_smooth ? 2 : 4;
  const gint spacing = 2 * (gint) ceilf (units * (gfloat) ocl_canvas_get_text_size (canvas) / 2);
  const gfloat followed = follow_scale (painter, field);
  const gfloat scale = style->max_motion > 0 ? style->max_motion : followed;

  if (style->alpha <= 0)
    return;
  if (painter->alpha != style->alpha || painter->spacing != spacing) {
    clear_caches (painter);
    painter->alpha = style->alpha;
    painter->spacing = spacing;
  }

  if (style->view == OCL_FLOW_VIEW_CONFIDENCE) {
    draw_shade (painter, canvas, field, 0);
    if (style->legend)
      ocl_legend_draw_ramp (painter->legend, canvas, painter->ramp);
    return;
  }

  if (style->view == OCL_FLOW_VIEW_COLOR)
    draw_shade (painter, canvas, field, scale);
  else
    draw_marks (painter, canvas, field, scale, style->view == OCL_FLOW_VIEW_LINES);
  if (style->legend && style->view != OCL_FLOW_VIEW_LINES)
    ocl_legend_draw_wheel (painter->legend, canvas, scale);
}

void
ocl_flow_painter_draw (
    OclFlowPainter *painter, OclCanvas *canvas, const OclField *field, const OclFlowStyle *style)
{
  const OclField shown = style->is_relative && style->view != OCL_FLOW_VIEW_CONFIDENCE
      ? subtract_camera (painter, field)
      : *field;

  draw_field (painter, canvas, &shown, style);
}
