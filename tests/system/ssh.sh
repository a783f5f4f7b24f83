#!/usr/bin/env bash
# Tunes through an sshd of our own on loopback, which is killed and then frozen on the way.
source "$(dirname "$0")/common.sh"
install_missing openssh-client openssh-server procps

port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
for key in host user; do ssh-keygen -q -t ed25519 -N '' -f "$scratch/$key"; done
echo "[127.0.0.1]:$port $(cat "$scratch/host.pub")" >"$scratch/known_hosts"
((EUID != 0)) || mkdir -p /run/sshd

start_server() {
  /usr/sbin/sshd -D -f /dev/null -h "$scratch/host" -E "$scratch/sshd.log" -o "ListenAddress 127.0.0.1:$port" \
    -o "AuthorizedKeysFile $scratch/user.pub" -o "StrictModes no" -o "PasswordAuthentication no" -o "UsePAM yes" -o "PidFile none" &
  server=$!
}
# The server's processes for its connections, of which an ordinary user's has two.
connections() {
  local child
  for child in $(pgrep -P "$1" sshd); do echo "$child" && connections "$child"; done
}
stop_server() {
  # shellcheck disable=SC2046  # a word for each
  kill -KILL $(connections "$server") "$server" 2>/dev/null || true
  wait "$server" 2>/dev/null || true
}
clean_up() {
  [[ -z ${tuner:-} ]] || kill "$tuner" 2>/dev/null || true
  stop_server
}

worker="ssh -T -F none -p $port -i $scratch/user -o BatchMode=yes -o UserKnownHostsFile=$scratch/known_hosts 127.0.0.1 \
  \"echo Welcome; TMPDIR=$scratch XDG_CACHE_HOME='$XDG_CACHE_HOME' exec '$gemmsmith-worker'\""
answers() { "$gemmsmith" devices --worker-command "$worker" &>/dev/null; }
has_rows() { (($(timed_rows "$scratch/timings.db") >= $1)); }
has_lost() { (($(grep -c 'connection to the device was lost' "$scratch/errors") >= $1)); }

start_server
wait_until answers
"$gemmsmith" tune --shapes "$scratch/shapes.csv" --db "$scratch/timings.db" --family native --dtype qsymm8 --timeout 20s \
  --max-measurements 24 --cooldown 200ms --worker-command "$worker" >"$scratch/summary" 2>"$scratch/errors" &
tuner=$!

wait_until has_rows 3
stop_server
wait_until has_lost 1
sleep 2
start_server

wait_until has_rows $(($(timed_rows "$scratch/timings.db") + 3))
frozen=$(connections "$server")
xargs kill -STOP <<<"$frozen"
wait_until has_lost 2
xargs kill -KILL <<<"$frozen"

wait "$tuner" || fail "$(cat "$scratch/errors")"
expect ': 24 ok\.' "$(cat "$scratch/summary")"
(($(timed_rows "$scratch/timings.db") == 24)) || fail "results were lost"
