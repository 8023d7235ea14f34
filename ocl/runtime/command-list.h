/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame's transfers and launches, checked once and replayed for every frame. stream.h records and
 * replays a list, which is for that one stream.
 *
 * A list holds its kernels and every buffer that is not a binding. Each launch has a kernel object
 * of its own in the driver, so a replay sets only the arguments that a binding changed. Where the
 * driver can replay, the launches between two transfers reach it as one from the second time on. */
#pragma once

#include <glib.h>

typedef struct _OclCommandList OclCommandList;

OclCommandList *ocl_command_list_ref (OclCommandList *list);

/* A replay that is queued holds its list until the stream has finished. @list may be NULL. */
void ocl_command_list_unref (OclCommandList *list);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclCommandList, ocl_command_list_unref)
