/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What imitated cameras send: a few pictures, or a clip's encoded frames, kept in memory. */
#pragma once

#include <gst/gst.h>

typedef struct
{
  GstCaps *caps;
  GPtrArray *buffers; /* GstBuffer */
  gboolean is_encoded;
} Footage;

/* NV12 pictures of a panning texture, in ordinary memory. */
Footage *footage_draw (guint width, guint height);

/* Puts the pictures in the plugin's buffer pool, on the device that `auto` gives. */
gboolean footage_move_to_pool (Footage *footage, GError **error);

/* What comes out of the pipeline that @description begins: its first pictures, or all its encoded
 * frames. @context, which may be NULL, is given to its elements. */
Footage *footage_load (const gchar *description, GstContext *context, GError **error);

/* Where camera number @camera starts, so that cameras do not send the same memory at once. */
guint footage_get_start (const Footage *footage, guint camera);

/* A new buffer for the frame at @position, which may be past the end. Pictures go back and forth,
 * and encoded frames start again. */
GstBuffer *footage_get_frame (const Footage *footage, guint position);
