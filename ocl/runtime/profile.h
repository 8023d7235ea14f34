/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adds up the device time of a stream's commands by label and kernel. */
#pragma once

#include "ocl/runtime/profile-entry.h"

typedef struct _OclProfile OclProfile;

OclProfile *ocl_profile_new (void);
void ocl_profile_free (OclProfile *profile);
void ocl_profile_set_label (OclProfile *profile, const gchar *label);

/* Notes that a command has been queued. */
void ocl_profile_add_command (OclProfile *profile, const gchar *kernel);

/* Books @times, one guint64 for each command noted since the last call, and empties it. */
void ocl_profile_add_times (OclProfile *profile, GArray *times);

GArray *ocl_profile_take (OclProfile *profile);
