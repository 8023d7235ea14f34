/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The process's one context per device, and its rebuilding. The functions that callers use are in
 * context.h. */
#pragma once

#include "ocl/runtime/context-private.h"

/* Tells @slot that @context, which held it, is being freed. */
void ocl_slot_leave (OclSlot *slot, OclContext *context);
