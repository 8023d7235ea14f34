/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For a test program that reads GStreamer's log with a function of its own. */
#pragma once

#include <gst/gst.h>

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#include <sanitizer/lsan_interface.h>
#define IGNORING_LEAKS(statement) \
  G_STMT_START \
  { \
    __lsan_disable (); \
    statement; \
    __lsan_enable (); \
  } \
  G_STMT_END
#endif
#endif

/* GStreamer abandons its list of log functions on each change, as other threads may be reading it.
 */
#ifndef IGNORING_LEAKS
#define IGNORING_LEAKS(statement) statement
#endif

/* Before gst_init(), this keeps the default function from being added at all. */
__attribute__ ((constructor)) static void
silence_default_log (void)
{
  gst_debug_remove_log_function (gst_debug_log_default);
}
