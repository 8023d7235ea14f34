/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One line of a tag, put together from words, numbers and arrows. */
#pragma once

#include "ocl/draw/canvas.h"
#include "ocl/draw/text.h"

typedef struct _OclTagLine OclTagLine;

/* An empty line with text of @color, in the size that suits @canvas. @text must outlive it. */
OclTagLine *ocl_tag_line_new (OclText *text, const OclCanvas *canvas, OclColor color);
void ocl_tag_line_free (OclTagLine *line);

/* Each of these adds a part at the right, after a space. */
void ocl_tag_line_add_words (OclTagLine *line, const gchar *words, gboolean bold);

/* For short ASCII that is seldom the same twice, such as ids, which would flood the text cache. */
void ocl_tag_line_add_number (OclTagLine *line, const gchar *number);

/* An arrow of the text's size that points along @direction, which has any finite length above 0. */
void ocl_tag_line_add_arrow (OclTagLine *line, OclPoint direction);

/* Widens the next space, to set a group of parts off. */
void ocl_tag_line_add_gap (OclTagLine *line);

/* The @count lines, one under the other, on a rounded @background. NULL if all are empty. */
OclPicture *ocl_tag_render (OclTagLine *const *lines, guint count, OclColor background);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclTagLine, ocl_tag_line_free)
