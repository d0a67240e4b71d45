-- Lets the test see whether a request changed anything, and put it all back.
CREATE SCHEMA saved;

CREATE VIEW saved.watched AS
SELECT oid::regclass::text AS name, relname FROM pg_class
WHERE relkind = 'r' AND relnamespace::regnamespace::text IN ('public', 'tower_sessions')
  AND relname !~ '^(attempts|changes|_sqlx|click|visitor)';

CREATE FUNCTION saved.take() RETURNS void LANGUAGE plpgsql AS $$
DECLARE t record;
BEGIN
    FOR t IN SELECT * FROM saved.watched LOOP
        EXECUTE format('CREATE TABLE saved.%I AS TABLE %s', t.relname, t.name);
    END LOOP;
END $$;

CREATE FUNCTION saved.put_back() RETURNS void LANGUAGE plpgsql SET session_replication_role = replica AS $$
DECLARE t record;
BEGIN
    FOR t IN SELECT * FROM saved.watched LOOP
        EXECUTE format('DELETE FROM %s', t.name);
        EXECUTE format('INSERT INTO %s OVERRIDING SYSTEM VALUE TABLE saved.%I', t.name, t.relname);
    END LOOP;
    INSERT INTO changes (change) VALUES ('"access"'), ('"domains"'), ('"routes"');
END $$;

-- A digest of all rows, and one of those of the team.
CREATE FUNCTION saved.digests() RETURNS text LANGUAGE plpgsql AS $$
DECLARE digests text;
BEGIN
    EXECUTE format(
        $query$ SELECT md5(string_agg(r::text, '' ORDER BY r)) || ' ' || md5(string_agg(r::text, '' ORDER BY r)
                    FILTER (WHERE r @> '{"workspace_id": 7}' OR r @> '{"link_id": 1}' OR r::text ~ 'classified'))
                FROM (%s) every (r) $query$,
        (SELECT string_agg(format('SELECT to_jsonb(t) - %L::text[] FROM %s t', '{seen_at,last_used_at}', name), ' UNION ALL ')
         FROM saved.watched)
    ) INTO digests;
    RETURN digests;
END $$;
