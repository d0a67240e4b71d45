# Waypost with its private database, behind Caddy: WAYPOST_HOST=s.example.com docker compose up -d
name: waypost

services:
  waypost:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    environment:
      WAYPOST_PUBLIC_URL: https://${WAYPOST_HOST:?Set WAYPOST_HOST to the host name of your short links}
      WAYPOST_TRUSTED_PROXIES: 172.29.47.2
    volumes:
      - data:/var/lib/waypost
    stop_grace_period: 60s
    shm_size: 256m
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true

  caddy:
    image: caddy:2
    restart: unless-stopped
    environment:
      WAYPOST_HOST: ${WAYPOST_HOST}
      WAYPOST_NODES: waypost:3000
      WAYPOST_FIRST_NODE: waypost:3000
    ports:
      - "80:80"
      - "443:443"
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    networks:
      default:
        ipv4_address: 172.29.47.2

networks:
  default:
    ipam:
      config:
        # Other containers draw from the upper half, so the trusted address is Caddy's alone.
        - subnet: 172.29.47.0/24
          ip_range: 172.29.47.128/25

volumes:
  data:
  certificates:
