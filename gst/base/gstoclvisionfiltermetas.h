/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The metas of a frame whose pixels have moved. Plain ones, such as captions and time codes, hold
 * wherever the pixels go. All others would be stale. */
#pragma once

#include <gst/gst.h>

/* For an @output from gst_ocl_vision_filter_render() or _repeat(). A repeat has them already. */
void gst_ocl_vision_filter_copy_plain_metas (GstBuffer *output, GstBuffer *source);

/* Leaves @output only its plain metas, and those that describe its memory. */
void gst_ocl_vision_filter_drop_geometric_metas (GstBuffer *output);
