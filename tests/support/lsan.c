/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps LeakSanitizer from counting what libraries allocate as they load.
 *
 * GLib abandons its first table of quarks on purpose, in a call stack too short to suppress by
 * name. A program's preinit functions run before the libraries' constructors, and its own after
 * them. */
#include <sanitizer/lsan_interface.h>

static void
before_libraries (void)
{
  __lsan_disable ();
}

__attribute__ ((used, section (".preinit_array"))) static void (*const preinit) (
    void) = before_libraries;

__attribute__ ((constructor)) static void
after_libraries (void)
{
  __lsan_enable ();
}
