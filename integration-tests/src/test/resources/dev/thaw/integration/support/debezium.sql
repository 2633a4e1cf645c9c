-- A column of each common type. Rows 1 to 5 have values that Iceberg's types hold, and the others
-- have those that they do not.
CREATE EXTENSION hstore;
CREATE EXTENSION ltree;
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TABLE kinds (
  id int PRIMARY KEY,
  small smallint, big bigint, single real, twice double precision, flag boolean,
  price numeric(10, 2), wide numeric(38, 10), huge numeric(50, 5), free numeric, cash money,
  note text, code char(3), blob bytea, ref uuid, doc jsonb, feeling mood, host inet, path ltree,
  span int4range, one_bit bit(1), bits bit(10), spot point, pairs hstore,
  day date, clock time, clock_ms time(3), clock_tz timetz,
  moment timestamp, moment_ms timestamp(3), instant timestamptz, took interval,
  counts int[], words text[], prices numeric(10, 2)[], days date[]
);
INSERT INTO kinds VALUES (
  1, 32767, 9223372036854775807, 1.1, 0.1, true,
  19.99, 1234567890123456789012345678.0123456789, 123456789012345678901234567890123456789012.5,
  3.14159, 12.34,
  'größe "1"', 'ab', '\x00ff10', '0f8fad5b-d9cb-469f-a165-70867728950e', '{"a": [1, null]}', 'glad',
  '192.0.2.1', 'a.b', '[1,5)', B'1', B'1000000001', '(1.5,-2)', 'k=>v',
  '2024-02-29', '13:45:00.123456', '13:45:00.123', '13:45:00.5+02',
  '2024-02-29 12:34:56.123456', '2024-02-29 12:34:56.123', '2024-02-29 12:34:56.123456+02',
  '3 days 04:05:06.5',
  '{1,NULL,3}', '{a,"b c"}', '{1.50,-2.25}', '{2024-02-29,1969-12-31}'
);
INSERT INTO kinds (id) VALUES (2);
-- The base64 of this price is "1234", and these times are too small to show their unit.
INSERT INTO kinds (id, price, free, blob, note, day, clock, clock_ms, moment, moment_ms, instant, took, bits)
VALUES (3, -26588.24, -0.001, '', '', '1970-01-01', '00:00:01', '00:00:01', '1970-01-02 12:00:00',
  '1970-01-01 00:00:01', '1969-12-31 23:59:59.999999+00', '-1 second', B'0000000000');
INSERT INTO kinds (id, price, free, single, twice, day, clock, moment, moment_ms, instant)
VALUES (4, 0, 1e20, 'Infinity', 'NaN', '1900-01-01', '23:59:59.999999', '1955-11-05 06:15:00.000001',
  '1955-11-05 06:15:00.001', '1900-01-01 00:00:00+00');
INSERT INTO kinds (id, twice, day, moment, moment_ms, instant)
VALUES (5, '-Infinity', '9999-12-31', '9999-12-31 23:59:59.999999', '0001-01-01 00:00:00',
  '9999-12-31 23:59:59.999999+00');
INSERT INTO kinds (id, day, moment, moment_ms, instant, clock, clock_ms, clock_tz)
VALUES (6, 'infinity', 'infinity', 'infinity', 'infinity', '24:00:00', '24:00:00', '24:00:00+00');
INSERT INTO kinds (id, day, moment, moment_ms, instant)
VALUES (7, '-infinity', '-infinity', '-infinity', '-infinity');
INSERT INTO kinds (id, day, moment, moment_ms, instant)
VALUES (8, '0044-03-15 BC', '0044-03-15 12:00:00 BC', '0044-03-15 12:00:00 BC',
  '0044-03-15 12:00:00+00 BC');
INSERT INTO kinds (id, price, free) VALUES (9, 'NaN', 'Infinity');

-- What PostgreSQL says the values are, in the types that Iceberg has. What they cannot hold is null.
CREATE FUNCTION held(t anyelement) RETURNS anyelement LANGUAGE sql
  AS $$ SELECT CASE WHEN isfinite(t) AND extract(year FROM t) >= 1 THEN t END $$;
CREATE VIEW expected AS SELECT
  id, small, big, single, twice, flag,
  -- Debezium itself sends null for a numeric that is not finite.
  nullif(price, 'NaN') AS price, wide, huge::text, trim_scale(nullif(free, 'Infinity'))::text AS free,
  cash::numeric, note, code, blob, ref, doc::text, feeling::text, host(host), path::text, span::text,
  one_bit = B'1' AS one_bit, bits::text, spot[0] AS x, spot[1] AS y,
  replace(hstore_to_json(pairs)::text, ': ', ':') AS pairs,
  held(day) AS day, to_char(clock, 'HH24:MI:SS.US') AS clock,
  to_char(clock_ms, 'HH24:MI:SS.US') AS clock_ms,
  replace(CASE WHEN extract(timezone FROM clock_tz) = 0 THEN clock_tz
    ELSE clock_tz AT TIME ZONE 'UTC' END::text, '+00', 'Z') AS clock_tz,
  held(moment) AS moment, held(moment_ms) AS moment_ms, held(instant) AS instant,
  extract(epoch FROM took) AS took, counts, words, prices, days
FROM kinds;

-- Adds each row again, for the connectors to stream, and then updates one whose large values are
-- stored apart from it.
CREATE PROCEDURE change() LANGUAGE sql AS $$
  INSERT INTO kinds SELECT (kinds #= hstore('id', (id + 100)::text)).* FROM kinds ORDER BY id;
  INSERT INTO kinds (id, note, blob, doc, counts, words, pairs) VALUES (
    200, repeat('x', 9000), repeat('x', 9000)::bytea, to_jsonb(repeat('x', 9000)),
    array_fill(1, ARRAY[3000]), array_fill('a'::text, ARRAY[3000]), hstore('a', repeat('x', 9000)));
  UPDATE kinds SET small = NULL WHERE id = 200;
$$;
ALTER TABLE kinds ALTER note SET STORAGE EXTERNAL, ALTER blob SET STORAGE EXTERNAL,
  ALTER doc SET STORAGE EXTERNAL, ALTER counts SET STORAGE EXTERNAL,
  ALTER words SET STORAGE EXTERNAL, ALTER pairs SET STORAGE EXTERNAL;
