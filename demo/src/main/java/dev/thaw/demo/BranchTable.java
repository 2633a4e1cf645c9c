package dev.thaw.demo;

import dev.thaw.app.config.ConfigException;
import dev.thaw.app.config.ThawConfig;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.storage.table.catalog.TableCreator;
import dev.thaw.storage.table.generic.TableRows;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.types.Types;

/** The bank's branches: a plain Iceberg table, which never was a topic. */
final class BranchTable {
  /** The last commit of a load sets this property. */
  private static final String MARK = "thaw.demo";

  private static final List<String> CITIES =
      List.of(
          "Berlin", "Lyon", "Leeds", "Pune", "Osaka", "Nairobi", "Recife", "Denver", "Hamburg",
          "Kyoto");
  private static final Schema SCHEMA =
      new Schema(
          Types.NestedField.required(1, "branch_id", Types.IntegerType.get()),
          Types.NestedField.required(2, "name", Types.StringType.get()),
          Types.NestedField.required(3, "city", Types.StringType.get()),
          Types.NestedField.required(4, "opened_on", Types.DateType.get()));

  private BranchTable() {}

  static TableIdentifier id(ThawConfig config) {
    return config
        .topics()
        .served("branches")
        .map(ServedTopic::table)
        .orElse(TableIdentifier.of(config.topics().namespace(), "branches"));
  }

  static boolean isOfTheBank(Catalog catalog, ThawConfig config) {
    return catalog.tableExists(id(config))
        && catalog.loadTable(id(config)).properties().containsKey(MARK);
  }

  static void create(ThawConfig config) {
    TableIdentifier id = id(config);
    Catalog catalog = CatalogFactory.openOrCreate(config.catalog());
    try {
      if (catalog instanceof SupportsNamespaces namespaces) {
        TableCreator.createNamespaceIfMissing(namespaces, id.namespace());
      }
      Table table = catalog.createTable(id, SCHEMA);
      List<Record> rows =
          IntStream.range(0, BankData.BRANCHES).mapToObj(BranchTable::branch).toList();
      table.newAppend().appendFile(write(table, rows)).commit();
      table.updateProperties().set(MARK, "bank").commit();
    } catch (IOException e) {
      throw new UncheckedIOException("cannot write table " + id, e);
    } finally {
      CatalogFactory.close(catalog);
    }
  }

  /** Changes one row as an engine's copy-on-write UPDATE does, and returns its old name. */
  static String rename(ThawConfig config, int branchId, String name) throws IOException {
    Catalog catalog = CatalogFactory.open(config.catalog());
    try {
      Table table = catalog.loadTable(id(config));
      List<Record> rows = new ArrayList<>();
      try (CloseableIterable<Record> all =
          TableRows.open(table, SCHEMA, Expressions.alwaysTrue())) {
        all.forEach(rows::add);
      }
      Record branch =
          rows.stream()
              .filter(row -> row.getField("branch_id").equals(branchId))
              .findFirst()
              .orElseThrow(
                  () ->
                      new ConfigException(
                          "there is no branch %d. The ids are 0 to %d"
                              .formatted(branchId, BankData.BRANCHES - 1)));
      String before = (String) branch.getField("name");
      branch.setField("name", name);
      table
          .newOverwrite()
          .overwriteByRowFilter(Expressions.alwaysTrue())
          .addFile(write(table, rows))
          .validateFromSnapshot(table.currentSnapshot().snapshotId())
          .validateNoConflictingData()
          .commit();
      return before;
    } finally {
      CatalogFactory.close(catalog);
    }
  }

  private static DataFile write(Table table, List<Record> rows) throws IOException {
    DataWriter<Record> writer =
        new GenericFileWriterFactory.Builder(table)
            .build()
            .newDataWriter(
                OutputFileFactory.builderFor(table, 0, 0).build().newOutputFile(),
                table.spec(),
                null);
    try (writer) {
      rows.forEach(writer::write);
    }
    return writer.toDataFile();
  }

  private static Record branch(int id) {
    String city = CITIES.get(id % CITIES.size());
    return GenericRecord.create(SCHEMA)
        .copy(
            Map.of(
                "branch_id",
                id,
                "name",
                city + " " + (1 + id / CITIES.size()),
                "city",
                city,
                "opened_on",
                LocalDate.of(1990, 1, 1).plusDays(211L * id)));
  }
}
