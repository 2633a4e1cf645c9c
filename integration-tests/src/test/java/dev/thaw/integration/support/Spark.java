package dev.thaw.integration.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.FormatMethod;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.utils.Utils;

/** Real Spark in local mode. It is slow to start, so all the tests in this JVM share a process. */
public final class Spark {
  private static final String OPTIONS =
      """
      --add-opens=java.base/java.lang.invoke=ALL-UNNAMED
      --add-opens=java.base/java.nio=ALL-UNNAMED
      --add-opens=java.base/java.util=ALL-UNNAMED
      --add-opens=java.base/sun.nio.ch=ALL-UNNAMED
      --add-opens=java.base/sun.util.calendar=ALL-UNNAMED
      -Dspark.master=local[2]
      -Dspark.driver.host=127.0.0.1
      -Dspark.driver.bindAddress=127.0.0.1
      -Dspark.ui.enabled=false
      -Dspark.sql.shuffle.partitions=2
      -Dspark.sql.session.timeZone=UTC
      -Dspark.sql.extensions=org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions
      -Djava.io.tmpdir=%1$s
      -Dspark.sql.warehouse.dir=%1$s/warehouse
      %2$s
      """;

  private static Spark shared;

  private final Path scratch = Files.createTempDirectory("thaw-spark");
  private final Prompt prompt =
      new Prompt(
          Programs.java(
              Programs.spark(),
              OPTIONS.formatted(scratch, Programs.script("SparkSql.java")).lines().toList()));

  private Spark() throws IOException {}

  /** Starts a new session, whose default catalog has these properties and caches no table. */
  public static Spark session(Map<String, String> catalog) throws IOException {
    Map<String, String> uncached = new HashMap<>(catalog);
    uncached.put("cache-enabled", "false");
    return sessionWithDefaults(uncached);
  }

  /** The same with only these properties, so that Spark caches tables. */
  public static synchronized Spark sessionWithDefaults(Map<String, String> catalog)
      throws IOException {
    if (shared == null) {
      shared = new Spark();
      Runtime.getRuntime().addShutdownHook(new Thread(shared::stop));
    }
    shared.prompt.send("");
    // The JDBC catalog files its tables under its name, so this must be the name that Thaw uses.
    shared.sql("SET spark.sql.catalog.thaw=org.apache.iceberg.spark.SparkCatalog");
    catalog.forEach((key, value) -> shared.sql("SET `spark.sql.catalog.thaw.%s`=%s", key, value));
    shared.sql("USE thaw");
    return shared;
  }

  /** Runs one statement, which must succeed. Returns its rows, with spaces between the columns. */
  @FormatMethod
  public List<String> sql(String format, Object... arguments) {
    return prompt.send(format.formatted(arguments).replace('\n', ' '));
  }

  /** Rewrites all data files, and requires that there were some. */
  public void compact(String table) {
    assertThat(
            sql(
                "CALL system.rewrite_data_files('%s', options => map('rewrite-all', 'true'))",
                table))
        .singleElement()
        .asString()
        .as("the counts of rewritten and added files")
        .doesNotStartWith("0 ");
  }

  /** Leaves only the current snapshot, and requires that data files went with the others. */
  public void expire(String table) {
    assertThat(sql("CALL system.expire_snapshots('%s', TIMESTAMP '9999-01-01')", table))
        .singleElement()
        .asString()
        .as("the counts of removed files")
        .doesNotStartWith("0 ");
  }

  private void stop() {
    try {
      prompt.child().close();
      Utils.delete(scratch.toFile());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
