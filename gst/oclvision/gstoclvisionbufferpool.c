/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:gstoclvisionbufferpool
 * @title: GstOclVisionBufferPool
 * @short_description: Frames in the memory that a device reads fastest
 *
 * A #GstVideoBufferPool whose frames map like system memory, and are page-locked where the device
 * is a discrete GPU. The analysers offer one upstream; an application that feeds an `appsrc` can
 * make its own.
 *
 * Where the host has no room for a frame, acquiring one fails, and the pool first emits the signal
 * `no-memory` with a #GError that says how much was missing.
 */
#include "gst/oclvision/gstoclvisionbufferpool.h"

#include "gst/oclvision/gstoclvisionhostcopy.h"
#include "gst/oclvision/gstoclvisionmemory-private.h"

G_DECLARE_FINAL_TYPE (GstOclVisionHostAllocator, gst_ocl_vision_host_allocator, GST,
    OCL_VISION_HOST_ALLOCATOR, GstAllocator)

struct _GstOclVisionHostAllocator
{
  GstAllocator parent;
  GstOclVisionContext *context;
  GstOclVisionFrameStore *store; /* this and the rest are under the object lock */
  gsize store_size;
  GError *failure; /* the last, until the pool has passed it on */
};

G_DEFINE_FINAL_TYPE (GstOclVisionHostAllocator, gst_ocl_vision_host_allocator, GST_TYPE_ALLOCATOR)

G_DECLARE_FINAL_TYPE (GstOclVisionBufferPool, gst_ocl_vision_buffer_pool, GST,
    OCL_VISION_BUFFER_POOL, GstVideoBufferPool)

struct _GstOclVisionBufferPool
{
  GstVideoBufferPool parent;
  GstOclVisionHostAllocator *allocator;
};

G_DEFINE_FINAL_TYPE (GstOclVisionBufferPool, gst_ocl_vision_buffer_pool, GST_TYPE_VIDEO_BUFFER_POOL)

static guint no_memory_signal;

static GstMemory *
gst_ocl_vision_host_allocator_alloc (
    GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
  GstOclVisionHostAllocator *self = GST_OCL_VISION_HOST_ALLOCATOR (allocator);
  gsize total = params->prefix + size + params->padding;

  if (params->align > GST_OCL_VISION_HOST_ALIGN || total == 0)
    return gst_allocator_alloc (NULL, size, params);

  GST_OBJECT_LOCK (self);
  if (total != self->store_size) {
    g_clear_pointer (&self->store, gst_ocl_vision_frame_store_unref);
    self->store = gst_ocl_vision_frame_store_new (self->context, total);
    self->store_size = total;
  }
  g_clear_error (&self->failure);
  GstMemory *memory = gst_ocl_vision_memory_new_pooled (self->store, size, params, &self->failure);
  GST_OBJECT_UNLOCK (self);
  return memory;
}

static void
gst_ocl_vision_host_allocator_finalize (GObject *object)
{
  GstOclVisionHostAllocator *self = GST_OCL_VISION_HOST_ALLOCATOR (object);

  g_clear_pointer (&self->store, gst_ocl_vision_frame_store_unref);
  gst_clear_object (&self->context);
  g_clear_error (&self->failure);
  G_OBJECT_CLASS (gst_ocl_vision_host_allocator_parent_class)->finalize (object);
}

static void
gst_ocl_vision_host_allocator_class_init (GstOclVisionHostAllocatorClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gst_ocl_vision_host_allocator_finalize;
  GST_ALLOCATOR_CLASS (klass)->alloc = gst_ocl_vision_host_allocator_alloc;
}

static void
gst_ocl_vision_host_allocator_init (GstOclVisionHostAllocator *self)
{
}

