/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A detector's classes: their labels, and which of them the `classes` setting keeps. Used by one
 * thread at a time. */
#pragma once

#include "ocl/inference/decoders/layout.h"

typedef struct _OclClasses OclClasses;

/* @labels may be NULL, or leave the background out. Keeps neither argument. */
OclClasses *ocl_classes_new (const OclDetectorLayout *layout, GPtrArray *labels);
void ocl_classes_free (OclClasses *self);

/* Without labels, a class is called by its index, or by the family's word if it is the only one. */
GQuark ocl_classes_get_label (const OclClasses *self, guint index);

/* Fails if one of @names, which may be NULL, is neither a label nor an index. */
gboolean ocl_classes_check (const OclClasses *self, GStrv names, GError **error);

/* From here on only @names are wanted, or all if that is NULL. */
void ocl_classes_select (OclClasses *self, GStrv names);

/* A flag for each column of a head's classes. */
const gboolean *ocl_classes_get_wanted_columns (const OclClasses *self);

/* Reads the class that a net has chosen. FALSE if there is no such class, or it is not wanted. */
gboolean ocl_classes_read_id (const OclClasses *self, gfloat id, guint *index);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclClasses, ocl_classes_free)
