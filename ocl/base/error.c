/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/base/error.h"

GQuark
ocl_error_quark (void)
{
  return g_quark_from_static_string ("ocl-error-quark");
}
