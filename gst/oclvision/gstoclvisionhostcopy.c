/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/oclvision/gstoclvisionhostcopy.h"

#include "ocl/base/error.h"

GstBuffer **
gst_ocl_vision_lender_new (GstBuffer *buffer)
{
  GstBuffer **lender = g_atomic_rc_box_new (GstBuffer *);

  *lender = gst_buffer_ref (buffer);
  return lender;
}

static void
clear_lender (gpointer lender)
{
  gst_clear_buffer (lender);
}

void
gst_ocl_vision_lender_unref (GstBuffer **lender)
{
  g_atomic_rc_box_release_full (lender, clear_lender);
}

GstOclVisionHostCopy *
gst_ocl_vision_host_copy_borrow (GstBuffer **lender, GstMemory *memory)
{
  g_autofree GstOclVisionHostCopy *self = g_new0 (GstOclVisionHostCopy, 1);

  if (!gst_memory_map (memory, &self->map, GST_MAP_READ))
    return NULL;
  self->data = self->map.data;
  self->ref_count = 1;
  self->lender = g_atomic_rc_box_acquire (lender);
  return g_steal_pointer (&self);
}

static GstOclVisionHostCopy *
new_from_system (gsize size, gsize align, GError **error)
{
  g_autoptr (GstAllocator) system = gst_allocator_find (GST_ALLOCATOR_SYSMEM);
  g_autoptr (GstBuffer) buffer =
      gst_buffer_new_allocate (system, MAX (size, 1), &(GstAllocationParams){ .align = align });

  if (buffer == NULL) {
    g_set_error (error, OCL_ERROR, OCL_ERROR_NO_MEMORY,
        "The host has no room for the %" G_GSIZE_FORMAT " bytes of a frame or its results.", size);
    return NULL;
  }

  GstBuffer **lender = gst_ocl_vision_lender_new (buffer);
  GstOclVisionHostCopy *self =
      gst_ocl_vision_host_copy_borrow (lender, gst_buffer_peek_memory (buffer, 0));
  gst_ocl_vision_lender_unref (lender);
  return self;
}

GstOclVisionHostCopy *
gst_ocl_vision_host_copy_new (OclHostPool *blocks, gsize size, gsize align, GError **error)
{
  if (blocks == NULL)
    return new_from_system (size, align, error);

  OclHostBlock *block = ocl_host_pool_acquire (blocks, error);
  if (block == NULL)
    return NULL;

  GstOclVisionHostCopy self = { block->data, .is_pinned = block->is_pinned, .ref_count = 1,
    .block = block };
  return g_memdup2 (&self, sizeof self);
}

GstOclVisionHostCopy *
gst_ocl_vision_host_copy_ref (GstOclVisionHostCopy *self)
{
  g_atomic_int_inc (&self->ref_count);
  return self;
}

void
gst_ocl_vision_host_copy_unref (GstOclVisionHostCopy *self)
{
  if (!g_atomic_int_dec_and_test (&self->ref_count))
    return;
  if (self->block != NULL) {
    ocl_host_block_unref (self->block);
  } else {
    gst_memory_unmap (self->map.memory, &self->map);
    gst_ocl_vision_lender_unref (self->lender);
  }
  g_free (self);
}

gboolean
gst_ocl_vision_host_copy_is_writable (GstOclVisionHostCopy *self)
{
  if (g_atomic_int_get (&self->ref_count) > 1)
    return FALSE;
  return self->block != NULL ||
      (gst_buffer_is_writable (*self->lender) && gst_memory_is_writable (self->map.memory) &&
          !GST_MEMORY_IS_READONLY (self->map.memory));
}
