/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells the user where a crop in place leaves the position of regions in doubt. */
#pragma once

#include <gst/gst.h>

/* For each frame whose objects @element reads. Posts a warning, once in the element's life, if one
 * of them has `origin_is_assumed`. */
void gst_ocl_vision_warn_of_assumed_origin (GstElement *element, GstBuffer *buffer);
