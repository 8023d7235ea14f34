/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionframememory.h"

#include <gst/video/video.h>
#include <string.h>

#include "gst/oclvision/gstoclvisionmemory-private.h"

#define MEMORY_TYPE "OclVisionFrameMemory"

/* A buffer, mapped for as long as any wrapper shows a part of it. The wrappers share one reference
 * to it, so that it is writable exactly when nobody else has one. */
typedef struct
{
  GstBuffer *buffer;
  guint n_maps;
  GstMapInfo maps[GST_VIDEO_MAX_PLANES];
} Backing;

typedef struct
{
  GstMemory parent;
  Backing *backing; /* NULL in a share, which shows its parent's */
  guint index; /* into the backing's maps */
  guint writes;
} FrameMemory;

G_DECLARE_FINAL_TYPE (GstOclVisionFrameAllocator, gst_ocl_vision_frame_allocator, GST,
    OCL_VISION_FRAME_ALLOCATOR, GstAllocator)

struct _GstOclVisionFrameAllocator
{
  GstAllocator parent;
};

G_DEFINE_FINAL_TYPE (GstOclVisionFrameAllocator, gst_ocl_vision_frame_allocator, GST_TYPE_ALLOCATOR)

static void
backing_clear (gpointer data)
{
  Backing *backing = data;

  for (guint i = 0; i < backing->n_maps; i++)
    gst_memory_unmap (backing->maps[i].memory, &backing->maps[i]);
  gst_buffer_unref (backing->buffer);
}

static void
backing_unref (Backing *backing)
{
  g_atomic_rc_box_release_full (backing, backing_clear);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Backing, backing_unref)

static Backing *
backing_new (GstBuffer *buffer)
{
  g_autoptr (Backing) backing = g_atomic_rc_box_new0 (Backing);
  guint count = gst_buffer_n_memory (buffer);

  backing->buffer = gst_buffer_ref (buffer);
  if (count > G_N_ELEMENTS (backing->maps))
    return NULL;
  for (; backing->n_maps < count; backing->n_maps++) {
    GstMemory *memory = gst_buffer_peek_memory (buffer, backing->n_maps);

    if (!gst_memory_is_type (memory, GST_ALLOCATOR_SYSMEM) ||
        !gst_memory_map (memory, &backing->maps[backing->n_maps], GST_MAP_READ))
      return NULL;
  }
  return g_steal_pointer (&backing);
}

/* Gives @self pixels of its own unless it is the only one to see them. */
static gboolean
make_private (FrameMemory *self)
{
  const GstMapInfo *map = &self->backing->maps[self->index];

  if (gst_buffer_is_writable (self->backing->buffer) && gst_memory_is_writable (map->memory) &&
      !GST_MEMORY_IS_READONLY (map->memory))
    return TRUE;

  GstAllocationParams params = { .align = self->parent.align };
  g_autoptr (GstAllocator) system = gst_allocator_find (GST_ALLOCATOR_SYSMEM);
  g_autoptr (GstBuffer) copy = gst_buffer_new_allocate (system, map->size, &params);
  Backing *backing = copy != NULL ? backing_new (copy) : NULL;

  if (backing == NULL)
    return FALSE;
  memcpy (backing->maps[0].data, map->data, map->size);
  backing_unref (self->backing);
  self->backing = backing;
  self->index = 0;
  return TRUE;
}

static gpointer
frame_memory_map (GstMemory *memory, gsize max_size, GstMapFlags flags)
{
  FrameMemory *self = (FrameMemory *) (memory->parent != NULL ? memory->parent : memory);

  if (flags & GST_MAP_WRITE) {
    if (!make_private (self))
      return NULL;
    g_atomic_int_inc (&self->writes);
  }
  return self->backing->maps[self->index].data;
}

static void
frame_memory_unmap (GstMemory *memory)
{
}

