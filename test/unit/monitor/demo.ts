// A shop in MySQL and its copy in Postgres, with the five drifts of cdcanary's demo.

const series = (count, row) => Array.from({ length: count }, (_, at) => `(${row(at + 1)})`).join(', ')
const minute = (at) => `'${new Date(Date.UTC(2026, 0, 1, 0, at)).toISOString().slice(0, 19)}'`

function shop(isCopy) {
  const time = isCopy ? 'timestamp' : 'datetime'
  const drifts = (id, from) => isCopy && id >= from && id <= from + 5
  const product = (id) =>
    `${id}, 'product ${id}', ${id}.${drifts(id, 70) ? 57 : 50}, ${drifts(id, 40) ? 'NULL' : "'on sale'"}, ${minute(id)}`
  return `
    CREATE TABLE orders (id bigint PRIMARY KEY, total decimal(10,2), note text, updated_at ${time});
    INSERT INTO orders VALUES ${series(800, (id) => `${id}, ${id}.25, ${id % 3 ? "'gift'" : 'NULL'}, ${minute(id)}`)};
    CREATE TABLE products (id int PRIMARY KEY, name varchar(40), price decimal(10,2), sale_status varchar(9), updated_at ${time});
    INSERT INTO products VALUES ${series(90, product)};
    CREATE TABLE users (id int PRIMARY KEY, email varchar(40) ${isCopy ? '' : ', phone varchar(20)'});
    INSERT INTO users VALUES ${series(60, (id) => `${id}, 'user${id}@example.com' ${isCopy ? '' : `, '555-01${id}'`}`)};
    CREATE TABLE events (id int PRIMARY KEY, created_at ${time});
    INSERT INTO events VALUES ${series(isCopy ? 120 : 240, (id) => `${id}, ${minute(id)}`)};
    ${isCopy ? '' : 'CREATE TABLE coupons (id int PRIMARY KEY);'}`
}

/** Fills both servers, and returns their addresses. */
export async function loadDemo(mysql, postgres) {
  await mysql.query(`CREATE DATABASE shop; USE shop; ${shop(false)}`)
  await postgres.db.query(`CREATE SCHEMA raw; SET search_path = raw; ${shop(true)}`)
  return { source: `${mysql.url}/shop`, target: `${postgres.url}/raw` }
}

export const statusesOf = (results) =>
  Object.fromEntries(results.map(({ pair, check, status }) => [`${pair} ${check}`, status]))
