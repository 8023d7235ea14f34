/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For calls that leak on purpose. */
#pragma once

#include <glib.h>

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
