/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The constants of object tracking. Lengths are in sizes of the object (the side of a square of its
 * box's area) and times in seconds, so that they hold for any resolution and frame rate. A walker's
 * size is about a metre. Values were chosen on TUD-Campus, davis-parkour and the first half of
 * PETS09-S2L1. */
#pragma once

/* Reading the flow */

/* All boxes share this many samples of the flow, and as many pixels, so that a crowd stays cheap.
 */
#define SAMPLES_PER_FRAME 8000.0f

/* The part of a box that is sampled, as shares of its sides. It is raised because a trunk moves
 * steadily and legs do not. Weights fall towards its edges, where there is more background. */
#define FLOW_WIDTH 0.9f
#define FLOW_HEIGHT 0.7f
#define FLOW_RAISE 0.12f
#define FLOW_TAPER 3.5f

/* Vectors form one cluster if they differ by less than the flow's own error in pixels, plus a speed
 * for an object that turns or comes nearer, or by less than a share of their length. */
#define MIN_SPREAD 0.4f
#define SPREAD 0.25f
#define CLUSTER_REACH 0.5f

/* Background may fill most of a box, so a moving cluster of this share of its weight beats it. */
#define BACKGROUND_WEIGHT 0.15f

/* Growth needs samples whose positions have this variance: a third of the side is covered. */
#define MIN_GROWTH_SPAN 0.01f

/* An overlap of less than this share of a box hides little but its background. */
#define MIN_COVER 0.1f

/* Following the flow */

/* A smaller share of a box is a stray arm, or a neighbour. */
#define MIN_SUPPORT 0.1f

/* The error of a speed that the whole box supports. */
#define FLOW_NOISE 0.15f

/* One frame's motion differs from the steady one by this share. */
#define JITTER 0.45f

/* Flow that is more deviations than this from the expected is something else's. A runner who
 * leaps is over four away. */
#define FLOW_GATE 5.0f

/* Unless it has this support on two frames in a row, which a half-hidden object never gets. The
 * velocity's variance then gains this many times the squared change, so that it follows at once. */
#define SWERVE_SUPPORT 0.6f
#define SWERVE_VARIANCE 4.0f

/* A third of walking pace: from below it, an object can come to rest within a frame or two. */
#define SLOW_SPEED 0.4f

/* A box is drawn to the middle of its moving pixels within this time. Up and down the pull is
 * weaker, as legs are missing from those pixels. */
#define CENTRING_TIME 0.12f
#define UPRIGHT_CENTRING 0.3f

/* Flow gives a small, fast walker as little as two thirds of its speed. A detection corrects this
 * share of the shortfall, or less if the object has not travelled this far since the last. */
#define MAX_FLOW_GAIN 1.5f
#define FLOW_GAIN_RATE 0.4f
#define TELLING_TRAVEL 0.5f

/* The motion model. Deviations grow with the square root of time. */

/* The deviation of a new object's speed: a jog. */
#define FIRST_SPEED 2.0f

/* Within a second a walker can start or stop, and anything can change this share of its speed. */
#define ACCELERATION 1.0f
#define TURNING 0.4f

/* How far a box strays from its object in a second, at rest and as a share of the speed; the same
 * for the logarithm of its sides. Heights vary less than widths, which change with every stride. */
#define DRIFT 0.18f
#define SLIP 0.15f
#define SIZE_DRIFT 0.07f
#define SIZE_SLIP 0.11f
#define UPRIGHT_DRIFT 0.5f

/* Those variances are scaled for each object, until its detections lie at the usual squared
 * distance: down for a car, and up for an acrobat. */
#define USUAL_DISTANCE 1.5f
#define AGILITY_RATE 0.2f
#define MIN_AGILITY 0.5f
#define MAX_AGILITY 10.0f

/* A box that has lost its object slows down over this time, so that it does not run far off. */
#define COASTING_TIME 5.0f

/* Matching. Gains and costs are logarithms of likelihood ratios. */

/* The error of a sure detection's centre, as a share of its sides; how many times that is added
 * for a score of 0; and the error of the sides over that of the centre. */
#define DETECTION_NOISE 0.06f
#define WEAK_NOISE 2.0f
#define SIZE_NOISE 1.5f

/* A box that ends within this of the frame's edge may be cut by it. */
#define EDGE_MARGIN 0.05f

/* Tails heavy enough that a box around half of an object still matches. */
#define DEGREES_OF_FREEDOM 6.0f

/* Pairs are weighed if the detection's centre is within this many deviations of the box. */
#define DETECTION_GATE 2.5f

/* A sure detection matches up to about eight deviations, and one with a score of 0.1 up to three.
 */
#define MATCH_GAIN 13.0f
#define SCORE_GAIN 3.0f

/* Detectors confuse car and truck all the time, so another label is a cost and no bar. */
#define LABEL_COST 4.0f

/* A track with an id goes before one without. */
#define TENTATIVE_COST 2.0f

/* The product of IoU and score above which a pair gains something in any case. */
#define MIN_OVERLAP 0.15f

/* Under a label that the track has never had, that takes this IoU, the usual bar for a hit. */
#define RELABEL_IOU 0.5f

/* A detection starts no track if it is this much the same as a better one, or this much inside a
 * better one of its type. */
#define DUPLICATE_IOU 0.7f
#define DUPLICATE_COVER 0.8f

/* Appearance */

/* The part of a box that is mostly object. */
#define APPEARANCE_WIDTH 0.7f
#define APPEARANCE_HEIGHT 0.9f

/* Clothes and paint seldom leave this range of colour differences, in 8-bit levels. */
#define CHROMA_RANGE 96.0f

/* Two views of one object mostly differ by less than this, and of two objects by more. The cost is
 * bounded, since a shadow can change all colours. */
#define USUAL_DIFFERENCE 0.15f
#define APPEARANCE_GAIN 30.0f
#define MAX_APPEARANCE_COST 6.0f

/* A track's appearance is a mean over this time, of which no one view makes up more than a share.
 */
#define APPEARANCE_TIME 1.5f
#define MAX_APPEARANCE_RATE 0.4f

/* A resting object's box is unchanged if it differs by less than noise and a shift of a pixel or
 * two do, over at least this share of it. The appearance then follows the daylight, slowly. */
#define UNCHANGED_DIFFERENCE 0.08f
#define UNCHANGED_CERTAINTY 0.5f
#define UNCHANGED_RATE 0.02f

/* A track's life */

/* Without a sure detection, an object needs this many others, and must move. */
#define CONFIRM_HITS 3

/* Detectors flicker on faint objects, so a tentative track survives one miss. */
#define TENTATIVE_MISSES 1

/* The label is a vote of about the last 50 detections, and the score a mean of the last few. */
#define VOTE_MEMORY 0.98f
#define SCORE_RATE 0.3f

/* A missing object is shown for about as long as a passer-by hides it, while its box is a fair
 * guess. */
#define HOLD_TIME 1.0f
#define MAX_SHOWN_UNCERTAINTY 0.7f

/* A box is shown while this share of it is in the frame. A missing one at the edge has likely left.
 */
#define MIN_SHARE_IN_VIEW 0.4f
#define MIN_MISSING_SHARE_IN_VIEW 0.8f

/* An object rests while it sways within the first radius, and stops being stationary beyond the
 * second. The gap keeps it from flickering. */
#define REST_RADIUS 0.2f
#define DEPARTURE_RADIUS 0.4f

/* Its resting place follows it over this time. */
#define ANCHOR_TIME 30.0f

/* A stationary object may be hidden for up to this many times the forget time, as by a bus at a
 * stop, but for no longer than it has stood. */
#define STATIONARY_PATIENCE 20.0f

/* One that has never moved and is no longer detected is kept, while it looks the same, for as many
 * times as long as it was detected, which counts as at least this. */
#define MIN_SEEN_TIME 3.0

/* For its error, the box that such an object is parked at counts as a middling detection. */
#define PARKED_NOISE 0.1f

/* Asking for detections */

/* Frames that are closer than this show a detector nothing new. */
#define RETRY_TIME 0.15f

/* Beyond this uncertainty, a box begins to slip off a walker. */
#define WANTED_UNCERTAINTY 0.2f
