#!/usr/bin/env bash
# Moves all of a built site but its page into a folder named after its contents, so that no cache can
# pair one release's files with another's, and writes the service worker that keeps that folder.
set -euo pipefail

worker=$PWD/www/offline.js
cd "${TRUNK_STAGING_DIR:?Trunk runs this}"
files=$(find . -type f ! -name index.html | cut -c 3- | LC_ALL=C sort)
release=release-$(cat index.html "$worker" $files | cksum | cut -d ' ' -f 1)

entries=$(ls | grep -vx index.html)
mkdir "$release"
mv $entries "$release"
page=$(sed -E "s#(href|src)=\"\./#\1=\"./$release/#g" index.html)
echo "$page" >index.html
sed -e "s#@RELEASE@#$release#" -e "s#@FILES@#$(echo $files)#" "$worker" >offline.js
