/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "config.h"

#include "ocl/draw/text.h"

#include <string.h>

#ifdef HAVE_PANGO
#include <pango/pangocairo.h>
#endif

/* Holds every percentage and a few hundred labels: some 8 MB at 1080p. */
#define MAX_CACHED 512

/* More than fits across a frame. Shaping time grows with the length. */
#define MAX_CHARACTERS 200

struct _OclText
{
  GHashTable *cache;
  gpointer layout; /* a PangoLayout with its own font map, which is what makes threads safe */
};

OclText *
ocl_text_new (void)
{
  OclText *text = g_new0 (OclText, 1);

  text->cache =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) ocl_picture_unref);
  return text;
}

void
ocl_text_free (OclText *text)
{
  g_hash_table_unref (text->cache);
#ifdef HAVE_PANGO
  g_clear_object (&text->layout);
#endif
  g_free (text);
}

gint
ocl_text_get_height (gint size)
{
  return (size * 3 / 2 + 1) & ~1;
}

#ifdef HAVE_PANGO

gboolean
ocl_text_is_available (void)
{
  return TRUE;
}

static PangoLayout *
get_layout (OclText *text)
{
  if (text->layout == NULL) {
    g_autoptr (PangoFontMap) fonts = pango_cairo_font_map_new ();
    PangoContext *context = pango_font_map_create_context (fonts);
    cairo_font_options_t *options = cairo_font_options_create ();

    /* The desktop's subpixel order means nothing in a video. */
    cairo_font_options_set_antialias (options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style (options, CAIRO_HINT_STYLE_SLIGHT);
    pango_cairo_context_set_font_options (context, options);
    cairo_font_options_destroy (options);
    text->layout = pango_layout_new (context);
    g_object_unref (context);
  }
  return text->layout;
}

static OclPicture *
render (OclText *text, const gchar *string, const OclTextStyle *style)
{
  PangoLayout *layout = get_layout (text);
  g_autoptr (PangoFontDescription) font = pango_font_description_from_string ("Sans");
  PangoRectangle extent;

  pango_font_description_set_absolute_size (font, style->size * PANGO_SCALE);
  pango_font_description_set_weight (font, style->bold ? PANGO_WEIGHT_BOLD : PANGO_WEIGHT_NORMAL);
  pango_layout_set_font_description (layout, font);
  pango_layout_set_single_paragraph_mode (layout, TRUE);
  pango_layout_set_ellipsize (layout, PANGO_ELLIPSIZE_END);
  pango_layout_set_width (layout, MAX (style->max_width, 1) * PANGO_SCALE);
  pango_layout_set_text (layout, string, -1);
  pango_layout_get_pixel_extents (layout, NULL, &extent);

  OclPicture *picture =
      ocl_picture_new (MIN (extent.width, style->max_width), ocl_text_get_height (style->size));
  if (picture == NULL)
    return NULL;

  /* Every font gets the same baseline, with its capitals in the middle of the line. */
  gint baseline = (picture->height + style->size * 73 / 100 + 1) / 2;
  cairo_surface_t *surface = cairo_image_surface_create_for_data ((guchar *) picture->pixels,
      CAIRO_FORMAT_ARGB32, picture->width, picture->height, picture->width * 4);
  cairo_t *cairo = cairo_create (surface);

  cairo_set_source_rgb (cairo, (style->color >> 16 & 255) / 255.0,
      (style->color >> 8 & 255) / 255.0, (style->color & 255) / 255.0);
  cairo_move_to (cairo, -extent.x, baseline - PANGO_PIXELS (pango_layout_get_baseline (layout)));
  pango_cairo_show_layout (cairo, layout);
  cairo_destroy (cairo);
  cairo_surface_destroy (surface);
  return picture;
}

#else

gboolean
ocl_text_is_available (void)
{
  return FALSE;
}

static OclPicture *
render (OclText *text, const gchar *string, const OclTextStyle *style)
{
  return NULL;
}

#endif

OclPicture *
ocl_text_render (OclText *text, const gchar *string, const OclTextStyle *style)
{
  g_autofree gchar *valid = g_utf8_make_valid (string, -1);

  if (g_utf8_strlen (valid, -1) > MAX_CHARACTERS)
    *g_utf8_offset_to_pointer (valid, MAX_CHARACTERS) = '\0';

  g_autofree gchar *key = g_strdup_printf (
      "%d %d %d %x %s", style->size, style->max_width, style->bold, style->color, valid);
  OclPicture *picture = g_hash_table_lookup (text->cache, key);

  if (picture == NULL) {
    picture = render (text, valid, style);
    if (picture == NULL)
      return NULL;
    if (g_hash_table_size (text->cache) >= MAX_CACHED)
      g_hash_table_remove_all (text->cache);
    g_hash_table_insert (text->cache, g_steal_pointer (&key), picture);
  }
  return ocl_picture_ref (picture);
}
