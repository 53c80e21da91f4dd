# shellcheck shell=bash
# Makes a new Debian system in a folder, from this system's own mirror. It needs root.
# Usage: make_debian_tree SUITE FOLDER
make_debian_tree() {
  deploy/dependencies.sh systems
  local mirror
  # shellcheck disable=SC2016  # apt fills in this field
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  debootstrap --variant=minbase "$1" "$2" "$mirror" >"$2.log"
  # Packages must not start their services there.
  printf '#!/bin/sh\nexit 101\n' >"$2/usr/sbin/policy-rc.d"
  chmod +x "$2/usr/sbin/policy-rc.d"
}
