package dev.thaw.sqlshell;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.FreePorts;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What only a whole process shows. These queries name no table, so no broker runs. */
class SqlCommandTest {
  @TempDir Path dir;
  @TempDir Path temporary;

  @Test
  void theMachinesTimeZoneChangesNoResult() throws Exception {
    // Berlin's clocks skipped this hour.
    try (ChildProcess sql =
        start("SELECT [TIMESTAMP '2024-03-31 02:30'] a, TIMESTAMPTZ '2024-03-31 02:30' b")) {
      assertThat(sql.exitCode()).as(sql.stderr()).isZero();
      assertThat(sql.stdout()).contains("[\"2024-03-31T02:30:00\"]  2024-03-31T02:30:00Z\n");
      assertThat(temporary).isEmptyDirectory();
    }
  }

  @Test
  void aLargeSortSpillsAndASignalLeavesNothingBehind() throws Exception {
    try (ChildProcess sql = start("SELECT hash(i) FROM range(200_000_000) t(i) ORDER BY 1")) {
      await().atMost(Duration.ofMinutes(1)).ignoreExceptions().until(this::hasSpilled);
      sql.process().destroy();

      assertThat(sql.exitCode()).isEqualTo(143);
      assertThat(sql.stdout()).isEmpty();
      assertThat(temporary).isEmptyDirectory();
    }
  }

  @Test
  void aKilledQueryLeavesNoRowsBehind() throws Exception {
    try (ChildProcess sql = start("SELECT hash(i) FROM range(200_000_000) t(i) ORDER BY 1")) {
      await().atMost(Duration.ofMinutes(1)).ignoreExceptions().until(this::hasSpilled);
      sql.process().destroyForcibly();

      await()
          .untilAsserted(
              () ->
                  assertThat(temporary.toFile().list())
                      .noneMatch(name -> name.startsWith("thaw-sql-")));
    }
  }

  @Test
  void whatAPowerCutLeftGoesAtTheNextQueryAndARunningQuerysFolderStays() throws Exception {
    Path dead = Files.createDirectory(temporary.resolve("thaw-sql-1"));
    Path live = Files.createDirectory(temporary.resolve("thaw-sql-2"));
    Files.createFile(dead.resolve("owner"));
    try (FileChannel owner = FileChannel.open(live.resolve("owner"), CREATE, WRITE);
        FileLock lock = owner.lock();
        ChildProcess sql = start("SELECT 1")) {
      assertThat(sql.exitCode()).as(sql.stderr()).isZero();
      assertThat(temporary.toFile().list()).containsExactly("thaw-sql-2");
    }
  }

  private boolean hasSpilled() throws IOException {
    try (Stream<Path> files = Files.walk(temporary)) {
      return files.anyMatch(file -> file.getParent().endsWith("spill"));
    }
  }

  private ChildProcess start(String query) throws IOException {
    Path config =
        Files.writeString(
            dir.resolve("thaw.yaml"), "kafka:\n  bootstrap: 127.0.0.1:" + FreePorts.take(1));
    return ChildProcess.java(
        List.of(
            "-XX:TieredStopAtLevel=1",
            "-Duser.timezone=Europe/Berlin",
            "-Djava.io.tmpdir=" + temporary),
        SqlCommand.class.getName(),
        "--config=" + config,
        "--memory=64",
        query);
  }
}
