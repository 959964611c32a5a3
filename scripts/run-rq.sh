#!/usr/bin/env bash
# Runs `spanloop serve` with a private Redis and an RQ worker for each lane. Arguments go to `serve`.
set -euo pipefail

if ! command -v redis-server >/dev/null; then
  echo "This needs redis-server: apt-get install redis-server, or brew install redis. \`make run\` needs no Redis." >&2
  exit 1
fi

# Whoever can write to Redis can make a worker run code, so it gets no port, only a socket in a private folder.
folder=$(mktemp -d)
export SPANLOOP_REDIS_URL="unix://$folder/redis.sock"
redis-server --port 0 --unixsocket "$folder/redis.sock" --dir "$folder" --save "" >/dev/null &
redis=$!
children=()

stop() {
  trap "" INT TERM
  if ((${#children[@]})); then
    kill "${children[@]}" 2>/dev/null || true
    wait "${children[@]}" || true
  fi
  kill "$redis" 2>/dev/null || true
  rm -rf "$folder"
}
trap stop EXIT
trap exit INT TERM

until [ -S "$folder/redis.sock" ]; do
  kill -0 "$redis"
  sleep 0.1
done
for lane in interactive batch; do
  spanloop worker --lane "$lane" &
  children+=($!)
done
spanloop serve "$@" &
children+=($!)
wait $!
