/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:gstoclvisionbufferpool
 * @title: GstOclVisionBufferPool
 * @short_description: Frames in the memory that a device reads fastest
 *
 * A #GstVideoBufferPool of ordinary system memory, which is page-locked where the device is a
 * discrete GPU. The analysers offer one upstream; an application that feeds an `appsrc` can make
 * its own.
 *
 * Where the host has no room for a frame, acquiring one fails, and the pool first emits the signal
 * `no-memory` with a #GError that says how much was missing.
 */
#include "gst/oclvision/gstoclvisionbufferpool.h"

#include <string.h>

#include "gst/oclvision/gstoclvisionmemory-private.h"

/* The alignment of the engine's host blocks, as a mask. */
#define BLOCK_ALIGN 63

G_DECLARE_FINAL_TYPE (GstOclVisionHostAllocator, gst_ocl_vision_host_allocator, GST,
    OCL_VISION_HOST_ALLOCATOR, GstAllocator)

struct _GstOclVisionHostAllocator
{
  GstAllocator parent;
  GstOclVisionContext *context;
  OclHostPool *blocks; /* this and the rest are under the object lock */
  gsize block_size;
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

static OclHostBlock *
acquire_block (GstOclVisionHostAllocator *self, gsize size)
{
  GST_OBJECT_LOCK (self);
  if (size != self->block_size) {
    g_clear_pointer (&self->blocks, ocl_host_pool_free);
    self->blocks = ocl_host_pool_new (self->context->engine, size);
    self->block_size = size;
  }
  g_clear_error (&self->failure);
  OclHostBlock *block = ocl_host_pool_acquire (self->blocks, &self->failure);
  GST_OBJECT_UNLOCK (self);
  return block;
}

/* The memory belongs to the system allocator, so that every element takes it for what it is. */
static GstMemory *
gst_ocl_vision_host_allocator_alloc (
    GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
  gsize total = params->prefix + size + params->padding;

  if (params->align > BLOCK_ALIGN || total == 0)
    return gst_allocator_alloc (NULL, size, params);

  OclHostBlock *block = acquire_block (GST_OCL_VISION_HOST_ALLOCATOR (allocator), total);
  if (block == NULL)
    return NULL;

  memset (block->data, 0, params->prefix);
  memset ((guint8 *) block->data + params->prefix + size, 0, params->padding);
  GstMemory *memory = gst_memory_new_wrapped (params->flags, block->data, total, params->prefix,
      size, block, (GDestroyNotify) ocl_host_block_unref);
  memory->align = BLOCK_ALIGN;
  GST_MINI_OBJECT_FLAG_SET (memory, GST_OCL_VISION_MEMORY_FLAG_POOLED);
  return memory;
}

static void
gst_ocl_vision_host_allocator_finalize (GObject *object)
{
  GstOclVisionHostAllocator *self = GST_OCL_VISION_HOST_ALLOCATOR (object);

  g_clear_pointer (&self->blocks, ocl_host_pool_free);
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
