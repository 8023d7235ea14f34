/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A row of a stream's profile. */
#pragma once

#include <glib.h>

/* The time of the commands that share a label and a kernel. */
typedef struct
{
  gchar *label;
  gchar *kernel; /* or "write", "read", "copy" */
  guint count;
  guint64 nanoseconds;
} OclProfileEntry;
