/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Puts regions back on a buffer whose metas are being deserialised. Private to the library. */
#pragma once

#include <gst/video/video.h>

/* GStreamer, up to 1.28 at least, does not serialise its own region meta, and ours mean nothing
 * without it. Adds it to @buffer unless one of this type and id is there. */
G_GNUC_INTERNAL void gst_ocl_vision_meta_restore_region (
    GstBuffer *buffer, GQuark type, gint id, const GstVideoRectangle *box);
