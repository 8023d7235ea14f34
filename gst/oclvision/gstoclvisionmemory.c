/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:gstoclvisionmemory
 * @title: GstOclVisionMemory
 * @short_description: A result that stays on the device
 *
 * With `patchmatchflow output=device` or `output=both`, the flow meta holds the vectors in such a
 * memory. An application's own kernel reads it as a `cl_mem`, and gst_memory_map() downloads it,
 * once. It is read-only, and complete by the time it leaves the element, so any queue of its
 * context may read it. The element uses it again after the last reference is gone.
 */
#include "gst/oclvision/gstoclvisionmemory-private.h"

#include <string.h>

#include "gst/oclvision/gstoclvisionhostcopy.h"
#include "ocl/base/error.h"
#include "ocl/base/lock.h"
#include "ocl/base/log.h"
#include "ocl/image/frame.h"

struct _GstOclVisionFrameStore
{
  GstOclVisionContext *context;
  OclHostPool *blocks;
  OclBufferPool *buffers;
};

/* The bytes from @start to @end of a memory's whole block lie in @buffer from @offset on. Once
 * others can see it, it is never written again. */
typedef struct
{
  GstOclVisionContext *context;
  OclBuffer *buffer; /* NULL if there is no valid copy */
  gsize offset, start, end;
} DeviceCopy;

/* A share has none of this, and uses its parent's. */
typedef struct
{
  GstMemory parent;
  GstOclVisionFrameStore *store; /* NULL unless it is from our pool */
  gboolean is_result; /* its device copy never changes */

  GMutex lock;
  GstOclVisionHostCopy *host; /* NULL if there is no valid copy */
  DeviceCopy device;
  guint host_maps, device_writers;
} Memory;

G_DECLARE_FINAL_TYPE (
    GstOclVisionAllocator, gst_ocl_vision_allocator, GST, OCL_VISION_ALLOCATOR, GstAllocator)

struct _GstOclVisionAllocator
{
  GstAllocator parent;
  GstMemoryCopyFunction copy_to_system;
};

G_DEFINE_FINAL_TYPE (GstOclVisionAllocator, gst_ocl_vision_allocator, GST_TYPE_ALLOCATOR)

GstOclVisionFrameStore *
gst_ocl_vision_frame_store_new (GstOclVisionContext *context, gsize size)
{
  GstOclVisionFrameStore *store = g_atomic_rc_box_new (GstOclVisionFrameStore);
  g_autoptr (OclAccount) account = ocl_account_new (context->engine, "a buffer pool");

  store->context = gst_object_ref (context);
  store->blocks = ocl_host_pool_new (context->engine, size);
  store->buffers = ocl_buffer_pool_new (account, "video frame", size + OCL_FRAME_PADDING);
  return store;
}

static void
clear_store (gpointer data)
{
  GstOclVisionFrameStore *store = data;

  ocl_buffer_pool_free (store->buffers);
  ocl_host_pool_free (store->blocks);
  gst_object_unref (store->context);
}

void
gst_ocl_vision_frame_store_unref (GstOclVisionFrameStore *store)
{
  g_atomic_rc_box_release_full (store, clear_store);
}

static Memory *
get_root (GstMemory *memory)
{
  return (Memory *) (memory->parent != NULL ? memory->parent : memory);
}

static void
set_host (Memory *self, GstOclVisionHostCopy *taken)
{
  g_clear_pointer (&self->host, gst_ocl_vision_host_copy_unref);
  self->host = taken;
}

static void
set_device (Memory *self, DeviceCopy copy)
{
  if (copy.buffer != NULL) {
    ocl_buffer_ref (copy.buffer);
    gst_object_ref (copy.context);
  }
  g_clear_pointer (&self->device.buffer, ocl_buffer_unref);
  gst_clear_object (&self->device.context);
  self->device = copy;
}

