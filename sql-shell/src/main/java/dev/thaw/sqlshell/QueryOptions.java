package dev.thaw.sqlshell;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.app.config.ConfigException;
import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.server.SqlViews;
import dev.thaw.storage.sql.ViewCatalog;
import java.io.BufferedWriter;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.TimeZone;
import picocli.CommandLine;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The options and the setup that {@code thaw sql} and {@code thaw demo sql} share. */
public final class QueryOptions {
  private static final int MIN_MEMORY_MIB = 64;
  private static final char UNDECODED = 0xfffd;

  @Parameters(
      paramLabel = "QUERY",
      description =
          "One SELECT, SHOW or DESCRIBE in DuckDB's SQL. A table without a namespace is in merged.")
  String sql = "";

  @Option(names = "--json", description = "Print JSON, for programs.")
  boolean json;

  @Option(
      names = "--memory",
      paramLabel = "MIB",
      description = "What joins and sorts may hold before they spill (default: ${DEFAULT-VALUE}).")
  int memoryMib = 1024;

  /** Returns the exit code. */
  public int run(Path configFile) throws IOException, SQLException {
    check();
    ThawConfig config = ThawConfig.load(configFile);
    // The driver converts timestamps by the default zone, and would shift one that DST skips.
    TimeZone.setDefault(TimeZone.getTimeZone(ZoneOffset.UTC));
    // Unlike System.out, this fails when its reader is gone, which ends the query.
    Writer out =
        new BufferedWriter(new OutputStreamWriter(new FileOutputStream(FileDescriptor.out), UTF_8));
    try (TemporaryFolder folder = new TemporaryFolder();
        DuckDbEngine engine = new DuckDbEngine(folder.path(), memoryMib)) {
      folder.atSignal(engine::cancel);
      QueryRunner query = new QueryRunner(engine, sql);
      try (ViewCatalog catalog =
          SqlViews.openPrivate(config, Files.createDirectory(folder.path().resolve("scratch")))) {
        query.run(catalog, json ? new JsonPrinter(out) : new TextPrinter(out));
      }
    } catch (IOException e) {
      if ("Broken pipe".equals(e.getMessage())) {
        return CommandLine.ExitCode.SOFTWARE;
      }
      throw e;
    }
    return CommandLine.ExitCode.OK;
  }

  private void check() {
    if (sql.isBlank()) {
      throw new ConfigException("the query is empty. Try \"SHOW TABLES\"");
    }
    // Java has replaced those characters, so a comparison with them would match nothing.
    if (sql.indexOf(UNDECODED) >= 0) {
      throw new ConfigException(
          "the query has characters that this locale lacks. Set LC_ALL=C.UTF-8");
    }
    if (memoryMib < MIN_MEMORY_MIB) {
      throw new ConfigException("--memory must be at least " + MIN_MEMORY_MIB);
    }
  }
}
