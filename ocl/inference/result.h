/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a decoder makes of one region: immutable, counted by reference, and independent of the model
 * and the device. Each task has its own struct, which begins with this one. */
#pragma once

#include <glib.h>

typedef struct
{
  GDestroyNotify clear; /* private */
} OclResult;

/* @size bytes of zeroes. @clear, which may be NULL, frees what the struct holds. */
gpointer ocl_result_new (gsize size, GDestroyNotify clear);
OclResult *ocl_result_ref (OclResult *result);
void ocl_result_unref (OclResult *result);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclResult, ocl_result_unref)
