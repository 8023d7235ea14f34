/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of the test driver that makes one kernel misbehave. driver.h declares its script. */
#pragma once

#include "tests/support/driver.h"

/* The real driver's function of this name. */
#define REAL(name) ((__typeof__ (&(name))) dlsym (RTLD_NEXT, #name))

typedef struct _TestLaunch TestLaunch;

void test_spoil_reset (void);
gboolean test_spoil_is_scripted (void);

/* @buffer is NULL for an argument that is none. */
void test_spoil_note_argument (cl_kernel kernel, guint index, cl_mem buffer);
void test_spoil_forget (gpointer object);

/* Around each launch. The first gives NULL for a kernel that is left alone. */
TestLaunch *test_spoil_begin (cl_command_queue queue, cl_kernel kernel);
void test_spoil_end (TestLaunch *launch);
