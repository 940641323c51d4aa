/** The causes that a key's way through the pipeline shows. */
export const hopCauses = {
  not_published: {
    headline: 'the publication holds the change back',
    remedy:
      "Look at the publication's `publish` list, row filter and column list, in pg_publication and pg_publication_tables.",
  },
  operation_skipped: {
    headline: 'the connector drops this kind of change',
    remedy:
      'Set skipped.operations=none, and delete.tombstone.handling.mode=rewrite on ExtractNewRecordState. The publication must publish it too.',
  },
  truncate_skipped: {
    headline: 'a TRUNCATE never reached Kafka',
    remedy:
      'Set skipped.operations=none, publish truncates, and have the writer apply them. ExtractNewRecordState always drops truncates: use DELETE there.',
  },
  not_snapshotted: {
    headline: 'rows from before the capture began were never sent',
    remedy:
      'Look at snapshot.mode. Adding a table to a publication does not snapshot it: signal an incremental snapshot.',
  },
  inherited_rows: {
    headline: 'the snapshot also took the rows of a table that inherits from this one',
    remedy:
      'Their later changes come under that table alone. List this table in snapshot.select.statement.overrides, with SELECT * FROM ONLY.',
  },
  transaction_torn: {
    headline: 'only a part of a transaction reached Kafka',
    remedy:
      'Before 3.7, Debezium loses rows of a COPY when it restarts among them: upgrade. Otherwise look for a Filter transform, and at errors.tolerance.',
  },
  never_reached_kafka: {
    headline: 'a committed change never reached Kafka',
    remedy:
      'Candidates: a slot that was made anew or advanced, a table that was unlogged or unpublished meanwhile, a Filter transform, errors.tolerance=all, or DDL that rewrote the rows.',
  },
  ddl_not_applied: {
    headline: "the target's table no longer fits the source's changes",
    remedy:
      'A subscription carries no DDL. Apply it to the target, where it should come first, and the worker goes on by itself.',
  },
  apply_conflict: {
    headline: 'a change conflicts with a row that the target has',
    remedy:
      'Delete or change that row on the target, or pass over the transaction with ALTER SUBSCRIPTION … SKIP. Keep other writers off the target.',
  },
  change_refused: {
    headline: 'the target refuses a change',
    remedy:
      "Mend what the error names on the target, such as a constraint, a trigger or a privilege. The target's server log has the row.",
  },
  column_renamed: {
    headline: 'older rows kept a renamed column under its old name',
    remedy:
      'RENAME COLUMN sends no row changes. Rename the column in the lake too, or snapshot the table again.',
  },
  tied_ordering: {
    headline: 'an earlier version won a tie in the ordering field',
    remedy:
      "Order by a field that differs between versions, such as Kafka's offset: see hoodie.table.ordering.fields, or hoodie.datasource.write.precombine.field.",
  },
  ordering_runs_backwards: {
    headline: 'an earlier version has the higher ordering value',
    remedy:
      "LSNs and times do not follow commit order. Order by Kafka's offset: see hoodie.table.ordering.fields.",
  },
  ordering_as_text: {
    headline: 'the ordering field is compared as text',
    remedy: 'As text, 9 comes after 10. Make the field in hoodie.table.ordering.fields a long.',
  },
  stale_version: {
    headline: 'stale: the writer kept an earlier version',
    remedy:
      'Candidates: the writer drops updates, keeps the first of a batch, or lets a redelivered record win. Look at its deduplication and hoodie.record.merge.mode.',
  },
  delete_not_applied: {
    headline: 'a delete reached Kafka, and was not applied',
    remedy:
      'Have the writer set _hoodie_is_deleted, also on a row that came in the same batch. If the lake keeps deleted rows, name their marker in `deleted`.',
  },
  tombstone_ignored: {
    headline: 'a delete came only as a tombstone, which the writer ignores',
    remedy:
      'Set delete.tombstone.handling.mode=rewrite on ExtractNewRecordState. From Debezium 3.2, delete.handling.mode is ignored.',
  },
  delete_lacks_partition: {
    headline: "a delete does not say which of the lake's partitions its row is in",
    remedy: 'Set REPLICA IDENTITY FULL on the table, or use a global index: hoodie.index.type=GLOBAL_SIMPLE.',
  },
  old_key_kept: {
    headline: 'a row whose key changed stayed under its old key',
    remedy: 'Debezium sends a delete of the old key, then an insert. Have the writer apply that delete.',
  },
  truncate_not_applied: {
    headline: 'a TRUNCATE reached Kafka, and was not applied',
    remedy: "Have the writer empty the table on op='t', as with insert_overwrite_table.",
  },
  row_not_written: {
    headline: 'a row reached Kafka, and was not written',
    remedy:
      "Candidates: a filter or a failed parse in the writer, a record key that two rows share, or a start past its offset. Look at the writer's log and auto.offset.reset.",
  },
  reinsert_lost: {
    headline: 'a delete beat the insert that came after it',
    remedy: "Rank deletes with the other changes, by Kafka's offset, and apply only each key's last.",
  },
  partition_move: {
    headline: 'a row did not move with its partition column',
    remedy:
      'Use a global index that moves rows: hoodie.index.type=GLOBAL_SIMPLE with hoodie.simple.index.update.partition.path=true.',
  },
  record_key_varies: {
    headline: 'one row is stored under several record keys',
    remedy:
      "Set hoodie.datasource.write.recordkey.field to the source's key. Hudi 0.14.1 to 1.0 spell a ComplexKeyGenerator's single field differently.",
  },
  appended: {
    headline: 'the writer appends where it should replace',
    remedy: 'Set hoodie.datasource.write.operation=upsert.',
  },
}
