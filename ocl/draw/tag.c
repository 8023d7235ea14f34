/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/draw/tag.h"

#include <math.h>

typedef struct
{
  OclPicture *picture;
  gint x;
} Part;

struct _OclTagLine
{
  OclText *text;
  OclTextStyle style;
  GArray *parts;
  gint width;
};

static void
part_clear (gpointer part)
{
  ocl_picture_unref (((Part *) part)->picture);
}

OclTagLine *
ocl_tag_line_new (OclText *text, const OclCanvas *canvas, OclColor color)
{
  OclTagLine *line = g_new0 (OclTagLine, 1);
  const gint size = MAX (10, ocl_canvas_get_text_size (canvas) * 6 / 7);

  line->text = text;
  line->style = (OclTextStyle){ size, MIN (size * 20, canvas->width * 2 / 3), TRUE, color };
  line->parts = g_array_new (FALSE, FALSE, sizeof (Part));
  g_array_set_clear_func (line->parts, part_clear);
  return line;
}

void
ocl_tag_line_free (OclTagLine *line)
{
  g_array_unref (line->parts);
  g_free (line);
}

static gint
get_space (const OclTagLine *line)
{
  return line->style.size * 2 / 5;
}

/* Takes @picture, which may be NULL. */
static void
add_part (OclTagLine *line, OclPicture *picture, gboolean after_space)
{
  if (picture == NULL)
    return;

  const Part part = { picture, line->width + (after_space && line->width ? get_space (line) : 0) };
  g_array_append_val (line->parts, part);
  line->width = part.x + picture->width;
}

void
ocl_tag_line_add_words (OclTagLine *line, const gchar *words, gboolean bold)
{
  OclTextStyle style = line->style;

  style.bold = bold;
  add_part (line, ocl_text_render (line->text, words, &style), TRUE);
}

void
ocl_tag_line_add_number (OclTagLine *line, const gchar *number)
{
  for (const gchar *c = number; *c != '\0'; c++)
    add_part (line, ocl_text_render (line->text, (gchar[]){ *c, '\0' }, &line->style), c == number);
}

void
ocl_tag_line_add_arrow (OclTagLine *line, OclPoint direction)
{
  const gint size = line->style.size, height = ocl_text_get_height (size);
  const gfloat gain = (gfloat) size * 0.9f / hypotf (direction.x, direction.y);
  OclPicture *arrow = ocl_picture_new (size, height);

  ocl_picture_draw_arrow (arrow, (OclPoint){ (gfloat) size / 2, (gfloat) height / 2 },
      (OclPoint){ direction.x * gain, direction.y * gain }, (gfloat) size / 6, line->style.color,
      FALSE);
  add_part (line, arrow, TRUE);
}

void
ocl_tag_line_add_gap (OclTagLine *line)
{
  if (line->width > 0)
    line->width += get_space (line) * 3 / 2;
}

OclPicture *
ocl_tag_render (OclTagLine *const *lines, guint count, OclColor background)
{
  gint width = 0;

  for (guint i = 0; i < count; i++)
    width = MAX (width, lines[i]->width);
  if (width == 0)
    return NULL;

  const gint size = lines[0]->style.size, padding = get_space (lines[0]);
  const gint pitch = ocl_text_get_height (size);
  const OclRect whole = { 0, 0, (width + 2 * padding + 1) & ~1, (gint) count * pitch };
  OclPicture *tag = ocl_picture_new (whole.width, whole.height);

  ocl_picture_fill_box (tag, whole, size / 5, background);
  for (guint i = 0; i < count; i++) {
    for (guint p = 0; p < lines[i]->parts->len; p++) {
      const Part *part = &g_array_index (lines[i]->parts, Part, p);
      ocl_picture_draw (tag, part->picture, padding + part->x, (gint) i * pitch);
    }
  }
  return tag;
}