/* Replaces the host copy by one that nobody else sees, filled from whichever copy is valid. */
static gboolean
renew_host (Memory *self, GError **error)
{
  const DeviceCopy *device = &self->device;
  gsize size = self->parent.maxsize;
  GstOclVisionHostCopy *host = gst_ocl_vision_host_copy_new (
      self->store != NULL ? self->store->blocks : NULL, size, self->parent.align, error);

  if (host == NULL)
    return FALSE;
  if (self->host != NULL) {
    memcpy (host->data, self->host->data, size);
  } else if (device->buffer != NULL) {
    OCL_LOG (OCL_LOG_MEMORY, "downloading %" G_GSIZE_FORMAT " bytes for a map on the host",
        device->end - device->start);
    memset (host->data, 0, device->start);
    memset (host->data + device->end, 0, size - device->end);
    if (!ocl_buffer_read (device->buffer, device->offset, host->data + device->start,
            device->end - device->start, error)) {
      gst_ocl_vision_host_copy_unref (host);
      return FALSE;
    }
  }
  set_host (self, host);
  return TRUE;
}

/* A map for writing alone keeps the content too, as callers write parts of a frame through one. */
static gpointer
map_on_host (Memory *self, gboolean writes, GError **error)
{
  if ((self->host == NULL || (writes && !gst_ocl_vision_host_copy_is_writable (self->host))) &&
      !renew_host (self, error))
    return NULL;
  if (writes)
    set_device (self, (DeviceCopy){ 0 });
  return self->host->data;
}

static OclBuffer *
acquire_device_buffer (Memory *self, GstOclVisionContext *context, GError **error)
{
  if (self->store != NULL)
    return ocl_buffer_pool_acquire (self->store->buffers, error);

  g_autoptr (OclAccount) account = ocl_account_new (context->engine, "a mapped frame");
  return ocl_buffer_new (
      account, "video frame", self->parent.maxsize + OCL_FRAME_PADDING, NULL, error);
}

/* A writer always gets a new buffer, as views and queued commands may still read the old one. */
static OclBuffer *
map_on_device (Memory *self, GstMapFlags flags, GError **error)
{
  const DeviceCopy *device = &self->device;
  GstOclVisionContext *context = self->store != NULL ? self->store->context : device->context;
  gsize size = self->parent.maxsize;
  gboolean writes = (flags & GST_MAP_WRITE) != 0;

  if (context == NULL || ocl_context_is_lost (context->engine)) {
    g_set_error_literal (
        error, OCL_ERROR, OCL_ERROR_NO_DEVICE, "It is on no device, or on one that was lost.");
    return NULL;
  }
  if (!writes && device->buffer != NULL && device->context->engine == context->engine &&
      device->offset == 0 && device->start == 0 && device->end == size)
    return device->buffer;

  g_autoptr (OclBuffer) buffer = acquire_device_buffer (self, context, error);
  if (buffer == NULL)
    return NULL;
  if (flags & GST_MAP_READ) {
    gconstpointer data = map_on_host (self, FALSE, error);

    OCL_LOG (OCL_LOG_MEMORY, "uploading %" G_GSIZE_FORMAT " bytes for a map on the device", size);
    if (data == NULL || !ocl_buffer_write (buffer, 0, data, size, error))
      return NULL;
  }
  set_device (self, (DeviceCopy){ context, buffer, .end = size });
  if (writes)
    set_host (self, NULL);
  return device->buffer;
}

/* GStreamer lets a writer map again. That works on one side, but while the device writes, any host
 * copy would be stale. */
static gpointer
map_unless_busy (Memory *self, GstMapFlags flags, GError **error)
{
  gboolean on_device = (flags & GST_MAP_OCL_VISION_DEVICE) != 0;
  gboolean writes = (flags & GST_MAP_WRITE) != 0;

  if (on_device ? writes && self->host_maps > 0 : self->device_writers > 0) {
    g_set_error_literal (error, GST_CORE_ERROR, GST_CORE_ERROR_FAILED,
        "It cannot be mapped on the host while the device writes to it.");
    return NULL;
  }
  if (!on_device)
    return map_on_host (self, writes, error);
  return self->device_writers > 0 ? self->device.buffer : map_on_device (self, flags, error);
}

