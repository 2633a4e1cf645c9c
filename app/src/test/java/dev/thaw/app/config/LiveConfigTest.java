package dev.thaw.app.config;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.storage.archive.settings.ArchiverActivity;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LiveConfigTest {
  private static final String START =
      "kafka: {bootstrap: 'a:1'}\ncatalog: {type: jdbc, uri: 'jdbc:sqlite:c.db', warehouse: w}\n";
  private static final String TOPIC =
      "topics:\n- name: a\n  archive:\n    trim-kafka:\n      keep-records: 5";

  private Path file;
  private LiveConfig live;

  @BeforeEach
  void load(@TempDir Path folder) throws IOException {
    file = Files.writeString(folder.resolve("thaw.yaml"), START);
    live = new LiveConfig(ThawConfig.load(file));
  }

  @Test
  void aFileThatIsStillBeingWrittenIsNotTaken() throws IOException {
    Files.writeString(file, START + TOPIC);
    assertThat(live.reloadIfChanged()).isFalse();
    Files.writeString(file, START + TOPIC + "00000");
    assertThat(live.reloadIfChanged()).isFalse();
    assertThat(live.reloadIfChanged()).isTrue();
    assertThat(live.reloadIfChanged()).isFalse();
    assertThat(
            live.get()
                .topics()
                .archived("a")
                .orElseThrow()
                .settings()
                .trim()
                .orElseThrow()
                .keepRecords())
        .isEqualTo(500_000);
  }

  @Test
  void theSameKeysInAnotherStyleAndAPauseNeedNoRestart() throws IOException {
    Files.writeString(
        file,
        "# again\r\n"
            + "catalog:\r\n"
            + "  warehouse: w\r\n"
            + "  type: jdbc\r\n"
            + "  uri: jdbc:sqlite:c.db\r\n"
            + "kafka:\r\n"
            + "  bootstrap: a:1\r\n"
            + "archiver: {pause: [Trimming]}\r\n"
            + TOPIC);
    live.reloadIfChanged();
    assertThat(live.reloadIfChanged()).isTrue();
    assertThat(live.get().topics().archived("a").orElseThrow().settings().paused())
        .containsExactly(ArchiverActivity.TRIMMING);
  }

  @Test
  void aFileThatHasGoneChangesNothing() throws IOException {
    ThawConfig before = live.get();
    Files.delete(file);
    assertThat(live.reloadIfChanged()).isFalse();
    assertThat(live.isRefused()).isTrue();
    assertThat(live.get()).isSameAs(before);
  }

  @ParameterizedTest
  @CsvSource({"'name: a, archive: {}'", "'pattern: a.*, archive: {}'"})
  void aTopicKeepsItsTableUnlessThatBecomesItsEarlierOne(String entry) throws IOException {
    assertThat(reload(entry)).isTrue();
    live.get().topics().served("a");

    assertThat(reload("name: a, table: typo, archive: {}")).isFalse();
    assertThat(live.isRefused()).isTrue();
    assertThat(reload("name: a, table: next, earlier-table: a, archive: {}")).isTrue();
  }

  private boolean reload(String entry) throws IOException {
    Files.writeString(file, START + "topics: [{" + entry + "}]");
    live.reloadIfChanged();
    return live.reloadIfChanged();
  }
}
