# shellcheck shell=bash
# A throwaway PostgreSQL for tests and for checking SQL.
. scripts/lib/install.sh

# Runs one of PostgreSQL's server programs, which refuse to run as root.
postgres_program() {
  local program
  program=$(postgres_folder)/$1
  shift
  if [ "$(id -u)" = 0 ]; then (cd / && runuser -u postgres -- "$program" "$@"); else "$program" "$@"; fi
}

# Starts it until the calling script exits, and sets SCRATCH_DATABASE_URL.
start_scratch_postgres() {
  ensure_postgres
  scratch=$(mktemp -d /tmp/waypost-pg.XXXXXX)
  trap 'postgres_program pg_ctl -D "$scratch" -m immediate stop >/dev/null; rm -rf "$scratch"' EXIT
  [ "$(id -u)" != 0 ] || chown postgres "$scratch"
  postgres_program initdb -D "$scratch" -U postgres -A trust -E UTF8 --locale=C.UTF-8 --no-sync >/dev/null
  postgres_program pg_ctl -D "$scratch" -l "$scratch/log" -w start \
    -o "-k $scratch -c listen_addresses= -c fsync=off -c max_connections=300" >/dev/null
  export SCRATCH_DATABASE_URL="postgres://postgres@${scratch//\//%2F}/postgres"
}