static gboolean
gst_ocl_vision_buffer_pool_set_config (GstBufferPool *pool, GstStructure *config)
{
  GstAllocator *allocator = NULL;
  GstAllocationParams params = { 0 };

  gst_buffer_pool_config_get_allocator (config, &allocator, &params);
  if (allocator == NULL || g_strcmp0 (allocator->mem_type, GST_ALLOCATOR_SYSMEM) == 0)
    gst_buffer_pool_config_set_allocator (
        config, GST_ALLOCATOR (GST_OCL_VISION_BUFFER_POOL (pool)->allocator), &params);
  return GST_BUFFER_POOL_CLASS (gst_ocl_vision_buffer_pool_parent_class)->set_config (pool, config);
}

static GstFlowReturn
gst_ocl_vision_buffer_pool_alloc_buffer (
    GstBufferPool *pool, GstBuffer **buffer, GstBufferPoolAcquireParams *params)
{
  GstOclVisionHostAllocator *allocator = GST_OCL_VISION_BUFFER_POOL (pool)->allocator;
  GstFlowReturn flow = GST_BUFFER_POOL_CLASS (gst_ocl_vision_buffer_pool_parent_class)
                           ->alloc_buffer (pool, buffer, params);

  GST_OBJECT_LOCK (allocator);
  g_autoptr (GError) failure = g_steal_pointer (&allocator->failure);
  GST_OBJECT_UNLOCK (allocator);
  if (failure != NULL)
    g_signal_emit (pool, no_memory_signal, 0, failure);
  return flow;
}

/* An idle frame holds no device memory. One that others still share leaves the pool as it is. */
static void
gst_ocl_vision_buffer_pool_reset_buffer (GstBufferPool *pool, GstBuffer *buffer)
{
  GST_BUFFER_POOL_CLASS (gst_ocl_vision_buffer_pool_parent_class)->reset_buffer (pool, buffer);
  for (guint i = 0; i < gst_buffer_n_memory (buffer); i++) {
    GstMemory *memory = gst_buffer_peek_memory (buffer, i);

    if (gst_ocl_vision_memory_is_ours (memory) && GST_MINI_OBJECT_REFCOUNT_VALUE (memory) == 1)
      gst_ocl_vision_memory_recycle (memory);
  }
}

static void
gst_ocl_vision_buffer_pool_finalize (GObject *object)
{
  gst_object_unref (GST_OCL_VISION_BUFFER_POOL (object)->allocator);
  G_OBJECT_CLASS (gst_ocl_vision_buffer_pool_parent_class)->finalize (object);
}

static void
gst_ocl_vision_buffer_pool_class_init (GstOclVisionBufferPoolClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gst_ocl_vision_buffer_pool_finalize;
  GST_BUFFER_POOL_CLASS (klass)->set_config = gst_ocl_vision_buffer_pool_set_config;
  GST_BUFFER_POOL_CLASS (klass)->alloc_buffer = gst_ocl_vision_buffer_pool_alloc_buffer;
  GST_BUFFER_POOL_CLASS (klass)->reset_buffer = gst_ocl_vision_buffer_pool_reset_buffer;

  no_memory_signal = g_signal_new ("no-memory", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0,
      NULL, NULL, NULL, G_TYPE_NONE, 1, G_TYPE_ERROR);
}

static void
gst_ocl_vision_buffer_pool_init (GstOclVisionBufferPool *self)
{
  self->allocator =
      gst_object_ref_sink (g_object_new (gst_ocl_vision_host_allocator_get_type (), NULL));
}

/**
 * gst_ocl_vision_buffer_pool_new:
 * @context: the context whose elements will read the frames
 *
 * Returns: (transfer full): a pool, to be configured like any #GstVideoBufferPool
 */
GstBufferPool *
gst_ocl_vision_buffer_pool_new (GstOclVisionContext *context)
{
  g_return_val_if_fail (GST_IS_OCL_VISION_CONTEXT (context), NULL);

  GstOclVisionBufferPool *self = g_object_new (gst_ocl_vision_buffer_pool_get_type (), NULL);

  self->allocator->context = gst_object_ref (context);
  return gst_object_ref_sink (self);
}
