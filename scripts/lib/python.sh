# shellcheck shell=bash
# Puts the Python tools of the tests and lints on the PATH, in an environment of their own.

use_python_tools() {
  local environment=$PWD/target/python
  if ! cmp -s tests/requirements.txt "$environment/requirements.txt"; then
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
    python3 -m venv "$environment"
    "$environment/bin/pip" install --quiet --disable-pip-version-check -r tests/requirements.txt
    cp tests/requirements.txt "$environment/"
  fi
  PATH=$environment/bin:$PATH
}
