#!/usr/bin/env bash
# Installs those packages of the named groups in packages.txt that are missing.
# Usage: deploy/dependencies.sh GROUP...
set -euo pipefail

list="$(dirname "${BASH_SOURCE[0]}")/packages.txt"
wanted=()
for group in "$@"; do
  mapfile -t packages < <(awk -v header="[$group]" '/^\[/ { inside = $0 == header; next } inside && /^[a-z]/' "$list")
  if ((${#packages[@]} == 0)); then
    echo "$list has no group '$group'." >&2
    exit 2
  fi
  wanted+=("${packages[@]}")
done

if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian, so nothing is installed. heapsoak needs your system's counterparts of: ${wanted[*]}" >&2
  exit 0
fi

# What an installed package provides counts too: NodeSource's nodejs has its own npm, and conflicts with Debian's.
present="$(dpkg-query --show --showformat='${db:Status-Status} ${Package} ${Provides}\n' | sed -n 's/^installed//p' | tr ',\n' '  ') "
missing=()
for package in "${wanted[@]}"; do
  [[ $present == *" $package "* ]] || missing+=("$package")
done
if ((${#missing[@]} == 0)); then
  echo "Every package is already installed."
  exit 0
fi

as_root=()
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
    exit 2
  fi
  as_root=(sudo)
fi

echo "Installing: ${missing[*]}"
# Debian starts a server as soon as its package is installed, on every address. heapsoak starts its own on
# loopback, so the services of packages that are new here are masked first.
if [[ -d /run/systemd/system ]]; then
  for package in "${missing[@]}"; do
    if [[ $package == slurm-wlm ]]; then
      "${as_root[@]}" systemctl mask slurmctld.service slurmd.service
    elif [[ $package =~ ^(prometheus(-alertmanager|-pushgateway)?|redis-server|postgresql|haproxy|memcached)$ ]]; then
      echo "Masking the $package service; 'systemctl unmask $package' undoes that."
      "${as_root[@]}" systemctl mask "$package.service"
    fi
  done
fi
apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get --quiet --option DPkg::Lock::Timeout=300)
"${apt[@]}" update
"${apt[@]}" install --yes --no-install-recommends "${missing[@]}"
