/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames in the CUDA memory of GStreamer's nvcodec elements, such as those of nvh264dec.
 *
 * On `device=cuda` we lend those elements our CUcontext, so that kernels read their frames in place
 * and the GPU does not switch between contexts. Any other device maps such frames on the host.
 * Every function here is thread-safe, and does nothing in a build without `nvcodec`. */
#pragma once

#include <gst/video/video.h>

#include "ocl/runtime/runtime.h"

/* Offers @context, if it is a CUDA one, to the elements of @element's pipeline that start later. */
void gst_ocl_vision_cuda_announce (GstElement *element, OclContext *context);

/* Answers @query if it asks for a GstCudaContext, and @context is a CUDA one. */
gboolean gst_ocl_vision_cuda_answer_query (GstQuery *query, OclContext *context);

/* Whether the device of @context reads @buffer without the host. */
gboolean gst_ocl_vision_cuda_can_read (GstBuffer *buffer, OclContext *context);

/* The memory of such a @buffer, which nothing writes while the result lives. Unless @is_local, it
 * is of another CUcontext, and good only as the source of a copy. */
OclBuffer *gst_ocl_vision_cuda_wrap (
    GstBuffer *buffer, OclAccount *account, gboolean *is_local, GError **error);

/* A copy of @buffer, a frame of @info, in system memory; NULL if it cannot be read. Unlike
 * cudadownload, this keeps the metas that depend on the frame's size, such as flow and regions. */
GstBuffer *gst_ocl_vision_cuda_download (GstBuffer *buffer, const GstVideoInfo *info);

/* Takes the @caps that an element on @context could answer to a query with a filter. Unless that
 * device reads CUDA memory, it leaves that out where there is a choice: a decoder prefers it, but
 * writes to our pool faster than we can download. */
GstCaps *gst_ocl_vision_cuda_narrow_caps (GstCaps *caps, OclContext *context);

gboolean gst_ocl_vision_cuda_is_in_caps (const GstCaps *caps, guint index);
