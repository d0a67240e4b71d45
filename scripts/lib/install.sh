# shellcheck shell=bash
# Installs what is missing through the system's package manager, saying so first.

# Runs a command as root, or prints it for someone who may.
as_root() {
  echo "Running as root: $*" >&2
  if [ "$(id -u)" = 0 ]; then
    "$@" >&2
  elif command -v sudo >/dev/null && { sudo -n true 2>/dev/null || { [ -t 0 ] && sudo -v; }; }; then
    sudo "$@" >&2
  else
    echo "This user may not do that. Have an administrator run it, then try again:" >&2
    printf '  %s\n' "$1 $2 '$3'" >&2
    exit 1
  fi
}

# Takes Debian's names for the packages.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "Install these with your package manager, then try again: $*" >&2
    exit 1
  fi
  as_root sh -c "apt-get update -q && DEBIAN_FRONTEND=noninteractive apt-get install -qy $*"
}

# ensure_program PROGRAM PACKAGE...
ensure_program() {
  PATH=$PATH:/usr/sbin command -v "$1" >/dev/null && return
  echo "$1 was not found, so it will be installed." >&2
  install_packages "${@:2}"
}

# Prints the folder of PostgreSQL's server programs, if there is one.
postgres_folder() {
  local initdb
  for initdb in $(printf '%s\n' /usr/lib/postgresql/*/bin/initdb /usr/pgsql-*/bin/initdb \
    /{opt/homebrew,usr/local}/opt/postgresql*/bin/initdb | sort -rV) "$(command -v initdb)"; do
    if [ -x "$initdb" ]; then
      dirname "$initdb"
      # In an exit trap, a bare return gives the status that the script failed with.
      return 0
    fi
  done
}

ensure_postgres() {
  [ -z "$(postgres_folder)" ] || return 0
  echo "PostgreSQL was not found, so it will be installed." >&2
  if command -v dnf >/dev/null; then
    as_root sh -c "dnf install -y postgresql-server postgresql-contrib"
  elif command -v pacman >/dev/null; then
    as_root sh -c "pacman -S --noconfirm postgresql"
  elif command -v brew >/dev/null; then
    brew install postgresql@17
  else
    install_packages postgresql
  fi
}
