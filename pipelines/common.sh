#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# What the recipes share. They source this file.
set -euo pipefail

# Prints the recipe's opening comment and ends.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0" >&2
  exit 2
}
[[ ${1-} != -h && ${1-} != --help ]] || usage

if ! gst-inspect-1.0 patchmatchflow >/dev/null; then
  echo "GStreamer does not find the oclvision plugin. Install it, or set GST_PLUGIN_PATH to" \
    "the folder gst/elements of a build." >&2
  exit 1
fi

# Sets $video to the elements that decode $1: a camera's device, a URL or a file. A live source
# drops the frames that the analysis has no time for, and $live says whether it is one.
# shellcheck disable=SC2034
open_video() {
  local queue=(queue max-size-buffers=2)

  if [[ -c $1 ]]; then
    video=(v4l2src "device=$1" ! decodebin)
  elif [[ $1 == *://* ]]; then
    video=(uridecodebin "uri=$1")
  elif [[ -r $1 ]]; then
    video=(filesrc "location=$1" ! decodebin)
  else
    echo "There is no camera or readable file $1." >&2
    exit 1
  fi
  live=false
  if [[ -c $1 || $1 =~ ^(rtsp|rtmp|rtp|srt|udp) ]]; then
    live=true
    queue+=(leaky=downstream)
  fi
  video+=(! videoconvert ! "${queue[@]}")
}

# Sets $tracker to the elements that find and follow objects of the classes $2 with the detector $1.
# With none, that is the one that gst-oclvision-get-model fetches; "motion" takes whatever moves.
# If $3 is true, the source is live and does not wait for the detector.
# shellcheck disable=SC2034
open_tracker() {
  local model=$1

  if [[ $model == motion ]]; then
    tracker=(patchmatchflow output=device ! motionregions)
    return
  fi
  [[ -n $model ]] || model=$(PATH=$PATH:$(dirname "$0")/../tools gst-oclvision-get-model detector)
  tracker=(patchmatchflow output=device ! visiondetect "model-file=$model" "classes=$2"
    "no-block=$3" "inference-interval=${INTERVAL:-5}" ! flowtrack)
}

# Passes on the warnings among what gst-launch-1.0 says, which its -q would hide too. It outlasts
# Ctrl-C, as the pipeline still has its end to report.
show_warnings() {
  local line

  trap '' INT TERM
  while IFS= read -r line; do
    [[ $line != *WARNING:* ]] || printf '%s\n' "$line" >&2 || true
  done
}

# Where pictures go: a window, or the elements in $SCREEN. The queue lets the next frame be
# analysed while the window waits to show this one.
# shellcheck disable=SC2034
read -r -a screen <<<"videoconvert ! queue max-size-buffers=2 ! ${SCREEN:-autovideosink}"