/* A map on the device holds its buffer, since the memory may give that copy up meanwhile. */
static gpointer
memory_map (GstMemory *memory, GstMapInfo *map, gsize max_size)
{
  Memory *self = get_root (memory);
  gboolean on_device = (map->flags & GST_MAP_OCL_VISION_DEVICE) != 0;
  g_autoptr (GError) error = NULL;

  OCL_SCOPED_LOCK (&self->lock);
  gpointer data = map_unless_busy (self, map->flags, &error);
  if (data == NULL) {
    OCL_WARNING (OCL_LOG_MEMORY, "a memory cannot be mapped on the %s: %s",
        on_device ? "device" : "host", error != NULL ? error->message : "it is empty");
  } else if (on_device) {
    map->user_data[0] = ocl_buffer_ref (data);
    self->device_writers += (map->flags & GST_MAP_WRITE) != 0;
  } else {
    self->host_maps++;
  }
  return data;
}

static void
memory_unmap (GstMemory *memory, GstMapInfo *map)
{
  Memory *self = get_root (memory);
  gboolean wrote = (map->flags & GST_MAP_WRITE) != 0;

  OCL_SCOPED_LOCK (&self->lock);
  if (map->flags & GST_MAP_OCL_VISION_DEVICE) {
    ocl_buffer_unref (gst_ocl_vision_map_get_buffer (map));
    self->device_writers -= wrote;
  } else {
    self->host_maps--;
    /* It may have been uploaded before the writer was done. */
    if (wrote)
      set_device (self, (DeviceCopy){ 0 });
  }
}

static gpointer
create_allocator (gpointer unused)
{
  return gst_object_ref_sink (g_object_new (gst_ocl_vision_allocator_get_type (), NULL));
}

static Memory *
memory_new (
    GstMemoryFlags flags, GstMemory *parent, gsize max_size, gsize align, gsize offset, gsize size)
{
  static GOnce allocator = G_ONCE_INIT;
  Memory *self = g_new0 (Memory, 1);

  gst_memory_init (&self->parent, flags, g_once (&allocator, create_allocator, NULL), parent,
      max_size, align, offset, size);
  g_mutex_init (&self->lock);
  return self;
}

/* A share is read-only, and keeps its parent from being written. */
static GstMemory *
memory_share (GstMemory *memory, gssize offset, gssize size)
{
  Memory *share = memory_new (GST_MEMORY_FLAG_READONLY, &get_root (memory)->parent, memory->maxsize,
      memory->align, memory->offset + (gsize) offset,
      size < 0 ? memory->size - (gsize) offset : (gsize) size);

  return &share->parent;
}

/* A page-locked copy of a page-locked frame of our pool, or NULL. */
static GstOclVisionHostCopy *
copy_pinned (Memory *self)
{
  OCL_SCOPED_LOCK (&self->lock);
  if (self->store == NULL || self->host == NULL || !self->host->is_pinned)
    return NULL;

  GstOclVisionHostCopy *host =
      gst_ocl_vision_host_copy_new (self->store->blocks, self->parent.maxsize, 0, NULL);
  if (host != NULL)
    memcpy (host->data, self->host->data, self->parent.maxsize);
  return host;
}

/* FFmpeg's decoders keep their reference frames mapped for writing, so GStreamer sends copies of
 * those downstream. In ordinary memory they would be copied once more on their way to a GPU. */
static GstMemory *
memory_copy (GstMemory *memory, gssize offset, gssize size)
{
  gboolean is_whole = offset == 0 && (size < 0 || (gsize) size == memory->size);
  GstOclVisionHostCopy *host = is_whole ? copy_pinned (get_root (memory)) : NULL;

  if (host == NULL)
    return GST_OCL_VISION_ALLOCATOR (memory->allocator)->copy_to_system (memory, offset, size);

  Memory *copy = memory_new (0, NULL, memory->maxsize, memory->align, memory->offset, memory->size);
  copy->host = host;
  return &copy->parent;
}

