package dev.thaw.release;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The tarball, as someone who has no checkout uses it. */
@Tag("external")
class ReleaseTest {
  private static Release release;

  @TempDir Path folder;

  @BeforeAll
  @Timeout(600)
  static void unpack() throws Exception {
    release = Release.unpacked();
  }

  @Test
  void archivesTrimsReplaysAndQueriesThroughLinksFromAnotherFolder() throws Exception {
    Path bin = Files.createDirectory(folder.resolve("my bin"));
    Files.createSymbolicLink(folder.resolve("linked bin"), release.home().resolve("bin"));
    Files.createSymbolicLink(bin.resolve("thaw"), Path.of("../linked bin/thaw"));
    Path work = Files.createDirectory(folder.resolve("my work"));
    Release thaw = release.calledAs(Path.of("../my bin/thaw"), work);
    TestTopic topic = KafkaCluster.shared().newTopic("orders", 1).append(100);
    List<SeenRecord> all = new ArrayList<>(topic.read());
    ConfigFile config =
        ConfigFile.write(
            work,
            Map.of("uri", "jdbc:sqlite:my data/catalog.db", "warehouse", "my data/warehouse"),
            "topics: [{name: %s, archive: {trim-kafka: {keep-records: 0}}}]"
                .formatted(topic.name()));

    thaw.run("archive", "--once", "--config", "thaw.yaml");
    assertThat(topic.read()).isEmpty();
    all.addAll(topic.append(5).read());

    try (ChildProcess server =
        thaw.start("serve", "--no-archive", "--config", "thaw.yaml").awaitOutput("Thaw is ready")) {
      assertThat(Clients.readAll(config.bootstrap(), topic, Map.of())).hasSize(105).isEqualTo(all);
      server.process().destroy();
      assertThat(server.exitCode()).as("the signal reaches the JVM").isZero();
    }
    String query = "SELECT count(*) FROM merged." + topic.name().replace('-', '_');
    assertThat(thaw.run("sql", "--config", "thaw.yaml", "--json", query))
        .containsIgnoringWhitespaces("[[105]]");
  }

  @Test
  void hasTheCommandsOfTheCheckout() throws Exception {
    Release checkout = release.calledAs(Release.CHECKOUT.resolve("thaw"), folder);
    assertThat(release.run("--help")).contains("serve").isEqualTo(checkout.run("--help"));
    assertThat(release.run("demo", "--help"))
        .contains("--dir")
        .isEqualTo(checkout.run("demo", "--help"));
  }

  @Test
  void namesTheFolderThatDemoAndSqlNeed() throws Exception {
    Release bare = release.keeping(folder);
    for (String command : List.of("demo", "sql")) {
      assertThat(bare.fail(1, command))
          .startsWith(
              "thaw: `thaw %s` needs the jars in %s/lib/demo"
                  .formatted(command, bare.home().toRealPath()));
    }
  }

  @Test
  void keepsWhatTheServerDoesNotNeedOutOfLibItself() throws Exception {
    try (Stream<Path> entries = Files.list(release.home().resolve("lib"))) {
      assertThat(entries.map(entry -> entry.getFileName().toString()))
          .contains("aws", "azure", "demo", "gcp")
          .noneMatch(
              name ->
                  name.matches(
                      "(kafka_|duckdb|thaw-(demo|testkit)|junit|s3-|azure-|google-cloud).*"));
    }
  }

  /** Which of two versions is loaded would depend on the folders that an operator kept. */
  @Test
  void hasEachLibraryInOneVersion() throws Exception {
    try (Stream<Path> files = Files.walk(release.home().resolve("lib"))) {
      Map<String, Set<String>> versions =
          files
              .filter(Files::isRegularFile)
              .map(jar -> jar.getFileName().toString())
              .collect(groupingBy(name -> name.replaceFirst("-\\d[\\d.]*", ""), toSet()));
      // Several makers have a jar of this name.
      versions.remove("annotationsjar");
      assertThat(versions).hasSizeGreaterThan(100);
      assertThat(versions.values()).filteredOn(jars -> jars.size() > 1).isEmpty();
    }
  }
}
