/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The typed values of a prototxt's fields. A field that is absent, or whose @block is NULL, gives
 * the @fallback. One of the wrong type, or given twice, also leaves an error in @builder. */
#pragma once

#include "ocl/model/builder.h"
#include "ocl/model/caffe/prototxt.h"
#include "ocl/model/name-list.h"

/* A block and where its errors go */
typedef struct
{
  OclBuilder *builder;
  const OclTextField *block;
} OclFields;

OclFields ocl_fields_get_block (OclFields self, const gchar *name);
gboolean ocl_fields_has (OclFields self, const gchar *name);
const gchar *ocl_fields_get_string (OclFields self, const gchar *name, const gchar *fallback);
gint ocl_fields_get_int (OclFields self, const gchar *name, gint fallback);
gfloat ocl_fields_get_float (OclFields self, const gchar *name, gfloat fallback);
gboolean ocl_fields_get_boolean (OclFields self, const gchar *name, gboolean fallback);

/* The place of the value among @choices, "MAX AVE"; a file may also give that number. */
gint ocl_fields_get_enum (OclFields self, const gchar *name, const gchar *choices, gint fallback);

/* Reads a repeated field of at most @capacity values, and returns their number. */
guint ocl_fields_get_ints (OclFields self, const gchar *name, gint64 *values, guint capacity);

/* For walking a repeated field */
const gchar *ocl_field_to_string (OclBuilder *builder, const OclTextField *field);
gint ocl_field_to_int (OclBuilder *builder, const OclTextField *field);
gfloat ocl_field_to_float (OclBuilder *builder, const OclTextField *field);

/* Leaves the error that @field is not known. */
void ocl_field_refuse (OclBuilder *builder, const OclTextField *field);
