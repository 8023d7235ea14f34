# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# Fetches drivers into the cache folder, where the system's OpenCL loader does not see them.
# Each function does nothing if its folder is complete; remove a folder to fetch it again.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/gst-oclvision/ci
install_packages=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../build-aux/install-packages")

# Runs the remaining arguments to fill the folder $cache/$1, unless that has been done.
fill_once() {
  local folder=$cache/$1
  shift
  mkdir -p "$cache"
  (
    flock 9
    [[ ! -f $folder/.complete ]] || exit 0
    rm -rf --one-file-system "$folder"
    "$@" "$folder" >&2
    touch "$folder/.complete"
  ) 9>"$folder.lock"
}

from_conda() {
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is missing. See https://mamba.readthedocs.io/"
    return 1
  fi
  micromamba create --yes --quiet --override-channels --channel conda-forge "$1" --prefix "$2"
}

# Installs what the package $1 depends on, and only unpacks the package itself.
from_apt() {
  local needs
  mapfile -t needs < <(apt-cache depends --important "$1" | sed -n 's/^ *Depends: \([^<]\)/\1/p')
  "$install_packages" --packages "${needs[@]}"
  mkdir "$2"
  (cd "$2" && apt-get download -qq -o APT::Sandbox::User=root "$1" && dpkg -x ./*.deb . && rm ./*.deb)
}

# The packages of gst-plugins-bad depend on a gigabyte of others, so two parts are taken out of them.
from_debian_13() {
  local packages bad
  # shellcheck disable=SC2016 # mmdebstrap gives the root as $1
  bad='cd "$1/tmp" && APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get download -qq gstreamer1.0-plugins-bad \
    libgstreamer-plugins-bad1.0-0 libgstreamer-plugins-bad1.0-dev && for deb in *.deb; do
      dpkg -x "$deb" bad; done && (cd bad && find usr \( -name "*unixfd*" -o -path "*analytics*" \) \
      ! -type d ! -name "*overlay*" | xargs cp -a --parents -t "$1") && rm -r bad ./*.deb'
  packages=$("$install_packages" --list build debian13 | paste -sd,)
  "$install_packages" drivers
  mmdebstrap --quiet --variant=apt --include="$packages" --dpkgopt=force-unsafe-io \
    --dpkgopt='path-exclude=/usr/share/'{doc,man,locale}'/*' \
    --customize-hook="$bad" trixie "$1" 'deb http://deb.debian.org/debian trixie main'
}

# Makes the library $2 the only driver that the loader finds, through a folder named after $1.
use_only() {
  export OCL_ICD_VENDORS=$cache/vendors/$1
  mkdir -p "$OCL_ICD_VENDORS"
  [[ -s $OCL_ICD_VENDORS/only.icd ]] || echo "$2" >"$OCL_ICD_VENDORS/only.icd"
}
