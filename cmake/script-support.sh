# shellcheck shell=bash
# Sourced by the project's scripts: a scratch folder, and background processes
# that end with the script.

set -euo pipefail

scratch=$(mktemp -d)

clean_up() {
  local pid
  # The latest first, as it may need the earlier ones to shut down.
  for pid in $(jobs -p | tac); do
    kill "$pid" 2>/dev/null || continue
    wait "$pid" || true
  done
  rm -rf "$scratch"
}
trap clean_up EXIT

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# eventually COMMAND...: runs it until it succeeds, for a minute at most.
eventually() {
  local deadline=$((SECONDS + 60))
  until "$@" >"$scratch/attempt" 2>&1; do
    ((SECONDS < deadline)) || fail "$*: $(cat "$scratch/attempt")"
    sleep 0.1
  done
}

# start_server PROGRAM: serves on a free loopback port, and sets $address.
start_server() {
  mkfifo "$scratch/ready"
  "$1" --listen 127.0.0.1:0 --log-level warning >"$scratch/ready" &
  read -r _ _ address <"$scratch/ready" || fail "$1 did not start"
  rm "$scratch/ready"
  export address
}

free_port() {
  python3 -c 'import socket
print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}
