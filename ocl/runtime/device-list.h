/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The devices of this machine, and which of them a `device` value means. */
#pragma once

#include "ocl/runtime/device.h"

/* Loads the OpenCL and CUDA drivers and asks them. */
OclDeviceList *ocl_device_list_new (void);

/* As ocl_device_list_new(), but loads only the drivers whose devices @selector can mean. */
OclDeviceList *ocl_device_list_new_for (const gchar *selector);
void ocl_device_list_free (OclDeviceList *list);

/* @selector, or where that is NULL, empty or `auto`, what GST_OCLVISION_DEVICE says, or `auto`. */
const gchar *ocl_selector_resolve (const gchar *selector);

/* The devices that a resolved @selector means, in the order to try them. They belong to @list. */
GPtrArray *ocl_device_list_select (const OclDeviceList *list, const gchar *selector);

/* Sets @error for a @selector that means no device: why, what there is, and what to install. */
void ocl_device_list_explain_absence (
    const OclDeviceList *list, const gchar *selector, GError **error);

/* A sentence that lists the devices and the platforms that have none. */
gchar *ocl_device_list_describe (const OclDeviceList *list);

/* Sentences on why a GPU may be missing from the list, or NULL. */
gchar *ocl_device_list_describe_hidden_gpus (const OclDeviceList *list);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclDeviceList, ocl_device_list_free)
