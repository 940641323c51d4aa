CREATE TABLE todos (
  id          serial PRIMARY KEY,
  title       varchar(255) NOT NULL,
  description text,
  completed   boolean DEFAULT false,
  created_at  timestamp DEFAULT current_timestamp
);

INSERT INTO todos (title, description, completed) VALUES
  ('Water the plants', 'The fern needs the most', true),
  ('Renew the passport', 'Take two photos along', false),
  ('Book the café for Friday', NULL, false),
  ('Fix the brakes', 'Front and rear', true),
  ('Return the library books', 'Three are overdue', false);

CREATE PUBLICATION debezium_pub FOR TABLE todos;
