package dev.thaw.sqlshell;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.testkit.LakeTable;
import java.io.IOException;
import java.io.StringWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.types.Types.NestedField;

/** Real tables in the three namespaces, which remembers what the last query loaded and opened. */
final class Lake extends InMemoryCatalog {
  final List<String> loaded = new ArrayList<>();
  final Set<String> opened = ConcurrentHashMap.newKeySet();

  /** How many extracts the last query ended with. */
  long extracts;

  private final Path folder;

  Lake(Path folder) {
    this.folder = folder;
    initialize("lake", Map.of());
    List.of("coldset", "hotset", "merged").forEach(name -> createNamespace(Namespace.of(name)));
  }

  LakeTable table(String name, NestedField... columns) {
    return LakeTable.create(this, name, new Schema(columns));
  }

  /** Each row as {@code --json} prints it, but with single quotes. */
  List<String> rows(String sql) throws IOException, SQLException {
    return print(sql, JsonPrinter::new)
        .lines()
        .filter(line -> line.startsWith("["))
        .map(line -> line.replaceFirst(",$", "").replace('"', '\''))
        .toList();
  }

  /** Like {@link #rows}, but fails unless DuckDB read extracts. */
  List<String> extractedRows(String sql) throws IOException, SQLException {
    List<String> rows = rows(sql);
    assertThat(extracts).as("extracts").isPositive();
    return rows;
  }

  String print(String sql, Function<Writer, ResultPrinter> format)
      throws IOException, SQLException {
    loaded.clear();
    opened.clear();
    StringWriter out = new StringWriter();
    Path temporary = Files.createTempDirectory(Files.createDirectories(folder), "it's [a] x=1 *");
    try (DuckDbEngine engine = new DuckDbEngine(temporary, 64)) {
      new QueryRunner(engine, sql).run(this, format.apply(out));
    }
    try (Stream<Path> files = Files.walk(temporary)) {
      extracts = files.filter(file -> file.toString().endsWith(".parquet")).count();
    }
    return out.toString();
  }

  @Override
  public boolean tableExists(TableIdentifier id) {
    return listTables(id.namespace()).contains(id);
  }

  @Override
  public Table loadTable(TableIdentifier id) {
    loaded.add(id.toString());
    InMemoryFileIO io =
        new InMemoryFileIO() {
          @Override
          public InputFile newInputFile(String location) {
            if (location.endsWith(".parquet")) {
              opened.add(location);
            }
            return super.newInputFile(location);
          }
        };
    HasTableOperations table = (HasTableOperations) super.loadTable(id);
    return new BaseTable(new StaticTableOperations(table.operations().current(), io), id.name());
  }
}
