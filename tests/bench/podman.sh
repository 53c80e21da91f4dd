# shellcheck shell=bash
# Makes podman keep all of its state in a folder. It needs root. Usage: use_podman_in FOLDER
use_podman_in() {
  export CONTAINERS_CONF=$1/containers.conf CONTAINERS_STORAGE_CONF=$1/storage.conf
  cat >"$CONTAINERS_CONF" <<-END
		[containers]
		default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
		[engine]
		runtime = "runc"
		cgroup_manager = "cgroupfs"
		events_logger = "none"
		lock_type = "file"
		tmp_dir = "$1/tmp"
		[network]
		network_config_dir = "$1/networks"
	END
  printf '[storage]\ndriver = "overlay"\ngraphroot = "%s/images"\nrunroot = "%s/run"\n' "$1" "$1" >"$CONTAINERS_STORAGE_CONF"
}

# Asks a container for a page, from inside its network, which has only loopback. Usage: page_of CONTAINER PATH
page_of() {
  nsenter "--net=/proc/$(podman inspect --format '{{.State.Pid}}' "$1")/ns/net" \
    curl --silent --fail --noproxy '*' "http://127.0.0.1:19743$2" 2>/dev/null
}

# Usage: eventually COMMAND...
eventually() {
  local deadline=$((SECONDS + 240))
  until "$@"; do
    if ((SECONDS > deadline)); then
      echo "This never held: $*" >&2
      return 1
    fi
    sleep 1
  done
}
