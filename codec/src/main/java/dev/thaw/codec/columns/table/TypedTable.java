package dev.thaw.codec.columns.table;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A table's typed columns and kept schemas, which other archivers may be changing too. Each change
 * is worked out from the table's latest metadata and holds only what that lacks, so a retry or a
 * race never adds a column twice. For one thread.
 */
public final class TypedTable {
  private static final Logger LOG = LoggerFactory.getLogger(TypedTable.class);
  private static final String OTHER_FIELDS = "thaw.other-fields";
  private static final int MAX_LOGGED_NAMES = 20;

  private final String name;
  private final TableOperations operations;
  private final boolean joinsNumbers;
  private OwnedColumns columns;
  private KeptSchemas keptSchemas = KeptSchemas.NONE;
  private TableMetadata seen;

  /** {@code joinsNumbers} is as for {@link SchemaEvolution#evolve}. */
  public TypedTable(Table table, boolean joinsNumbers) {
    name = table.name();
    operations = ((HasTableOperations) table).operations();
    this.joinsNumbers = joinsNumbers;
    seen = operations.current();
    columns = new OwnedColumns(seen, null);
  }

  /** The same instance until the table's schema, or what fills it, changes. */
  public OwnedColumns columns() {
    return columns;
  }

  /** Whether the value's fields have had columns of their own, and no config has ended that. */
  public boolean hasOtherFields() {
    return seen.propertyAsBoolean(OTHER_FIELDS, false);
  }

  public KeptSchemas keptSchemas() {
    return keptSchemas;
  }

  /** Picks up the table's last refresh. */
  public void reload() {
    takeIn(operations.current());
  }

  /** Commits in one step whichever of these columns and schemas the table lacks. */
  public void require(List<RequiredColumn> required, List<KeptSchema> schemas) {
    commit(
        base ->
            KeptSchemas.add(
                new SchemaEvolution(base, false).evolve(required, joinsNumbers), schemas));
    warnOfUnkept(seen, schemas);
  }

  /**
   * Like {@link #require}, for a config that has just been loaded. Its declared types replace the
   * columns that differ.
   *
   * @param otherFields absent to leave {@link #hasOtherFields} as it is
   */
  public void configure(List<RequiredColumn> required, Optional<Boolean> otherFields) {
    commit(
        base -> {
          TableMetadata met = new SchemaEvolution(base, true).evolve(required, joinsNumbers);
          boolean had = met.propertyAsBoolean(OTHER_FIELDS, false);
          if (otherFields.orElse(had) == had) {
            return met;
          }
          Map<String, String> changed = Map.of(OTHER_FIELDS, String.valueOf(!had));
          return TableMetadata.buildFrom(met).setProperties(changed).build();
        });
  }

  /** See {@link NameHandover#keepReplaced}. */
  public void keepReplaced() {
    if (NameHandover.keepReplaced(seen) != seen) {
      // A REST catalog would let old properties overwrite new ones.
      operations.refresh();
      commit(NameHandover::keepReplaced);
    }
  }

  /** If a commit that failed has landed after all, the next attempt finds nothing to change. */
  private void commit(UnaryOperator<TableMetadata> change) {
    takeIn(
        CommitRetry.SCHEMA_CHANGE.get(
            name,
            attempt -> {
              TableMetadata base = attempt == 1 ? operations.current() : operations.refresh();
              TableMetadata wanted = change.apply(base);
              if (wanted != base) {
                operations.commit(base, wanted);
                logChange(base, wanted);
              }
              return wanted;
            }));
  }

  private void takeIn(TableMetadata table) {
    if (!table.schema().sameSchema(seen.schema())
        || Stream.of(ColumnSources.PROPERTY, ColumnChanges.PROPERTY)
            .anyMatch(key -> !table.property(key, "").equals(seen.property(key, "")))) {
      columns = new OwnedColumns(table, columns);
    }
    keptSchemas = keptSchemas.update(table);
    seen = table;
  }

  private void logChange(TableMetadata before, TableMetadata after) {
    // Nobody needs to hear of changes to a table that exists only in memory.
    if (before.metadataFileLocation() == null) {
      return;
    }
    Schema old = before.schema();
    List<String> added =
        ColumnSources.read(after).keySet().stream()
            .filter(id -> old.findField(id) == null)
            .map(after.schema()::findColumnName)
            .toList();
    if (!added.isEmpty()) {
      LOG.info(
          "Added {} typed fields to table {}: {}",
          added.size(),
          name,
          added.stream().limit(MAX_LOGGED_NAMES).collect(joining(", ")));
    }
    for (ColumnReplacement replacement : ColumnChanges.of(after).pending()) {
      if (old.findField(replacement.column()) == null) {
        LOG.info(
            "Column {} of table {} becomes {}. Queries that name it fail until the old rows have"
                + " it",
            replacement.path(after.schema()),
            name,
            after.schema().findType(replacement.column()));
      }
    }
  }

  private void warnOfUnkept(TableMetadata table, List<KeptSchema> schemas) {
    for (KeptSchema schema : schemas) {
      if (!table.properties().containsKey(schema.property())) {
        LOG.warn(
            "Table {} has no room to keep writer schema {}, so retyping its rows will need the"
                + " registry",
            name,
            schema.id());
      }
    }
  }
}
