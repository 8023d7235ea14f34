/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides which moving points belong to which track. */
#pragma once

#include "ocl/track/motion-track.h"

/* Whether what has @bounds and @motion may be the far end of a @track that comes closer. The two
 * ends move apart, and the middle keeps still. */
gboolean ocl_motion_track_grows_into (
    const OclMotionTracks *self, const OclMotionTrack *track, OclBounds bounds, OclPoint motion);

/* Gives each blob that passes the photometric check to the track that predicts it, divides it
 * sample by sample if several do, or starts a tentative track. Fills the tracks' sample sets. */
void ocl_motion_tracks_associate (OclMotionTracks *self, const OclMotionStep *step);
