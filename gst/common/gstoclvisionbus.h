/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The engine's errors as bus messages. The whole text goes into the part that applications show. */
#pragma once

#include <gst/gst.h>

/* @type is GST_MESSAGE_ERROR or GST_MESSAGE_WARNING. @suffix, if not NULL, follows the text. */
void gst_ocl_vision_post_failure (
    GstElement *element, GstMessageType type, const GError *error, const gchar *suffix);

/* Has @element, for as long as it lives, post why our @pool could not make a frame. All that the
 * pool's user can say is "Internal data stream error". */
void gst_ocl_vision_post_pool_failures (GstElement *element, GstBufferPool *pool);