static void
memory_free (GstAllocator *allocator, GstMemory *memory)
{
  Memory *self = (Memory *) memory;

  set_host (self, NULL);
  set_device (self, (DeviceCopy){ 0 });
  g_clear_pointer (&self->store, gst_ocl_vision_frame_store_unref);
  g_mutex_clear (&self->lock);
  g_free (self);
}

static void
gst_ocl_vision_allocator_class_init (GstOclVisionAllocatorClass *klass)
{
  GST_ALLOCATOR_CLASS (klass)->free = memory_free;
}

static void
gst_ocl_vision_allocator_init (GstOclVisionAllocator *self)
{
  GstAllocator *allocator = GST_ALLOCATOR (self);

  allocator->mem_type = GST_OCL_VISION_MEMORY_TYPE;
  allocator->mem_map_full = memory_map;
  allocator->mem_unmap_full = memory_unmap;
  self->copy_to_system = allocator->mem_copy;
  allocator->mem_copy = memory_copy;
  allocator->mem_share = memory_share;
  GST_OBJECT_FLAG_SET (self, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC | GST_OBJECT_FLAG_MAY_BE_LEAKED);
}

GstMemory *
gst_ocl_vision_memory_new_pooled (
    GstOclVisionFrameStore *store, gsize size, const GstAllocationParams *params, GError **error)
{
  gsize total = params->prefix + size + params->padding;
  GstOclVisionHostCopy *host = gst_ocl_vision_host_copy_new (store->blocks, total, 0, error);

  if (host == NULL)
    return NULL;
  memset (host->data, 0, params->prefix);
  memset (host->data + params->prefix + size, 0, params->padding);

  Memory *self =
      memory_new (params->flags, NULL, total, GST_OCL_VISION_HOST_ALIGN, params->prefix, size);
  self->store = g_atomic_rc_box_acquire (store);
  self->host = host;
  return &self->parent;
}

void
gst_ocl_vision_memory_recycle (GstMemory *memory)
{
  Memory *self = (Memory *) memory;

  OCL_SCOPED_LOCK (&self->lock);
  if (self->store != NULL)
    set_device (self, (DeviceCopy){ 0 });
}

GstMemory *
_gst_ocl_vision_memory_new_result (GstOclVisionContext *context, OclBuffer *buffer, gsize size)
{
  Memory *self =
      memory_new (GST_MEMORY_FLAG_READONLY | GST_MEMORY_FLAG_NO_SHARE, NULL, size, 0, 0, size);

  self->is_result = TRUE;
  set_device (self, (DeviceCopy){ context, buffer, .end = size });
  return &self->parent;
}

/* A view that borrows the host's bytes from the producer's buffer. */
static Memory *
borrow (GstBuffer **lender, GstMemory *memory)
{
  GstOclVisionHostCopy *host = gst_ocl_vision_host_copy_borrow (lender, memory);
  gsize align = (memory->offset & memory->align) == 0 ? memory->align : 0;

  if (host == NULL)
    return NULL;
  host->is_pinned = _gst_ocl_vision_memory_is_pinned (memory);

  Memory *view = memory_new (0, NULL, memory->size, align, 0, memory->size);
  view->host = host;
  return view;
}

/* A frame of our pool is borrowed like any other while it is on the host alone: it then stays out
 * of the pool while in use, and can be written in place. */
static Memory *
new_view (GstBuffer **lender, GstMemory *memory)
{
  if (gst_ocl_vision_memory_is_ours (memory)) {
    Memory *root = get_root (memory);

    OCL_SCOPED_LOCK (&root->lock);
    if (root->store == NULL || root->device.buffer != NULL) {
      Memory *view =
          memory_new (0, NULL, memory->maxsize, memory->align, memory->offset, memory->size);

      view->host = root->host != NULL ? gst_ocl_vision_host_copy_ref (root->host) : NULL;
      set_device (view, root->device);
      return view;
    }
  } else if (!gst_memory_is_type (memory, GST_ALLOCATOR_SYSMEM)) {
    return NULL;
  }
  return borrow (lender, memory);
}

