/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Built programs and the verdicts on them, on disk: in GST_OCLVISION_CACHE or else
 * gst-oclvision/programs of the user's cache. An entry is its own checksum followed by the binary,
 * and appears whole or not at all. Whatever goes wrong here costs only the time to build again. Any
 * number of processes may share the folder. */
#pragma once

#include <glib.h>

/* The key for everything that decides a binary. */
gchar *ocl_cache_make_key (const gchar *identity, const gchar *options, const gchar *source);

/* NULL if there is no sound entry. */
GBytes *ocl_cache_load (const gchar *key);

/* Whether a store can succeed. Some drivers compile again to hand out a binary, so ask first. */
gboolean ocl_cache_is_writable (void);
void ocl_cache_store (const gchar *key, gconstpointer binary, gsize size);

/* Keeps other processes from making the entry for @key at the same time, by waiting up to @seconds
 * for one that is at it. The result, which is -1 if there is no claim, goes to ocl_cache_release().
 */
gint ocl_cache_claim (const gchar *key, guint seconds);
void ocl_cache_release (gint claim);
