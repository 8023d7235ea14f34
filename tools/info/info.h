/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The two reports of gst-oclvision-info. Each prints to standard output. */
#pragma once

#include <glib.h>

/* The devices, their limits and self-tests, and which one @selector takes. Fails if it takes none.
 */
gboolean info_print_devices (const gchar *selector, GError **error);

/* The layers of the model that @options name, as caffeclassify's properties do, timed over @runs.
 */
gboolean info_print_model (const gchar *selector, GHashTable *options, guint runs, GError **error);
