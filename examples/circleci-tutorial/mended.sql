-- Postgres then logs a long value even when an update leaves it alone.
ALTER TABLE todos REPLICA IDENTITY FULL;
