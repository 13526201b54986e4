#!/bin/sh
# Runs real clients through the proxy against a mock provider. Arguments go to the tests: -test.run Codex
# Needs Linux, Go, npm, micromamba and iproute2. REINS_CLIENTS names the folder that keeps the installs.
set -eu
cd "$(dirname "$0")"
tools=${REINS_CLIENTS:-${XDG_CACHE_HOME:-$HOME/.cache}/reins-clients}
mkdir -p "$tools/node"
[ -x "$tools/py/bin/python" ] || micromamba create -y -q -p "$tools/py" -c conda-forge -f python.txt
[ -x "$tools/node/node_modules/.bin/codex" ] || npm install --prefix "$tools/node" @openai/codex@0.177.4
go -C ../.. build -o "$tools/bin/reins" .
go test -c -o "$tools/bin/clients.test" .

home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
# The clients get no network but loopback, an empty home folder and none of this shell's keys.
unshare --map-root-user --net sh -c 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"' - \
	env -i HOME="$home" PATH="$tools/bin:$tools/py/bin:$tools/node/node_modules/.bin:$(dirname "$(command -v node)"):/usr/bin:/bin" \
	clients.test -test.v -test.parallel 9 "$@"
