# shellcheck shell=bash
# Makes a new Debian system in a folder, from this system's own mirror. It needs root.
# Usage: make_debian_tree SUITE FOLDER
make_debian_tree() {
  deploy/dependencies.sh systems
  local mirror
  # shellcheck disable=SC2016  # apt fills in this field
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  debootstrap --variant=minbase "$1" "$2" "$mirror" >"$2.log"
  # It reaches registries as this system does, so it must trust the same authorities.
  [[ ! -d /usr/local/share/ca-certificates ]] || cp -r /usr/local/share/ca-certificates "$2/usr/local/share/"
  # Packages must not start their services there.
  printf '#!/bin/sh\nexit 101\n' >"$2/usr/sbin/policy-rc.d"
  chmod +x "$2/usr/sbin/policy-rc.d"
}

# Runs a command there, in a folder of the tree. The mounts go with the command. Under a mere chroot, the files of a
# container would show under the tree's own path.
# Usage: in_debian_tree TREE FOLDER COMMAND...
in_debian_tree() {
  # shellcheck disable=SC2016  # the inner shell fills these in
  unshare --mount sh -ec 'mount --rbind "$0" "$0"; for each in proc sys dev; do mount --rbind "/$each" "$0/$each"; done
    cd "$0"; pivot_root . .; umount --lazy .; exec env "$@"' "$1" --chdir="$2" PATH=/usr/sbin:/usr/bin "${@:3}"
}
