package dev.thaw.release;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.StreamSupport;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.rest.RESTCatalog;

/** Reads Thaw's SQL catalog as an engine does: with Iceberg's client, and its own way to S3. */
final class Rows {
  private Rows() {}

  static List<Object> column(
      Map<String, String> storage, Map<String, String> access, String table, String column)
      throws IOException {
    Map<String, String> properties = new HashMap<>(storage);
    properties.putAll(access);
    try (RESTCatalog catalog = new RESTCatalog()) {
      catalog.initialize("engine", properties);
      try (CloseableIterable<Record> rows =
          IcebergGenerics.read(catalog.loadTable(TableIdentifier.parse(table)))
              .select(column)
              .build()) {
        return StreamSupport.stream(rows.spliterator(), false)
            .map(row -> row.getField(column))
            .toList();
      }
    }
  }
}
