#!/bin/sh
# Usage: install.sh APT_PACKAGE BREW_PACKAGE. Installs it if no password is needed, or prints the line to run.
if ! command -v apt-get >/dev/null; then
    echo "$2 is missing. Install it, then try again. On macOS: brew install $2" >&2
    exit 1
fi
if [ "$(id -u)" = 0 ]; then
    as_root=
elif sudo -n true 2>/dev/null; then
    as_root=sudo
else
    echo "$1 is missing. Run this, then try again: sudo apt-get install $1" >&2
    exit 1
fi
$as_root apt-get update -qq && $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$1" >/dev/null
