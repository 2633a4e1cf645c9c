package dev.thaw.app.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.storage.archive.settings.ArchivedTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FilterConfigTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      value = {
        "source: topic, where: a = 1 | from is required",
        "source: topic, from: orders | needs `where` or `select`",
        "source: topic, from: orders, where: | where is required",
        "source: topic, from: orders, where: ' ', select: [a] | where is empty",
        "source: topic, from: orders, where: a = 1, select: [] | select is empty",
        "source: topic, from: orders, where: a = 1, select: | select is required",
        "source: topic, from: orders, where: a = = 1 | topics.where at character 5",
        "source: topic, from: orders, where: kafka_offset like 'x' | LIKE takes only text",
        "source: topic, from: orders, where: a = 1, archive: {} | cannot go with `source: topic`",
        "source: topic, from: orders, where: a = 1, value: string | belongs to the entry of orders",
        "source: topic, from: part, where: a = 1 | names a filtered topic",
        "source: topic, from: raw, where: kafka_ky = 'a' | the nearest column is kafka_key",
        "from: orders, where: a = 1 | from goes only with `source: topic`",
        "where: a = 1 | where goes only with",
        "source: table, select: [a] | `rebuild`",
        "source: table, where: | where is required",
      })
  void anEntryThatCouldShowTooMuchOrMeansNothingIsRefused(String keys, String cause) {
    assertThatThrownBy(() -> load(keys))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining("thaw.yaml:4")
        .hasMessageContaining(cause);
  }

  @Test
  void aFilteredTopicIsNeitherArchivedByAPatternNorListedInSql() throws IOException {
    ThawConfig config = load("source: topic, from: orders, where: a = 1");

    assertThat(config.topics().withStandIns()).containsExactly("part");
    assertThat(config.topics().archived(Set.of("orders", "part", "parts")))
        .extracting(ArchivedTopic::name)
        .containsExactly("orders", "parts");
    assertThat(config.listing().named()).containsOnlyKeys("orders");
  }

  private ThawConfig load(String keys) throws IOException {
    String text =
        """
        kafka: {bootstrap: 'localhost:9092'}
        topics:
          - {name: orders, value: json, archive: {}}
          - {name: part, %s }
          - {pattern: 'part.*', archive: {}}
        catalog: {type: jdbc, uri: 'jdbc:sqlite:catalog.db', warehouse: warehouse}
        """;
    return ThawConfig.load(Files.writeString(folder.resolve("thaw.yaml"), text.formatted(keys)));
  }
}
