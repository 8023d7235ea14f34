/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How much device memory an owner, or a whole context, has taken. */
#pragma once

#include <glib.h>

typedef struct
{
  guint64 allocations; /* buffers ever created */
  guint64 bytes_in_use; /* on the device now */
  guint64 bytes_spilled; /* in host-backed memory now */
} OclUsage;