/* A share is read-only, and keeps its parent from being written. */
static GstMemory *
frame_memory_share (GstMemory *memory, gssize offset, gssize size)
{
  FrameMemory *share = g_new0 (FrameMemory, 1);

  gst_memory_init (&share->parent, GST_MEMORY_FLAG_READONLY, memory->allocator,
      memory->parent != NULL ? memory->parent : memory, memory->maxsize, memory->align,
      memory->offset + (gsize) offset, size < 0 ? memory->size - (gsize) offset : (gsize) size);
  return &share->parent;
}

static void
frame_memory_free (GstAllocator *allocator, GstMemory *memory)
{
  g_clear_pointer (&((FrameMemory *) memory)->backing, backing_unref);
  g_free (memory);
}

static void
gst_ocl_vision_frame_allocator_class_init (GstOclVisionFrameAllocatorClass *klass)
{
  GST_ALLOCATOR_CLASS (klass)->free = frame_memory_free;
}

static void
gst_ocl_vision_frame_allocator_init (GstOclVisionFrameAllocator *self)
{
  GstAllocator *allocator = GST_ALLOCATOR (self);

  allocator->mem_type = MEMORY_TYPE;
  allocator->mem_map = frame_memory_map;
  allocator->mem_unmap = frame_memory_unmap;
  allocator->mem_share = frame_memory_share;
  GST_OBJECT_FLAG_SET (self, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC | GST_OBJECT_FLAG_MAY_BE_LEAKED);
}

static gpointer
create_allocator (gpointer unused)
{
  return gst_object_ref_sink (g_object_new (gst_ocl_vision_frame_allocator_get_type (), NULL));
}

static GstMemory *
frame_memory_new (Backing *backing, guint index)
{
  static GOnce allocator = G_ONCE_INIT;
  const GstMapInfo *map = &backing->maps[index];
  FrameMemory *self = g_new0 (FrameMemory, 1);
  gsize align = (map->memory->offset & map->memory->align) == 0 ? map->memory->align : 0;

  gst_memory_init (&self->parent, 0, g_once (&allocator, create_allocator, NULL), NULL, map->size,
      align, 0, map->size);
  self->backing = g_atomic_rc_box_acquire (backing);
  self->index = index;
  return &self->parent;
}

GstBuffer *
gst_ocl_vision_frame_memory_wrap_buffer (GstBuffer *buffer)
{
  g_autoptr (Backing) backing = backing_new (buffer);

  if (backing == NULL)
    return NULL;

  GstBuffer *wrapped = gst_buffer_new ();
  for (guint i = 0; i < backing->n_maps; i++)
    gst_buffer_append_memory (wrapped, frame_memory_new (backing, i));
  gst_buffer_copy_into (wrapped, buffer, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);

  /* GST_BUFFER_COPY_META would leave out those that describe the memory, such as the video meta. */
  GQuark copy = g_quark_from_static_string ("gst-copy");
  GstMetaTransformCopy whole = { .region = FALSE, .size = (gsize) -1 };
  gpointer state = NULL;
  for (GstMeta *meta; (meta = gst_buffer_iterate_meta (buffer, &state)) != NULL;) {
    if (meta->info->transform_func != NULL)
      meta->info->transform_func (wrapped, meta, buffer, copy, &whole);
  }
  return wrapped;
}

gboolean
gst_ocl_vision_is_frame_memory (GstMemory *memory)
{
  return gst_memory_is_type (memory, MEMORY_TYPE);
}

guint
gst_ocl_vision_frame_memory_get_writes (GstMemory *memory)
{
  return g_atomic_int_get (&((FrameMemory *) memory)->writes);
}

gboolean
gst_ocl_vision_frame_memory_is_pooled (GstMemory *memory)
{
  const FrameMemory *self = (FrameMemory *) memory;

  return gst_ocl_vision_is_frame_memory (memory) && self->backing != NULL &&
      GST_MEMORY_FLAG_IS_SET (
          self->backing->maps[self->index].memory, GST_OCL_VISION_MEMORY_FLAG_POOLED);
}
