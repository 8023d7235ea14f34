/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisiondevicememory.h"

G_DECLARE_FINAL_TYPE (GstOclVisionDeviceAllocator, gst_ocl_vision_device_allocator, GST,
    OCL_VISION_DEVICE_ALLOCATOR, GstAllocator)

struct _GstOclVisionDeviceAllocator
{
  GstAllocator parent;
};

G_DEFINE_FINAL_TYPE (
    GstOclVisionDeviceAllocator, gst_ocl_vision_device_allocator, GST_TYPE_ALLOCATOR)

static gpointer
download (GstOclVisionMemory *self)
{
  g_autofree gpointer host = g_try_malloc (self->parent.maxsize);
  g_autoptr (GError) error = NULL;

  if (host != NULL && !ocl_buffer_read (self->buffer, 0, host, self->parent.maxsize, &error)) {
    GST_WARNING_OBJECT (self->context, "%s", error->message);
    return NULL;
  }
  return g_steal_pointer (&host);
}

static gpointer
device_memory_map (GstMemory *memory, gsize max_size, GstMapFlags flags)
{
  GstOclVisionMemory *self = (GstOclVisionMemory *) memory;

  g_mutex_lock (&self->lock);
  if (self->host == NULL)
    self->host = download (self);
  gpointer host = self->host;
  g_mutex_unlock (&self->lock);
  return host;
}

static void
device_memory_unmap (GstMemory *memory)
{
}

static void
device_memory_free (GstAllocator *allocator, GstMemory *memory)
{
  GstOclVisionMemory *self = (GstOclVisionMemory *) memory;

  ocl_buffer_unref (self->buffer);
  gst_object_unref (self->context);
  g_mutex_clear (&self->lock);
  g_free (self->host);
  g_free (self);
}

static void
gst_ocl_vision_device_allocator_class_init (GstOclVisionDeviceAllocatorClass *klass)
{
  GST_ALLOCATOR_CLASS (klass)->free = device_memory_free;
}

static void
gst_ocl_vision_device_allocator_init (GstOclVisionDeviceAllocator *self)
{
  GstAllocator *allocator = GST_ALLOCATOR (self);

  allocator->mem_type = GST_OCL_VISION_MEMORY_TYPE;
  allocator->mem_map = device_memory_map;
  allocator->mem_unmap = device_memory_unmap;
  GST_OBJECT_FLAG_SET (self, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC | GST_OBJECT_FLAG_MAY_BE_LEAKED);
}

static gpointer
create_allocator (gpointer unused)
{
  return gst_object_ref_sink (g_object_new (gst_ocl_vision_device_allocator_get_type (), NULL));
}

GstMemory *
gst_ocl_vision_device_memory_new (GstOclVisionContext *context, OclBuffer *buffer, gsize size)
{
  static GOnce allocator = G_ONCE_INIT;
  GstOclVisionMemory *self = g_new0 (GstOclVisionMemory, 1);

  gst_memory_init (&self->parent, GST_MEMORY_FLAG_READONLY | GST_MEMORY_FLAG_NO_SHARE,
      g_once (&allocator, create_allocator, NULL), NULL, size, 0, 0, size);
  self->context = gst_object_ref (context);
  self->buffer = ocl_buffer_ref (buffer);
  g_mutex_init (&self->lock);
  return &self->parent;
}
