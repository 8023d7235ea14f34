/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/draw/legend.h"

#include <math.h>

#include "ocl/draw/theme.h"
#include "ocl/draw/wheel.h"

struct _OclLegend
{
  OclText *text;
  OclPicture *wheel;
};

OclLegend *
ocl_legend_new (OclText *text)
{
  OclLegend *legend = g_new0 (OclLegend, 1);

  legend->text = text;
  return legend;
}

void
ocl_legend_free (OclLegend *legend)
{
  ocl_picture_unref (legend->wheel);
  g_free (legend);
}

static gboolean
has_room (const OclCanvas *canvas)
{
  return canvas->width >= 240 && canvas->height >= 180;
}

/* @key on a panel, with @caption under it. */
static void
draw_panel (OclLegend *legend, OclCanvas *canvas, const OclPicture *key, const gchar *caption)
{
  if (key == NULL)
    return;

  const gint unit = ocl_canvas_get_text_size (canvas), padding = unit / 2, margin = unit * 3 / 4;
  const OclTextStyle style = { MAX (unit * 3 / 4, 9), key->width + padding, FALSE, OCL_THEME_TEXT };
  g_autoptr (OclPicture) words = ocl_text_render (legend->text, caption, &style);
  const gint width = (key->width + 2 * padding) & ~1;
  const gint height =
      (key->height + padding * 3 / 2 + (words != NULL ? words->height : padding)) & ~1;
  g_autoptr (OclPicture) panel = ocl_picture_new (width, height);

  ocl_picture_fill_box (panel, (OclRect){ 0, 0, width, height }, unit * 2 / 5, OCL_THEME_PANEL);
  ocl_picture_draw (panel, key, (width - key->width) / 2, padding);
  ocl_picture_draw (
      panel, words, (width - ocl_text_get_width (words)) / 2, key->height + padding * 5 / 4);
  ocl_canvas_place (canvas, panel, (canvas->width - margin - width) & ~1,
      (canvas->height - margin - height) & ~1);
}

static OclPicture *
render_wheel (gint side)
{
  OclPicture *wheel = ocl_picture_new (side, side);
  const gfloat radius = (gfloat) side / 2;

  for (gint i = 0; wheel != NULL && i < side * side; i++) {
    gint column = i % side, row = i / side;
    gfloat x = (gfloat) column + 0.5f - radius, y = (gfloat) row + 0.5f - radius;
    wheel->pixels[i] =
        ocl_color_fade (ocl_wheel_get_color (x / radius, y / radius), radius - hypotf (x, y));
  }
  return wheel;
}

void
ocl_legend_draw_wheel (OclLegend *legend, OclCanvas *canvas, gfloat scale)
{
  const gint side = ocl_canvas_get_text_size (canvas) * 4;
  gchar number[G_ASCII_DTOSTR_BUF_SIZE];

  if (!has_room (canvas))
    return;
  if (legend->wheel == NULL || legend->wheel->width != side) {
    ocl_picture_unref (legend->wheel);
    legend->wheel = render_wheel (side);
  }

  g_ascii_formatd (number, sizeof number, scale < 10 ? "%.2g" : "%.0f", scale);
  g_autofree gchar *caption = g_strconcat (number, " px", NULL);
  draw_panel (legend, canvas, legend->wheel, caption);
}

void
ocl_legend_draw_ramp (OclLegend *legend, OclCanvas *canvas, const OclColor *ramp)
{
  if (!has_room (canvas))
    return;

  const gint unit = ocl_canvas_get_text_size (canvas);
  g_autoptr (OclPicture) bar = ocl_picture_new (unit * 9, unit * 2 / 3);

  for (gint i = 0; bar != NULL && i < bar->width * bar->height; i++)
    bar->pixels[i] = ramp[i % bar->width * 255 / (bar->width - 1)];
  draw_panel (legend, canvas, bar, "0 \u2190 confidence \u2192 1");
}
