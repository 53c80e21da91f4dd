#!/usr/bin/env bash
# Installs those packages of the named groups in packages.txt that are missing. With --list, it prints their names on
# this system instead. Usage: deploy/dependencies.sh [--list] GROUP...
set -euo pipefail

only_lists=false
if [[ ${1:-} == --list ]]; then
  only_lists=true
  shift
fi
list="$(dirname "${BASH_SOURCE[0]}")/packages.txt"
wanted=()
for group in "$@"; do
  before=${#wanted[@]}
  mapfile -t -O "$before" wanted < <(awk -v header="[$group]" '/^\[/ { inside = $0 == header; next } inside && /^[a-z]/' "$list")
  if ((${#wanted[@]} == before)); then
    echo "$list has no group '$group'." >&2
    exit 2
  fi
done

has_sign() {
  case $1 in
    \<*) echo "#if !__has_include($1)"$'\n#error\n#endif' | c++ -E -x c++ - >/dev/null 2>&1 ;;
    /*) compgen -G "$1" >/dev/null ;;
    *.so*) [[ $(PATH=$PATH:/sbin:/usr/sbin ldconfig -p) == *"$1"* ]] ;;
    *) command -v "$1" >/dev/null ;;
  esac
}

if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
  for entry in "${wanted[@]}"; do
    read -r names sign <<<"$entry"
    has_sign "${sign:=${names%%|*}}" || echo "This system lacks $sign. Install its counterpart of Debian's ${names%%|*}." >&2
  done
  exit 0
fi

# What an installed package provides counts too: NodeSource's nodejs has its own npm, and conflicts with Debian's.
present="$(dpkg-query --show --showformat='${db:Status-Status} ${Package} ${Provides}\n' | sed -n 's/^installed//p' | tr ',\n' '  ') "
absent=()
for entry in "${wanted[@]}"; do
  IFS='|' read -ra names <<<"${entry%% *}"
  found=""
  for name in "${names[@]}"; do
    if [[ $present == *" $name "* ]]; then found=$name; fi
  done
  if [[ -z $found ]]; then absent+=("$entry"); fi
  if $only_lists; then echo "${found:-${names[0]}}"; fi
done
if $only_lists; then exit 0; fi
if ((${#absent[@]} == 0)); then
  echo "Every package is already installed."
  exit 0
fi

as_root=()
if ((EUID != 0)) && command -v sudo >/dev/null; then as_root=(sudo); fi
apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get --quiet --option DPkg::Lock::Timeout=300)
if ((EUID == 0 || ${#as_root[@]} > 0)); then "${apt[@]}" update; fi

offered=" $(apt-cache dumpavail | sed -n 's/^Package: //p' | tr '\n' ' ')"
missing=()
for entry in "${absent[@]}"; do
  read -r alternatives sign <<<"$entry"
  for name in ${alternatives//|/ }; do
    if [[ $offered == *" $name "* ]]; then
      missing+=("$name")
      continue 2
    fi
  done
  has_sign "${sign:=${alternatives%%|*}}" || echo "This system lacks $sign, and has no package ${alternatives//|/ or }." >&2
done
if ((${#missing[@]} == 0)); then exit 0; fi
if ((EUID != 0 && ${#as_root[@]} == 0)); then
  echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
  exit 2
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
"${apt[@]}" install --yes --no-install-recommends "${missing[@]}"
