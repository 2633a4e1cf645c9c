package dev.thaw.sqlshell;

import static dev.thaw.sqlshell.DuckDbEngine.literal;
import static java.util.stream.Collectors.joining;

import dev.thaw.storage.sql.extract.ExtractGroup;
import dev.thaw.storage.sql.extract.NotExtractableException;
import dev.thaw.storage.sql.extract.TableExtractor;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.StringJoiner;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.kafka.common.utils.Utils;
import org.slf4j.LoggerFactory;

/** Points a table's view at extracts of its files, which DuckDB's own Parquet reader takes. */
final class ExtractView implements Closeable {
  private final DuckDbEngine engine;
  private final DuckDbTable table;
  private final Schema projection;
  private final Path folder;
  private final TableExtractor extractor;
  private boolean isAbandoned;

  ExtractView(DuckDbEngine engine, DuckDbTable table, Schema projection) throws IOException {
    this.engine = engine;
    this.table = table;
    this.projection = projection;
    this.folder = Files.createTempDirectory(Files.createDirectories(engine.extractFolder()), "");
    // The other half is left for spills, and for other programs.
    long room = folder.toFile().getUsableSpace() / 2;
    try {
      this.extractor = new TableExtractor(table.table(), projection, table.filter(), folder, room);
    } catch (RuntimeException e) {
      throw new QueryException(table.describe(e));
    }
  }

  /** Makes the view show at least that many data files. Returns whether it shows all of them. */
  boolean show(long files) throws SQLException, IOException {
    try {
      table.replaceView(engine, query(extractor.extractUpTo(files)));
      return extractor.isDone();
    } catch (NotExtractableException e) {
      abandon(e);
      return true;
    } catch (RuntimeException e) {
      throw new QueryException(table.describe(e));
    }
  }

  /** Goes back to the generic reader, if DuckDB failed on an extract. Returns whether it did. */
  boolean abandonIfCauseOf(SQLException failure) throws SQLException, IOException {
    boolean isCause = !isAbandoned && String.valueOf(failure.getMessage()).contains(folder + "/");
    if (isCause) {
      abandon(failure);
    }
    return isCause;
  }

  boolean isAbandoned() {
    return isAbandoned;
  }

  @Override
  public void close() throws IOException {
    extractor.close();
  }

  private void abandon(Exception reason) throws SQLException, IOException {
    LoggerFactory.getLogger(ExtractView.class)
        .debug("Reading {} row by row: {}", table.id(), reason.getMessage());
    isAbandoned = true;
    extractor.close();
    Utils.delete(folder.toFile());
    table.replaceView(engine, table.rowsQuery());
  }

  private String query(List<ExtractGroup> groups) {
    if (groups.isEmpty()) {
      return table.rowsQuery() + " WHERE false";
    }
    return "SELECT %s FROM (%s)"
        .formatted(
            table.selectList(this::value),
            groups.stream().map(this::select).collect(joining(" UNION ALL ")));
  }

  /** DuckDB drops the columns that its plan did not name. If it ever wants one, it must fail. */
  private String value(NestedField column) {
    return projection.findField(column.fieldId()) == null
        ? cast("error(" + literal("a column is missing from " + folder + "/") + ")", column)
        : ExtractGroup.columnName(column.fieldId());
  }

  private String select(ExtractGroup group) {
    // DuckDB reads a union's first column even to count rows, so that column is a dummy.
    StringJoiner columns = new StringJoiner(", ").add("true AS unread");
    for (NestedField column : projection.columns()) {
      String name = ExtractGroup.columnName(column.fieldId());
      boolean isStored = group.columnIds().contains(column.fieldId());
      columns.add(cast(isStored ? name : "NULL", column) + " AS " + name);
    }
    return "SELECT %s FROM read_parquet([%s], hive_partitioning = false)%s"
        .formatted(
            columns,
            group.files().stream().map(file -> literal(file.toString())).collect(joining(", ")),
            group.hasDeletedRows() ? " WHERE " + ExtractGroup.IS_LIVE : "");
  }

  private static String cast(String value, NestedField column) {
    return "CAST(%s AS %s)".formatted(value, SqlTypes.full(column.type()));
  }
}
