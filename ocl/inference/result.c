/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/result.h"

gpointer
ocl_result_new (gsize size, GDestroyNotify clear)
{
  OclResult *result = g_atomic_rc_box_alloc0 (size);

  result->clear = clear;
  return result;
}

OclResult *
ocl_result_ref (OclResult *result)
{
  return g_atomic_rc_box_acquire (result);
}

void
ocl_result_unref (OclResult *result)
{
  g_atomic_rc_box_release_full (result, result->clear);
}
