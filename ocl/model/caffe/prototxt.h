/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Protocol buffers' text format, read without a schema, so that the fields of any fork parse. */
#pragma once

#include <glib.h>

/* DenseNet-264, with all its training settings, has 25,000 fields nested four deep. */
#define OCL_MAX_PROTOTXT_FIELDS 500000
#define OCL_MAX_PROTOTXT_DEPTH 32

typedef struct _OclTextField OclTextField;

/* A list, `dim: [1, 3]`, is one field for each of its values. */
struct _OclTextField
{
  const gchar *name;
  const gchar *value; /* without quotes and escapes; NULL for a block */
  OclTextField *children; /* of a block */
  OclTextField *next;
  guint line, column;
};

typedef struct
{
  OclTextField root;
  GStringChunk *strings;
} OclPrototxt;

/* An error's text starts with the line and the column. */
OclPrototxt *ocl_prototxt_parse (const gchar *text, GError **error);
void ocl_prototxt_free (OclPrototxt *prototxt);

/* The first field of @block with @name, the one after @field, and their number. A @block that is
 * NULL has none. */
const OclTextField *ocl_text_find (const OclTextField *block, const gchar *name);
const OclTextField *ocl_text_find_next (const OclTextField *field);
guint ocl_text_count (const OclTextField *block, const gchar *name);

#define OCL_TEXT_FOR_EACH(field, block, name) \
  for (const OclTextField *field = ocl_text_find (block, name); (field) != NULL; \
       (field) = ocl_text_find_next (field))

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclPrototxt, ocl_prototxt_free)
