/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A helper program that is talked to in messages, and that may crash or hang without harm to this
 * process. A message is a list of strings. An OclChild is used by one thread at a time. */
#pragma once

#include <glib.h>

/* The helper's end of the socket. It must exit when the other end closes. */
#define OCL_CHILD_SOCKET 3

typedef struct _OclChild OclChild;

/* The path of the program @name that lies beside the engine's library, in the build tree as when
 * installed. */
gchar *ocl_child_find_program (const gchar *name);

/* Starts @argv, with its output discarded. */
OclChild *ocl_child_new (const gchar *const *argv, GError **error);

/* Ends the helper, without waiting for it. */
void ocl_child_free (OclChild *child);

/* FALSE if the helper has gone. */
gboolean ocl_child_send (OclChild *child, const gchar *const *message);

/* The next message. NULL if the helper has gone, or, with @timed_out set, if it has had @limit
 * microseconds. Time for which a busy machine kept it from running does not count. */
GStrv ocl_child_receive (OclChild *child, gint64 limit, gboolean *timed_out);

/* For a helper that has gone: the signal that ended it, or 0 if there was none or it is unknown. */
gint ocl_child_get_signal (OclChild *child);

/* Either end's calls on the socket itself. Receiving blocks, and gives NULL once it is closed. */
gboolean ocl_message_send (gint socket, const gchar *const *message);
GStrv ocl_message_receive (gint socket);

#define OCL_MESSAGE(...) ((const gchar *const[]){ __VA_ARGS__, NULL })
