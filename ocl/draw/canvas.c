/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/draw/canvas.h"

#include <math.h>

static void
layer_clear (gpointer layer)
{
  ocl_picture_unref (((OclCanvasLayer *) layer)->picture);
}

void
ocl_canvas_draw (OclCanvas *canvas, OclPicture *picture, OclRect box)
{
  if (picture == NULL || box.width <= 0 || box.height <= 0)
    return;

  if (canvas->map != NULL) {
    if (ocl_canvas_get_surface (canvas) != NULL)
      ocl_surface_draw (&canvas->surface, picture, box);
    return;
  }

  if (canvas->layers == NULL) {
    canvas->layers = g_array_new (FALSE, FALSE, sizeof (OclCanvasLayer));
    g_array_set_clear_func (canvas->layers, layer_clear);
  }
  OclCanvasLayer layer = { ocl_picture_ref (picture), box };
  g_array_append_val (canvas->layers, layer);
}

void
ocl_canvas_place (OclCanvas *canvas, OclPicture *picture, gint x, gint y)
{
  if (picture != NULL)
    ocl_canvas_draw (canvas, picture, (OclRect){ x, y, picture->width, picture->height });
}

void
ocl_canvas_fill (OclCanvas *canvas, OclRect box, OclColor color)
{
  /* GStreamer's own blending cannot stretch a single pixel. */
  g_autoptr (OclPicture) picture = ocl_picture_new (2, 2);

  ocl_picture_fill_box (picture, (OclRect){ 0, 0, 2, 2 }, 0, color);
  ocl_canvas_draw (canvas, picture, box);
}

const OclSurface *
ocl_canvas_get_surface (OclCanvas *canvas)
{
  if (!canvas->has_surface && !canvas->failed) {
    if (canvas->map != NULL) {
      canvas->has_surface = canvas->map (&canvas->surface, canvas->user_data);
    } else {
      g_autoptr (OclPicture) sheet = ocl_picture_new (canvas->width, canvas->height);
      canvas->has_surface = sheet != NULL;
      if (sheet != NULL)
        ocl_surface_init_for_picture (&canvas->surface, sheet);
      ocl_canvas_place (canvas, sheet, 0, 0);
    }
    canvas->failed = !canvas->has_surface;
  }
  return canvas->has_surface ? &canvas->surface : NULL;
}

gint
ocl_canvas_get_text_size (const OclCanvas *canvas)
{
  /* 28 pixels at 1080p and 14 at VGA: small frames need relatively larger text to be read. */
  gdouble side = sqrt ((gdouble) canvas->width * canvas->height);
  return (gint) MAX (10, 5 + side / 61);
}

void
ocl_canvas_clear (OclCanvas *canvas)
{
  g_clear_pointer (&canvas->layers, g_array_unref);
}
