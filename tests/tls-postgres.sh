#!/usr/bin/env bash
# Runs a PostgreSQL that accepts only TLS on loopback port $2, until standard input closes. Its root certificate goes in $1.
set -euo pipefail
. scripts/lib/scratch-postgres.sh

start_scratch_postgres
certificate() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 "$@" 2>/dev/null; }
certificate -subj /CN=root -keyout "$1/root.key" -out "$1/root.crt"
certificate -subj /CN=localhost -keyout "$scratch/server.key" -out "$scratch/server.crt" -CA "$1/root.crt" -CAkey "$1/root.key" \
  -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE
chown --reference="$scratch" "$scratch"/server.*
echo "hostssl all all 127.0.0.1/32 trust" >"$scratch/pg_hba.conf"
postgres_program pg_ctl -D "$scratch" -l "$scratch/log" -w restart -o "-k $scratch -p $2 -h 127.0.0.1 -c ssl=on" >/dev/null
echo ready
cat >/dev/null
