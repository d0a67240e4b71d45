# shellcheck shell=bash
# Puts the JavaScript tools of the tests and lints on the PATH.

# Distributions' packages are too old to install instead.
require_node() {
  node -e 'process.exit(parseInt(process.versions.node) >= 26 ? 0 : 1)' 2>/dev/null && return
  echo "Install Node.js 26 or later from https://nodejs.org, then try again." >&2
  exit 1
}

use_node_tools() {
  require_node
  if ! cmp -s package-lock.json node_modules/installed-from.json; then
    npm ci --silent --no-audit --no-fund
    cp package-lock.json node_modules/installed-from.json
  fi
  PATH=$PWD/node_modules/.bin:$PATH
}
