package dev.thaw.sqlshell;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import org.duckdb.DuckDBDriver;
import org.duckdb.DuckDBFunctions;
import org.duckdb.DuckDBTableFunction;
import org.duckdb.DuckDBTableFunctionBuilder;

/** An empty DuckDB that is cut off from files and the network, but for spills and extracts. */
final class DuckDbEngine implements AutoCloseable {
  private final Path extractFolder;
  private final Connection connection;
  private volatile Statement statement;

  DuckDbEngine(Path folder, int memoryMib) throws SQLException {
    extractFolder = folder.resolve("extracts");
    Properties properties = new Properties();
    properties.setProperty(DuckDBDriver.JDBC_STREAM_RESULTS, "true");
    properties.setProperty("autoinstall_known_extensions", "false");
    properties.setProperty("autoload_known_extensions", "false");
    connection = new DuckDBDriver().connect("jdbc:duckdb:", properties);
    statement = connection.createStatement();
    // The order matters: the folders cannot be set once external access is off.
    for (String setting :
        List.of(
            "temp_directory = " + literal(folder.resolve("spill").toString()),
            "allowed_directories = [" + literal(extractFolder.toString()) + "]",
            "memory_limit = '" + memoryMib + "MiB'",
            "TimeZone = 'UTC'",
            "Calendar = 'gregorian'",
            "enable_external_access = false",
            "lock_configuration = true")) {
      execute("SET " + setting);
    }
  }

  static String literal(String text) {
    return "'" + text.replace("'", "''") + "'";
  }

  static String identifier(String name) {
    return '"' + name.replace("\"", "\"\"") + '"';
  }

  /** Returns DuckDB's parse tree, or its syntax error, as JSON. It runs nothing. */
  String parse(String sql) throws SQLException {
    try (PreparedStatement parse =
        connection.prepareStatement("SELECT json_serialize_sql(?::VARCHAR)::VARCHAR")) {
      parse.setString(1, sql);
      try (ResultSet tree = parse.executeQuery()) {
        tree.next();
        return tree.getString(1);
      }
    }
  }

  /** Returns DuckDB's plan as JSON. It reads no row. */
  String explain(String sql) throws SQLException {
    try (ResultSet plan =
        statement.executeQuery("EXPLAIN (FORMAT JSON) FROM query(" + literal(sql) + ")")) {
      plan.next();
      return plan.getString("explain_value");
    }
  }

  /** Returns the only folder whose Parquet files DuckDB may read. It may not exist yet. */
  Path extractFolder() {
    return extractFolder;
  }

  void register(String name, DuckDBTableFunction<?, ?, ?> function) throws SQLException {
    try (DuckDBTableFunctionBuilder builder = DuckDBFunctions.tableFunction()) {
      builder.withName(name).withProjectionPushdown().withFunction(function).register(connection);
    }
  }

  void execute(String sql) throws SQLException {
    // The driver closes a statement that fails, and a failed query may be run in another way.
    if (statement.isClosed()) {
      statement = connection.createStatement();
    }
    statement.execute(sql);
  }

  /**
   * Runs the query to its end, into a table that can spill. If rows were streamed, a failure would
   * look like the end of the result, since the driver reports no error after the first row.
   */
  ResultRows query(String sql) throws SQLException {
    // A table cannot repeat a name, and a result can.
    List<String> names = new ArrayList<>();
    try (PreparedStatement prepared = connection.prepareStatement(sql)) {
      ResultSetMetaData columns = prepared.getMetaData();
      for (int i = 1; i <= columns.getColumnCount(); i++) {
        names.add(columns.getColumnLabel(i));
      }
    }
    execute("CREATE OR REPLACE TABLE main.result AS FROM query(" + literal(sql) + ")");
    long count;
    try (ResultSet counted = statement.executeQuery("SELECT count(*) FROM main.result")) {
      counted.next();
      count = counted.getLong(1);
    }
    return new ResultRows(names, statement.executeQuery("FROM main.result"), count);
  }

  /** Stops the running query. Any thread may call it. */
  void cancel() {
    try {
      statement.cancel();
    } catch (SQLException e) {
      // The connection is closed, so nothing is running.
    }
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}
