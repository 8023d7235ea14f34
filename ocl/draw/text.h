/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Single lines of text as pictures, through Pango. An OclText is used by one thread at a time. */
#pragma once

#include "ocl/draw/picture.h"

typedef struct _OclText OclText;

typedef struct
{
  gint size; /* of the font, in pixels */
  gint max_width; /* longer text ends in an ellipsis */
  gboolean bold;
  OclColor color; /* opaque */
} OclTextStyle;

/* Whether this build has Pango. Without it no text has a picture. */
gboolean ocl_text_is_available (void);

OclText *ocl_text_new (void);
void ocl_text_free (OclText *text);

/* The height of every line at this font size; even. */
gint ocl_text_get_height (gint size);

/* A reference to a picture of @string, or NULL. The string is shown as it is, in any script: it is
 * never markup, and need not be valid UTF-8. Recent pictures are cached. */
OclPicture *ocl_text_render (OclText *text, const gchar *string, const OclTextStyle *style);

/* Why a picture was first refused, for lack of a font or of memory; NULL if none has been. */
const GError *ocl_text_get_error (const OclText *text);

/* The width of @picture, or 0 for NULL. */
static inline gint
ocl_text_get_width (const OclPicture *picture)
{
  return picture != NULL ? picture->width : 0;
}