gboolean
_gst_ocl_vision_memory_append_views (GstBuffer *target, GstBuffer *source)
{
  GstBuffer **lender = gst_ocl_vision_lender_new (source);
  guint first = gst_buffer_n_memory (target), count = gst_buffer_n_memory (source), done = 0;

  for (Memory *view;
       done < count && (view = new_view (lender, gst_buffer_peek_memory (source, done))) != NULL;
       done++)
    gst_buffer_append_memory (target, &view->parent);
  if (done > 0 && done < count)
    gst_buffer_remove_memory_range (target, first, -1);
  gst_ocl_vision_lender_unref (lender);
  return done == count;
}

OclBuffer *
_gst_ocl_vision_memory_find_device_copy (
    GstMemory *memory, OclContext *context, gsize size, gsize *offset)
{
  if (!gst_ocl_vision_memory_is_ours (memory))
    return NULL;

  Memory *self = get_root (memory);
  const DeviceCopy *device = &self->device;

  OCL_SCOPED_LOCK (&self->lock);
  if (device->buffer == NULL || device->context->engine != context ||
      memory->offset < device->start || memory->offset + size > device->end)
    return NULL;
  *offset = device->offset + memory->offset - device->start;
  return ocl_buffer_ref (device->buffer);
}

void
_gst_ocl_vision_memory_set_device_copy (GstMemory *memory, GstOclVisionContext *context,
    OclBuffer *buffer, gsize offset, gsize size, gboolean written)
{
  Memory *self = (Memory *) memory;

  g_return_if_fail (gst_ocl_vision_memory_is_ours (memory) && memory->parent == NULL);

  OCL_SCOPED_LOCK (&self->lock);
  set_device (self, (DeviceCopy){ context, buffer, offset, memory->offset, memory->offset + size });
  if (written)
    set_host (self, NULL);
}

void
_gst_ocl_vision_memory_drop_device_copy (GstMemory *memory)
{
  if (!gst_ocl_vision_memory_is_ours (memory))
    return;

  Memory *self = (Memory *) memory;
  OCL_SCOPED_LOCK (&self->lock);
  if (self->host != NULL && !self->is_result)
    set_device (self, (DeviceCopy){ 0 });
}

gboolean
_gst_ocl_vision_memory_is_pinned (GstMemory *memory)
{
  if (!gst_ocl_vision_memory_is_ours (memory))
    return FALSE;

  Memory *self = get_root (memory);
  OCL_SCOPED_LOCK (&self->lock);
  return self->host != NULL && self->host->is_pinned;
}

/**
 * gst_is_ocl_vision_memory:
 * @memory: a memory
 *
 * Returns: whether @memory is a result that lives on a device of this plugin. A video frame never
 *   is, as its copy on the device comes and goes.
 */
gboolean
gst_is_ocl_vision_memory (GstMemory *memory)
{
  return memory != NULL && gst_ocl_vision_memory_is_ours (memory) && ((Memory *) memory)->is_result;
}

/**
 * gst_ocl_vision_memory_get_cl_mem:
 * @memory: a memory for which gst_is_ocl_vision_memory() holds
 *
 * Keep a reference to @memory until the commands that read the result have finished.
 *
 * Returns: (transfer none) (nullable): the `cl_mem`, or %NULL on `device=native` and `cuda`
 */
gpointer
gst_ocl_vision_memory_get_cl_mem (GstMemory *memory)
{
  g_return_val_if_fail (gst_is_ocl_vision_memory (memory), NULL);

  return ocl_buffer_get_cl_mem (((Memory *) memory)->device.buffer);
}

/**
 * gst_ocl_vision_memory_get_context:
 * @memory: a memory for which gst_is_ocl_vision_memory() holds
 *
 * Returns: (transfer none): the context that @memory lives on. It is another one after a lost
 *   device was recovered.
 */
GstOclVisionContext *
gst_ocl_vision_memory_get_context (GstMemory *memory)
{
  g_return_val_if_fail (gst_is_ocl_vision_memory (memory), NULL);

  return ((Memory *) memory)->device.context;
}
