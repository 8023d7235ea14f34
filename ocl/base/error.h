/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The engine's errors. A message is one complete text for the user: the thing, the values and the
 * remedy. */
#pragma once

#include <glib.h>

#define OCL_ERROR (ocl_error_quark ())

typedef enum
{
  /* Choosing a device */
  OCL_ERROR_NO_PLATFORM,
  OCL_ERROR_NO_DEVICE,
  OCL_ERROR_NO_PERMISSION,
  /* Running on it; ocl_context_recover() may overcome the first six */
  OCL_ERROR_BUILD, /* a portable program does not compile */
  OCL_ERROR_KERNEL, /* a tuned kernel does not build or launch */
  OCL_ERROR_REFUSED, /* a tuned program gives wrong answers, crashes or hangs */
  OCL_ERROR_UNFIT, /* so does a portable one, or the driver will never launch it */
  OCL_ERROR_DEVICE_LOST, /* a call or a command failed, so the context cannot be trusted */
  OCL_ERROR_MEMORY_REFUSED, /* the driver ran out of memory in the middle of a frame */
  OCL_ERROR_NO_MEMORY, /* neither the device nor the host has room */
  OCL_ERROR_INVALID_LAUNCH, /* an argument is unset, released, too small or of the wrong type */
  OCL_ERROR_WRONG_ANSWER, /* in a check, or a result that is not finite */
  /* Input */
  OCL_ERROR_NOT_FOUND, /* a file is missing */
  OCL_ERROR_READ, /* a file cannot be read */
  OCL_ERROR_FORMAT, /* a file's content is wrong */
  OCL_ERROR_UNSUPPORTED, /* valid input that the engine does not handle */
  OCL_ERROR_LIMIT, /* input past a documented limit */
  OCL_ERROR_SETTINGS, /* a wrong or contradictory option */
  OCL_ERROR_WRONG_TASK, /* a model that is for the other element */
} OclError;

GQuark ocl_error_quark (void);
