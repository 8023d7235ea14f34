/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one memory type for frames and results, which knows where its bytes are valid.
 *
 * A memory has a host copy, a device copy, or both. Mapping it for reading makes the copy that is
 * asked for from the other one; mapping it for writing drops the other one. Several memories,
 * called views, may show the same copies. A view that is written gets a copy of its own first, so
 * no write is ever seen through another view, and a device copy returns to its pool with its last
 * view.
 *
 * Every function here is thread-safe. Those with a leading underscore are exported for the plugin,
 * and are not API. */
#pragma once

#include "gst/oclvision/gstoclvisioncontext-private.h"
#include "gst/oclvision/gstoclvisionmemory.h"

#define GST_OCL_VISION_MEMORY_TYPE "OclVisionMemory"

/* With this flag gst_memory_map() maps on the device, and waits for any transfer. It works on
 * memory from our pool and on memory that has a device copy. The mapped bytes start at the memory's
 * offset in gst_ocl_vision_map_get_buffer(). Finish the stream that uses them before unmapping. The
 * bit is not the one that GL and CUDA use. */
#define GST_MAP_OCL_VISION_DEVICE (GST_MAP_FLAG_LAST << 7)

static inline OclBuffer *
gst_ocl_vision_map_get_buffer (const GstMapInfo *map)
{
  return map->user_data[0];
}

static inline gboolean
gst_ocl_vision_memory_is_ours (GstMemory *memory)
{
  return gst_memory_is_type (memory, GST_OCL_VISION_MEMORY_TYPE);
}

/* Where frames of one size come from, on the host and on the device of @context. */
typedef struct _GstOclVisionFrameStore GstOclVisionFrameStore;

G_GNUC_INTERNAL GstOclVisionFrameStore *gst_ocl_vision_frame_store_new (
    GstOclVisionContext *context, gsize size);
G_GNUC_INTERNAL void gst_ocl_vision_frame_store_unref (GstOclVisionFrameStore *store);

/* A frame of @size bytes, which with the prefix and padding of @params make the size of @store. */
G_GNUC_INTERNAL GstMemory *gst_ocl_vision_memory_new_pooled (
    GstOclVisionFrameStore *store, gsize size, const GstAllocationParams *params, GError **error);

/* Gives up the device copy of a frame that has returned to its pool. */
G_GNUC_INTERNAL void gst_ocl_vision_memory_recycle (GstMemory *memory);

/* The first @size bytes of @buffer, whose stream has finished, as a read-only result. */
GST_OCL_VISION_API
GstMemory *_gst_ocl_vision_memory_new_result (
    GstOclVisionContext *context, OclBuffer *buffer, gsize size);

/* Appends a view of each memory of @source to @target, with no copy of the pixels. The views keep
 * @source from its pool for as long as they need it. Does nothing and returns FALSE if there is
 * memory that is neither ours nor plain system memory: elements downstream may know it by its type.
 */
GST_OCL_VISION_API
gboolean _gst_ocl_vision_memory_append_views (GstBuffer *target, GstBuffer *source);

/* A new reference to the buffer of @context that holds the first @size bytes of @memory, from
 * @offset on; or NULL. */
GST_OCL_VISION_API
OclBuffer *_gst_ocl_vision_memory_find_device_copy (
    GstMemory *memory, OclContext *context, gsize size, gsize *offset);

/* Records that @buffer, whose stream has finished, holds the first @size bytes of @memory from
 * @offset on. If they were @written there, the host copy is dropped, and @size must be the
 * memory's. Nobody else may be using @memory, and nothing may write to @buffer again. */
GST_OCL_VISION_API
void _gst_ocl_vision_memory_set_device_copy (GstMemory *memory, GstOclVisionContext *context,
    OclBuffer *buffer, gsize offset, gsize size, gboolean written);

/* Gives up the device copy of a frame, unless it is the only copy. */
GST_OCL_VISION_API
void _gst_ocl_vision_memory_drop_device_copy (GstMemory *memory);

/* Whether the host copy is page-locked, so that a discrete GPU reads it without staging. */
GST_OCL_VISION_API
gboolean _gst_ocl_vision_memory_is_pinned (GstMemory *memory);
