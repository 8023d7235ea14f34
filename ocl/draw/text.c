/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "config.h"

#include "ocl/draw/text.h"

#include <string.h>

#include "ocl/base/error.h"
#include "ocl/base/host.h"

#ifdef HAVE_PANGO
#include <pango/pangocairo.h>
#endif

/* Holds every percentage and a few hundred labels: some 8 MB at 1080p. */
#define MAX_CACHED 512

/* More than fits across a frame. Shaping time grows with the length. */
#define MAX_CHARACTERS 200

/* Pango and fontconfig abort or crash when an allocation fails. They start with three threads, each
 * with a stack of 8 MB and a heap for which the C library sets 64 MB of addresses aside. Later, any
 * text may need such stacks again, and a font of 20 MB for its script. */
#define ADDRESSES_TO_START ((guint64) 272 << 20)
#define ADDRESSES_TO_RENDER ((guint64) 48 << 20)

struct _OclText
{
  GHashTable *cache;
  gpointer layout; /* a PangoLayout with its own font map, which is what makes threads safe */
  gboolean has_font;
  GError *error;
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
  g_clear_error (&text->error);
  g_free (text);
}

const GError *
ocl_text_get_error (const OclText *text)
{
  return text->error;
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

static gboolean
check_addresses (guint64 needed, GError **error)
{
  const guint64 available = ocl_host_get_free_address_space (OCL_HOST_ROOT);

  if (available < needed)
    g_set_error (error, OCL_ERROR, OCL_ERROR_NO_MEMORY,
        "Fonts need %u MB of address space, and the process's limit leaves %u MB. Raise the limit "
        "(ulimit -v).",
        (guint) (needed >> 20), (guint) (available >> 20));
  return available >= needed;
}

static gboolean
check_font (PangoContext *context, GError **error)
{
  g_autoptr (PangoFontDescription) wanted = pango_font_description_from_string ("Sans 12");
  g_autoptr (PangoFont) font = pango_context_load_font (context, wanted);

  if (font == NULL)
    g_set_error_literal (error, OCL_ERROR, OCL_ERROR_NOT_FOUND,
        "No font is installed. Install one, such as Debian's fonts-dejavu-core, and check that "
        "fc-list shows it.");
  return font != NULL;
}

/* NULL if no text can be rendered now. */
static PangoLayout *
get_layout (OclText *text)
{
  GError **error = text->error == NULL ? &text->error : NULL;

  if (!check_addresses (text->layout == NULL ? ADDRESSES_TO_START : ADDRESSES_TO_RENDER, error))
    return NULL;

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
    text->has_font = check_font (context, error);
    g_object_unref (context);
  }
  return text->has_font ? text->layout : NULL;
}

static OclPicture *
render (OclText *text, const gchar *string, const OclTextStyle *style)
{
  PangoLayout *layout = get_layout (text);
  if (layout == NULL)
    return NULL;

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
