/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one header that applications include. Link with `pkg-config gstreamer-oclvision-1.0`. */
#pragma once

#include <gst/oclvision/gstoclvisionbufferpool.h>
#include <gst/oclvision/gstoclvisionclassmeta.h>
#include <gst/oclvision/gstoclvisioncontext.h>
#include <gst/oclvision/gstoclvisiondetectionmeta.h>
#include <gst/oclvision/gstoclvisionevent.h>
#include <gst/oclvision/gstoclvisionflowmeta.h>
#include <gst/oclvision/gstoclvisionmemory.h>
#include <gst/oclvision/gstoclvisionobject.h>
#include <gst/oclvision/gstoclvisionplace.h>
#include <gst/oclvision/gstoclvisionregionmeta.h>
#include <gst/oclvision/gstoclvisionresults.h>
#include <gst/oclvision/gstoclvisiontracksmeta.h>
