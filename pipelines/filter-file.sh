#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# What the recipes that go from one video file to another share. They source this file.
# shellcheck source=pipelines/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

fail() {
  echo "$*" >&2
  exit 1
}

# Prints the first of the given pipelines whose first and last elements are installed.
first_installed() {
  local choice

  for choice; do
    local last=${choice##*! }

    if gst-inspect-1.0 --exists "${choice%% *}" && gst-inspect-1.0 --exists "${last%% *}"; then
      echo "$choice"
      return
    fi
  done
  fail "GStreamer has none of these encoders: ${*%% *}. Install one, or write a .webm file."
}

# Sets $muxer, $video_encoder and $sound_encoder to suit the file name $1. VP9 keeps 10 and 12 bits.
choose_encoders() {
  # With a lag, the vp9enc of GStreamer 1.22 loses the last frames. With its default time base it
  # loses a frame whose timestamp repeats, which corrupts those that follow.
  local vp9="vp9enc end-usage=cq cq-level=20 max-quantizer=30 target-bitrate=1000000000 "
  vp9+="deadline=1 cpu-used=5 threads=4 lag-in-frames=0 timebase=1/1000000"
  # What mp4mux must be told of 8-bit VP9, where there is no vp9parse to tell it.
  local vp9_caps="video/x-vp9,profile=(string)0,chroma-format=(string)4:2:0,"
  vp9_caps+="bit-depth-luma=(uint)8,bit-depth-chroma=(uint)8"

  case ${1,,} in
    *.webm) muxer=webmmux ;;
    *.mkv) muxer=matroskamux ;;
    *.mp4) muxer=mp4mux ;;
    *) fail "$1 must end in .mp4, .mkv or .webm." ;;
  esac
  if [[ $muxer == mp4mux ]]; then
    video_encoder=${ENCODER:-$(first_installed "x264enc pass=qual quantizer=18" "$vp9 ! vp9parse" \
      "capsfilter caps=video/x-raw,format=I420 ! $vp9 ! capssetter caps=$vp9_caps")} || exit
    sound_encoder=$(first_installed "avenc_aac bitrate=192000" voaacenc opusenc) || exit
  else
    video_encoder=${ENCODER:-$vp9}
    sound_encoder="opusenc bitrate=160000"
  fi
}

# Sets $sound_tracks to their number in the file $1, which it decodes as far as the first frame.
# A branch for a track that never comes would hold the muxer up for ever.
probe_file() {
  local report status patience

  # On a very short file, decodebin now and then never starts.
  for patience in 5 10 60; do
    status=0
    report=$(LC_ALL=C timeout "$patience" gst-launch-1.0 -v filesrc "location=$1" ! decodebin \
      ! video/x-raw ! fakesink num-buffers=1 2>&1) || status=$?
    ((status == 124)) || break
  done
  if ((status != 0)) || [[ $report == *"Missing element"* ]]; then
    grep -E '^(ERROR|Missing)' <<<"$report" >&2 || true
    fail "GStreamer cannot decode all of $1, or it has no video."
  fi
  # Either end of a track's queue may get its caps too early to be reported.
  sound_tracks=$(sed -En 's/.*(multiqueue[0-9]+)[^/]*:(sink|src)(_[0-9]+): caps = audio.*/\1\3/p' \
    <<<"$report" | sort -u | wc -l)
}

# Turns the reports of progressreport into one line that is written over, and passes on complaints.
show_progress() {
  local line shown='' end='\n'

  trap '' INT TERM
  [[ ! -t 2 ]] || end='\r'
  while IFS= read -r line; do
    if [[ $line =~ ^progress.*\(\ *([0-9.,]+\ %)\) ]]; then
      [[ ${BASH_REMATCH[1]} == "$shown" ]] || printf '%s  %b' "${BASH_REMATCH[1]}" "$end" >&2
      shown=${BASH_REMATCH[1]}
    elif [[ $line == *ERROR:* || $line == *WARNING:* ]]; then
      printf '%s\n' "$line" >&2
    fi
  done
  [[ ! -t 2 ]] || echo >&2
}

# filter_file INPUT OUTPUT VIDEO [SOUND]
#
# Passes the video of INPUT through the elements in VIDEO, and each sound track through those in
# SOUND. OUTPUT appears only if all goes well, or after Ctrl-C with what was done until then.
filter_file() {
  local input=$1 output=$2 muxer video_encoder sound_encoder video sound sound_tracks track tracks=()
  local queue=(queue max-size-buffers=0 max-size-bytes=0 max-size-time=0)

  [[ -r $input && -f $input ]] || fail "There is no readable file $input."
  [[ ! $input -ef $output ]] || fail "$output would replace the input. Choose another name."
  choose_encoders "$output"
  probe_file "$input"
  read -r -a video <<<"$3 ! queue max-size-buffers=3 ! videoconvert ! $video_encoder"
  read -r -a sound <<<"audioconvert ! ${4:+$4 ! audioconvert ! }audioresample ! $sound_encoder"

  # The sound waits in a queue without limit for the video, which the filter and encoder delay.
  for ((track = sound_tracks; track > 0; track--)); do
    tracks+=(input. ! "audio/x-raw" ! queue ! "${sound[@]}" ! "${queue[@]}" ! output.)
  done

  trap : INT
  if gst-launch-1.0 -e "$muxer" name=output ! filesink "location=$output.part" \
    filesrc "location=$input" ! decodebin name=input "${tracks[@]}" \
    input. ! video/x-raw ! queue max-size-buffers=3 ! progressreport name=progress update-freq=1 \
    ! videoconvert ! videoflip video-direction=auto ! "${video[@]}" ! queue ! output. 2>&1 |
    show_progress; then
    mv -- "$output.part" "$output"
    echo "Wrote $output." >&2
  else
    rm -f -- "$output.part"
    exit 1
  fi
}
