package dev.thaw.perf.sql;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/**
 * The peer of {@code thaw sql}: the same DuckDB with default settings, in a JVM that does nothing
 * else. It prints the query's seconds, and then the first column of each row.
 */
public final class PlainDuckDb {
  private PlainDuckDb() {}

  public static void main(String[] arguments) throws SQLException {
    try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
        Statement statement = connection.createStatement()) {
      long start = System.nanoTime();
      try (ResultSet rows = statement.executeQuery(arguments[0])) {
        System.out.println((System.nanoTime() - start) / 1e9);
        while (rows.next()) {
          System.out.println(rows.getString(1));
        }
      }
    }
  }
}
