/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Holding a mutex to the end of a scope. */
#pragma once

#include <glib.h>

#define OCL_SCOPED_LOCK(mutex) \
  G_GNUC_UNUSED g_autoptr (GMutexLocker) G_PASTE (locker, __LINE__) = g_mutex_locker_new (mutex)
