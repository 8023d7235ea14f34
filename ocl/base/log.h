/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The engine's log, which tells someone with a failure what was chosen and done.
 *
 * The engine prints nothing: messages go to the one sink of the process, and nowhere until that is
 * set. The GStreamer library sets one that feeds GST_DEBUG. Every function here is thread-safe. */
#pragma once

#include <glib.h>

typedef enum
{
  OCL_LOG_DEVICE,
  OCL_LOG_PROGRAM,
  OCL_LOG_MEMORY,
  OCL_LOG_MODEL,
  OCL_LOG_NET,
  OCL_LOG_FLOW,
  OCL_LOG_TRACK,
  OCL_N_LOG_CATEGORIES,
} OclLogCategory;

typedef enum
{
  OCL_LOG_LEVEL_WARNING, /* a failure, also one that was overcome */
  OCL_LOG_LEVEL_INFO, /* a decision, made once for a device, a model or a plan */
  OCL_LOG_LEVEL_DEBUG, /* the details of one: each layer, each buffer */
  OCL_LOG_LEVEL_LOG, /* what happens on every frame */
} OclLogLevel;

typedef struct
{
  gboolean (*is_enabled) (OclLogCategory category, OclLogLevel level);
  void (*write) (OclLogCategory category, OclLogLevel level, const gchar *file,
      const gchar *function, gint line, const gchar *message);
} OclLogSink;

/* @sink must stay valid for the rest of the process. NULL silences the log. */
void ocl_log_set_sink (const OclLogSink *sink);

/* A name such as "oclvisiondevice", and a few words on what is logged under it. */
const gchar *ocl_log_category_get_name (OclLogCategory category);
const gchar *ocl_log_category_get_description (OclLogCategory category);

gboolean ocl_log_is_enabled (OclLogCategory category, OclLogLevel level);
void ocl_log_write (OclLogCategory category, OclLogLevel level, const gchar *file,
    const gchar *function, gint line, const gchar *format, ...) G_GNUC_PRINTF (6, 7);

/* The milliseconds since @start, a value of g_get_monotonic_time(). */
static inline gdouble
ocl_log_get_ms_since (gint64 start)
{
  return (gdouble) (g_get_monotonic_time () - start) / G_TIME_SPAN_MILLISECOND;
}

/* OCL_INFO (OCL_LOG_DEVICE, "using %s", name). The arguments are evaluated only if it is logged. */
#define OCL_LOG_AT(category, level, ...) \
  G_STMT_START \
  { \
    if (G_UNLIKELY (ocl_log_is_enabled ((category), (level)))) \
      ocl_log_write ((category), (level), __FILE__, __func__, __LINE__, __VA_ARGS__); \
  } \
  G_STMT_END

#define OCL_WARNING(category, ...) OCL_LOG_AT (category, OCL_LOG_LEVEL_WARNING, __VA_ARGS__)
#define OCL_INFO(category, ...) OCL_LOG_AT (category, OCL_LOG_LEVEL_INFO, __VA_ARGS__)
#define OCL_DEBUG(category, ...) OCL_LOG_AT (category, OCL_LOG_LEVEL_DEBUG, __VA_ARGS__)
#define OCL_LOG(category, ...) OCL_LOG_AT (category, OCL_LOG_LEVEL_LOG, __VA_ARGS__)
