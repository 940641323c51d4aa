import { execa } from 'execa'
import { expect } from 'vitest'
import { pinnedVersions } from '../../../src/config/package-files.js'
import { toolsFor } from '../../../src/stack/processes/packages.js'

const shop = String.raw`
  create role app_owner login password 'secret';
  create role "Read Only";
  create role auditor;
  create role staff;
  grant staff to auditor;
  create database "my-shop" owner app_owner;
  alter database "my-shop" set work_mem = '8MB';
  grant connect on database "my-shop" to auditor;
  \c my-shop
  create extension hstore;
  create schema billing authorization app_owner;
  set role app_owner;
  create table billing.notes (id serial primary key, body text not null);
  insert into billing.notes (body) values (e'it''s\n\\c elsewhere'), ('grant all on t to nobody; /*');
  alter table billing.notes enable row level security;
  create policy own on billing.notes for select to auditor, staff using (true);
  grant select on billing.notes to "Read Only" with grant option;
  reset role;
  alter default privileges for role app_owner in schema billing grant select on tables to staff;
  create table public.plain (id int primary key, tags hstore);
  create publication dbz_publication for table billing.notes;`

export const ways = [
  ['pg_dump'],
  ['pg_dump', '--create'],
  ['pg_dump', '--clean'],
  ['pg_dump', '--clean', '--create'],
  ['pg_dump', '--clean', '--if-exists', '--inserts', '--quote-all-identifiers'],
  ['pg_dump', '--use-set-session-authorization'],
  ['pg_dumpall'],
  ['pg_dumpall', '--clean'],
]

/** What the server's own programs write of one database, in each of the ways. */
export async function dumpsOf(server, version = pinnedVersions.postgres) {
  const { url } = await server.init(shop)
  const { env } = toolsFor(server.service, { ...pinnedVersions, postgres: version })
  const dumps = new Map()
  for (const way of ways) {
    const [program, ...args] = way
    if (program === 'pg_dumpall') args.push('--exclude-database=cdc_db')
    const { stdout } = await execa(program, [...args, '--no-password', `--dbname=${url}`], {
      env: { ...env, ...server.service.env },
    })
    // As from a server with another password, and a locale that this machine lacks.
    dumps.set(
      way,
      stdout.replace(/'SCRAM-SHA-256[^']+'/g, "'other'").replaceAll("LOCALE = 'C'", "LOCALE = 'tlh_QO.utf8'"),
    )
  }
  return dumps
}

export async function expectRestored(server, way, dump) {
  const { source, values, tables } = await server.init(dump)
  expect(source).toBe(way.includes('--create') || way[0] === 'pg_dumpall' ? 'my-shop' : 'cdc_db')
  expect(await tables()).toEqual(['notes', 'plain'])
  expect(await values('select body from billing.notes order by id')).toEqual([
    "it's\n\\c elsewhere",
    'grant all on t to nobody; /*',
  ])
  expect(await values("select tableowner from pg_tables where tablename = 'notes'")).toEqual(['app_owner'])
  expect(await values("select rolname from pg_roles where rolname !~ '^pg_' order by 1")).toEqual([
    'Read Only',
    'app_owner',
    'auditor',
    'postgres',
    'staff',
  ])
}
