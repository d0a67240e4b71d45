# shellcheck shell=bash
# Puts the JavaScript tools of the tests and lints on the PATH.

use_node_tools() {
  ensure_program npm nodejs npm
  if ! cmp -s package-lock.json node_modules/installed-from.json; then
    npm ci --silent --no-audit --no-fund
    cp package-lock.json node_modules/installed-from.json
  fi
  PATH=$PWD/node_modules/.bin:$PATH
}
