#!/usr/bin/env bash
# Builds a release archive for each platform, and their checksums. `make dist` runs it.
set -euo pipefail
cd "$(dirname "$0")/.."

version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo devel)}
platforms=${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}
out=${DIST:-dist}

if [[ ! $version =~ ^[A-Za-z0-9][A-Za-z0-9._+-]*$ ]]; then
	echo "VERSION goes in file names: give one such as v1.2.3, not '$version'" >&2
	exit 2
fi

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

for platform in ${platforms//,/ }; do
	name=outbox-relay_${version}_${platform/\//_}
	echo "$out/$name.tar.gz"
	CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} go build -trimpath -buildvcs=false \
		-ldflags "-s -w -X main.release=$version" -o "$stage/$name/outbox-relay" ./cmd/outbox-relay
	cp -R README.md CHANGELOG.md docs "$stage/$name"
	tar -C "$stage" --owner=0 --group=0 --numeric-owner -czf "$stage/$name.tar.gz" "$name"
done
(cd "$stage" && shasum -a 256 -- *.tar.gz >SHA256SUMS)

mkdir -p "$out"
rm -f "$out"/outbox-relay_*.tar.gz # the new checksums would not cover them
mv "$stage"/*.tar.gz "$stage/SHA256SUMS" "$out"
